// SPDX-License-Identifier: GPL-2.0-only
/* Cyclic queues and repeats. */
#include <poll.h>

#include "queues.h"

#define SOUND "provider=omap"

enum {
	BYTES = 4096,
	WORDS = BYTES / 4,
	LAP = 8
};

static struct memdma_blocks *cyclic_counter(const char *settings)
{
	build_counter(settings);
	open_counter();
	return queue_of(dma, LAP, BYTES, MEMDMA_BLOCKS_CYCLIC);
}

static struct memdma_block take_turn(struct memdma_blocks *queue)
{
	struct memdma_block block = take(queue);

	assert_int_equal(first_word(&block), block.sequence * WORDS);
	return block;
}

static void lost_callbacks_lose_no_period(void **state)
{
	struct memdma_blocks *queue = cyclic_counter(SOUND " paused=1");
	struct pollfd readable = { .events = POLLIN };

	ok(memdma_poll_fd(dma, &readable.fd));
	for (int turn = 0; turn < LAP + 4; turn += 4) {
		sim_set("lose_completions=3");
		step(4);
		assert_int_equal(poll(&readable, 1, PATIENCE / MSEC), 1);
		for (int i = 0; i < 4; i++) {
			struct memdma_block block = take_turn(queue);

			assert_int_equal(block.sequence, turn + i);
			assert_int_equal(block.flags, 0);
			give(queue, block);
		}
	}
	assert_int_equal(sim_count("submitted"), 1);
	assert_int_equal(rig_stat("gaps"), 0);
}

static void a_missed_lap_is_marked(void **state)
{
	struct memdma_blocks *queue = cyclic_counter(SOUND " paused=1");
	struct memdma_block block;

	step(1);
	give(queue, take_turn(queue));
	step(3 * LAP);
	block = take_turn(queue);
	assert_true(is_marked(&block));
	assert_in_range(block.sequence, 2 * LAP + 2, 3 * LAP);
	assert_int_equal(counts_of(queue).lost, block.sequence - 1);
	assert_int_equal(counts_of(queue).gaps, 1);
	assert_int_equal(rig_stat("gaps"), 1);
	assert_int_equal(take_turn(queue).flags, 0);
}

static void a_lap_is_marked_before_its_last_callbacks(void **state)
{
	struct memdma_blocks *queue = cyclic_counter(SOUND " paused=1");
	struct memdma_block block;

	/* Callbacks that were merged earlier must not blunt the count. */
	sim_set("lose_completions=3");
	step(4);
	for (int turn = 0; turn < 7; turn++) {
		if (turn >= 4)
			step(1);
		give(queue, take_turn(queue));
	}
	sim_set("hide_in_query=1 late_calls=7 hidden_periods=11");
	block = take_turn(queue);
	assert_true(is_marked(&block));
}

static void late_callbacks_are_no_lap(void **state)
{
	struct memdma_blocks *queue = cyclic_counter(SOUND " paused=1");

	sim_set("lose_completions=6");
	step(LAP - 1);
	for (int turn = 0; turn < LAP - 1; turn++)
		give(queue, take_turn(queue));
	sim_set("hide_in_query=1 late_calls=7 hidden_periods=1");
	assert_int_equal(take_turn(queue).sequence, LAP - 1);
	assert_int_equal(rig_stat("gaps"), 0);
}

/* Returns by how many periods the sequence has overshot the device. */
static int check_blackout(const char *blackout)
{
	struct memdma_blocks *queue = cyclic_counter(SOUND
						     " latency_us=100000");
	struct memdma_block block;
	int64_t before = 0;
	uint32_t next, drift;

	for (int steady = 0; steady < LAP; before = block.time_ns) {
		block = take(queue);
		steady = llabs(block.time_ns - before - 110 * MSEC) <
					 30 * MSEC ?
				 steady + 1 :
				 0;
		next = first_word(&block) + WORDS;
		if (steady == LAP)
			sim_set(blackout);
		memdma_blocks_give(queue, &block, 1);
	}
	drift = block.sequence + 1 - next / WORDS;
	for (; block = take(queue), first_word(&block) == next; next += WORDS)
		memdma_blocks_give(queue, &block, 1);
	assert_true(is_marked(&block));
	assert_in_range(block.gap_ns, 100 * MSEC, PATIENCE);
	return block.sequence - first_word(&block) / WORDS - drift;
}

/* The residue and the callbacks show only its rest, but the device keeps its pace. */
static void a_lap_that_nobody_saw_is_marked(void **state)
{
	check_blackout("hidden_periods=11");
}

