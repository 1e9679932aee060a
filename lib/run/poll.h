/* SPDX-License-Identifier: MIT */
/* Sleeping until any backend has news. */
#ifndef MEMDMA_POLL_H
#define MEMDMA_POLL_H

#include "engine.h"

/*
 * An alarm is a descriptor that rings from now on for each end, and when a channel
 * dies or is unbound. These three need the engine's lock.
 */
int memdma_alarm_create(struct memdma *dma, int *alarm);
void memdma_alarm_destroy(struct memdma *dma, int alarm);

/* Drops the lock until it rings or the deadline has come. Returns 0 or -EINTR. */
int memdma_alarm_sleep(struct memdma *dma, int alarm, int64_t deadline);

void memdma_ring_alarms(struct memdma *dma);

/* Fails if a channel is dead or unbound. */
int memdma_check_channels(const struct memdma *dma);

#endif
