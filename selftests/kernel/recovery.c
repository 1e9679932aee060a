// SPDX-License-Identifier: GPL-2.0-only
/* Each fault of a controller, and the channel's way back from it. */
#include "harness.h"

SIM_FIXTURE()

#define TIMEOUT_MS "100"

/* For a slow guest, the timeout is short only while the fault is there. */
static void let_time_out(void)
{
	long long before = rig_stat("timeouts");

	must(!rig_write("timeout_ms", TIMEOUT_MS));
	must(eventually(rig_stat("timeouts") > before));
	must(!rig_write("timeout_ms", "60000"));
}

static bool state_is(const char *state)
{
	return !strcmp(rig_state(), state);
}

static long long pinned_kib(void)
{
	return read_field("/proc/self/status", "VmPin:");
}

static bool serves_all(void)
{
	memset(dst.data, 0, dst.length);
	return state_is("ready") && !run(&dma, copy(0, 1000, 63)) &&
	       arrived(0, 1000) && serves_newcomer();
}

TEST_F(sim, lost_completion_ends_tag_and_fence_at_the_timeout)
{
	__s64 started;
	int fence;

	set_up("lose_completions=1", "");
	ASSERT_EQ(0, rig_write("timeout_ms", TIMEOUT_MS));
	started = from_now(0);
	fence = start_fenced(&dma, copy(0, 100, 0));
	EXPECT_EQ(-ETIMEDOUT, take(&dma, 0, 100));
	EXPECT_GE(from_now(0) - started, 90 * MSEC);
	EXPECT_EQ(-ETIMEDOUT, fence_wait(fence));

	ASSERT_EQ(0, rig_write("timeout_ms", "60000"));
	EXPECT_EQ(1, rig_stat("timeouts"));
	EXPECT_EQ(1, sim_count("terminates"));
	EXPECT_TRUE(serves_all());
}

TEST_F(sim, slow_controller_is_not_a_silent_one)
{
	set_up("interleave=0 latency_us=20000", "");
	ASSERT_EQ(0, rig_write("timeout_ms", "1000"));
	EXPECT_EQ(0, run(&dma, op_copy(rows_of(&src, 0, 60, 8, 16),
				       rows_of(&dst, 0, 60, 8, 16), 0)));
	EXPECT_EQ(0, rig_stat("timeouts"));
}

TEST_F(sim, timeout_has_bounds)
{
	set_up("", "");
	EXPECT_EQ(-EINVAL, rig_write("timeout_ms", "9"));
	EXPECT_EQ(-EINVAL, rig_write("timeout_ms", "60001"));
	EXPECT_EQ(0, rig_write("timeout_ms", "10\n"));
	EXPECT_EQ(10, client_open(RIG).info.out_timeout_ms);
}

TEST_F(sim, lost_work_is_reported_and_queued_work_runs_afterwards)
{
	struct client other;
	struct buffer both;

	set_up("paused=1", "depth=2");
	other = client_open(RIG);
	both = buffer_alloc(&other, 4 * KIB);
	fill(both.data, 300, 2);
	ASSERT_EQ(0, start(&dma, copy(0, 100, 0)));
	ASSERT_TRUE(eventually(sim_count("queued") == 1));
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(0, start(&other,
				   op_copy(bytes_of(&both, i * 100, 100),
					   bytes_of(&both, KIB + i * 100, 100),
					   i)));
	ASSERT_TRUE(eventually(sim_count("queued") == 2));

	ASSERT_EQ(0, rig_write("reset", "1"));
	sim_set("paused=0");
	EXPECT_EQ(-ECONNRESET, take(&dma, 0, 100));
	EXPECT_EQ(-ECONNRESET, take(&other, 0, 100));
	EXPECT_EQ(0, take(&other, 1, 100));
	EXPECT_EQ(0, take(&other, 2, 100));
	EXPECT_EQ(0, memcmp(both.data + 100, both.data + KIB + 100, 200));
}

TEST_F(sim, queued_work_outlives_a_timeout)
{
	set_up("lose_completions=2 paused=1", "depth=2");
	for (int i = 0; i < 4; i++)
		ASSERT_EQ(0, start(&dma, copy(i * 100, 100, i)));
	ASSERT_EQ(0, rig_write("timeout_ms", "1500"));
	sim_set("paused=0");
	EXPECT_EQ(-ETIMEDOUT, take(&dma, 0, 100));
	EXPECT_EQ(-ECONNRESET, take(&dma, 1, 100));
	EXPECT_EQ(0, take(&dma, 2, 100));
	EXPECT_EQ(0, take(&dma, 3, 100));
	EXPECT_TRUE(arrived(200, 200));
}

