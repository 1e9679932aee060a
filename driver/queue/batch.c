// SPDX-License-Identifier: GPL-2.0-only
/* The life of jobs and batches, and the one place where they retire. */
#include <linux/slab.h>

#include "queue/queue.h"
#include "queue/trace.h"

void memdma_lane_init(struct memdma_lane *lane, struct memdma_queue *queue,
		      const struct memdma_lane_ops *ops)
{
	*lane = (struct memdma_lane){ .queue = queue, .ops = ops };
	init_waitqueue_head(&lane->retired);
	INIT_LIST_HEAD(&lane->turn);
	INIT_LIST_HEAD(&lane->ready);
	INIT_LIST_HEAD(&lane->batches);
	lane->allowance = ktime_set(MEMDMA_MAX_FENCE_SECONDS, 0);
}

struct memdma_batch *memdma_batch_alloc(struct memdma_lane *lane, u32 count)
{
	struct memdma_batch *batch;

	batch = kvzalloc(struct_size(batch, jobs, count), GFP_KERNEL_ACCOUNT);
	if (!batch)
		return NULL;
	batch->lane = lane;
	batch->count = count;
	batch->deadline = KTIME_MAX;
	memdma_deps_init(&batch->deps, &lane->queue->waker);
	for (u32 i = 0; i < count; i++) {
		batch->jobs[i].batch = batch;
		batch->jobs[i].ops = lane->queue->kind->job_ops;
		INIT_LIST_HEAD(&batch->jobs[i].node);
	}
	return batch;
}

void memdma_batch_discard(struct memdma_batch *batch)
{
	for (u32 i = 0; i < batch->count; i++) {
		memdma_buffer_put(batch->jobs[i].src);
		memdma_buffer_put(batch->jobs[i].dst);
		kfree(batch->jobs[i].credit);
		kvfree(batch->jobs[i].parts);
		kfree(batch->jobs[i].cycle);
	}
	memdma_deps_release(&batch->deps);
	dma_fence_put(batch->fence);
	kvfree(batch);
}

static void count_jobs(struct memdma_batch *batch, int change)
{
	struct memdma_lane *lane = batch->lane;

	atomic_add(change, &lane->jobs);
	if (!batch->fence)
		atomic_add(change, &lane->unfenced_jobs);
	memdma_count(lane->queue->channel, MEMDMA_STAT_QUEUED, change);
}

void memdma_batch_start(struct memdma_batch *batch)
{
	lockdep_assert_held(&batch->lane->queue->inbox_lock);
	batch->refs = batch->count;
	batch->unretired = batch->count;
	count_jobs(batch, batch->count);
}

void memdma_batch_line_up(struct memdma_batch *batch)
{
	struct memdma_lane *lane = batch->lane;

	lockdep_assert_held(&lane->queue->lock);
	if (list_empty(&lane->ready))
		list_add_tail(&lane->turn, &lane->queue->turns);
	for (u32 i = 0; i < batch->count; i++)
		list_add_tail(&batch->jobs[i].node, &lane->ready);
}

static void batch_put(struct memdma_batch *batch)
{
	lockdep_assert_held(&batch->lane->queue->lock);
	if (--batch->refs)
		return;
	batch->lane->ops->put(batch->lane);
	kvfree(batch);
}

static enum memdma_stat outcome_of(const struct memdma_job *job)
{
	if (job->status == -ECANCELED)
		return MEMDMA_STAT_CANCELLED;
	return job->status ? MEMDMA_STAT_ERRORS : MEMDMA_STAT_TRANSFERS;
}

