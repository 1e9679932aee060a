/* SPDX-License-Identifier: MIT */
/* The CPU backend: worker threads, and waiting callers who help them. */
#ifndef MEMDMA_CPU_POOL_H
#define MEMDMA_CPU_POOL_H

#include "backend/backend.h"

/* Moving this much takes about as long as telling another core of it. */
#define MEMDMA_INLINE_BYTES 16384

enum memdma_listener {
	MEMDMA_EVENT_LOOP,
	MEMDMA_ALARMS,
	MEMDMA_LISTENERS
};

/*
 * @threads counts the caller. The others start when there is work for them, on
 * the CPUs that the caller has now.
 */
struct memdma_backend *memdma_pool_create(unsigned int threads);

/* Every task has finished. */
void memdma_pool_destroy(struct memdma_backend *backend);

/* From now on, each task that finishes writes to the eventfd @fd, unless that is -1. */
void memdma_pool_notify(struct memdma_backend *backend,
			enum memdma_listener listener, int fd);

#endif
