// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "engine.h"

struct memdma_backend *memdma_backend_of(struct memdma *dma,
					 const struct memdma_leg *leg)
{
	return leg->port == MEMDMA_ON_CPU ?
		       dma->cpu :
		       &dma->ports.port[leg->port]->backend;
}

/* The sync after it would wait for a dma-buf's fences, even for later ones. */
static bool would_wait_to_conclude(struct memdma *dma, struct memdma_run *run)
{
	for_each_leg(leg, run)
		if (leg->task.side[MEMDMA_DST].foreign && !run->is_unwatched &&
		    leg->state == MEMDMA_LEG_STARTED &&
		    leg->port != MEMDMA_ON_CPU &&
		    !memdma_port_snoops(dma->ports.port[leg->port]) &&
		    memdma_dmabuf_is_busy(leg->task.side[MEMDMA_DST].foreign))
			return true;
	return false;
}

/* Keeps memory in bounds for a caller who starts much and waits late. */
static void retire_oldest(struct memdma *dma)
{
	struct memdma_run *oldest;

	while ((oldest = dma->in_flight.first)) {
		struct memdma_tag *tag = oldest->tag;

		if (would_wait_to_conclude(dma, oldest) ||
		    !memdma_run_poll(dma, oldest))
			break;
		if (tag)
			memdma_tag_fold(dma, tag);
	}
}

struct memdma_run *memdma_run_get(struct memdma *dma)
{
	struct memdma_run *run;

	if (!dma->spare_runs)
		retire_oldest(dma);
	run = dma->spare_runs;
	if (run)
		dma->spare_runs = run->next;
	else
		run = malloc(sizeof(*run));
	if (run)
		memdma_run_init(run);
	else
		memdma_fail_memory();
	return run;
}

void memdma_run_put(struct memdma *dma, struct memdma_run *run)
{
	if (--run->refs)
		return;
	if (unlikely(run->note))
		dma->observer->forget(dma->observer, run);
	memdma_run_fini(run);
	run->next = dma->spare_runs;
	dma->spare_runs = run;
}

void memdma_runs_fini(struct memdma *dma)
{
	struct memdma_run *run;

	while ((run = dma->spare_runs)) {
		dma->spare_runs = run->next;
		free(run);
	}
}

static void count_leg(struct memdma *dma, const struct memdma_leg *leg,
		      int change)
{
	if (leg->port == MEMDMA_ON_CPU)
		return;
	dma->channel_legs += change;
	dma->port_legs[leg->port] += change;
}

void memdma_leg_route(struct memdma *dma, struct memdma_leg *leg, int port)
{
	count_leg(dma, leg, -1);
	leg->port = port;
	leg->state = MEMDMA_LEG_ROUTED;
	count_leg(dma, leg, 1);

	for_each_side(side) {
		const struct memdma_memory *root = leg->memory[side]->root;
		struct memdma_place *place = &leg->task.side[side];
		bool known = port != MEMDMA_ON_CPU &&
			     (unsigned int)port < root->attached;

		place->handle = known ? root->handles[port] : 0;
		place->offset = known ? place->base - root->bounds.base : 0;
	}
}

void memdma_run_enter(struct memdma *dma, struct memdma_run *run)
{
	run->refs++;
	run->is_launching = true;
	run->unended = &run->first;
	chain_append(&dma->in_flight, run, in_flight);
	memdma_index_add(&dma->touched[MEMDMA_TAG], &run->tag_entry,
			 memdma_range_at(run->tag_address, !!run->tag_address));
	for_each_leg(leg, run)
		for_each_side(side)
			memdma_index_add(&dma->touched[side],
					 &leg->touched[side],
					 memdma_task_range(&leg->task, side));
}

void memdma_run_launched(struct memdma *dma, struct memdma_run *run)
{
	if (run->is_launching && run->retired)
		memdma_index_remove(&dma->touched[MEMDMA_TAG], &run->tag_entry);
	run->is_launching = false;
}

/* A death outweighs an earlier failure, for the memory must then be kept. */
static void end_leg(struct memdma *dma, struct memdma_leg *leg)
{
	struct memdma_run *run = leg->run;
	int status = leg->task.status;

	leg->state = MEMDMA_LEG_ENDED;
	count_leg(dma, leg, -1);
	for_each_side(side)
		memdma_index_remove(&dma->touched[side], &leg->touched[side]);
	if (unlikely(status) && (!run->status || status == -ENOLINK)) {
		run->status = status;
		run->culprit = memdma_backend_of(dma, leg)->name;
	}
}