TEST_F(sim, long_queue_does_not_time_out_job_by_job)
{
	set_up("paused=1", "depth=1");
	for (int i = 0; i < 50; i++)
		ASSERT_EQ(0, start(&dma, copy(0, 100, i)));
	ASSERT_EQ(0, rig_write("timeout_ms", TIMEOUT_MS));
	EXPECT_EQ(-ECONNRESET, take(&dma, 49, 100));
	EXPECT_EQ(2, rig_stat("timeouts"));

	ASSERT_EQ(0, rig_write("timeout_ms", "60000"));
	sim_set("paused=0");
	EXPECT_TRUE(serves_all());
}

/* The job after it has the same place in the window. */
TEST_F(sim, completion_after_the_reset_is_taken_for_nobodys)
{
	set_up("hold_completions=1 synchronize=0", "");
	ASSERT_EQ(0, start(&dma, copy(0, 100, 0)));
	ASSERT_TRUE(eventually(sim_count("held")));
	let_time_out();
	EXPECT_EQ(-ETIMEDOUT, take(&dma, 0, 100));
	for (int i = 0; i < 63; i++)
		ASSERT_EQ(0, run(&dma, copy(0, 4, 1)));

	sim_set("paused=1");
	ASSERT_EQ(0, start(&dma, copy(200, 100, 0)));
	ASSERT_TRUE(eventually(sim_count("queued")));
	sim_set("release_held=1");
	EXPECT_EQ(-ETIME, wait_until(&dma, 0, 100, from_now(100 * MSEC)));
	sim_set("paused=0");
	EXPECT_EQ(0, take(&dma, 0, 100));
	EXPECT_TRUE(arrived(200, 100));
}

TEST_F(sim, completion_during_the_reset_does_not_pass_as_done)
{
	set_up("hold_completions=1", "");
	ASSERT_EQ(0, start(&dma, copy(0, 100, 0)));
	ASSERT_TRUE(eventually(sim_count("held")));
	let_time_out();
	EXPECT_EQ(-ETIMEDOUT, take(&dma, 0, 100));
	EXPECT_EQ(0, sim_count("held"));
	EXPECT_TRUE(serves_all());
}

TEST_F(sim, error_in_one_parcel_fails_its_job_and_no_other)
{
	int fence;

	set_up("interleave=0 fault_skip=3 fail_results=1", "depth=4");
	fence = start_fenced(&dma, op_copy(rows_of(&src, 0, 1000, 4, 8),
					   rows_of(&dst, 0, 1000, 4, 8), 0));
	ASSERT_EQ(0, start(&dma, copy(8000, 100, 1)));
	EXPECT_EQ(-EIO, take(&dma, 0, 4000));
	EXPECT_EQ(-EIO, fence_wait(fence));
	EXPECT_EQ(0, take(&dma, 1, 100));
	EXPECT_LT(sim_count("descriptors"), 20);
	EXPECT_TRUE(serves_all());
}

TEST_F(sim, error_that_aborts_the_controllers_queue_is_reported_to_all)
{
	set_up("error_aborts_all=1 fail_results=1 paused=1", "depth=2");
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(0, start(&dma, copy(i * 100, 100, i)));
	ASSERT_TRUE(eventually(sim_count("queued") == 2));
	sim_set("paused=0");
	EXPECT_EQ(-EIO, take(&dma, 0, 100));
	EXPECT_EQ(-EIO, take(&dma, 1, 100));
	EXPECT_EQ(0, take(&dma, 2, 100));
}

TEST_F(sim, prep_that_fails_for_a_while_goes_unnoticed)
{
	set_up("fail_preps=7", "");
	EXPECT_EQ(0, run(&dma, op_copy(rows_of(&src, 0, 8, 100, 200),
				       rows_of(&dst, 0, 8, 100, 200), 0)));
	for (int row = 0; row < 8; row++)
		EXPECT_TRUE(arrived(row * 200, 100));
	EXPECT_EQ(0, sim_count("fail_preps"));
}

TEST_F(sim, prep_that_always_fails_ends_each_job)
{
	int fence;

	set_up("fail_preps=100000", "");
	for (int i = 0; i < 20; i++)
		fence = start_fenced(&dma, copy(0, 100, i));
	for (int i = 0; i < 20; i++)
		EXPECT_EQ(-EIO, take(&dma, i, 100));
	EXPECT_EQ(-EIO, fence_wait(fence));
	sim_set("fail_preps=0");
	EXPECT_TRUE(serves_all());
}

TEST_F(sim, submit_that_fails_ends_its_job)
{
	set_up("fail_submits=1", "");
	EXPECT_EQ(-EIO, run(&dma, copy(0, 100, 0)));
	EXPECT_TRUE(serves_all());
}

FIXTURE_VARIANT(unstoppable)
{
	const char *settings;
	int reset_error;
};

/* The channel is dead. The controller has yet to write to @target. */
static struct buffer target;
static int issued_fence, queued_fence;

