// SPDX-License-Identifier: GPL-2.0-only
/* The descriptors in flight, and their callbacks. */
#include <linux/random.h>
#include <linux/sched/mm.h>

#include "queue/queue.h"
#include "queue/trace.h"

void memdma_window_init(struct memdma_window *window)
{
	spin_lock_init(&window->lock);
	/* So that tokens differ from those of the minor's last channel. */
	window->head = get_random_u32();
	window->tail = window->head;
}

bool memdma_window_is_idle(struct memdma_window *window)
{
	bool idle;

	spin_lock_irq(&window->lock);
	idle = !window->running;
	spin_unlock_irq(&window->lock);
	return idle;
}

bool memdma_window_is_cyclic(struct memdma_window *window)
{
	return !memdma_window_is_empty(window) &&
	       memdma_window_at(window, window->head)->calls !=
		       MEMDMA_CALLS_AT_END;
}

bool memdma_window_is_full(struct memdma_queue *queue)
{
	struct memdma_window *window = &queue->window;

	lockdep_assert_held(&queue->lock);
	return window->tail - window->head >= queue->channel->limits.depth ||
	       window->bytes >= queue->kind->window_bytes ||
	       memdma_window_is_cyclic(window);
}

/*
 * Many providers can call back after they were terminated, when the job, the
 * parcel's place and even the channel may be gone. So the callback gets no
 * pointer, but a number that names the channel and the position in its window.
 */
static unsigned long make_token(const struct memdma_queue *queue,
				unsigned long position)
{
	return position * MEMDMA_MAX_CHANNELS + queue->channel->minor;
}

bool memdma_window_enlist(struct memdma_window *window,
			  const struct memdma_lane *lane)
{
	bool vacant;

	spin_lock_irq(&window->lock);
	vacant = !window->reaper;
	if (vacant) {
		window->reaper = current;
		window->reaper_lane = lane;
		WRITE_ONCE(window->reaper_called, false);
	}
	spin_unlock_irq(&window->lock);
	return vacant;
}

bool memdma_window_dismiss(struct memdma_window *window)
{
	bool called;

	spin_lock_irq(&window->lock);
	window->reaper = NULL;
	called = window->reaper_called;
	spin_unlock_irq(&window->lock);
	return called;
}

bool memdma_window_bypassed_worker(struct memdma_window *window)
{
	bool bypassed;

	spin_lock_irq(&window->lock);
	bypassed = window->bypassed_worker;
	window->bypassed_worker = false;
	spin_unlock_irq(&window->lock);
	return bypassed;
}

/* No fence, no CQE and no queued job may depend on when a user's thread runs. */
static bool call_reaper(struct memdma_queue *queue,
			const struct memdma_parcel *parcel)
{
	const struct memdma_batch *batch = parcel->job->batch;
	struct memdma_window *window = &queue->window;

	lockdep_assert_held(&window->lock);
	if (!window->reaper || window->reaper_lane != batch->lane ||
	    batch->fence || READ_ONCE(batch->uring) ||
	    READ_ONCE(queue->backlog))
		return false;
	WRITE_ONCE(window->reaper_called, true);
	window->bypassed_worker = true;
	wake_up_process(window->reaper);
	return true;
}

/* Gives the parcel up: a callback for it will be ignored. */
static void disarm(struct memdma_window *window, struct memdma_parcel *parcel)
{
	spin_lock_irq(&window->lock);
	if (parcel->running) {
		parcel->running = false;
		window->running--;
	}
	spin_unlock_irq(&window->lock);
}

/* Some clocks are slow to read, and a copy has no use for the time. */
static ktime_t stream_time(const struct memdma_queue *queue)
{
	return queue->kind->ordered ? ktime_get() : 0;
}

