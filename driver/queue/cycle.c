// SPDX-License-Identifier: GPL-2.0-only
/* A cyclic transfer: one job and one descriptor, which never ends by itself. */
#include <linux/slab.h>

#include "queue/cycle.h"
#include "queue/position.h"

int memdma_cycle_create(struct memdma_job *job, u32 period)
{
	job->cycle = kzalloc(sizeof(*job->cycle), GFP_KERNEL_ACCOUNT);
	if (!job->cycle)
		return -ENOMEM;
	job->cycle->period = period;
	job->cycle->tracked = period;
	job->ops = &memdma_cycle_ops;
	return 0;
}

static bool is_aligned(const struct memdma_limits *limits, u32 period)
{
	return IS_ALIGNED(period, limits->alignment) &&
	       !(period % limits->step);
}

/* The longest that the channel takes, or else the whole, to be refused. */
static u32 choose_period(const struct memdma_limits *limits, u32 length)
{
	for (u32 count = 1; count <= limits->periods; count++)
		if (!(length % count) && length / count <= limits->max_length &&
		    is_aligned(limits, length / count))
			return length / count;
	return length;
}

static int check_channel(const struct memdma_channel *channel,
			 const struct memdma_job *job,
			 struct memdma_refusal *refusal)
{
	u32 features = memdma_channel_features(channel);

	if (!channel->limits.periods)
		return memdma_refuse_call(refusal, MEMDMA_RULE_CYCLIC,
					  "channel %s has no cyclic transfers: use packets",
					  dev_name(&channel->dev));
	if (job->cycle->tracked && !(features & MEMDMA_FEATURE_CYCLIC))
		return memdma_refuse_call(refusal, MEMDMA_RULE_CYCLIC,
					  "channel %s cannot tell how far a cyclic transfer is: use packets",
					  dev_name(&channel->dev));
	if (job->batch->count > 1 || (!job->cycle->tracked && !job->src))
		return memdma_refuse_call(refusal, MEMDMA_RULE_CYCLIC,
					  "a cyclic transfer is alone in its batch, and only a send can do without a period");
	return 0;
}

static int check_memory(struct memdma_job *job, struct memdma_refusal *refusal)
{
	const struct memdma_buffer *buffer = memdma_job_memory(job);
	struct memdma_cycle *cycle = job->cycle;
	size_t contiguous = 0;

	cycle->offset = job->src ? job->plan.src : job->plan.dst;
	if (!job->bytes || job->bytes > U32_MAX)
		return memdma_refuse_call(refusal, MEMDMA_RULE_PACKET,
					  "a cyclic transfer of %llu bytes is outside the limit of 1 to %u",
					  job->bytes, U32_MAX);
	if (buffer->bounces)
		return memdma_refuse_call(refusal, MEMDMA_RULE_BOUNCES,
					  "a cyclic transfer cannot go through a bounce buffer: allocate its memory as contiguous");
	cycle->address = memdma_buffer_address(buffer, cycle->offset,
					       &contiguous);
	if (job->plan.rank || contiguous < job->bytes)
		return memdma_refuse_call(refusal, MEMDMA_RULE_PACKET,
					  "a cyclic transfer takes one unbroken range: allocate its memory as contiguous, and leave no gaps");
	return 0;
}

static int check_periods(const struct memdma_limits *limits,
			 struct memdma_job *job, struct memdma_refusal *refusal)
{
	struct memdma_cycle *cycle = job->cycle;
	u32 length = job->bytes, least = cycle->tracked ? 2 : 1;
	/* The CPU and the controller have neighbouring periods at the same time. */
	u32 granule = cycle->tracked ? limits->granule : 1;

