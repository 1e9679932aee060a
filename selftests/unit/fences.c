// SPDX-License-Identifier: MIT
/* Fences where the CPU does the work, and fills where a channel must. */
#include <poll.h>
#include <signal.h>
#include <sys/time.h>

#include "guest.h"
#include "pair.h"

#define IN MEMDMA_SUBMIT_IN_FENCE
#define OUT MEMDMA_SUBMIT_OUT_FENCE
#define SIDE "120x160xi32"
#define PIXELS (120 * 160)

/* It holds the fence that the tests wait behind. */
static struct memdma *gate;
static int pending;

static int submit(struct memdma *engine, uint32_t flags, int *fence)
{
	const struct memdma_op op = {
		MEMDMA_OP_COPY, 0, { &src }, { &dst }, *TAG(0)
	};
	struct memdma_submission submission = { flags, flags & IN ? pending : 0,
						-2 };
	int ret = memdma_submit(engine, &op, 1, &submission);

	if (fence)
		*fence = submission.out_fence;
	return ret;
}

static bool signals(int fence, int timeout_ms)
{
	return poll(&(struct pollfd){ fence, POLLIN }, 1, timeout_ms) == 1;
}

/* Leaves a fence pending until the rig goes on, and opens @engine elsewhere. */
static void open_behind_gate(enum memdma_engine engine, uint32_t threads)
{
	open_rig(MEMDMA_ENGINE_KERNEL, "paused=1", "");
	allocate(8);
	ok(submit(dma, OUT, &pending));
	gate = dma;
	dma = NULL;
	reopen(&(struct memdma_options){
		engine, threads,
		engine == MEMDMA_ENGINE_CPU ? NULL : "memdma-sim.0-0" });
}

static int remove_gate(void **state)
{
	sim_set("paused=0");
	memdma_close(gate);
	close(pending);
	return remove_rig(state);
}

#define GATE_TEST(name) \
	cmocka_unit_test_setup_teardown(name, set_up, remove_gate)

static void allocate_frames(const char *layout)
{
	char type[128];

	snprintf(type, sizeof(type), "memref<" SIDE ", %s>", layout);
	src = allocated(type);
	dst = allocated("memref<" SIDE ">");
	memset(dst.data, 0, 4 * PIXELS);
}

#define ROTATED "strided<[1, -120], offset: 19080>"

static bool frames_match(void)
{
	const int32_t *from = src.data, *to = dst.data;

	for (int n = 0; n < PIXELS; n++)
		if (to[n] != from[src.offset + n / 160 * src.strides[0] +
				  n % 160 * src.strides[1]])
			return false;
	return true;
}

static void check_held_until(const char *release, int error)
{
	int64_t before = query().cpu_transfers;

	allocate_frames(ROTATED);
	ok(submit(dma, IN, NULL));
	assert_int_equal(query().cpu_transfers, before + 1);
	refused(memdma_wait_for(dma, TAG(0), 1, 20000000), ETIME, "timed out");
	assert_false(frames_match());
	/* What it reads is the source as the fence leaves it. */
	randomise(src.data, 4 * PIXELS);
	sim_set(release);
	refused(memdma_wait(dma, TAG(0), PIXELS), error, "input fence");
	assert_int_equal(frames_match(), !error);
}

static void the_cpu_waits_for_an_input_fence(void **state)
{
	open_behind_gate(MEMDMA_ENGINE_CPU, 1);
	check_held_until("paused=0", 0);
}

static void auto_rotates_on_the_cpu_behind_a_fence(void **state)
{
	open_behind_gate(MEMDMA_ENGINE_AUTO, 2);
	check_held_until("paused=0", 0);
}

static void a_failed_fence_fails_the_cpus_batch(void **state)
{
	open_behind_gate(MEMDMA_ENGINE_CPU, 2);
	check_held_until("fail_results=1 paused=0", EREMOTEIO);
}

static void held_work_holds_up_no_other_tag(void **state)
{
	open_behind_gate(MEMDMA_ENGINE_CPU, 2);
	allocate(MIB);
	ok(submit(dma, IN, NULL));
	allocate(MIB);
	ok(start(0, MIB, 1));
	ok(memdma_wait(dma, TAG(1), MIB));
	refused(memdma_test(dma, TAG(0), 1), EAGAIN, "still running");
}

static void ignore(int number)
{
}

static void a_signal_ends_a_wait_behind_a_fence(void **state)
{
	const struct itimerval ticks = { { 0, 20000 }, { 0, 20000 } };
	int ret;

	open_behind_gate(MEMDMA_ENGINE_CPU, 2);
	allocate(64);
	ok(submit(dma, IN, NULL));
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	setitimer(ITIMER_REAL, &ticks, NULL);
	ret = memdma_wait(dma, TAG(0), 64);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	refused(ret, EINTR, "signal");
}

/* No fence may wait for a thread, and no start for a fence: so the channel does it. */
static void both_fences_return_at_once(void **state)
{
	int fence;

	open_behind_gate(MEMDMA_ENGINE_AUTO, 2);
	src = allocated("memref<16x16xi32, strided<[1, 16]>>");
	dst = allocated("memref<16x16xi32>");
	ok(submit(dma, IN | OUT, &fence));
	assert_false(signals(fence, 20));
	sim_set("paused=0");
	assert_true(signals(fence, 120000));
	assert_int_equal(((int32_t *)dst.data)[1], ((int32_t *)src.data)[16]);
	close(fence);
}

