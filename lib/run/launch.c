// SPDX-License-Identifier: MIT
#include "launch.h"

#include <sys/eventfd.h>

int memdma_launch_begin(struct memdma_launch *launch, struct memdma *dma,
			const struct memdma_dispatch *options)
{
	int ret = memdma_lock(dma);

	if (ret)
		return ret;
	*launch = (struct memdma_launch){
		.dma = dma,
		.last = &launch->routing.fences.runs,
		.cancellation = memdma_disable_cancellation(),
	};
	if (options) {
		launch->options = *options;
		launch->routing.fences.flags = options->flags;
		launch->routing.fences.in_fence = options->in_fence;
	}
	launch->options.out_fence = -1;
	return 0;
}

static bool only_verifies(const struct memdma_launch *launch)
{
	return launch->options.flags & MEMDMA_SUBMIT_VERIFY_ONLY;
}

static int add(struct memdma_launch *launch,
	       const struct memdma_request *request,
	       struct memdma_routine *routine, int position)
{
	struct memdma *dma = launch->dma;
	struct memdma_run *run = memdma_run_get(dma);
	int ret;

	if (!run)
		return -ENOMEM;
	*launch->last = run;
	launch->last = &run->next;
	run->first.task.position = position;
	ret = memdma_run_bind(run, &dma->registry, request, routine);
	if (ret || only_verifies(launch))
		return ret;

	run->is_unwatched = !run->tag_address && !launch->is_move;
	if (unlikely(run->is_unwatched &&
		     !(launch->options.flags & MEMDMA_REPORTS_ITS_END)))
		return memdma_fail_rule(
			MEMDMA_RULE_NO_TAG, MEMDMA_NO_POSITION,
			"a transfer needs a tag, unless a fence or a CQE reports its end");
	if (unlikely(memdma_is_packet(request->form.opcode) &&
		     !memdma_has_stream(&dma->ports)))
		return memdma_fail_rule(
			MEMDMA_RULE_OPCODE, MEMDMA_NO_POSITION,
			"a send or a receive needs a stream channel: open one by name");
	if (run->tag_address) {
		run->tag = memdma_tag_get(&dma->tags, run->tag_address);
		if (!run->tag)
			return memdma_fail_memory();
		run->tag->expected++;
	}
	return unlikely(dma->observer) ?
		       dma->observer->bound(dma->observer, run, request) :
		       0;
}

int memdma_launch_add(struct memdma_launch *launch,
		      const struct memdma_request *request,
		      struct memdma_routine *routine, int position)
{
	int ret = add(launch, request, routine, position);

	if (unlikely(ret))
		memdma_failure.op = position;
	return ret;
}

int memdma_launch_route(struct memdma_launch *launch)
{
	struct memdma *dma = launch->dma;
	int ret = 0;

	if (unlikely(launch->options.flags & MEMDMA_SUBMIT_IN_FENCE) &&
	    dma->engine != MEMDMA_ENGINE_KERNEL && !only_verifies(launch))
		ret = memdma_check_in_fence(&launch->routing.fences);
	if (dma->ports.count)
		memdma_routing_begin(&launch->routing);
	for_each_run(run, launch) {
		ret = ret ?: memdma_route(dma, &launch->routing, run);
		if (!ret)
			memdma_run_enter(dma, run);
	}
	if (!ret && launch->routing.channel_pieces)
		for_each_run(run, launch)
			memdma_spare_far_gaps(dma, &launch->routing, run);
	return ret;
}

/* An event loop that heard of a run before it joined its tag looked in vain. */
static void announce_finished(const struct memdma_launch *launch)
{
	for_each_run(run, launch) {
		if (memdma_run_poll(launch->dma, run)) {
			eventfd_write(launch->dma->event_fd, 1);
			return;
		}
	}
}

static void join_tags(const struct memdma_launch *launch)
{
	struct memdma *dma = launch->dma;

	for_each_run(run, launch) {
		if (run->first.port == MEMDMA_ON_CPU)
			dma->cpu_transfers++;
		else
			dma->channel_transfers++;
		if (unlikely(run->note))
			dma->observer->started(dma->observer, run,
					       launch->options.flags);
		if (run->tag)
			memdma_tag_join(dma, run);
	}
	if (unlikely(dma->event_fd >= 0))
		announce_finished(launch);
}

static int finish_move(struct memdma *dma, struct memdma_run *run)
{
	memdma_run_finish(dma, run);
	if (unlikely(run->note))
		dma->observer->taken(dma->observer, run);
	return run->status ? memdma_fail_transfer(run->status, run->culprit) :
			     0;
}

/* A leg that started all the same keeps its run in flight, with no tag. */
static void abandon(struct memdma *dma, struct memdma_run *run)
{
	if (run->tag) {
		run->tag->expected--;
		memdma_tag_put(&dma->tags, run->tag);
		run->tag = NULL;
	}
	if (run->note)
		dma->observer->forget(dma->observer, run);
	run->receipt = NULL;
	if (!run->unended)
		return;
	for_each_leg(leg, run)
		if (leg->state == MEMDMA_LEG_ROUTED)
			memdma_leg_fail(dma, leg, -ECANCELED);
	memdma_run_poll(dma, run);
}

int memdma_launch_end(struct memdma_launch *launch, int ret)
{
	struct memdma_run *run = launch->routing.fences.runs, *next;
	struct memdma *dma = launch->dma;
	bool started = false;

	if (!ret && !only_verifies(launch)) {
		ret = memdma_launch_route(launch) ?:
						    memdma_dispatch_all(launch);
		started = !ret;
	}
	if (started)
		join_tags(launch);
	if (started && launch->is_move)
		ret = finish_move(dma, run);
	for (; run; run = next) {
		next = run->next;
		if (!started)
			abandon(dma, run);
		memdma_run_launched(dma, run);
		memdma_run_put(dma, run);
	}
	pthread_cond_broadcast(&dma->dispatched);
	pthread_mutex_unlock(&dma->lock);

	if (started && launch->options.flags & MEMDMA_SUBMIT_OUT_FENCE &&
	    launch->options.out_fence < 0 && dma->ports.count &&
	    !memdma_has_stream(&dma->ports))
		launch->options.out_fence =
			memdma_port_idle_fence(dma->ports.port[0]);
	memdma_restore_cancellation(&launch->cancellation);
	return ret;
}