static void kill_channel(const char *settings)
{
	set_up(settings, "depth=1");
	sim_set("paused=1");
	target = buffer_pin(&dma, 4 * KIB);
	issued_fence = start_fenced(&dma,
				    op_copy_range(&src, &target, 0, 100, 0));
	queued_fence = start_fenced(&dma, copy(0, 100, 1));
	must(eventually(sim_count("queued")));
	let_time_out();
	must(eventually(state_is("dead")));
}

RIG_FIXTURE(unstoppable, kill_channel(variant->settings))

VARIANT(unstoppable, no_terminate, "terminate=none", -EOPNOTSUPP);
VARIANT(unstoppable, failing_terminate, "fail_terminates=99", -EIO);

TEST_F(unstoppable, all_work_ends_and_the_channel_says_that_it_is_dead)
{
	EXPECT_EQ(-ENOLINK, take(&dma, 0, 100));
	EXPECT_EQ(-ENOLINK, take(&dma, 1, 100));
	EXPECT_EQ(-ENOLINK, fence_wait(issued_fence));
	EXPECT_EQ(-ENOLINK, fence_wait(queued_fence));
	EXPECT_REFUSED(dma, ENOLINK, DEAD, "memdmactl reset",
		       start(&dma, copy(0, 100, 0)));
	EXPECT_NE(0, events_now(dma.fd) & POLLERR);
	EXPECT_EQ(MEMDMA_STATE_DEAD, client_open(RIG).info.out_state);
	EXPECT_EQ(variant->reset_error, rig_write("reset", "1"));
	EXPECT_EQ(-EBUSY, write_file(RIG, CLASS "/unbind"));
}

TEST_F(unstoppable, memory_stays_pinned_until_the_controller_answers)
{
	ASSERT_EQ(0, release(&dma, target.handle));
	client_close(&dma);
	usleep(100000);
	EXPECT_EQ(4, pinned_kib());

	sim_set("paused=0");
	EXPECT_TRUE(eventually(!pinned_kib()));
	EXPECT_TRUE(eventually(state_is("ready")));
	EXPECT_TRUE(serves_newcomer());
}

TEST_F(unstoppable, late_answer_revives_the_channel_and_credits_nothing)
{
	sim_set("paused=0");
	ASSERT_TRUE(eventually(state_is("ready")));
	EXPECT_TRUE(serves_all());
	EXPECT_EQ(0, events_now(dma.fd) & POLLERR);
	EXPECT_EQ(100, dma.tags[0].total);
	EXPECT_EQ(-ENOLINK, take(&dma, 0, 100));
}

TEST_F(sim, provider_that_sleeps_in_prep_cannot_hold_up_the_timeout)
{
	set_up_plain("order=random terminate=none prep=sleeps pool=2 paused=1",
		     "");
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(0, start(&dma, copy(0, 100, 0)));
	let_time_out();
	EXPECT_EQ(-ENOLINK, take(&dma, 0, 300));
}

TEST_F(sim, earlier_error_hides_no_death_from_a_fence)
{
	struct memdma_ioc_submit args = { .flags = MEMDMA_SUBMIT_OUT_FENCE };
	struct op ops[2];

	set_up("terminate=none paused=1 fail_results=1", "depth=1");
	ops[0] = copy(0, 100, 0);
	ops[1] = copy(100, 100, 1);
	ASSERT_EQ(0, submit(&dma, ops, 2, &args));
	ASSERT_TRUE(eventually(sim_count("queued")));
	sim_set("steps=1");
	EXPECT_EQ(-EIO, take(&dma, 0, 100));
	let_time_out();
	EXPECT_EQ(-ENOLINK, fence_wait(args.out_fence));
}

TEST_F(sim, reset_revives_a_dead_channel)
{
	kill_channel("fail_terminates=1");
	ASSERT_EQ(0, release(&dma, target.handle));
	ASSERT_EQ(0, rig_write("reset", "1"));
	EXPECT_TRUE(eventually(!pinned_kib()));
	sim_set("paused=0");
	EXPECT_TRUE(serves_all());
	EXPECT_TRUE(is_all(target.data, target.length, 0));
}

TEST_F(sim, channel_that_dies_during_unbinding_is_given_back_in_the_end)
{
	pid_t unbinder;

	set_up("paused=1 fail_terminates=3", "");
	ASSERT_EQ(0, start(&dma, copy(0, 100, 0)));
	ASSERT_TRUE(eventually(sim_count("queued")));
	ASSERT_EQ(0, rig_write("timeout_ms", "1000"));
	unbinder = spawn(must(!write_file(RIG, CLASS "/unbind")));
	EXPECT_EQ(-ENOLINK, take(&dma, 0, 100));
	EXPECT_EQ(0, reap(unbinder));
	client_close(&dma);
	EXPECT_TRUE(eventually(!sim_count("clients")));
}

TEST_HARNESS_MAIN