	cycle->period = cycle->period ?: choose_period(limits, length);
	cycle->count = length / cycle->period;
	if (length % cycle->period || cycle->period > limits->max_length ||
	    cycle->count < least || cycle->count > limits->periods)
		return memdma_refuse_call(refusal, MEMDMA_RULE_PACKET,
					  "%u bytes in periods of %u are outside this channel's limit of %u to %u whole periods of up to %u bytes",
					  length, cycle->period, least,
					  limits->periods, limits->max_length);
	if (!is_aligned(limits, cycle->period) ||
	    !IS_ALIGNED(cycle->address | cycle->period,
			max(granule, limits->alignment)))
		return memdma_refuse_call(refusal, MEMDMA_RULE_ALIGNMENT,
					  "each period must meet this channel's alignment of %u bytes and come in steps of %u",
					  max(granule, limits->alignment),
					  limits->step);
	cycle->limit = cycle->count;
	return 0;
}

static int prepare(const struct memdma_limits *limits, struct memdma_job *job,
		   const struct memdma_verified *verified,
		   struct memdma_refusal *refusal)
{
	return check_channel(job->batch->lane->queue->channel, job, refusal) ?:
		       check_memory(job, refusal)			     ?:
		       check_periods(limits, job, refusal);
}

/* @first may be of any lap. */
static void sync_periods(const struct memdma_job *job, u64 first, u32 count,
			 enum memdma_owner owner)
{
	const struct memdma_buffer *buffer = memdma_job_memory(job);
	const struct memdma_cycle *cycle = job->cycle;

	for (u32 i = 0; buffer->needs_sync && i < count; i++)
		memdma_buffer_sync(buffer,
				   cycle->offset +
					   cycle->period *
						   memdma_cycle_index(cycle,
								      first + i),
				   cycle->period, owner);
}

static struct dma_async_tx_descriptor *
prep_cycle(struct memdma_queue *queue, const struct memdma_parcel *parcel,
	   unsigned long flags)
{
	const struct memdma_job *job = parcel->job;

	return dmaengine_prep_dma_cyclic(queue->channel->link.chan,
					 job->cycle->address, parcel->length,
					 job->cycle->period,
					 job->src ? DMA_MEM_TO_DEV :
						    DMA_DEV_TO_MEM,
					 flags);
}

static int issue(struct memdma_queue *queue, struct memdma_job *job)
{
	const struct memdma_parcel parcel = {
		.job = job,
		.length = job->bytes,
		.rows = 1,
		.calls = job->cycle->tracked ? MEMDMA_CALLS_EACH_PERIOD :
					       MEMDMA_CALLS_NEVER,
	};
	int ret;

	lockdep_assert_held(&queue->lock);
	/* Several providers prepare one only on an idle channel. */
	if (!memdma_window_is_empty(&queue->window))
		return -EBUSY;
	sync_periods(job, 0, job->cycle->count, MEMDMA_FOR_DEVICE);
	ret = memdma_window_issue(queue, &parcel);
	if (!ret)
		memdma_job_fed(job);
	return ret;
}

static void check_limit(struct memdma_queue *queue, struct memdma_cycle *cycle)
{
	bool past = cycle->ended >= cycle->limit;

	lockdep_assert_held(&queue->lock);
	if (past && !cycle->past_limit)
		memdma_count(queue->channel, MEMDMA_STAT_GAPS, 1);
	cycle->past_limit = past;
}

/* Of more than a lap, only the periods that are still whole are handed over. */
static void end_periods(struct memdma_queue *queue, struct memdma_job *job,
			u64 step, ktime_t when)
{
	struct memdma_cycle *cycle = job->cycle;
	struct memdma_lane *lane = job->batch->lane;
	u32 whole = min_t(u64, step, cycle->count - 1);
	ktime_t each = div64_u64(when - cycle->ended_at, step);

	lockdep_assert_held(&queue->lock);
	cycle->ended += step;
	cycle->ended_at = when;
	if (job->dst)
		sync_periods(job, cycle->ended - whole, whole, MEMDMA_FOR_CPU);
	memdma_count(queue->channel, MEMDMA_STAT_TRANSFERS, step);
	memdma_count(queue->channel, MEMDMA_STAT_BYTES, step * cycle->period);
	check_limit(queue, cycle);

	while (whole--)
		lane->ops->end_period(lane,
				      memdma_cycle_index(cycle, cycle->ended -
									1 -
									whole),
				      when - whole * each);
	wake_up_all(&lane->retired);
}