static void a_lap_that_passes_during_a_query_is_marked(void **state)
{
	check_blackout("hide_in_query=1 hidden_periods=11");
}

static void a_lap_that_clock_and_callbacks_tell_counts_once(void **state)
{
	int overshoot = check_blackout(
		"hide_in_query=1 late_calls=11 hidden_periods=11");

	assert_int_equal(overshoot, 0);
}

static void an_overwritten_block_is_told_when_it_comes_back(void **state)
{
	struct memdma_blocks *queue = cyclic_counter(SOUND " paused=1");
	struct memdma_block held[2];

	step(2);
	held[0] = take_turn(queue);
	held[1] = take_turn(queue);
	step(LAP - 2);
	refused(memdma_blocks_give(queue, held, 2), EOVERFLOW,
		"came round to 1 of");
	assert_int_equal(held[0].flags, MEMDMA_BLOCK_OVERTAKEN);
	assert_int_equal(held[1].flags, 0);
	for (int turn = 2; turn < LAP; turn++) {
		held[0] = take_turn(queue);
		assert_int_equal(held[0].sequence, turn);
		give(queue, held[0]);
	}
	/* We might have written to the first while it was being filled. */
	step(2);
	held[0] = take_turn(queue);
	assert_int_equal(held[0].sequence, LAP + 1);
	assert_true(is_marked(held));
}

static void an_ended_queue_vouches_for_no_block(void **state)
{
	struct memdma_blocks *queue = cyclic_counter(SOUND " paused=1");
	struct memdma_block held, next;

	step(3);
	held = take_turn(queue);
	step(2 * LAP);
	ok(memdma_cancel(dma));
	refused(memdma_blocks_take(queue, &next, 1, SEC, NULL), ECANCELED, "");
	refused(memdma_blocks_give(queue, &held, 1), ECANCELED, "");
}

static void a_queue_waits_behind_a_packet(void **state)
{
	struct memdma_memref packet;
	struct memdma_blocks *queue;
	struct memdma_block block;

	build_counter(SOUND " paused=1");
	open_counter();
	packet = random_bytes(BYTES);
	ok(memdma_recv(dma, &packet, TAG(0), NULL));
	queue = queue_of(dma, LAP, BYTES, MEMDMA_BLOCKS_CYCLIC);
	refused(memdma_blocks_take(queue, &block, 1, MSEC, NULL), ETIME, "");
	step(1);
	assert_true(eventually(sim_count("queued")));
	step(1);
	block = take(queue);
	assert_int_equal(first_word(&block), WORDS);
}

static void a_drain_is_no_underrun(void **state)
{
	struct memdma_blocks *out;

	build_loop(SOUND " latency_us=200000");
	open_loop();
	out = queue_of(tx, LAP, 256, MEMDMA_BLOCKS_CYCLIC);
	for (uint32_t i = 0; i < LAP; i++)
		give(out, take(out));
	ok(memdma_blocks_drain(out, PATIENCE));
	assert_int_equal(counts_of(out).blocks, LAP);
	assert_int_equal(counts_of(out).gaps, 0);
	assert_int_equal(read_number(CLASS "/" SENDER "/stats/gaps"), 0);
}

static void an_error_ends_the_queue(void **state)
{
	struct memdma_blocks *queue = cyclic_counter(SOUND " paused=1");
	struct memdma_block block;

	step(1);
	give(queue, take_turn(queue));
	sim_set("fail_results=1 paused=0");
	for (int i = 0; i < 2; i++)
		refused(memdma_blocks_take(queue, &block, 1, SEC, NULL), EIO,
			"");
}

/* The loopback takes a lap of small blocks, and then waits for its receiver. */
static void a_sender_that_falls_behind_is_told(void **state)
{
	struct memdma_blocks *out, *in;
	struct memdma_block block;

	build_loop(SOUND " paused=1");
	open_loop();
	out = queue_of(tx, LAP, 256, MEMDMA_BLOCKS_CYCLIC);
	for (uint32_t i = 0; i < LAP; i++) {
		block = take(out);
		count_into(&block, i * 64);
		give(out, block);
	}
	controller_set(LOOP, "steps=2");
	block = take(out);
	assert_int_equal(block.flags, 0);
	count_into(&block, LAP * 64);
	give(out, block);
	block = take(out);
	assert_int_equal(counts_of(out).gaps, 0);

	controller_set(LOOP, "paused=0");
	in = queue_of(rx, 2 * LAP, 256, 0);
	for (uint32_t i = 0; i < LAP + 2; i++) {
		struct memdma_block got = take(in);

		assert_int_equal(first_word(&got), (i > LAP ? 1 : i) * 64);
	}
	refused(memdma_blocks_give(out, &block, 1), EOVERFLOW, "came round");
	assert_true(take(out).flags & MEMDMA_RECEIPT_AFTER_GAP);
	assert_true(read_number(CLASS "/" SENDER "/stats/gaps"));
}

