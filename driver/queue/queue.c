// SPDX-License-Identifier: GPL-2.0-only
/* Feeding the channel: lanes take turns, one parcel each. */
#include <linux/delay.h>
#include <linux/slab.h>

#include "queue/queue.h"
#include "queue/trace.h"

/* How an idle provider is asked again: pauses double, up to 0.4 s in all. */
#define FIRST_PAUSE_US 50U
#define LONGEST_PAUSE_US 25600U
#define PLAIN_ATTEMPTS 5
#define MAX_ATTEMPTS 24

/* For more, cache maintenance would keep a submitter longer than a kick does. */
#define MAX_DIRECT_BYTES SZ_256K

static const struct memdma_kind_ops *const kinds[] = {
	[MEMDMA_CHANNEL_COPY] = &memdma_copy_ops,
	[MEMDMA_CHANNEL_SEND] = &memdma_send_ops,
	[MEMDMA_CHANNEL_RECV] = &memdma_recv_ops,
};

/*
 * A batch that waits for a fence stands aside. Where jobs keep their order it
 * has lined up already, and holds up the rest.
 */
static void unblock(struct memdma_queue *queue, struct memdma_batch *batch)
{
	int ret;

	lockdep_assert_held(&queue->lock);
	ret = memdma_deps_poll(&batch->deps);
	if (ret == -EINPROGRESS)
		return;
	batch->blocked = false;
	if (!ret && queue->kind->unblocked)
		ret = queue->kind->unblocked(batch);
	if (ret)
		memdma_batch_abort(batch, ret);
	else if (!queue->kind->ordered)
		memdma_batch_line_up(batch);
}

static void accept(struct memdma_queue *queue, struct memdma_batch *batch)
{
	lockdep_assert_held(&queue->lock);
	for (u32 i = 0; i < batch->count; i++) {
		batch->jobs[i].id = ++queue->job_count;
		trace_memdma_submit(&batch->jobs[i]);
	}
	list_move_tail(&batch->node, &queue->batches);
	list_add_tail(&batch->lane_node, &batch->lane->batches);
	memdma_batch_end_by(batch, batch->deadline);

	batch->blocked = true;
	if (queue->kind->ordered)
		memdma_batch_line_up(batch);
	/* The channel may have gone since the batch was admitted. */
	if (queue->channel->unbound)
		memdma_batch_abort(batch, -ENODEV);
	else if (queue->channel->dead)
		memdma_batch_abort(batch, -ENOLINK);
	else
		unblock(queue, batch);
}

/* So whoever holds the lock sees every batch whose submission has returned. */
static void empty_inbox(struct memdma_queue *queue)
{
	struct memdma_batch *batch, *next;
	LIST_HEAD(admitted);

	lockdep_assert_held(&queue->lock);
	spin_lock(&queue->inbox_lock);
	list_splice_init(&queue->inbox, &admitted);
	spin_unlock(&queue->inbox_lock);
	list_for_each_entry_safe(batch, next, &admitted, node)
		accept(queue, batch);
}

/* Whoever holds the lock may signal a fence, and holds up all who would. */
void memdma_queue_lock(struct memdma_queue *queue)
{
	bool cookie = dma_fence_begin_signalling();

	mutex_lock(&queue->lock);
	queue->signalling_cookie = cookie;
	empty_inbox(queue);
}

static bool trylock(struct memdma_queue *queue)
{
	bool cookie = dma_fence_begin_signalling();

	if (!mutex_trylock(&queue->lock)) {
		dma_fence_end_signalling(cookie);
		return false;
	}
	queue->signalling_cookie = cookie;
	empty_inbox(queue);
	return true;
}

void memdma_queue_unlock(struct memdma_queue *queue)
{
	bool cookie = queue->signalling_cookie;

	mutex_unlock(&queue->lock);
	dma_fence_end_signalling(cookie);
}

void memdma_queue_kick(struct memdma_queue *queue)
{
	queue_work(memdma_queue_wq, &queue->work);
}

typedef int issue_fn(struct memdma_queue *queue, struct memdma_job *job);

