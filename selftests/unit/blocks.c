// SPDX-License-Identifier: GPL-2.0-only
/* Block queues of packets. */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

#include "queues.h"

#define SOUND "provider=axi-dmac"

enum {
	BYTES = 4096,
	WORDS = BYTES / 4,
	DEPTH = 8
};

static struct memdma_blocks *paused_counter(void)
{
	build_counter(SOUND " paused=1");
	open_counter();
	return queue_of(dma, DEPTH, BYTES, 0);
}

static void blocks_are_held_and_given_in_any_order(void **state)
{
	struct memdma_blocks *queue = paused_counter();
	struct memdma_block blocks[DEPTH], next;
	int64_t before = from_now(0);
	size_t taken;

	assert_true(eventually(sim_count("queued") == DEPTH));
	refused(memdma_blocks_take(queue, blocks, 4, MSEC, &taken), ETIME,
		"goes on");
	step(3);
	ok(memdma_blocks_take(queue, blocks, 3, PATIENCE, &taken));
	assert_int_equal(taken, 3);
	for (int i = 0; i < 3; i++) {
		assert_int_equal(first_word(&blocks[i]), i * WORDS);
		assert_int_equal(blocks[i].sequence, i);
		assert_int_equal(blocks[i].bytes, BYTES);
		assert_false(is_marked(&blocks[i]));
		assert_in_range(blocks[i].time_ns, before, from_now(0));
		before = blocks[i].time_ns;
	}
	give(queue, blocks[2]);
	give(queue, blocks[0]);
	refused(memdma_blocks_give(queue, blocks, 1), EINVAL, "not yours");

	for (int i = 3; i < 30; i++) {
		step(1);
		next = take(queue);
		assert_int_equal(first_word(&next), i * WORDS);
		assert_int_not_equal(next.index, blocks[1].index);
		give(queue, next);
	}
	assert_int_equal(first_word(&blocks[1]), WORDS);
	assert_int_equal(counts_of(queue).bytes, 30 * BYTES);
	assert_int_equal(counts_of(queue).gaps, 0);
}

static void a_queue_is_polled(void **state)
{
	struct memdma_blocks *queue = paused_counter();
	struct pollfd readable = { .events = POLLIN };
	struct memdma_block block;

	ok(memdma_poll_fd(dma, &readable.fd));
	assert_int_equal(poll(&readable, 1, 10), 0);
	step(1);
	assert_int_equal(poll(&readable, 1, PATIENCE / MSEC), 1);
	ok(memdma_blocks_take(queue, &block, 1, 0, NULL));
	refused(memdma_blocks_take(queue, &block, 1, 0, NULL), ETIME, "");
}

static void a_block_costs_less_than_a_system_call(void **state)
{
	struct memdma_block blocks[DEPTH];
	struct memdma_blocks *queue;
	long long calls;
	uint32_t next = 0;
	size_t taken;

	build_counter(SOUND);
	open_counter();
	queue = queue_of(dma, 4 * DEPTH, BYTES, 0);
	calls = rig_stat("ioctls");
	for (int round = 0; round < 100; round++) {
		ok(memdma_blocks_take(queue, blocks, DEPTH, PATIENCE, &taken));
		assert_int_equal(taken, DEPTH);
		for (int i = 0; i < DEPTH; i++) {
			assert_true(first_word(&blocks[i]) == next ||
				    is_marked(&blocks[i]));
			next = first_word(&blocks[i]) + WORDS;
		}
		ok(memdma_blocks_give(queue, blocks, DEPTH));
	}
	assert_in_range(rig_stat("ioctls") - calls, 100, 100 * DEPTH / 2);
}

static atomic_int seen[400];

static void *work(void *queue)
{
	struct memdma_block block;

	while (!memdma_blocks_take(queue, &block, 1, PATIENCE, NULL)) {
		seen[block.sequence]++;
		if (memdma_blocks_give(queue, &block, 1))
			break;
	}
	return NULL;
}

static void threads_share_a_queue_up_to_its_limit(void **state)
{
	const struct memdma_memref type = parsed("memref<1024xi32>");
	const struct memdma_blocks_options options = {
		DEPTH, .type = &type, .limit = COUNT(seen) * BYTES - 8
	};
	struct memdma_blocks *queue;
	struct memdma_block block;
	pthread_t threads[3];

	build_counter(SOUND);
	open_counter();
	queue = try_queue(dma, &options);
	assert_non_null(queue);
	for (size_t i = 0; i < COUNT(threads); i++)
		assert_false(pthread_create(&threads[i], NULL, work, queue));
	for (size_t i = 0; i < COUNT(threads); i++)
		pthread_join(threads[i], NULL);
	for (size_t i = 0; i < COUNT(seen); i++)
		assert_int_equal(seen[i], 1);
	refused(memdma_blocks_take(queue, &block, 1, PATIENCE, NULL), ENODATA,
		"limit");
	assert_int_equal(sim_count("bytes"), options.limit);
}

