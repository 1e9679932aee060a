// SPDX-License-Identifier: MIT
#include "route.h"

#include "compile/derive.h"
#include "compile/sparse.h"

/* The driver's bounds on one 2-D descriptor. */
#define MAX_PITCH INT16_MAX
#define MAX_ROWS 4095
/* So few cost little, however short they are. */
#define FEW_DESCRIPTORS 64
/* Descriptors that repay a system call for another channel. */
#define DESCRIPTORS_PER_SHARE 8
#define SHUN_NS NSEC_PER_SEC

static uint64_t least_descriptor_bytes(const struct memdma *dma)
{
	return MIN(dma->thresholds.descriptor,
		   dma->ports.info.out_max_length / 2);
}

void memdma_set_least_sizes(struct memdma *dma)
{
	dma->channel_from = MAX(dma->thresholds.transfer,
				least_descriptor_bytes(dma));
	if (!dma->ports.count || memdma_has_stream(&dma->ports))
		dma->channel_from = UINT64_MAX;
	dma->queue_from = dma->threads > 1 ? MEMDMA_INLINE_BYTES :
					     MEMDMA_MOST_IN_CALLER;
	if (dma->engine == MEMDMA_ENGINE_KERNEL || dma->observer ||
	    dma->event_fd >= 0)
		dma->queue_from = 0;
}

static uint64_t rows_per_descriptor(const struct memdma_ioc_info *info,
				    const struct memdma_plan *plan)
{
	const struct memdma_dim *inner;

	if (!(info->out_features & MEMDMA_FEATURE_INTERLEAVE) || !plan->rank ||
	    plan->run > info->out_max_length)
		return 1;
	inner = &plan->dims[plan->rank - 1];
	if (inner->src < (int64_t)plan->run ||
	    MAX(inner->src, inner->dst) > MAX_PITCH)
		return 1;
	return MIN(inner->size, MAX_ROWS);
}

uint64_t memdma_count_descriptors(const struct memdma_ioc_info *info,
				  const struct memdma_routine *routine)
{
	uint64_t descriptors = 0;

	for_each_piece(piece, routine) {
		const struct memdma_plan *plan = &piece->plan;

		descriptors += howmany(memdma_plan_runs(plan),
				       rows_per_descriptor(info, plan)) *
			       howmany(plan->run, info->out_max_length);
	}
	return descriptors;
}

static bool is_aligned(const struct memdma *dma,
		       const struct memdma_binding *binding)
{
	uint64_t bits = binding->routine->alignment_bits |
			(uintptr_t)binding->base[MEMDMA_SRC] |
			(uintptr_t)binding->base[MEMDMA_DST];

	return !(bits % dma->ports.info.out_alignment);
}

static const char *why_impossible(const struct memdma *dma,
				  const struct memdma_binding *binding)
{
	if (!dma->ports.count)
		return "there is no channel";
	if (memdma_has_stream(&dma->ports))
		return "the channel is a stream";
	if (!binding->routine->bytes)
		return "it moves nothing";
	if (!is_aligned(dma, binding))
		return "it does not meet the channel's alignment";
	if (binding->routine->runs > dma->ports.info.out_max_runs ||
	    binding->routine->count > MEMDMA_MAX_BATCH)
		return "it has too many parts for the channel";
	return NULL;
}

static const char *why_slow(const struct memdma *dma,
			    const struct memdma_routine *routine)
{
	if (routine->bytes / routine->runs < dma->thresholds.run)
		return "its contiguous runs are too short for a channel";
	if (routine->bytes /
		    memdma_count_descriptors(&dma->ports.info, routine) <
	    least_descriptor_bytes(dma))
		return "each descriptor would move too little";
	return NULL;
}

static bool was_refused(const struct memdma_memory *memory)
{
	return memory->id && !memory->root->attached &&
	       !memory->root->unoffered;
}

static const char *why_not_memory(const struct memdma *dma,
				  const struct memdma_binding *binding)
{
	for_each_side(side) {
		const struct memdma_memory *memory = binding->memory[side];

		if (was_refused(memory))
			return "its memory is not registered with the channel";
		if (!memory->id &&
		    binding->routine->bytes < dma->thresholds.plain)
			return "it is too small to repay pinning plain memory";
		if (!memory->id &&
		    memdma_side_is_sparse(binding->routine, side))
			return "pinning would fault in pages that it does not touch";
	}
	return NULL;
}

const char *memdma_why_not_channel(const struct memdma *dma,
				   const struct memdma_binding *binding)
{
	const char *reason = why_impossible(dma, binding) ?:
				     why_slow(dma, binding->routine);

	if (!reason && binding->routine->bytes < dma->thresholds.transfer)
		return "it is too small to repay a system call";
	return reason ?: why_not_memory(dma, binding);
}

