// SPDX-License-Identifier: GPL-2.0-only
/* Foreign dma-bufs behind the simulator's cache, which no channel snoops. */
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/dma-heap.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "guest.h"

#define HEAP_CACHE "/sys/module/memdma_sim/parameters/heap_cache"
#define SIZE MIB
/* Engine auto gives a channel the first, and the CPU's workers the second. */
#define BLOCK (32 * KIB)
#define SPREAD 2
#define GATE RIG "-gate"
#define IN MEMDMA_SUBMIT_IN_FENCE
#define IMPLICIT MEMDMA_SUBMIT_IMPLICIT_SYNC

static bool hides_snooping;
static bool dawdles;
static bool refuses_imports;
static struct memdma *gate;
static int buffer_fd;
static struct memdma_memref foreign;

/*
 * Stands in for libc's. The guest's channels all snoop, so it says otherwise. It
 * can also leave time for a worker's stores just before an invalidation, and
 * refuse a dma-buf as a channel that bounces would.
 */
int ioctl(int fd, ioctl_request request, ...)
{
	va_list args;
	void *argument;
	int ret;

	va_start(args, request);
	argument = va_arg(args, void *);
	va_end(args);
	if (dawdles && request == DMA_BUF_IOCTL_SYNC &&
	    !(((struct dma_buf_sync *)argument)->flags & DMA_BUF_SYNC_END))
		usleep(1000);
	if (refuses_imports && request == MEMDMA_IOC_IMPORT) {
		errno = EOPNOTSUPP;
		return -1;
	}
	ret = syscall(SYS_ioctl, fd, request, argument);
	if (!ret && hides_snooping && request == MEMDMA_IOC_INFO)
		((struct memdma_ioc_info *)argument)->out_features &=
			~MEMDMA_FEATURE_COHERENT;
	return ret;
}

static void sync_buffer(uint64_t flags)
{
	assert_false(ioctl(buffer_fd, DMA_BUF_IOCTL_SYNC,
			   &(struct dma_buf_sync){ flags }));
}

static void import_cached(void)
{
	struct dma_heap_allocation_data args = { SIZE, .fd_flags = O_RDWR };
	int heap = open("/dev/dma_heap/memdma-sim", O_RDONLY), ret;

	assert_int_equal(write_file("1", HEAP_CACHE), 0);
	ret = ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &args);
	assert_int_equal(write_file("0", HEAP_CACHE), 0);
	assert_int_equal(ret, 0);
	close(heap);
	if (buffer_fd)
		close(buffer_fd);
	buffer_fd = args.fd;
	ok(memdma_import(dma, buffer_fd, &foreign));
}

static void open_engine(enum memdma_engine engine)
{
	reopen(&(struct memdma_options){
		engine, 3, engine == MEMDMA_ENGINE_CPU ? NULL : RIG });
	import_cached();
}

static void set_up_cache(enum memdma_engine engine)
{
	hides_snooping = true;
	dawdles = false;
	rig_build("", "granule=64");
	assert_int_equal(rig_write("timeout_ms", "60000"), 0);
	open_engine(engine);
}

static struct memdma_memref block(int index)
{
	return slice(&foreign, index * BLOCK, BLOCK, 1);
}

/* Every other byte of its memory, which engine auto leaves to the CPU. */
static struct memdma_memref spread_bytes(int64_t size)
{
	struct memdma_memref all = random_bytes(SPREAD * size);

	return slice(&all, 0, size, SPREAD);
}

static const char *byte(const struct memdma_memref *memref, int64_t index)
{
	return (char *)memref->data + memref->offset +
	       index * memref->strides[0];
}

static bool same(const struct memdma_memref *a, const struct memdma_memref *b)
{
	for (int64_t i = 0; i < a->sizes[0]; i++)
		if (*byte(a, i) != *byte(b, i))
			return false;
	return true;
}

/* Stores to @part as a user would, and returns a copy of what it stored. */
static struct memdma_memref store(const struct memdma_memref *part)
{
	struct memdma_memref copy = random_bytes(part->sizes[0]);

	memcpy((char *)byte(part, 0), copy.data, part->sizes[0]);
	return copy;
}