static struct memdma_memref waveform(uint32_t first)
{
	struct memdma_block block = { .bytes = BYTES };

	ok(memdma_alloc_with(tx, "memref<1024xi32>", MEMDMA_BUFFER_CONTIGUOUS,
			     &block.memref));
	count_into(&block, first);
	return block.memref;
}

static void a_repeat_needs_no_cpu_and_is_replaced(void **state)
{
	struct memdma_memref first, second, gappy;
	struct memdma_blocks *in;
	struct memdma_block block;
	long long calls;

	build_loop(SOUND);
	open_loop();
	first = waveform(0);
	second = waveform(5000);
	gappy = slice(&second, 0, 100, 2);
	ok(memdma_repeat(tx, &first, TAG(0)));
	refused(memdma_repeat(tx, &gappy, TAG(1)), EMSGSIZE, "unbroken");
	refused(memdma_repeat(rx, &first, TAG(1)), EOPNOTSUPP, "repeat");
	calls = read_number(CLASS "/" SENDER "/stats/ioctls");
	in = queue_of(rx, 4, BYTES, 0);
	for (int i = 0; i < 100; i++) {
		block = take(in);
		assert_int_equal(first_word(&block), 0);
		give(in, block);
	}
	assert_int_equal(read_number(CLASS "/" SENDER "/stats/ioctls"), calls);
	assert_in_range(read_number(SIMULATOR "/" LOOP "/callbacks"), 100, 104);

	ok(memdma_repeat(tx, &second, TAG(1)));
	refused(memdma_wait(tx, TAG(0), WORDS), ECANCELED, "");
	for (int i = 0; i < 100; i++) {
		block = take(in);
		give(in, block);
	}
	block = take(in);
	assert_in_range(*(uint32_t *)block.memref.data, 5000, 5000 + WORDS - 1);
	assert_int_equal(read_number(CLASS "/" SENDER "/stats/errors"), 0);
}

static void blocks_that_cannot_go_round_are_refused(void **state)
{
	struct memdma_memref type = parsed("memref<1024xi32>"), apart[2];
	struct memdma_blocks_options options = { 20, MEMDMA_BLOCKS_CYCLIC,
						 &type };
	struct memdma_blocks *queue;

	build_counter("provider=edma");
	open_counter();
	assert_int_equal(query().max_periods, 19);
	refused(memdma_blocks_create(dma, &options, &queue), EMSGSIZE,
		"2 to 19 blocks");
	options.count = 2;
	type = parsed("memref<1024xi32, strided<[2]>>");
	refused(memdma_blocks_create(dma, &options, &queue), EINVAL, "dense");
	apart[0] = allocated("memref<1024xi32>");
	apart[1] = allocated("memref<1024xi32>");
	options = (struct memdma_blocks_options){ 2, MEMDMA_BLOCKS_CYCLIC,
						  .memory = apart };
	refused(memdma_blocks_create(dma, &options, &queue), EINVAL,
		"follow each other");
	assert_int_equal(sim_count("submitted"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		QUEUE_TEST(lost_callbacks_lose_no_period),
		QUEUE_TEST(a_missed_lap_is_marked),
		QUEUE_TEST(a_lap_is_marked_before_its_last_callbacks),
		QUEUE_TEST(late_callbacks_are_no_lap),
		QUEUE_TEST(a_lap_that_nobody_saw_is_marked),
		QUEUE_TEST(a_lap_that_passes_during_a_query_is_marked),
		QUEUE_TEST(a_lap_that_clock_and_callbacks_tell_counts_once),
		QUEUE_TEST(an_overwritten_block_is_told_when_it_comes_back),
		QUEUE_TEST(an_ended_queue_vouches_for_no_block),
		QUEUE_TEST(a_queue_waits_behind_a_packet),
		QUEUE_TEST(a_drain_is_no_underrun),
		QUEUE_TEST(an_error_ends_the_queue),
		QUEUE_TEST(a_sender_that_falls_behind_is_told),
		QUEUE_TEST(a_repeat_needs_no_cpu_and_is_replaced),
		QUEUE_TEST(blocks_that_cannot_go_round_are_refused),
	};

	return RUN(tests);
}
