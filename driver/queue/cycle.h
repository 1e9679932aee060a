/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMDMA_CYCLE_H
#define MEMDMA_CYCLE_H

#include "queue/queue.h"

/* A job that goes round its memory until the stream is ended. Under queue.lock. */
struct memdma_cycle {
	dma_addr_t address;
	u64 offset;
	u32 period;
	u32 count;
	/* If not, it only repeats, and nobody asks where it is. */
	bool tracked;

	/* Periods are numbered from 0, and this many have ended. */
	u64 ended;
	/* The first that the user is not ready for, and whether that has begun. */
	u64 limit;
	bool past_limit;

	/* Callbacks that may yet come for periods that have ended. */
	u32 calls_owed;

	/* When the position was last read, and when the latest period ended. */
	ktime_t read_at;
	ktime_t ended_at;
	/* A period's usual time, and how many in a row have kept to it. */
	ktime_t pace;
	u32 steady;
};

extern const struct memdma_job_ops memdma_cycle_ops;

/* Gives @job a cycle for memdma_cycle_ops to prepare. 0 is a plain repeat. */
int memdma_cycle_create(struct memdma_job *job, u32 period);

/* Under queue.lock: the jiffies until the position must be read again. */
unsigned long memdma_cycle_jiffies_left(struct memdma_queue *queue);

/* Takes queue.lock. It does what @args asks, but does not wait. */
int memdma_cycle_exchange(struct memdma_queue *queue,
			  struct memdma_ioc_cycle *args);

#endif
