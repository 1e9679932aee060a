/* SPDX-License-Identifier: MIT */
/*
 * An open engine. @lock protects all that changes in it, and is dropped around
 * each call into a backend that may take long. Locks, outermost first:
 *
 *   dma->lock, the registries', then a backend's, a dma-buf's or fork.h's
 */
#ifndef MEMDMA_LIB_ENGINE_H
#define MEMDMA_LIB_ENGINE_H

#include <memdma/engine.h>

#include "error.h"
#include "memory/registry.h"
#include "observer.h"
#include "run.h"
#include "tag.h"

struct memdma {
	pthread_mutex_t lock;
	/* The value of memdma_forks in the process that opened it. */
	unsigned int forks;
	/* A routine of fewer bytes goes to the CPU, whatever its memory. */
	uint64_t channel_from;
	/* And of fewer than this, it may end within its start. */
	uint64_t queue_from;
	/* Two backends run, and one's cache maintenance can harm the other. */
	bool shares_granules;
	uint64_t cpu_transfers;
	uint64_t channel_transfers;
	/* Checking or tracing, or NULL. */
	struct memdma_observer *observer;
	struct memdma_tag_table tags;
	struct memdma_registry registry;

	/* Oldest first. They may have finished unnoticed. */
	CHAIN(memdma_run) in_flight;
	/* What their legs touch, and their tags. */
	struct memdma_index touched[MEMDMA_ROLES];
	/* Legs that are bound for a channel and have not ended: all, and each one's. */
	unsigned int channel_legs;
	unsigned int port_legs[MEMDMA_MAX_CHANNELS];
	/* Until then, the engine does without a channel that it found dead. */
	int64_t port_shunned_until[MEMDMA_MAX_CHANNELS];
	/* Legs have started or never will, or a launch has ended. */
	pthread_cond_t dispatched;
	struct memdma_run *spare_runs;

	enum memdma_engine engine;
	unsigned int threads;
	struct memdma_thresholds thresholds;
	struct memdma_backend *cpu;
	struct memdma_ports ports;
	CHAIN(memdma_command) commands;
	/* For a block queue's threads that have no transfer to wait for. No lock. */
	atomic_uint cancellations;

	int event_fd;
	int poll_fd;
	/* How many alarms there are, and what rings them all. Ringing needs no lock. */
	atomic_uint alarms;
	int wake_fd;
	/* Among the process's engines, under the lock of fork.h. */
	CHAIN_LINK(memdma) link;
};

/* Grows in the child of each fork(). */
extern unsigned int memdma_forks;

__attribute__((cold, noinline)) int memdma_fail_forked(void);

/* command.c: lets the commands outlive the engine, to be destroyed. */
void memdma_commands_fini(struct memdma *dma);

/* The driver's verdict on a packet in registered memory. An old one accepts all. */
int memdma_ask_channel(struct memdma *dma,
		       const struct memdma_request *request);

/* release.c: ends what is in flight, and all loans to and from the engine. */
void memdma_drain(struct memdma *dma);

/* memdma_release() for an owner that cannot try again: the quarantine frees it. */
int memdma_disown(struct memdma *dma, struct memdma_memref *memref);

static inline int memdma_check_process(const struct memdma *dma)
{
	return unlikely(dma->forks != memdma_forks) ? memdma_fail_forked() : 0;
}

static inline int memdma_lock(struct memdma *dma)
{
	if (unlikely(dma->forks != memdma_forks))
		return memdma_failed(memdma_fail_forked());
	pthread_mutex_lock(&dma->lock);
	return 0;
}

/* Returns @ret, to end a function with. */
static inline int memdma_unlock(struct memdma *dma, int ret)
{
	pthread_mutex_unlock(&dma->lock);
	return ret;
}

#endif
