/* SPDX-License-Identifier: MIT */
/*
 * A run is one transfer, from its start until its tag has let go of it. Its legs
 * do the work, and as a rule it has one. It is in flight until someone notices
 * that all have ended, and retires it. All this needs the engine's lock.
 */
#ifndef MEMDMA_RUN_H
#define MEMDMA_RUN_H

#include "backend/backend.h"
#include "binding.h"

struct memdma;

enum memdma_leg_state {
	MEMDMA_LEG_UNROUTED,
	MEMDMA_LEG_ROUTED,
	/* Its backend is taking it, while the lock is dropped. */
	MEMDMA_LEG_STARTING,
	MEMDMA_LEG_STARTED,
	MEMDMA_LEG_ENDED,
};

#define MEMDMA_ON_CPU (-1)

/* A task, and what its run keeps beside it. */
struct memdma_leg {
	struct memdma_task task;
	struct memdma_run *run;
	struct memdma_leg *next;
	enum memdma_leg_state state;
	/* The number of its channel, or MEMDMA_ON_CPU. */
	int port;
	/* Its source shares a byte with a destination of its run. */
	bool overlaps;
	/* It is on the CPU behind a fence, and its reads harm no neighbour. */
	bool is_gated;
	/* These are valid until it has started, and the ids for good. */
	struct memdma_memory *memory[2];
	uint64_t id[2];
	/* That side is memory of the library's own. */
	bool is_scratch[2];
	struct memdma_entry touched[2];
	/* Such memory, which goes with the run, or NULL. */
	void *scratch;
};

struct memdma_run {
	/* One for being in flight, one for its tag, one for each waiter. */
	unsigned int refs;
	/* Its start has not returned, and it has not joined its tag. */
	bool is_launching;
	bool retired;
	/* Only a fence tells of its end, so the user sees to the caches after it. */
	bool is_unwatched;
	/* Its first failure, and the name of the backend that had it. */
	int status;
	const char *culprit;
	uint64_t elements;
	/* How many of those no wait has taken. */
	uint64_t untaken;
	const char *tag_address;
	struct memdma_tag *tag;
	/* The caller's, or NULL. Without a receipt there is no timing. */
	struct memdma_receipt *receipt;
	struct memdma_timing *timing;
	/* The observer's. */
	struct memdma_note *note;
	/* No leg before this one is left, and none at all if it is NULL. */
	struct memdma_leg *unended;
	struct memdma_entry tag_entry;
	CHAIN_LINK(memdma_run) in_flight;
	CHAIN_LINK(memdma_run) on_tag;
	/* In its launch, or among the spare ones. */
	struct memdma_run *next;
	struct memdma_leg first;
};

#define for_each_leg(leg, run)                                 \
	for (struct memdma_leg * (leg) = &(run)->first; (leg); \
	     (leg) = (leg)->next)

/* Memory that is being released. Another wrap of it stays unless @for_everyone. */
struct memdma_leaving {
	uint64_t id;
	struct memdma_range range;
	bool for_everyone;
};

static inline bool memdma_leg_uses(const struct memdma_leg *leg,
				   enum memdma_role side,
				   const struct memdma_leaving *leaving)
{
	return (!leg->id[side] || leg->id[side] == leaving->id ||
		leaving->for_everyone) &&
	       memdma_ranges_meet(memdma_task_range(&leg->task, side),
				  leaving->range);
}

static inline struct memdma_leg *memdma_leg_of(struct memdma_entry *touched,
					       enum memdma_role side)
{
	return container_of(touched - side, struct memdma_leg, touched[0]);
}

struct memdma_backend *memdma_backend_of(struct memdma *dma,
					 const struct memdma_leg *leg);

/* legs.c: building a run, which needs no engine. It begins with no routine. */
void memdma_run_init(struct memdma_run *run);

/* Gives it its legs and its tag's address. @routine may be NULL. */
int memdma_run_bind(struct memdma_run *run, struct memdma_registry *registry,
		    const struct memdma_request *request,
		    struct memdma_routine *routine);

enum memdma_untangling {
	/* In place where it can, which only the CPU does. */
	MEMDMA_UNTANGLE_AS_SHIFT,
	MEMDMA_UNTANGLE_AS_COPY,
	MEMDMA_UNTANGLE_AS_FILL,
};

/* Lets its legs read before they write. */
int memdma_run_untangle(struct memdma_run *run, enum memdma_untangling how,
			size_t alignment);
int memdma_leg_stage_fill(struct memdma_leg *leg, size_t alignment);

/* Cuts the leg into at most @count, which follow each other. */
int memdma_leg_share(struct memdma_leg *leg, unsigned int count, size_t granule,
		     size_t alignment);

/* Has it pinned row by row, if that repays and adds no more than @room pieces. */
void memdma_leg_spare_gaps(struct memdma_leg *leg, unsigned int room);

/* Frees what its legs hold. */
void memdma_run_fini(struct memdma_run *run);

/* run.c: returns one with a reference, or NULL and the thread's error. */
struct memdma_run *memdma_run_get(struct memdma *dma);
void memdma_run_put(struct memdma *dma, struct memdma_run *run);
void memdma_runs_fini(struct memdma *dma);

/* Its legs are routed: from now on a release waits for it. */
void memdma_run_enter(struct memdma *dma, struct memdma_run *run);

/* It has joined its tag, or never will. Signal the engine's @dispatched after. */
void memdma_run_launched(struct memdma *dma, struct memdma_run *run);

/* Sends a leg that has not started to another backend. */
void memdma_leg_route(struct memdma *dma, struct memdma_leg *leg, int port);

/* Ends a leg that never will start. */
void memdma_leg_fail(struct memdma *dma, struct memdma_leg *leg, int status);

/* Retires it if it has finished, which may free it. Returns whether it has. */
MEMDMA_SLOW_PATH bool memdma_run_poll(struct memdma *dma,
				      struct memdma_run *run);

/* The same, dropping the lock to wait. Returns 0, -ETIME or -EINTR. */
MEMDMA_SLOW_PATH int memdma_run_await(struct memdma *dma,
				      struct memdma_run *run, int64_t deadline);

/* Waits through signals. The caller has a reference, if it needs the run after. */
void memdma_run_finish(struct memdma *dma, struct memdma_run *run);
void memdma_leg_finish(struct memdma *dma, struct memdma_leg *leg);

#endif