/* Counters first, so that whoever learns of the end finds them up to date. */
static void job_retire(struct memdma_job *job)
{
	struct memdma_batch *batch = job->batch;
	struct memdma_lane *lane = batch->lane;
	struct memdma_channel *channel = lane->queue->channel;

	lockdep_assert_held(&lane->queue->lock);
	job->retired = true;
	if (job->status)
		job->bytes = 0;
	/* ENOLINK outweighs an earlier error, for it forbids reusing memory. */
	if (!batch->status || job->status == -ENOLINK)
		batch->status = job->status;
	batch->bytes -= memdma_plan_bytes(&job->plan) - job->bytes;

	trace_memdma_retire(job);
	count_jobs(batch, -1);
	memdma_count(channel, MEMDMA_STAT_BYTES, job->bytes);
	memdma_count(channel, outcome_of(job), 1);

	batch->unretired--;
	lane->ops->retire(job);
	if (!batch->unretired) {
		list_del(&batch->node);
		list_del(&batch->lane_node);
		if (lane->closed)
			lane->allowance = min(lane->allowance,
					      batch->deadline - ktime_get());
		memdma_deps_release(&batch->deps);
	}
	wake_up_all(&lane->retired);
}

/*
 * The buffers go before the job retires: a process that then releases one has
 * its memory back when the call returns.
 */
static void settle(struct memdma_job *job)
{
	lockdep_assert_held(&job->batch->lane->queue->lock);
	if (!job->fed || job->parcels)
		return;
	memdma_buffer_put_async(job->src);
	memdma_buffer_put_async(job->dst);
	kvfree(job->parts);
	if (!job->retired)
		job_retire(job);
	kfree(job->cycle);
	batch_put(job->batch);
}

static void stop_feeding(struct memdma_job *job)
{
	struct memdma_lane *lane = job->batch->lane;

	lockdep_assert_held(&lane->queue->lock);
	job->fed = true;
	list_del_init(&job->node);
	if (list_empty(&lane->ready))
		list_del_init(&lane->turn);
}

void memdma_job_fed(struct memdma_job *job)
{
	stop_feeding(job);
	settle(job);
}

/* The job still has a parcel in flight, or one to issue. */
void memdma_job_fail(struct memdma_job *job, int error)
{
	job->status = job->status ?: error;
	memdma_job_fed(job);
}

void memdma_job_parcel_ended(struct memdma_job *job, int error)
{
	lockdep_assert_held(&job->batch->lane->queue->lock);
	job->parcels--;
	if (error)
		memdma_job_fail(job, error);
	else
		settle(job);
}

void memdma_job_take_back(struct memdma_job *job)
{
	struct memdma_lane *lane = job->batch->lane;
	struct list_head *later;

	lockdep_assert_held(&lane->queue->lock);
	job->parcels--;
	job->fed = false;
	if (list_empty(&lane->ready))
		list_add_tail(&lane->turn, &lane->queue->turns);
	list_for_each(later, &lane->ready)
		if (list_entry(later, struct memdma_job, node)->id > job->id)
			break;
	list_add_tail(&job->node, later);
}

void memdma_batch_blame(struct memdma_batch *batch, int error)
{
	lockdep_assert_held(&batch->lane->queue->lock);
	for (u32 i = 0; i < batch->count; i++)
		if (!batch->jobs[i].retired)
			batch->jobs[i].status = batch->jobs[i].status ?: error;
}

void memdma_batch_abort(struct memdma_batch *batch, int error)
{
	lockdep_assert_held(&batch->lane->queue->lock);
	batch->refs++;
	for (u32 i = 0; i < batch->count; i++)
		if (!batch->jobs[i].fed)
			memdma_job_fail(&batch->jobs[i], error);
	batch_put(batch);
}

void memdma_batch_abandon(struct memdma_batch *batch)
{
	lockdep_assert_held(&batch->lane->queue->lock);
	batch->refs++;
	for (u32 i = 0; i < batch->count; i++) {
		struct memdma_job *job = &batch->jobs[i];

		if (job->retired)
			continue;
		/* Whatever else went wrong, this is what its owner must know. */
		job->status = -ENOLINK;
		memdma_job_fed(job);
		if (!job->retired)
			job_retire(job);
	}
	batch_put(batch);
}