static void *take_four(void *queue)
{
	struct memdma_block blocks[4];
	size_t taken;

	return (void *)(intptr_t)memdma_blocks_take(queue, blocks, 4, PATIENCE,
						    &taken);
}

static void a_sleeper_hides_no_block_and_can_be_cancelled(void **state)
{
	struct memdma_blocks *queue = paused_counter();
	pthread_t sleeper;
	void *result;

	assert_true(eventually(sim_count("queued") == DEPTH));
	assert_false(pthread_create(&sleeper, NULL, take_four, queue));
	usleep(100000);
	for (int i = 0; i < DEPTH; i++) {
		step(1);
		assert_int_equal(take(queue).sequence, i);
	}
	/* We hold them all, so it has no transfer to wait for. */
	assert_true(eventually(!memdma_cancel(dma) &&
			       !pthread_tryjoin_np(sleeper, &result)));
	assert_int_equal((intptr_t)result, -ECANCELED);
}

static void hold_all_beside_a_sleeper(struct memdma_blocks *queue,
				      struct memdma_block *blocks,
				      pthread_t *sleeper)
{
	assert_true(eventually(sim_count("queued") == DEPTH));
	step(DEPTH);
	for (int i = 0; i < DEPTH; i++)
		blocks[i] = take(queue);
	assert_false(pthread_create(sleeper, NULL, take_four, queue));
	usleep(100000);
}

static void a_sleeper_with_nothing_in_flight_is_woken_by_a_give(void **state)
{
	struct memdma_blocks *queue = paused_counter();
	struct memdma_block blocks[DEPTH];
	pthread_t sleeper;
	void *result;

	hold_all_beside_a_sleeper(queue, blocks, &sleeper);
	ok(memdma_blocks_give(queue, blocks, 4));
	assert_true(eventually(sim_count("queued") == 4));
	step(4);
	pthread_join(sleeper, &result);
	assert_null(result);
	refused(memdma_blocks_take(queue, blocks, 1, MSEC, NULL), ETIME,
		"goes on");
}

static void unbinding_wakes_a_sleeper_with_nothing_in_flight(void **state)
{
	struct memdma_blocks *queue = paused_counter();
	struct memdma_block blocks[DEPTH];
	pthread_t sleeper;
	void *result;

	hold_all_beside_a_sleeper(queue, blocks, &sleeper);
	assert_int_equal(write_file(RIG, CLASS "/unbind"), 0);
	pthread_join(sleeper, &result);
	assert_int_equal((intptr_t)result, -ENODEV);
	refused(memdma_blocks_take(queue, blocks, 1, PATIENCE, NULL), ENODEV,
		"unbound");
}

static void blocks_are_plain_memory_or_dma_bufs(void **state)
{
	static uint32_t plain[WORDS];
	struct memdma_memref memory[2] = { parsed("memref<1024xi32>") }, lent,
			     exported;
	struct memdma_blocks *queue;
	struct memdma_block block;
	int fd;

	build_counter(SOUND " paused=1");
	build_loop(SOUND);
	open_counter();
	open_loop();
	memory[0].data = plain;
	ok(memdma_alloc(tx, "memref<1024xi32>", &lent));
	ok(memdma_export(tx, &lent, &fd, NULL));
	ok(memdma_import(dma, fd, &memory[1]));
	close(fd);
	queue = try_queue(
		dma, &(struct memdma_blocks_options){ 2, .memory = memory });
	assert_non_null(queue);
	assert_true(eventually(sim_count("queued") == 2));
	step(2);
	assert_ptr_equal(take(queue).memref.data, plain);
	assert_int_equal(plain[WORDS - 1], WORDS - 1);
	assert_int_equal(take(queue).index, 1);
	assert_int_equal(*(uint32_t *)lent.data, WORDS);

	block = take(queue_of(tx, 2, BYTES, 0));
	count_into(&block, 7);
	ok(memdma_export(tx, &block.memref, &fd, NULL));
	ok(memdma_import(rx, fd, &exported));
	close(fd);
	assert_int_equal(((uint32_t *)exported.data)[3], 10);
}

