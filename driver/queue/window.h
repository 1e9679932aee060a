/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMDMA_WINDOW_H
#define MEMDMA_WINDOW_H

#include "queue/batch.h"

enum memdma_calls {
	MEMDMA_CALLS_AT_END,
	/* A cyclic transfer, which only a halt ends. */
	MEMDMA_CALLS_EACH_PERIOD,
	MEMDMA_CALLS_NEVER,
};

/* One dmaengine descriptor: rows of a copy, a whole packet, or a cyclic transfer. */
struct memdma_parcel {
	/* NULL while the parcel is free. */
	struct memdma_job *job;
	dma_addr_t src;
	dma_addr_t dst;
	/* The same places, as offsets in the job's buffers. */
	u64 src_offset;
	u64 dst_offset;
	size_t src_pitch;
	size_t dst_pitch;
	size_t length;
	u32 rows;
	enum memdma_calls calls;
	/* The controller is not told of it until the rest of the turn is there too. */
	bool held_back;
	bool after_gap;
	/* Only on a stream. After a gap, the controller was @idle for that long. */
	ktime_t issued_at;
	ktime_t idle;
	dma_cookie_t cookie;

	/* Under window.lock. */
	bool running;
	unsigned long token;
	struct dmaengine_result result;
	ktime_t called_at;
	u32 period_calls;
};

/*
 * The parcels that the provider has, from @head to @tail in the order of their
 * issue. They may end in any order. The first members are under queue.lock.
 */
struct memdma_window {
	unsigned long head;
	unsigned long tail;
	u64 bytes;
	/* In jiffies: since when the oldest parcel has been the oldest. */
	unsigned long since;
	/* The newest parcel is held back, which lasts only while the lock is held. */
	bool holds_back;
	/* Guards the rest, and @running in the parcels. */
	spinlock_t lock;
	unsigned int running;
	/* On a stream: when a parcel last ended. */
	ktime_t ended_at;
	/* A waiter that reaps its lane's parcels in place of the worker, or NULL. */
	struct task_struct *reaper;
	const struct memdma_lane *reaper_lane;
	bool reaper_called;
	/* The worker was not told of an end, and has not asked since. */
	bool bypassed_worker;
	struct memdma_parcel parcels[MEMDMA_MAX_DEPTH];
};

static inline bool memdma_window_is_empty(const struct memdma_window *window)
{
	return window->head == window->tail;
}

static inline struct memdma_parcel *
memdma_window_at(struct memdma_window *window, unsigned long position)
{
	return &window->parcels[position % MEMDMA_MAX_DEPTH];
}

void memdma_window_init(struct memdma_window *window);
/* All parcels have called back. Needs no lock. */
bool memdma_window_is_idle(struct memdma_window *window);
bool memdma_window_is_full(struct memdma_queue *queue);

/*
 * Makes the caller the reaper, unless there is one. It is then woken, with
 * @reaper_called set, for parcels of @lane that nobody else waits for.
 */
bool memdma_window_enlist(struct memdma_window *window,
			  const struct memdma_lane *lane);
/* Ends that. If it returns true, the caller must see to it that they are reaped. */
bool memdma_window_dismiss(struct memdma_window *window);
/* An end has woken only a reaper since this was last asked. */
bool memdma_window_bypassed_worker(struct memdma_window *window);

/* The controller is busy with a cyclic transfer. */
bool memdma_window_is_cyclic(struct memdma_window *window);
/* The callbacks for periods since this was last asked, and the latest one's time. */
u32 memdma_window_take_calls(struct memdma_window *window,
			     struct memdma_parcel *parcel, ktime_t *when);

/* Ends a turn of issuing: starts what was held back. */
void memdma_window_flush(struct memdma_queue *queue);

/* Starts a copy of @draft. Returns -EAGAIN if the provider gave no descriptor. */
int memdma_window_issue(struct memdma_queue *queue,
			const struct memdma_parcel *draft);

/* Ends the parcels that have called back, and says whether any had. */
bool memdma_window_reap(struct memdma_queue *queue);

/* Ends all parcels with @error, or MEMDMA_REISSUE. The controller has stopped. */
void memdma_window_drop(struct memdma_queue *queue, int error);

#endif