static void the_cpu_finishes_before_it_gives_a_fence(void **state)
{
	int fence;

	/* The fence owes nothing to the channel, which is stuck. */
	open_rig(MEMDMA_ENGINE_AUTO, "paused=1", "depth=1");
	allocate(MIB);
	ok(start(0, MIB, 1));
	allocate_frames(ROTATED);
	ok(submit(dma, OUT, &fence));
	assert_true(frames_match());
	assert_true(fence >= 0 && signals(fence, 0));
	assert_int_equal(query().cpu_transfers, 1);
	close(fence);
	sim_set("paused=0");

	reopen(&(struct memdma_options){ MEMDMA_ENGINE_CPU, .threads = 2 });
	allocate_frames(ROTATED);
	ok(submit(dma, OUT, &fence));
	assert_true(frames_match());
	assert_int_equal(fence, -1);
}

static void a_file_that_is_no_fence_is_refused(void **state)
{
	reopen(&(struct memdma_options){ MEMDMA_ENGINE_CPU });
	allocate(64);
	pending = STDERR_FILENO;
	refused(submit(dma, IN, NULL), EINVAL, "no sync_file");
	refused(memdma_wait(dma, TAG(0), 1), EDEADLK, "only 0");
}

static void a_channel_fills_with_few_descriptors(void **state)
{
	static const char *const fills[] = { "strided<[0, 0]>",
					     "strided<[1, 0]>" };

	open_rig(MEMDMA_ENGINE_KERNEL, "", "");
	for (size_t i = 0; i < COUNT(fills); i++) {
		long long before = rig_stat("descriptors");
		int fence;

		allocate_frames(fills[i]);
		ok(submit(dma, OUT, &fence));
		assert_true(signals(fence, 120000));
		assert_true(frames_match());
		/* A constant takes two stages of 139 runs, and a page's end may cut each. */
		assert_in_range(rig_stat("descriptors") - before, 1,
				i ? PIXELS / 4 : 4 * 139);
		ok(memdma_wait(dma, TAG(0), PIXELS));
		close(fence);
	}
}

static void a_fill_from_its_own_destination_takes_as_few(void **state)
{
	long long before;
	int32_t constant;

	open_rig(MEMDMA_ENGINE_KERNEL, "", "");
	before = rig_stat("descriptors");
	src = dst = allocated("memref<" SIDE ">");
	src.offset = PIXELS / 2;
	src.strides[0] = src.strides[1] = 0;
	constant = ((int32_t *)dst.data)[PIXELS / 2];
	copy_and_wait(&src, &dst);
	for (int i = 0; i < PIXELS; i++)
		assert_int_equal(((int32_t *)dst.data)[i], constant);
	assert_in_range(rig_stat("descriptors") - before, 1, 4 * 139);
}

static void fills_leave_room_for_the_rest_of_their_batch(void **state)
{
	static struct memdma_memref rows[200];
	static struct memdma_op ops[COUNT(rows)];

	open_rig(MEMDMA_ENGINE_KERNEL, "", "");
	src = allocated("memref<64xi8, strided<[0]>>");
	dst = random_bytes(64 * COUNT(rows));
	for (size_t i = 0; i < COUNT(rows); i++) {
		rows[i] = slice(&dst, 64 * i, 64, 1);
		ops[i] = (struct memdma_op){
			MEMDMA_OP_COPY, 0, { &src }, { &rows[i] }, *TAG(0)
		};
	}
	ok(memdma_submit(dma, ops, COUNT(ops), NULL));
	ok(memdma_wait(dma, TAG(0), dst.sizes[0]));
	for (int i = 0; i < dst.sizes[0]; i++)
		assert_int_equal(((char *)dst.data)[i], *(char *)src.data);
}

static void a_fill_behind_a_fence_reads_its_constant_late(void **state)
{
	int fence;

	open_behind_gate(MEMDMA_ENGINE_AUTO, 2);
	allocate_frames("strided<[0, 0]>");
	ok(submit(dma, IN | OUT, &fence));
	assert_false(signals(fence, 20));
	*(int32_t *)src.data = 77;
	sim_set("paused=0");
	assert_true(signals(fence, 120000));
	assert_true(frames_match());
	close(fence);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		GATE_TEST(the_cpu_waits_for_an_input_fence),
		GATE_TEST(auto_rotates_on_the_cpu_behind_a_fence),
		GATE_TEST(a_failed_fence_fails_the_cpus_batch),
		GATE_TEST(held_work_holds_up_no_other_tag),
		GATE_TEST(a_signal_ends_a_wait_behind_a_fence),
		GATE_TEST(both_fences_return_at_once),
		GUEST_TEST(the_cpu_finishes_before_it_gives_a_fence),
		GUEST_TEST(a_file_that_is_no_fence_is_refused),
		GUEST_TEST(a_channel_fills_with_few_descriptors),
		GUEST_TEST(a_fill_from_its_own_destination_takes_as_few),
		GUEST_TEST(fills_leave_room_for_the_rest_of_their_batch),
		GATE_TEST(a_fill_behind_a_fence_reads_its_constant_late),
	};

	return RUN(tests);
}