/* Leaves it to the worker to find out why there was no descriptor. */
static int issue_once(struct memdma_queue *queue, struct memdma_job *job)
{
	int ret = job->ops->issue(queue, job);

	lockdep_assert_held(&queue->lock);
	if (!ret)
		queue->refusing = false;
	return ret == -EAGAIN ? -EBUSY : ret;
}

/*
 * A provider that gives no descriptor does not say why. If it has some of ours,
 * its pool may be empty, and a completion will bring us back. If it has none, it
 * may not have recycled the last one yet, or may dislike the shape or the length.
 */
static int issue_insistently(struct memdma_queue *queue, struct memdma_job *job)
{
	unsigned int pause_us = FIRST_PAUSE_US;

	lockdep_assert_held(&queue->lock);
	for (int attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
		int ret = job->ops->issue(queue, job);

		if (!ret)
			queue->refusing = false;
		if (ret != -EAGAIN)
			return ret;
		if (!memdma_window_is_empty(&queue->window))
			return -EBUSY;

		if (attempt >= PLAIN_ATTEMPTS && job->ops->shrink)
			job->ops->shrink(queue, job);
		if (!queue->refusing)
			fsleep(pause_us);
		pause_us = min(2 * pause_us, LONGEST_PAUSE_US);
	}
	queue->refusing = true;
	return queue->kind->refused_error;
}

/* Gives the first lane its turn. Returns false if the channel must wait. */
static bool take_turn(struct memdma_queue *queue, issue_fn *issue)
{
	struct memdma_lane *lane = list_first_entry(&queue->turns,
						    struct memdma_lane, turn);
	struct memdma_job *job = list_first_entry(&lane->ready,
						  struct memdma_job, node);
	int ret;

	lockdep_assert_held(&queue->lock);
	if (job->batch->blocked || memdma_window_is_full(queue))
		return false;
	if (!job->plan.run) {
		memdma_job_fed(job);
		return true;
	}

	/* Before the job can end, and take the lane with it. */
	list_move_tail(&lane->turn, &queue->turns);
	ret = issue(queue, job);
	if (ret == -EBUSY) {
		list_move(&lane->turn, &queue->turns);
		return false;
	}
	if (ret)
		memdma_job_fail(job, ret);
	return true;
}

static void feed(struct memdma_queue *queue, issue_fn *issue)
{
	lockdep_assert_held(&queue->lock);
	if (queue->halt.running || queue->suspended)
		return;
	while (!list_empty(&queue->turns) && take_turn(queue, issue))
		if (issue != issue_once)
			cond_resched();
	memdma_window_flush(queue);
	WRITE_ONCE(queue->backlog, !list_empty(&queue->turns));
}

void memdma_queue_reap(struct memdma_queue *queue)
{
	lockdep_assert_held(&queue->lock);
	/* What calls back during a halt may only have been aborted. */
	if (queue->halt.running || queue->halt.unproven)
		return;
	if (memdma_window_reap(queue))
		queue->silent = false;
	if (!memdma_window_is_empty(&queue->window) ||
	    (!queue->channel->dead && !queue->channel->unbound &&
	     !queue->suspended))
		return;

	if (queue->channel->dead)
		dev_info(&queue->channel->dev,
			 "answered at last, and is idle\n");
	WRITE_ONCE(queue->channel->dead, false);
	wake_up_all(&queue->channel->changed);
}

/* An alarm that rings too early is set again, so one that is pending may do. */
static void watch(struct memdma_queue *queue)
{
	unsigned long delay, due;

	lockdep_assert_held(&queue->lock);
	if (queue->halt.running || queue->channel->dead)
		delay = memdma_halt_watch(queue);
	else
		delay = queue->kind->watch(queue);
	due = jiffies + delay;
	if (delay == MAX_SCHEDULE_TIMEOUT ||
	    (delayed_work_pending(&queue->alarm) &&
	     time_before_eq(queue->alarm_due, due)))
		return;
	queue->alarm_due = due;
	mod_delayed_work(memdma_queue_wq, &queue->alarm, delay);
}