static int read_position(struct memdma_queue *queue,
			 struct memdma_parcel *parcel,
			 struct memdma_reading *reading)
{
	const struct memdma_cycle *cycle = parcel->job->cycle;
	struct dma_tx_state state = {};

	lockdep_assert_held(&queue->lock);
	reading->asked_at = ktime_get();
	/* The calls first, so that the position has all that they tell of. */
	reading->calls += memdma_window_take_calls(&queue->window, parcel,
						   &reading->called_at);
	if (dmaengine_tx_status(queue->channel->link.chan, parcel->cookie,
				&state) == DMA_ERROR)
		return -EIO;
	reading->now = ktime_get();
	reading->index = parcel->length -
			 min_t(size_t, state.residue, parcel->length);
	reading->index = reading->index / cycle->period % cycle->count;
	return 0;
}

static void advance(struct memdma_queue *queue, struct memdma_parcel *parcel)
{
	struct memdma_cycle *cycle = parcel->job->cycle;
	struct memdma_reading reading = {};
	ktime_t when;
	u64 step;
	int ret;

	lockdep_assert_held(&queue->lock);
	if (!cycle->tracked)
		return;
	ret = read_position(queue, parcel, &reading);
	if (!ret && memdma_reading_is_stale(cycle, &reading))
		ret = read_position(queue, parcel, &reading);
	if (ret) {
		memdma_halt_begin(queue, ret, -ECANCELED);
		return;
	}

	cycle->ended_at = cycle->ended_at ?: parcel->issued_at;
	step = memdma_cycle_read(cycle, &reading, &when);
	if (step)
		end_periods(queue, parcel->job, step, when);
}

static void end(struct memdma_queue *queue, const struct memdma_parcel *parcel)
{
	if (parcel->job->dst)
		sync_periods(parcel->job, 0, parcel->job->cycle->count,
			     MEMDMA_FOR_CPU);
}

const struct memdma_job_ops memdma_cycle_ops = {
	.prepare = prepare,
	.issue = issue,
	.describe = prep_cycle,
	.advance = advance,
	.end = end,
};

/* The oldest, which is going round or waits for the jobs before it. */
static struct memdma_job *find_tracked(struct memdma_queue *queue)
{
	struct memdma_batch *batch;

	lockdep_assert_held(&queue->lock);
	list_for_each_entry(batch, &queue->batches, node)
		if (batch->jobs->cycle && batch->jobs->cycle->tracked)
			return batch->jobs;
	return NULL;
}

unsigned long memdma_cycle_jiffies_left(struct memdma_queue *queue)
{
	struct memdma_job *job = find_tracked(queue);

	return job ? memdma_cycle_patience(job->cycle) : MAX_SCHEDULE_TIMEOUT;
}

static int exchange(struct memdma_queue *queue, struct memdma_ioc_cycle *args)
{
	struct memdma_job *job = find_tracked(queue);

	lockdep_assert_held(&queue->lock);
	if (!job)
		return -ESRCH;
	if (args->count > job->cycle->count)
		return -EINVAL;
	sync_periods(job, args->first, args->count, MEMDMA_FOR_DEVICE);
	/* By the old limit, since the user was not ready until now. */
	memdma_queue_reap(queue);
	if (job != find_tracked(queue))
		return -ESRCH;
	job->cycle->limit = max(job->cycle->limit, args->limit);
	check_limit(queue, job->cycle);
	args->out_ended = job->cycle->ended;
	return 0;
}

int memdma_cycle_exchange(struct memdma_queue *queue,
			  struct memdma_ioc_cycle *args)
{
	int ret;

	memdma_queue_lock(queue);
	ret = exchange(queue, args);
	memdma_queue_hand_back(queue);
	return ret;
}