static void a_senders_blocks_are_a_receivers(void **state)
{
	struct memdma_blocks *in = paused_counter(), *out;
	struct memdma_block full, empty;

	build_loop(SOUND);
	open_loop();
	assert_true(eventually(sim_count("queued") == DEPTH));
	step(1);
	full = take(in);
	out = try_queue(tx, &(struct memdma_blocks_options){
				    1, .memory = &full.memref });
	ok(-!out);
	give(out, take(out));
	empty = take(queue_of(rx, 1, BYTES, 0));
	assert_int_equal(first_word(&empty), 0);
}

static void a_failed_block_is_told_and_marked(void **state)
{
	struct memdma_blocks *queue = paused_counter();
	struct memdma_block block;

	assert_true(eventually(sim_count("queued") == DEPTH));
	step(1);
	give(queue, take(queue));
	sim_set("fail_results=1 paused=0");
	refused(memdma_blocks_take(queue, &block, 1, PATIENCE, NULL), EIO, "");
	while (memdma_blocks_take(queue, &block, 1, PATIENCE, NULL) ==
	       -ECANCELED)
		;
	assert_true(is_marked(&block));
	assert_int_equal(block.sequence, 1 + counts_of(queue).lost);
	assert_int_equal(rig_stat("errors"), 1);
}

static void a_sender_waits_for_all_its_blocks_or_a_drain(void **state)
{
	struct memdma_blocks *out, *in;
	struct memdma_block first, second;

	build_loop(SOUND);
	open_loop();
	in = queue_of(rx, DEPTH, BYTES, 0);
	out = queue_of(tx, 4, BYTES, 0);
	refused(memdma_blocks_drain(in, 0), EOPNOTSUPP, "only a sender");
	for (uint32_t round = 0; round < 3; round++) {
		first = take(out);
		second = take(out);
		count_into(&first, round);
		count_into(&second, 100 + round);
		second.bytes = 6;
		refused(memdma_blocks_give(out, &second, 1), EINVAL, "whole");
		second.bytes = 40;
		give(out, second);
		give(out, first);
		refused(memdma_blocks_take(in, &first, 1, 20 * MSEC, NULL),
			ETIME, "");
		ok(memdma_blocks_drain(out, PATIENCE));

		second = take(in);
		first = take(in);
		assert_int_equal(second.bytes, 40);
		assert_int_equal(first_word(&second), 100 + round);
		assert_int_equal(first_word(&first), round);
	}
	assert_int_equal(counts_of(out).bytes, 3 * (BYTES + 40));
	assert_int_equal(counts_of(out).gaps, 0);
	assert_int_equal(read_number(CLASS "/" SENDER "/stats/gaps"), 0);
}

static void bad_queues_are_refused(void **state)
{
	const struct memdma_memref type = parsed("memref<65536xi8>");
	struct memdma_blocks_options options = { 4, .type = &type };
	struct memdma_blocks *queue;

	refused(memdma_blocks_create(dma, &options, &queue), EOPNOTSUPP,
		"stream channel");
	build_loop("provider=axi-dma-direct");
	open_loop();
	refused(memdma_blocks_create(tx, &options, &queue), EMSGSIZE, "");
	refused(memdma_blocks_create(rx, &options, &queue), EMSGSIZE, "");
	options.flags = MEMDMA_BLOCKS_CYCLIC;
	refused(memdma_blocks_create(rx, &options, &queue), EOPNOTSUPP,
		"not cyclic");
	options = (struct memdma_blocks_options){ 0, .type = &type };
	refused(memdma_blocks_create(rx, &options, &queue), EINVAL, "not 0");
	options = (struct memdma_blocks_options){ 1, .memory = &type };
	refused(memdma_blocks_create(rx, &options, &queue), EINVAL,
		"bare type");
	options.type = &type;
	refused(memdma_blocks_create(rx, &options, &queue), EINVAL, "either");
	assert_int_equal(read_number(SIMULATOR "/" LOOP "/submitted"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		QUEUE_TEST(blocks_are_held_and_given_in_any_order),
		QUEUE_TEST(a_queue_is_polled),
		QUEUE_TEST(a_block_costs_less_than_a_system_call),
		QUEUE_TEST(threads_share_a_queue_up_to_its_limit),
		QUEUE_TEST(a_sleeper_hides_no_block_and_can_be_cancelled),
		QUEUE_TEST(a_sleeper_with_nothing_in_flight_is_woken_by_a_give),
		QUEUE_TEST(unbinding_wakes_a_sleeper_with_nothing_in_flight),
		QUEUE_TEST(blocks_are_plain_memory_or_dma_bufs),
		QUEUE_TEST(a_senders_blocks_are_a_receivers),
		QUEUE_TEST(a_failed_block_is_told_and_marked),
		QUEUE_TEST(a_sender_waits_for_all_its_blocks_or_a_drain),
		QUEUE_TEST(bad_queues_are_refused),
	};

	return RUN(tests);
}