static const char *why_channel(const struct memdma *dma,
			       const struct memdma_routine *routine)
{
	if (memdma_is_packet(routine->form.opcode))
		return "only a stream can move a packet";
	return dma->engine == MEMDMA_ENGINE_KERNEL ?
		       "engine kernel uses nothing else" :
		       "the channel can do it well";
}

static struct memdma_binding binding_of(const struct memdma_leg *leg)
{
	const struct memdma_place *sides = leg->task.side;

	return (struct memdma_binding){
		leg->task.routine,
		{ leg->memory[MEMDMA_SRC], leg->memory[MEMDMA_DST] },
		{ sides[MEMDMA_SRC].base, sides[MEMDMA_DST].base },
	};
}

static unsigned int count_pieces(struct memdma_run *run)
{
	unsigned int pieces = 0;

	for_each_leg(leg, run)
		pieces += leg->task.routine->count;
	return pieces;
}

static unsigned int count_foreseen(struct memdma_run *run)
{
	return count_pieces(run) * (1 + run->first.overlaps);
}

void memdma_routing_begin(struct memdma_routing *routing)
{
	for (struct memdma_run *run = routing->fences.runs; run;
	     run = run->next)
		routing->later_pieces += count_foreseen(run);
}

static void offer_loans(struct memdma_run *run)
{
	for_each_leg(leg, run)
		for_each_side(side)
			if (leg->memory[side]->root->unoffered)
				memdma_memory_offer(leg->memory[side]->root);
}

/* With a fence the channel spares the caller a wait, so it takes more than it likes. */
static const char *why_not_fenced(const struct memdma *dma,
				  const struct memdma_binding *binding)
{
	const struct memdma_routine *routine = binding->routine;
	const char *reason;

	if (!routine->bytes && !memdma_has_stream(&dma->ports))
		return NULL;
	reason = why_impossible(dma, binding);
	if (reason)
		return reason;
	for_each_side(side)
		if (binding->memory[side]->foreign &&
		    was_refused(binding->memory[side]))
			return "the channel refused its dma-buf";
	if (memdma_count_descriptors(&dma->ports.info, routine) <=
	    FEW_DESCRIPTORS)
		return NULL;
	return why_slow(dma, routine);
}

static const char *why_cpu_is_better(const struct memdma *dma,
				     const struct memdma_routing *routing,
				     struct memdma_run *run)
{
	if (run->first.overlaps)
		return "its sides overlap";
	for_each_leg(leg, run) {
		const struct memdma_binding binding = binding_of(leg);
		const char *reason =
			routing->fences.flags & MEMDMA_FENCE_FLAGS ?
				why_not_fenced(dma, &binding) :
				memdma_why_not_channel(dma, &binding);

		if (reason)
			return reason;
	}
	/* Only what fits one ioctl can fall back as a whole. */
	if (routing->channel_pieces + count_pieces(run) > MEMDMA_MAX_BATCH)
		return "its batch has too many parts for the channel";
	return NULL;
}

static bool writes_beside(const struct memdma_leg *writer,
			  const struct memdma_leg *other, enum memdma_role side,
			  size_t granule)
{
	return memdma_find_shared_byte(
		memdma_task_footprint(&writer->task, MEMDMA_DST),
		memdma_task_footprint(&other->task, side), granule);
}

/* Of the legs whose side @theirs lies near the side @ours of @leg. */
static struct memdma_leg *find_beside(struct memdma *dma,
				      const struct memdma_leg *leg,
				      enum memdma_role ours,
				      enum memdma_role theirs,
				      enum memdma_leg_state from)
{
	size_t granule = memdma_granule(&dma->ports);
	struct memdma_range near = memdma_range_widen(
		memdma_task_range(&leg->task, ours), granule);
	struct memdma_cursor cursor = { 0 };
	struct memdma_entry *entry;

	while ((entry = memdma_index_find(&dma->touched[theirs], near,
					  &cursor))) {
		struct memdma_leg *other = memdma_leg_of(entry, theirs);

		if (other->port == leg->port || other->state < from ||
		    (theirs == MEMDMA_SRC && other->is_gated) ||
		    (ours == MEMDMA_SRC && leg->is_gated))
			continue;
		if (ours == MEMDMA_DST ?
			    writes_beside(leg, other, theirs, granule) :
			    writes_beside(other, leg, ours, granule))
			return other;
	}
	return NULL;
}