static void serve(struct memdma_queue *queue)
{
	struct memdma_deps *deps;

	memdma_queue_lock(queue);
	memdma_queue_reap(queue);
	while ((deps = memdma_waker_first(&queue->waker))) {
		unblock(queue, container_of(deps, struct memdma_batch, deps));
		cond_resched();
	}
	feed(queue, issue_insistently);
	/* An end that came before feed() noted the backlog has kicked nobody. */
	if (queue->backlog && memdma_window_bypassed_worker(&queue->window))
		memdma_queue_kick(queue);
	watch(queue);
	memdma_queue_unlock(queue);
}

static void queue_work_fn(struct work_struct *work)
{
	serve(container_of(work, struct memdma_queue, work));
}

static void alarm_work_fn(struct work_struct *work)
{
	serve(container_of(work, struct memdma_queue, alarm.work));
}

void memdma_queue_hand_back(struct memdma_queue *queue)
{
	bool left_over = !list_empty(&queue->turns);

	watch(queue);
	memdma_queue_unlock(queue);
	if (left_over)
		memdma_queue_kick(queue);
}

void memdma_queue_reap_or_kick(struct memdma_queue *queue)
{
	if (!trylock(queue)) {
		memdma_queue_kick(queue);
		return;
	}
	memdma_queue_reap(queue);
	memdma_queue_hand_back(queue);
}

static void issue_or_kick(struct memdma_queue *queue)
{
	if (READ_ONCE(queue->backlog) || !trylock(queue)) {
		memdma_queue_kick(queue);
		return;
	}
	feed(queue, issue_once);
	memdma_queue_hand_back(queue);
}

int memdma_queue_submit(struct memdma_batch *batch,
			struct memdma_refusal *refusal)
{
	struct memdma_queue *queue = batch->lane->queue;
	/* A provider may sleep, which a command's submitter must not. */
	bool direct = !batch->uring && batch->bytes <= MAX_DIRECT_BYTES;
	int ret;

	spin_lock(&queue->inbox_lock);
	ret = memdma_channel_check(queue->channel, refusal) ?:
		      batch->lane->ops->admit(batch, refusal);
	if (!ret) {
		memdma_batch_start(batch);
		list_add_tail(&batch->node, &queue->inbox);
	}
	spin_unlock(&queue->inbox_lock);
	if (ret)
		return ret;

	if (direct)
		issue_or_kick(queue);
	else
		memdma_queue_kick(queue);
	return 0;
}

static void fence_signalled(struct memdma_waker *waker)
{
	memdma_queue_kick(container_of(waker, struct memdma_queue, waker));
}

int memdma_queue_create(struct memdma_channel *channel)
{
	struct memdma_queue *queue = kzalloc(sizeof(*queue), GFP_KERNEL);

	if (!queue)
		return -ENOMEM;
	queue->template = kzalloc(struct_size(queue->template, sgl, 1),
				  GFP_KERNEL);
	if (!queue->template) {
		kfree(queue);
		return -ENOMEM;
	}

	queue->channel = channel;
	queue->kind = kinds[channel->kind];
	queue->deadline = KTIME_MAX;
	mutex_init(&queue->lock);
	INIT_LIST_HEAD(&queue->batches);
	INIT_LIST_HEAD(&queue->turns);
	INIT_LIST_HEAD(&queue->inbox);
	spin_lock_init(&queue->inbox_lock);
	INIT_WORK(&queue->work, queue_work_fn);
	INIT_DELAYED_WORK(&queue->alarm, alarm_work_fn);
	memdma_waker_init(&queue->waker, fence_signalled);
	memdma_window_init(&queue->window);
	memdma_halt_init(&queue->halt);
	channel->queue = queue;
	return 0;
}

void memdma_queue_destroy(struct memdma_queue *queue)
{
	/* Each may queue the next. */
	cancel_work_sync(&queue->halt.work);
	cancel_work_sync(&queue->work);
	cancel_delayed_work_sync(&queue->alarm);
	kfree(queue->template);
	kfree(queue);
}