static void note_call(struct memdma_queue *queue, unsigned long token,
		      const struct dmaengine_result *result)
{
	struct memdma_window *window = &queue->window;
	struct memdma_parcel *parcel =
		memdma_window_at(window, token / MEMDMA_MAX_CHANNELS);
	ktime_t now = stream_time(queue);
	bool needs_worker = false;
	unsigned long flags;

	spin_lock_irqsave(&window->lock, flags);
	if (parcel->running && parcel->token == token) {
		parcel->called_at = now;
		if (parcel->calls == MEMDMA_CALLS_AT_END) {
			parcel->running = false;
			if (result)
				parcel->result = *result;
			window->running--;
			window->ended_at = now;
		} else {
			parcel->period_calls++;
		}
		needs_worker = !call_reaper(queue, parcel);
	}
	spin_unlock_irqrestore(&window->lock, flags);
	if (needs_worker)
		memdma_queue_kick(queue);
}

/* Runs in any context, and perhaps under the provider's own locks. */
static void parcel_callback(void *param, const struct dmaengine_result *result)
{
	unsigned long token = (unsigned long)param;
	struct memdma_channel *channel;

	rcu_read_lock();
	channel = memdma_channel_find(token % MEMDMA_MAX_CHANNELS);
	if (channel)
		note_call(channel->queue, token, result);
	rcu_read_unlock();
}

/* Some providers call only the plain callback for each period. */
static void period_callback(void *param)
{
	parcel_callback(param, NULL);
}

u32 memdma_window_take_calls(struct memdma_window *window,
			     struct memdma_parcel *parcel, ktime_t *when)
{
	u32 calls;

	spin_lock_irq(&window->lock);
	calls = parcel->period_calls;
	parcel->period_calls = 0;
	*when = parcel->called_at;
	spin_unlock_irq(&window->lock);
	return calls;
}

static struct memdma_parcel *arm(struct memdma_queue *queue,
				 const struct memdma_parcel *draft,
				 ktime_t *last_end)
{
	struct memdma_window *window = &queue->window;
	struct memdma_parcel *parcel = memdma_window_at(window, window->tail);

	lockdep_assert_held(&queue->lock);
	spin_lock_irq(&window->lock);
	*parcel = *draft;
	parcel->token = make_token(queue, window->tail);
	parcel->running = true;
	window->running++;
	*last_end = window->ended_at;
	spin_unlock_irq(&window->lock);
	return parcel;
}

/* prep may return with a lock held that only submit drops: do nothing else. */
static int prep_and_submit(struct memdma_queue *queue,
			   struct memdma_parcel *parcel)
{
	struct dma_async_tx_descriptor *desc;
	unsigned int saved;

	/*
	 * Some providers use GFP_KERNEL, and reclaim may wait for our fences. The
	 * price is that a window's descriptors can come from the reserves.
	 */
	saved = memalloc_noreclaim_save();
	desc = parcel->job->ops
		       ->describe(queue, parcel,
				  DMA_CTRL_ACK |
					  (parcel->calls == MEMDMA_CALLS_NEVER ?
						   0 :
						   DMA_PREP_INTERRUPT));
	memalloc_noreclaim_restore(saved);
	if (!desc)
		return -EAGAIN;
	/* A recycled descriptor may still carry its last user's callback. */
	desc->callback = parcel->calls == MEMDMA_CALLS_EACH_PERIOD ?
				 period_callback :
				 NULL;
	desc->callback_result = parcel->calls == MEMDMA_CALLS_AT_END ?
					parcel_callback :
					NULL;
	desc->callback_param = (void *)parcel->token;
	parcel->cookie = dmaengine_submit(desc);
	return dma_submit_error(parcel->cookie) ? -EIO : 0;
}

/* Asked after the issue: until then, the others may yet run out. */
static void look_for_gap(struct memdma_queue *queue,
			 struct memdma_parcel *parcel, ktime_t last_end)
{
	struct memdma_window *window = &queue->window;

	spin_lock_irq(&window->lock);
	parcel->after_gap = window->running == parcel->running;
	/* If it has ended already, the window has its time and not the other's. */
	if (parcel->running)
		last_end = window->ended_at;
	spin_unlock_irq(&window->lock);
	parcel->issued_at = stream_time(queue);
	parcel->idle = parcel->issued_at - last_end;
}

void memdma_window_flush(struct memdma_queue *queue)
{
	lockdep_assert_held(&queue->lock);
	if (queue->window.holds_back)
		dma_async_issue_pending(queue->channel->link.chan);
	queue->window.holds_back = false;
}