static void the_model_punishes_a_missing_and_a_surplus_sync(void **state)
{
	struct memdma_memref first, own, stored;

	set_up_cache(MEMDMA_ENGINE_KERNEL);
	/* Now the library syncs nothing. */
	hides_snooping = false;
	open_engine(MEMDMA_ENGINE_KERNEL);
	first = block(0);
	own = random_bytes(BLOCK);

	stored = store(&first);
	copy_and_wait(&first, &own);
	assert_false(same(&own, &stored));
	sync_buffer(DMA_BUF_SYNC_END | DMA_BUF_SYNC_WRITE);
	copy_and_wait(&first, &own);
	assert_true(same(&own, &stored));

	randomise(own.data, BLOCK);
	copy_and_wait(&own, &first);
	assert_true(same(&first, &stored));
	sync_buffer(DMA_BUF_SYNC_START | DMA_BUF_SYNC_READ);
	assert_true(same(&first, &own));

	store(&first);
	sync_buffer(DMA_BUF_SYNC_START | DMA_BUF_SYNC_RW);
	assert_true(same(&first, &own));
	store(&first);
	sync_buffer(DMA_BUF_SYNC_END | DMA_BUF_SYNC_READ);
	assert_true(same(&first, &own));
}

/* The user stores beside the transfer, both before its start and its wait. */
static void check_transfer(struct memdma_memref own, bool reads)
{
	struct memdma_memref part = block(0), left = block(1), right = block(2);
	struct memdma_memref stored = store(&part), before = store(&left);
	struct memdma_memref during;

	ok(memdma_copy(dma, reads ? &part : &own, reads ? &own : &part,
		       TAG(0)));
	during = store(&right);
	ok(memdma_wait(dma, TAG(0), BLOCK));
	assert_true(same(&part, &own));
	assert_true(!reads || same(&own, &stored));
	assert_true(same(&left, &before));
	assert_true(same(&right, &during));
}

static void the_channel_keeps_the_users_stores(void **state)
{
	set_up_cache(MEMDMA_ENGINE_AUTO);
	check_transfer(random_bytes(BLOCK), true);
	check_transfer(random_bytes(BLOCK), false);
	assert_int_equal(query().cpu_transfers, 0);
}

static void the_cpu_keeps_the_users_stores(void **state)
{
	set_up_cache(MEMDMA_ENGINE_AUTO);
	check_transfer(spread_bytes(BLOCK), true);
	check_transfer(spread_bytes(BLOCK), false);
	assert_int_equal(query().channel_transfers, 0);
}

/* Another engine's channel plays the device, and syncs nothing. */
static void device_copies(struct memdma_memref *own, bool reads)
{
	struct memdma_memref sides[2];
	struct memdma *device;

	hides_snooping = false;
	ok(memdma_open(&device, &(struct memdma_options){ MEMDMA_ENGINE_KERNEL,
							  .channel = RIG }));
	hides_snooping = true;
	ok(memdma_import(device, buffer_fd, &sides[0]));
	sides[0] = slice(&sides[0], 0, BLOCK, 1);
	ok(memdma_wrap(device, own->data, "memref<32768xi8>", &sides[1]));
	ok(memdma_copy(device, &sides[!reads], &sides[reads], TAG(0)));
	ok(memdma_wait(device, TAG(0), BLOCK));
	memdma_close(device);
}

static void the_cpu_trades_data_with_another_device(void **state)
{
	struct memdma_memref first, theirs, ours;

	set_up_cache(MEMDMA_ENGINE_CPU);
	first = block(0);
	theirs = random_bytes(BLOCK);
	ours = random_bytes(BLOCK);
	device_copies(&theirs, false);
	copy_and_wait(&first, &ours);
	assert_true(same(&ours, &theirs));

	randomise(ours.data, BLOCK);
	copy_and_wait(&ours, &first);
	device_copies(&theirs, true);
	assert_true(same(&ours, &theirs));
}

/* Of every three transfers, one reads the buffer. Two imports take turns. */
static void check_many_in_flight(void)
{
	struct memdma_memref imports[2] = { foreign }, parts[24], own[24];

	ok(memdma_import(dma, buffer_fd, &imports[1]));
	for (size_t i = 0; i < COUNT(own); i++) {
		parts[i] = slice(&imports[i / 2 % 2], i * BLOCK, BLOCK, 1);
		own[i] = i % 2 ? spread_bytes(BLOCK) : random_bytes(BLOCK);
		store(&parts[i]);
	}
	sync_buffer(DMA_BUF_SYNC_END | DMA_BUF_SYNC_WRITE);
	for (size_t i = 0; i < COUNT(own); i++)
		ok(memdma_copy(dma, i % 3 ? &own[i] : &parts[i],
			       i % 3 ? &parts[i] : &own[i], TAG(i)));
	for (size_t i = 0; i < COUNT(own); i++) {
		ok(memdma_wait(dma, TAG(i), BLOCK));
		assert_true(same(&parts[i], &own[i]));
	}
}

static void transfers_in_flight_share_a_buffer(void **state)
{
	set_up_cache(MEMDMA_ENGINE_KERNEL);
	check_many_in_flight();
	open_engine(MEMDMA_ENGINE_AUTO);
	check_many_in_flight();
	assert_int_equal(query().cpu_transfers, 12);
	open_engine(MEMDMA_ENGINE_CPU);
	check_many_in_flight();
}