/* The driver keeps a channel's jobs apart, but knows nothing of the others. */
struct memdma_leg *memdma_find_neighbour(struct memdma *dma,
					 const struct memdma_leg *leg,
					 enum memdma_leg_state from)
{
	return find_beside(dma, leg, MEMDMA_DST, MEMDMA_DST, from)	   ?:
		       find_beside(dma, leg, MEMDMA_DST, MEMDMA_SRC, from) ?:
		       find_beside(dma, leg, MEMDMA_SRC, MEMDMA_DST, from);
}

/*
 * No dma-fence may depend on a thread of ours, and no start may wait for its input
 * fence: nor therefore for a neighbour's, whether now or in a later start.
 */
static bool cpu_can_wait(struct memdma *dma, struct memdma_routing *routing,
			 struct memdma_run *run)
{
	size_t granule = memdma_granule(&dma->ports);
	bool is_blocked;

	if (!(routing->fences.flags & MEMDMA_FENCE_FLAGS))
		return true;
	is_blocked = memdma_is_blocked(&routing->fences);
	if (is_blocked && routing->fences.flags & MEMDMA_REPORTS_ITS_END)
		return false;
	if (!dma->shares_granules)
		return true;
	for_each_leg(leg, run) {
		struct memdma_range owned = memdma_range_widen(
			memdma_task_range(&leg->task, MEMDMA_DST), granule);

		if ((is_blocked &&
		     memdma_range_length(owned) != leg->task.routine->bytes) ||
		    memdma_find_neighbour(dma, leg, MEMDMA_LEG_ROUTED))
			return false;
	}
	return true;
}

/* NULL if it goes to the channels. */
static const char *why_cpu(struct memdma *dma, struct memdma_routing *routing,
			   struct memdma_run *run)
{
	const char *reason;

	if (!dma->ports.count)
		return "there is no channel";
	if (dma->engine == MEMDMA_ENGINE_KERNEL ||
	    memdma_task_is_packet(&run->first.task)) {
		offer_loans(run);
		return NULL;
	}
	reason = why_cpu_is_better(dma, routing, run);
	if (reason && cpu_can_wait(dma, routing, run))
		return reason;
	offer_loans(run);
	return reason ? NULL : why_cpu_is_better(dma, routing, run);
}

/* How many of the engine's channels know all of the run's registered memory. */
static unsigned int count_usable(const struct memdma *dma,
				 struct memdma_run *run)
{
	unsigned int usable = dma->ports.count;

	for_each_leg(leg, run)
		for_each_side(side)
			if (leg->id[side])
				usable = MIN(usable,
					     leg->memory[side]->root->attached);
	return MAX(usable, 1);
}

static bool is_shunned(struct memdma *dma, unsigned int port)
{
	int64_t *until = &dma->port_shunned_until[port];

	if (*until && memdma_now() >= *until)
		*until = 0;
	return *until;
}

/* The first of those with the fewest legs, leaving out the dead if it can. */
static int choose_port(struct memdma *dma, unsigned int usable)
{
	unsigned int best = 0;

	for (unsigned int i = 1; i < usable; i++)
		if (!is_shunned(dma, i) &&
		    (is_shunned(dma, best) ||
		     dma->port_legs[i] < dma->port_legs[best]))
			best = i;
	return (int)best;
}

static unsigned int count_shares(struct memdma *dma,
				 const struct memdma_routine *routine,
				 unsigned int usable)
{
	uint64_t descriptors = memdma_count_descriptors(&dma->ports.info,
							routine);
	uint64_t shares = MAX(routine->bytes / dma->thresholds.share,
			      descriptors / DESCRIPTORS_PER_SHARE);
	unsigned int alive = 0;

	for (unsigned int i = 0; i < usable; i++)
		alive += !is_shunned(dma, i);
	return MIN(shares, alive);
}

/* A misaligned fill is left whole, for the driver to refuse in its own terms. */
static bool fills_in_stages(const struct memdma *dma,
			    const struct memdma_routing *routing,
			    const struct memdma_leg *leg)
{
	const struct memdma_binding binding = binding_of(leg);

	return !memdma_task_is_packet(&leg->task) &&
	       memdma_is_fine_fill(binding.routine) &&
	       is_aligned(dma, &binding) &&
	       routing->channel_pieces + routing->later_pieces +
			       3 * count_pieces(leg->run) <=
		       MEMDMA_MAX_BATCH;
}

/* A leg is staged once at most: a batch has only an early and a late stage. */
static int stage_legs(struct memdma *dma, const struct memdma_routing *routing,
		      struct memdma_run *run)
{
	size_t alignment = memdma_alloc_alignment(&dma->ports);
	struct memdma_leg *next;
	int ret = 0;

