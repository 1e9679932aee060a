// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stopping the controller, and deciding whether it has stopped. A provider may
 * allocate or hang while it does so, which no holder of queue.lock may. So a
 * work item does it, and fences wait for that only until it is overdue.
 */
#include <linux/iopoll.h>

#include "queue/queue.h"

#define OVERDUE (10 * HZ)
#define DRAIN_POLL_US 1000
#define MAX_DRAIN (2UL * HZ)

/*
 * The controller may still be writing. Its parcels stay in the window, and keep
 * their buffers and this module, until they call back or a halt succeeds.
 */
static void declare_dead(struct memdma_queue *queue, int cause)
{
	struct memdma_batch *batch, *next;

	lockdep_assert_held(&queue->lock);
	if (!queue->channel->dead)
		dev_err(&queue->channel->dev,
			"cannot be stopped (%pe), and is dead until it is reset\n",
			ERR_PTR(cause));
	WRITE_ONCE(queue->channel->dead, true);
	memdma_for_each_batch(batch, next, queue)
		memdma_batch_abandon(batch);
}

static void announce(struct memdma_queue *queue, int result)
{
	lockdep_assert_held(&queue->lock);
	WRITE_ONCE(queue->halt.result, result);
	wake_up_all(&queue->channel->changed);
}

static void finish(struct memdma_queue *queue, int result)
{
	struct memdma_halt *halt = &queue->halt;

	lockdep_assert_held(&queue->lock);
	if (!result) {
		memdma_count(queue->channel, MEMDMA_STAT_RESETS, 1);
		memdma_window_drop(queue, halt->lost);
		if (halt->flush)
			memdma_queue_abort_all(queue, halt->flush);
		WRITE_ONCE(queue->channel->dead, false);
	} else if (!memdma_window_is_empty(&queue->window)) {
		declare_dead(queue, result);
	}
	queue->silent &= !list_empty(&queue->batches);
	halt->since = jiffies;
	WRITE_ONCE(halt->running, false);
	announce(queue, result);
}

/* The provider still has a descriptor if it can tell how much of it is left. */
static bool provider_has_parcels(struct memdma_queue *queue)
{
	struct memdma_window *window = &queue->window;

	for (unsigned long i = window->head; i != window->tail; i++) {
		const struct memdma_parcel *parcel = memdma_window_at(window,
								      i);
		struct dma_tx_state state = {};

		if (parcel->job &&
		    dmaengine_tx_status(queue->channel->link.chan,
					parcel->cookie,
					&state) != DMA_COMPLETE &&
		    state.residue)
			return true;
	}
	return false;
}

/*
 * A renewal frees the provider's descriptors, which a controller that ignores
 * terminate may still be following. So let work that is sure to end do so first.
 */
static void drain(struct memdma_queue *queue)
{
	unsigned long timeout =
		msecs_to_jiffies(READ_ONCE(queue->channel->timeout_ms));
	unsigned long silent = jiffies - queue->window.since;
	bool idle;

	if (queue->kind->ends_by_itself && silent < timeout)
		read_poll_timeout(memdma_window_is_idle, idle, idle,
				  DRAIN_POLL_US,
				  jiffies_to_usecs(min(timeout - silent,
						       MAX_DRAIN)),
				  false, &queue->window);
}

static bool stays_cyclic(struct memdma_queue *queue)
{
	return queue->channel->provider->habits & MEMDMA_STAYS_CYCLIC &&
	       memdma_window_is_cyclic(&queue->window);
}