static void an_invalidation_spares_a_running_worker(void **state)
{
	struct memdma_memref large, part, own, small;

	set_up_cache(MEMDMA_ENGINE_AUTO);
	large = slice(&foreign, BLOCK, SIZE - BLOCK, 1);
	part = slice(&foreign, 0, 8, 1);
	small = random_bytes(8);
	dawdles = true;
	for (int round = 0; round < 8; round++) {
		own = spread_bytes(SIZE - BLOCK);
		ok(memdma_copy(dma, &own, &large, TAG(1)));
		do
			copy_and_wait(&part, &small);
		while (memdma_test(dma, TAG(1), SIZE - BLOCK));
		ok(memdma_wait(dma, TAG(1), SIZE - BLOCK));
		assert_true(same(&large, &own));
	}
}

static void check_pool(void)
{
	struct memdma_memref first, second, stored, seen = random_bytes(BLOCK);
	static const char zeros[BLOCK];

	store(&foreign);
	sync_buffer(DMA_BUF_SYNC_END | DMA_BUF_SYNC_WRITE);
	ok(memdma_attach(dma, 1, &foreign));
	ok(memdma_alloc(dma, "memref<32768xi8, 1>", &first));
	device_copies(&seen, true);
	assert_false(memcmp(seen.data, zeros, BLOCK));

	stored = store(&first);
	ok(memdma_alloc(dma, "memref<32768xi8, 1>", &second));
	assert_true(same(&first, &stored));
}

static void an_allocation_keeps_the_stores_to_its_pool(void **state)
{
	set_up_cache(MEMDMA_ENGINE_KERNEL);
	check_pool();
	open_engine(MEMDMA_ENGINE_CPU);
	check_pool();
}

/* Each element of the result is its left neighbour's, plus one. */
static void check_pipeline(const char *output)
{
	const struct memdma_loop loop = { 1, 3, { 300000 }, { BLOCK } };
	struct memdma_memref from = random_bytes(300000), in, out;
	struct memdma_memref to = allocated(output);
	const struct memdma_operand operands[] = {
		{ &from, &in, MEMDMA_IN, MEMDMA_BORDER_EDGE, .before = { 1 } },
		{ &to, &out, MEMDMA_OUT },
	};
	struct memdma_pipeline *pipeline;

	ok(memdma_attach(dma, 1, &foreign));
	ok(memdma_pipeline_create(dma, &loop, operands, 2, &pipeline));
	while (memdma_pipeline_next(pipeline))
		for (int64_t i = 0; i < out.sizes[0]; i++)
			*(char *)byte(&out, i) = *byte(&in, i) + 1;
	ok(memdma_pipeline_finish(pipeline));
	for (int64_t i = 0; i < to.sizes[0]; i++)
		assert_int_equal(*byte(&to, i),
				 (char)(*byte(&from, MAX(i - 1, 0)) + 1));
}

static void a_pipeline_keeps_its_tiles_behind_the_cache(void **state)
{
	set_up_cache(MEMDMA_ENGINE_KERNEL);
	check_pipeline("memref<300000xi8>");
	open_engine(MEMDMA_ENGINE_AUTO);
	check_pipeline("memref<300000xi8, strided<[2]>>");
	assert_true(query().channel_transfers && query().cpu_transfers);
	open_engine(MEMDMA_ENGINE_CPU);
	check_pipeline("memref<300000xi8>");
}

static void a_receive_keeps_the_users_stores(void **state)
{
	struct memdma_memref packet, beside, stored;
	const uint32_t *words;

	hides_snooping = true;
	open_rig(MEMDMA_ENGINE_AUTO, "kind=counter paused=1",
		 "direction=recv granule=64");
	import_cached();
	packet = slice(&foreign, 0, 4096, 1);
	beside = block(1);
	store(&packet);
	ok(memdma_recv(dma, &packet, TAG(0), NULL));
	stored = store(&beside);
	assert_true(eventually(sim_count("queued")));
	sim_set("steps=1");
	ok(memdma_wait(dma, TAG(0), 4096));
	words = packet.data;
	assert_int_equal(words[1023], words[0] + 1023);
	assert_true(same(&beside, &stored));
}

static void checking_mode_keeps_its_own_stores(void **state)
{
	struct memdma_memref first, theirs, ours;

	setenv("MEMDMA_CHECK", "1", 1);
	set_up_cache(MEMDMA_ENGINE_CPU);
	unsetenv("MEMDMA_CHECK");
	check_many_in_flight();
	first = block(0);
	theirs = random_bytes(BLOCK);
	ours = random_bytes(BLOCK);
	copy_and_wait(&ours, &first);
	device_copies(&theirs, true);
	assert_true(same(&ours, &theirs));
}