	for (struct memdma_leg *leg = &run->first; leg && !ret; leg = next) {
		bool fills = fills_in_stages(dma, routing, leg);

		next = leg->next;
		if (leg->overlaps)
			ret = memdma_run_untangle(
				run,
				fills ? MEMDMA_UNTANGLE_AS_FILL :
					MEMDMA_UNTANGLE_AS_COPY,
				alignment);
		else if (fills)
			ret = memdma_leg_stage_fill(leg, alignment);
	}
	return ret;
}

static int route_to_channels(struct memdma *dma, struct memdma_routing *routing,
			     struct memdma_run *run)
{
	const struct memdma_binding binding = binding_of(&run->first);
	/* A fence is of one channel. */
	unsigned int usable = routing->fences.flags & MEMDMA_FENCE_FLAGS ?
				      1 :
				      count_usable(dma, run);
	int ret = stage_legs(dma, routing, run);
	bool is_shared = usable > 1 && !run->first.next;
	int port = choose_port(dma, usable);
	unsigned int shares;

	routing->channel_pieces += count_pieces(run);
	if (usable > 1 && !is_aligned(dma, &binding)) {
		routing->doubtful = &run->first;
		is_shared = false;
	}
	if (!ret && is_shared &&
	    (shares = count_shares(dma, run->first.task.routine, usable)) > 1)
		ret = memdma_leg_share(&run->first, shares,
				       memdma_granule(&dma->ports),
				       dma->ports.info.out_alignment);
	if (ret)
		return ret;

	for_each_leg(leg, run)
		memdma_leg_route(dma, leg,
				 is_shared ? choose_port(dma, usable) : port);
	return 0;
}

void memdma_spare_far_gaps(const struct memdma *dma,
			   struct memdma_routing *routing,
			   struct memdma_run *run)
{
	/* Each piece counts as a job, and none behind a fence makes room. */
	if (dma->engine == MEMDMA_ENGINE_KERNEL &&
	    memdma_waits_for_fences(routing->fences.flags))
		return;
	for_each_leg(leg, run) {
		unsigned int before = leg->task.routine->count;

		if (leg->port == MEMDMA_ON_CPU ||
		    routing->channel_pieces >= MEMDMA_MAX_BATCH)
			continue;
		memdma_leg_spare_gaps(leg, MEMDMA_MAX_BATCH -
						   routing->channel_pieces);
		routing->channel_pieces += leg->task.routine->count - before;
	}
}

int memdma_route(struct memdma *dma, struct memdma_routing *routing,
		 struct memdma_run *run)
{
	int ret;

	if (dma->ports.count)
		routing->later_pieces -= count_foreseen(run);
	routing->reason = why_cpu(dma, routing, run);
	if (!routing->reason) {
		routing->reason = why_channel(dma, run->first.task.routine);
		return route_to_channels(dma, routing, run);
	}
	ret = memdma_run_untangle(run, MEMDMA_UNTANGLE_AS_SHIFT, CACHE_LINE);
	for_each_leg(leg, run) {
		leg->is_gated = memdma_is_blocked(&routing->fences);
		memdma_leg_route(dma, leg, MEMDMA_ON_CPU);
	}
	return ret;
}

static bool has_stages(struct memdma_run *run)
{
	for_each_leg(leg, run)
		if (leg->task.late)
			return true;
	return false;
}

bool memdma_reroute(struct memdma *dma, struct memdma_routing *routing,
		    struct memdma_leg *leg, int error)
{
	bool is_dead = error == -ENOLINK || error == -ENODEV;
	int port = MEMDMA_ON_CPU;

	if (leg->port == MEMDMA_ON_CPU || memdma_has_stream(&dma->ports))
		return false;
	if (is_dead && dma->ports.count > 1 &&
	    !(routing->fences.flags & MEMDMA_FENCE_FLAGS)) {
		dma->port_shunned_until[leg->port] = memdma_now() + SHUN_NS;
		/* Stages stay together, and the first has chosen by now. */
		if (leg != &leg->run->first && has_stages(leg->run))
			port = leg->run->first.port;
		else
			port = choose_port(dma, count_usable(dma, leg->run));
		if (port != MEMDMA_ON_CPU && is_shunned(dma, port))
			port = MEMDMA_ON_CPU;
	}
	if (port == MEMDMA_ON_CPU && (dma->engine == MEMDMA_ENGINE_KERNEL ||
				      memdma_is_blocked(&routing->fences)))
		return false;
	memdma_leg_route(dma, leg, port);
	return true;
}