/* Returns 0 only on evidence that the controller has let go of the window. */
static int stop_controller(struct memdma_queue *queue, bool *unproven)
{
	struct memdma_channel *channel = queue->channel;
	bool busy = !memdma_window_is_empty(&queue->window);
	enum memdma_stop stop = channel->limits.stop;
	int ret = 0;

	if (stop == MEMDMA_STOP_NEVER)
		return -EOPNOTSUPP;
	if (busy && stop == MEMDMA_STOP_RENEW && !*unproven)
		drain(queue);
	if (channel->link.chan)
		ret = dmaengine_terminate_sync(channel->link.chan);
	if (ret)
		return ret;

	if (busy && stop == MEMDMA_STOP_VERIFY && channel->link.chan &&
	    provider_has_parcels(queue))
		return -EBUSY;
	if (busy && (stop == MEMDMA_STOP_RENEW || stays_cyclic(queue)))
		ret = memdma_link_renew(channel);
	/* Some providers forget the FIFO when they stop, and all when released. */
	ret = ret ?: memdma_link_configure(channel);
	*unproven = ret && busy;
	return ret;
}

static void halt_work_fn(struct work_struct *work)
{
	struct memdma_queue *queue = container_of(work, struct memdma_queue,
						  halt.work);
	bool unproven = queue->halt.unproven;
	int result = stop_controller(queue, &unproven);

	memdma_queue_lock(queue);
	queue->halt.unproven = unproven;
	finish(queue, result);
	memdma_queue_unlock(queue);
	memdma_queue_kick(queue);
}

void memdma_halt_init(struct memdma_halt *halt)
{
	INIT_WORK(&halt->work, halt_work_fn);
}

void memdma_halt_begin(struct memdma_queue *queue, int lost, int flush)
{
	struct memdma_halt *halt = &queue->halt;

	lockdep_assert_held(&queue->lock);
	if (halt->running) {
		halt->flush = halt->flush ?: flush;
		return;
	}
	halt->lost = lost;
	halt->flush = flush;
	halt->since = jiffies;
	WRITE_ONCE(halt->running, true);
	WRITE_ONCE(halt->result, -EINPROGRESS);
	/* An unbound channel hears of no suspend, so its retries must freeze. */
	queue_work(queue->channel->unbound && queue->channel->dead ?
			   system_freezable_wq :
			   memdma_cleanup_wq,
		   &halt->work);
	/* For the watchdog. */
	memdma_queue_kick(queue);
}

static unsigned long watch_running(struct memdma_queue *queue)
{
	unsigned long now = jiffies, due = queue->halt.since + OVERDUE;

	lockdep_assert_held(&queue->lock);
	if (queue->halt.result != -EINPROGRESS)
		return MAX_SCHEDULE_TIMEOUT;
	if (time_before(now, due))
		return due - now;
	declare_dead(queue, -ETIME);
	announce(queue, -ETIME);
	return MAX_SCHEDULE_TIMEOUT;
}

/*
 * A dead channel is tried again at each timeout if nothing else can revive it:
 * no callback will come, or it was unbound and has no reset file.
 */
static unsigned long watch_dead(struct memdma_queue *queue)
{
	struct memdma_channel *channel = queue->channel;
	unsigned long now = jiffies, due;

	lockdep_assert_held(&queue->lock);
	if (!queue->halt.unproven && !channel->unbound)
		return MAX_SCHEDULE_TIMEOUT;
	/* The provider may be asleep or shut down, or must not be asked at all. */
	if (queue->suspended || system_state > SYSTEM_RUNNING ||
	    channel->limits.stop == MEMDMA_STOP_NEVER)
		return MAX_SCHEDULE_TIMEOUT;
	due = queue->halt.since +
	      msecs_to_jiffies(READ_ONCE(channel->timeout_ms));
	if (time_before(now, due))
		return due - now;
	memdma_halt_begin(queue, -ECONNRESET, 0);
	return 0;
}

unsigned long memdma_halt_watch(struct memdma_queue *queue)
{
	return queue->halt.running ? watch_running(queue) : watch_dead(queue);
}

int memdma_halt_wait(struct memdma_queue *queue)
{
	int result;

	lockdep_assert_not_held(&queue->lock);
	wait_event(queue->channel->changed,
		   (result = READ_ONCE(queue->halt.result)) != -EINPROGRESS);
	return result;
}