/* Returns the fence of a copy on a paused controller, which is no part of the test. */
static int close_gate(void)
{
	struct memdma_submission submission = { MEMDMA_SUBMIT_OUT_FENCE };
	const struct memdma_memref from = random_bytes(8), to = random_bytes(8);
	const struct memdma_op op = { MEMDMA_OP_COPY, 0, { &from }, { &to } };

	assert_false(controller_create(GATE, "paused=1"));
	assert_false(controller_bind(GATE, 0, GATE, ""));
	assert_false(write_file("60000", CLASS "/" GATE "/timeout_ms"));
	ok(memdma_open(&gate, &(struct memdma_options){ MEMDMA_ENGINE_KERNEL,
							.channel = GATE }));
	ok(memdma_submit(gate, &op, 1, &submission));
	return submission.out_fence;
}

static void open_gate(void)
{
	controller_set(GATE, "paused=0");
}

static int remove_gate(void **state)
{
	open_gate();
	memdma_close(gate);
	return remove_rig(state);
}

#define GATE_TEST(name) \
	cmocka_unit_test_setup_teardown(name, set_up, remove_gate)

static int write_first_block(const struct memdma_memref *from, uint32_t flags,
			     int in_fence, const struct memdma_at *tag)
{
	const struct memdma_memref to = block(0);
	const struct memdma_op op = {
		MEMDMA_OP_COPY, 0, { from }, { &to }, *tag
	};

	return memdma_submit(dma, &op, 1,
			     &(struct memdma_submission){ flags, in_fence });
}

static void check_start_beside_a_later_fence(const struct memdma_at *tag)
{
	const struct memdma_at none = { NULL };
	struct pollfd fence = { .events = POLLIN };
	struct memdma_memref own, other;

	set_up_cache(MEMDMA_ENGINE_KERNEL);
	fence.fd = close_gate();
	own = random_bytes(BLOCK);
	other = random_bytes(BLOCK);
	sim_set("paused=1");
	ok(write_first_block(&own, IMPLICIT, 0, tag));
	ok(write_first_block(&own, IMPLICIT | IN, fence.fd, &none));
	sim_set("paused=0");
	assert_true(eventually(rig_stat("transfers") == 1));

	copy_and_wait(&own, &other);
	assert_int_equal(poll(&fence, 1, 0), 0);
	open_gate();
	assert_true(eventually(rig_stat("transfers") == 3));
	close(fence.fd);
}

static void no_start_waits_to_sync_after_an_untagged_transfer(void **state)
{
	check_start_beside_a_later_fence(&(struct memdma_at){ NULL });
}

static void no_start_waits_to_sync_for_another_tag(void **state)
{
	check_start_beside_a_later_fence(TAG(1));
}

static void a_refused_dma_buf_keeps_its_fences(void **state)
{
	struct memdma_memref own, first;
	int fence;

	set_up_cache(MEMDMA_ENGINE_AUTO);
	refuses_imports = true;
	import_cached();
	refuses_imports = false;
	fence = close_gate();
	own = random_bytes(BLOCK);
	first = block(0);

	refused(write_first_block(&own, IMPLICIT | IN, fence, TAG(0)), EINVAL,
		"refused this dma-buf");
	ok(write_first_block(&own, IN, fence, TAG(0)));
	assert_false(same(&first, &own));
	open_gate();
	ok(memdma_wait(dma, TAG(0), BLOCK));
	assert_true(same(&first, &own));
	ok(write_first_block(&own, IMPLICIT, 0, TAG(0)));
	ok(memdma_wait(dma, TAG(0), BLOCK));
	assert_int_equal(query().channel_transfers, 0);
	close(fence);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		GUEST_TEST(the_model_punishes_a_missing_and_a_surplus_sync),
		GUEST_TEST(the_channel_keeps_the_users_stores),
		GUEST_TEST(the_cpu_keeps_the_users_stores),
		GUEST_TEST(the_cpu_trades_data_with_another_device),
		GUEST_TEST(transfers_in_flight_share_a_buffer),
		GUEST_TEST(an_invalidation_spares_a_running_worker),
		GUEST_TEST(an_allocation_keeps_the_stores_to_its_pool),
		GUEST_TEST(a_pipeline_keeps_its_tiles_behind_the_cache),
		GUEST_TEST(a_receive_keeps_the_users_stores),
		GUEST_TEST(checking_mode_keeps_its_own_stores),
		GATE_TEST(no_start_waits_to_sync_after_an_untagged_transfer),
		GATE_TEST(no_start_waits_to_sync_for_another_tag),
		GATE_TEST(a_refused_dma_buf_keeps_its_fences),
	};

	return RUN(tests);
}