int memdma_window_issue(struct memdma_queue *queue,
			const struct memdma_parcel *draft)
{
	struct memdma_window *window = &queue->window;
	ktime_t last_end;
	struct memdma_parcel *parcel = arm(queue, draft, &last_end);
	int ret = prep_and_submit(queue, parcel);

	lockdep_assert_held(&queue->lock);
	if (ret) {
		disarm(window, parcel);
		parcel->job = NULL;
		return ret;
	}
	window->holds_back = parcel->held_back;
	if (!parcel->held_back)
		dma_async_issue_pending(queue->channel->link.chan);
	look_for_gap(queue, parcel, last_end);

	if (memdma_window_is_empty(window))
		window->since = jiffies;
	window->tail++;
	window->bytes += (u64)parcel->length * parcel->rows;
	parcel->job->parcels++;

	memdma_count(queue->channel, MEMDMA_STAT_DESCRIPTORS, 1);
	if (parcel->after_gap && queue->backlog)
		memdma_count(queue->channel, MEMDMA_STAT_STARVED, 1);
	WRITE_ONCE(queue->backlog, false);
	trace_memdma_issue(parcel);
	return 0;
}

static void end(struct memdma_queue *queue, struct memdma_parcel *parcel,
		int error)
{
	struct memdma_window *window = &queue->window;
	struct memdma_job *job = parcel->job;
	bool reissue;

	lockdep_assert_held(&queue->lock);
	/* A cyclic transfer cannot go on from where it was. */
	if (error == MEMDMA_REISSUE && job->cycle)
		error = -ECONNRESET;
	reissue = error == MEMDMA_REISSUE && !job->status;
	/* A job that a dead channel gave up has handed its memory back. */
	if (!job->retired && !reissue)
		job->ops->end(queue, parcel);

	window->bytes -= (u64)parcel->length * parcel->rows;
	parcel->job = NULL;
	while (!memdma_window_is_empty(window) &&
	       !memdma_window_at(window, window->head)->job) {
		window->head++;
		window->since = jiffies;
	}
	if (reissue)
		memdma_job_take_back(job);
	else
		memdma_job_parcel_ended(job, error);
}

static bool has_called_back(struct memdma_window *window,
			    const struct memdma_parcel *parcel)
{
	bool running;

	spin_lock_irq(&window->lock);
	running = parcel->running;
	spin_unlock_irq(&window->lock);
	return !running;
}

static int error_of(const struct memdma_queue *queue,
		    const struct memdma_parcel *parcel)
{
	const struct dmaengine_result *result = &parcel->result;

	if (queue->channel->provider->habits & MEMDMA_SHORT_IS_ABORTED &&
	    result->result == DMA_TRANS_ABORTED && !parcel->job->src &&
	    result->residue && result->residue <= parcel->length)
		return 0;
	return result->result == DMA_TRANS_NOERROR ? 0 : -EIO;
}

bool memdma_window_reap(struct memdma_queue *queue)
{
	struct memdma_window *window = &queue->window;
	bool any = false;

	lockdep_assert_held(&queue->lock);
	for (unsigned long i = window->head; i != window->tail; i++) {
		struct memdma_parcel *parcel = memdma_window_at(window, i);

		if (!parcel->job)
			continue;
		if (has_called_back(window, parcel)) {
			end(queue, parcel, error_of(queue, parcel));
			any = true;
		} else if (queue->kind->ordered) {
			if (parcel->job->ops->advance && !parcel->job->retired)
				parcel->job->ops->advance(queue, parcel);
			/* This parcel and the next may both end meanwhile. */
			break;
		}
		cond_resched();
	}
	return any;
}

/* Even a parcel that called back meanwhile: it may only have been aborted. */
void memdma_window_drop(struct memdma_queue *queue, int error)
{
	struct memdma_window *window = &queue->window;

	lockdep_assert_held(&queue->lock);
	while (!memdma_window_is_empty(window)) {
		struct memdma_parcel *parcel = memdma_window_at(window,
								window->head);

		disarm(window, parcel);
		end(queue, parcel, error);
	}
}