void memdma_leg_fail(struct memdma *dma, struct memdma_leg *leg, int status)
{
	leg->task.status = status;
	end_leg(dma, leg);
}

static void conclude(struct memdma *dma, struct memdma_leg *leg)
{
	struct memdma_backend *backend = memdma_backend_of(dma, leg);
	struct memdma_task *task = &leg->task;

	if ((task->side[MEMDMA_SRC].foreign ||
	     task->side[MEMDMA_DST].foreign) &&
	    (leg->port == MEMDMA_ON_CPU || !leg->run->is_unwatched)) {
		MEMDMA_UNCANCELLABLE;

		backend->conclude(backend, task);
	}
	if (unlikely(task->status == -ENOLINK)) {
		memdma_quarantine_add(&dma->registry.quarantine, leg->port,
				      memdma_task_range(task, MEMDMA_DST));
		/* If the channel may still write scratch memory, that is lost. */
		if (leg->is_scratch[MEMDMA_DST])
			leg->scratch = NULL;
	}
	end_leg(dma, leg);
}

static bool poll_leg(struct memdma *dma, struct memdma_leg *leg)
{
	struct memdma_backend *backend = memdma_backend_of(dma, leg);

	if (leg->state == MEMDMA_LEG_STARTED &&
	    backend->finished(backend, &leg->task))
		conclude(dma, leg);
	return leg->state == MEMDMA_LEG_ENDED;
}

static void retire(struct memdma *dma, struct memdma_run *run)
{
	run->retired = true;
	chain_remove(&dma->in_flight, run, in_flight);
	if (!run->is_launching)
		memdma_index_remove(&dma->touched[MEMDMA_TAG], &run->tag_entry);
	if (run->receipt)
		*run->receipt = run->first.task.receipt;
	if (run->receipt && run->timing)
		*run->timing = run->first.task.timing;
	if (unlikely(run->note))
		dma->observer->retired(dma->observer, run);
	memdma_run_put(dma, run);
}

bool memdma_run_poll(struct memdma *dma, struct memdma_run *run)
{
	if (run->retired)
		return true;
	for (; run->unended; run->unended = run->unended->next)
		if (!poll_leg(dma, run->unended))
			return false;
	retire(dma, run);
	return true;
}

/* The caller has a reference to its run. */
static int await_leg(struct memdma *dma, struct memdma_leg *leg,
		     int64_t deadline)
{
	MEMDMA_UNCANCELLABLE;
	struct memdma_backend *backend;
	int ret;

	/* No tag leads to such a leg yet, so no caller with a deadline meets one. */
	while (leg->state < MEMDMA_LEG_STARTED)
		pthread_cond_wait(&dma->dispatched, &dma->lock);
	if (leg->state == MEMDMA_LEG_ENDED)
		return 0;

	backend = memdma_backend_of(dma, leg);
	pthread_mutex_unlock(&dma->lock);
	ret = backend->wait(backend, &leg->task, deadline);
	pthread_mutex_lock(&dma->lock);
	if (!ret && leg->state != MEMDMA_LEG_ENDED)
		conclude(dma, leg);
	return ret;
}

int memdma_run_await(struct memdma *dma, struct memdma_run *run,
		     int64_t deadline)
{
	int ret = 0;

	run->refs++;
	while (!ret && !memdma_run_poll(dma, run))
		ret = await_leg(dma, run->unended, deadline);
	memdma_run_put(dma, run);
	return ret;
}

void memdma_run_finish(struct memdma *dma, struct memdma_run *run)
{
	run->refs++;
	while (memdma_run_await(dma, run, MEMDMA_NO_DEADLINE))
		;
	memdma_run_put(dma, run);
}

void memdma_leg_finish(struct memdma *dma, struct memdma_leg *leg)
{
	struct memdma_run *run = leg->run;

	run->refs++;
	while (!poll_leg(dma, leg))
		await_leg(dma, leg, MEMDMA_NO_DEADLINE);
	memdma_run_put(dma, run);
}
