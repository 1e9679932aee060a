/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMDMA_POSITION_H
#define MEMDMA_POSITION_H

#include <linux/math64.h>

#include "queue/cycle.h"

/* What can be seen of a cyclic transfer at one time. */
struct memdma_reading {
	/* When the reading began, and when it ended. */
	ktime_t asked_at;
	ktime_t now;
	/* The period that the controller is in, by its residue. */
	u32 index;
	/* Callbacks since the last reading, and the time of the latest. */
	u32 calls;
	ktime_t called_at;
};

static inline u32 memdma_cycle_index(const struct memdma_cycle *cycle,
				     u64 period)
{
	return do_div(period, cycle->count);
}

bool memdma_reading_is_stale(const struct memdma_cycle *cycle,
			     const struct memdma_reading *reading);

/* Returns how many periods have ended since the last reading, and @when. */
u64 memdma_cycle_read(struct memdma_cycle *cycle,
		      const struct memdma_reading *reading, ktime_t *when);

/* The jiffies until the next reading, if no callback brings one. */
unsigned long memdma_cycle_patience(const struct memdma_cycle *cycle);

#endif
