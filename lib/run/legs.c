// SPDX-License-Identifier: MIT
/* Cutting a run into legs: at an array's edges, into stages, and among channels. */
#include <stdlib.h>
#include <unistd.h>

#include "compile/derive.h"
#include "compile/edges.h"
#include "compile/sparse.h"
#include "error.h"
#include "run.h"

static void init_leg(struct memdma_leg *leg, struct memdma_run *run)
{
	memset(&leg->task, 0, sizeof(leg->task));
	leg->run = run;
	leg->next = NULL;
	leg->state = MEMDMA_LEG_UNROUTED;
	leg->port = MEMDMA_ON_CPU;
	leg->overlaps = false;
	leg->is_gated = false;
	leg->scratch = NULL;
}

void memdma_run_init(struct memdma_run *run)
{
	memset(run, 0, offsetof(struct memdma_run, tag_entry));
	run->refs = 1;
	run->next = NULL;
	init_leg(&run->first, run);
}

void memdma_run_fini(struct memdma_run *run)
{
	struct memdma_leg *leg, *next;

	for (leg = &run->first; leg; leg = next) {
		next = leg->next;
		memdma_routine_put(leg->task.routine);
		free(leg->scratch);
		if (leg != &run->first)
			free(leg);
	}
}

/* A new leg behind @leg, with its places and no routine, or NULL. */
static struct memdma_leg *add_after(struct memdma_leg *leg)
{
	struct memdma_leg *added = malloc(sizeof(*added));

	if (!added) {
		memdma_fail_memory();
		return NULL;
	}
	*added = *leg;
	added->task.routine = NULL;
	added->scratch = NULL;
	leg->next = added;
	return added;
}

static void place(struct memdma_leg *leg, enum memdma_role side,
		  struct memdma_memory *memory, char *base)
{
	leg->memory[side] = memory;
	leg->id[side] = memory->id;
	leg->is_scratch[side] = false;
	leg->task.side[side] = (struct memdma_place){ base, memory->foreign };
}

static void place_in_scratch(struct memdma_leg *leg, enum memdma_role side,
			     char *scratch)
{
	place(leg, side, &memdma_plain_memory, scratch);
	leg->is_scratch[side] = true;
}

static void fill(struct memdma_leg *leg, const struct memdma_binding *binding)
{
	leg->task.routine = memdma_routine_get(binding->routine);
	for_each_side(side)
		place(leg, side, binding->memory[side], binding->base[side]);
	leg->overlaps = binding->routine->form.opcode == MEMDMA_OP_COPY &&
			memdma_sides_are_near(binding) &&
			memdma_sides_overlap(binding);
}

/* A plain copy between two views, with the tag of @request. */
static int bind_views(struct memdma_leg *leg, struct memdma_registry *registry,
		      const struct memdma_request *request,
		      const struct memdma_memref views[2])
{
	const struct memdma_request copy = {
		.form.opcode = MEMDMA_OP_COPY,
		.memref = { &views[MEMDMA_SRC], &views[MEMDMA_DST] },
		.at[MEMDMA_TAG] = request->at[MEMDMA_TAG],
	};
	struct memdma_binding binding = { 0 };
	int ret = memdma_bind(registry, &copy, &binding,
			      &leg->run->tag_address);

	if (!ret)
		fill(leg, &binding);
	return ret;
}

static int add_padding(struct memdma_run *run, struct memdma_registry *registry,
		       const struct memdma_request *request,
		       const struct memdma_clip *clip,
		       struct memdma_memref views[2])
{
	const struct memdma_memref *tile = request->memref[MEMDMA_DST];
	struct memdma_leg *inside = &run->first, *last = inside;
	/* A line of its own, in case a channel that does not snoop reads it. */
	char *constant = aligned_alloc(CACHE_LINE,
				       roundup(tile->elem_size, CACHE_LINE));
	int ret = 0;

	if (!constant)
		return memdma_fail_memory();
	memcpy(constant, request->padding, tile->elem_size);
	for (unsigned int slab = 0; slab < 2 * tile->rank && !ret; slab++) {
		ret = memdma_view_slab(tile, clip, slab, constant, views);
		if (ret || !memdma_elements(&views[MEMDMA_DST]))
			continue;
		last = add_after(last);
		ret = last ? bind_views(last, registry, request, views) :
			     -ENOMEM;
		if (ret)
			break;
		last->is_scratch[MEMDMA_SRC] = true;
		inside->overlaps |= !!memdma_find_shared_byte(
			memdma_task_footprint(&last->task, MEMDMA_DST),
			memdma_task_footprint(&inside->task, MEMDMA_SRC), 1);
	}
	if (inside->next)
		inside->next->scratch = constant;
	else
		free(constant);
	return ret;
}

/* For a tile that hangs over an edge, or has no plan that holds at each place. */
MEMDMA_SLOW_PATH static int bind_clipped(struct memdma_run *run,
					 struct memdma_registry *registry,
					 const struct memdma_request *request)
{
	struct memdma_memref views[2];
	struct memdma_clip clip;
	int ret = memdma_clip_tile(request, &clip)		    ?:
			  memdma_view_inside(request, &clip, views) ?:
			  bind_views(&run->first, registry, request, views);

	if (ret || !request->padding)
		return ret;
	return add_padding(run, registry, request, &clip, views);
}

static int bind_tile(struct memdma_run *run, struct memdma_registry *registry,
		     const struct memdma_request *request,
		     struct memdma_binding *binding)
{
	const struct memdma_at *tag = request->at[MEMDMA_TAG];
	int ret = binding->routine ?
			  0 :
			  memdma_find_routine(request, &binding->routine);

	if (ret)
		return ret;
	run->elements = binding->routine->elements;
	run->tag_address = memdma_find_tag(registry, tag);
	if ((!run->tag_address && memdma_request_has_tag(request)) ||
	    !memdma_bind_quickly(registry, request, binding))
		return bind_clipped(run, registry, request);
	fill(&run->first, binding);
	return 0;
}

int memdma_run_bind(struct memdma_run *run, struct memdma_registry *registry,
		    const struct memdma_request *request,
		    struct memdma_routine *routine)
{
	const struct memdma_form *form = &request->form;
	struct memdma_binding binding = { routine };
	struct memdma_task *task = &run->first.task;
	int ret;

	if (form->flags & MEMDMA_FORM_TILE) {
		ret = bind_tile(run, registry, request, &binding);
	} else {
		ret = memdma_bind(registry, request, &binding,
				  &run->tag_address);
		if (!ret) {
			fill(&run->first, &binding);
			run->elements = binding.routine->elements;
		}
	}
	if (ret)
		return ret;

	run->untaken = run->elements;
	run->receipt = request->receipt;
	task->wants_receipt = request->receipt;
	if (request->streaming) {
		run->timing = request->streaming->timing;
		task->cyclic = request->streaming->cyclic;
		task->period = request->streaming->period;
	}
	for_each_leg(leg, run) {
		leg->task.tag = run->tag_address;
		leg->task.position = task->position;
		leg->task.dst_position = !memdma_is_packet(form->opcode);
	}
	if (form->opcode == MEMDMA_OP_DMA_START)
		task->dst_position += task->routine->side[MEMDMA_SRC].rank;
	return 0;
}

/* Puts a derived routine in the place of the one that the leg's bases are for. */
static void adopt(struct memdma_leg *leg, struct memdma_routine *routine)
{
	for_each_side(side)
		leg->task.side[side].base += routine->side[side].start;
	memdma_routine_put(leg->task.routine);
	leg->task.routine = routine;
}

static int stage(struct memdma_leg *gather, struct memdma_stages *stages,
		 size_t alignment)
{
	uint64_t size = roundup(stages->gather->bytes, alignment);
	char *scratch = size <= PTRDIFF_MAX ? aligned_alloc(alignment, size) :
					      NULL;
	struct memdma_leg *scatter = scratch ? add_after(gather) : NULL;

	if (!scatter) {
		memdma_routine_put(stages->gather);
		memdma_routine_put(stages->scatter);
		free(scratch);
		return memdma_fail(
			ENOMEM,
			"no memory for the %llu bytes that this copy must pass through: free some, or keep its sides apart",
			(unsigned long long)size);
	}
	scatter->scratch = gather->scratch;
	scatter->task.late = true;
	scatter->overlaps = gather->overlaps = false;
	place_in_scratch(scatter, MEMDMA_SRC, scratch);
	adopt(scatter, stages->scatter);

	gather->scratch = scratch;
	gather->task.late = false;
	gather->task.tag = NULL;
	place_in_scratch(gather, MEMDMA_DST, scratch);
	adopt(gather, stages->gather);
	return 0;
}

int memdma_run_untangle(struct memdma_run *run, enum memdma_untangling how,
			size_t alignment)
{
	struct memdma_leg *leg = &run->first;
	struct memdma_stages stages;

	if (!leg->overlaps)
		return 0;
	/* The direction of a shift follows from addresses in one mapping. */
	if (how == MEMDMA_UNTANGLE_AS_SHIFT && !leg->next &&
	    memdma_is_shift(leg->task.routine) &&
	    memdma_ranges_meet(memdma_task_range(&leg->task, MEMDMA_SRC),
			       memdma_task_range(&leg->task, MEMDMA_DST))) {
		leg->task.in_place = true;
		return 0;
	}
	for (struct memdma_leg *slab = leg->next; slab; slab = slab->next)
		slab->task.late = true;
	/* A fill's stages, too, read all of the source before they write. */
	if (how == MEMDMA_UNTANGLE_AS_FILL)
		return memdma_leg_stage_fill(leg, alignment);
	return memdma_stage_copy(leg->task.routine, &stages) ?:
		       stage(leg, &stages, alignment);
}

int memdma_leg_stage_fill(struct memdma_leg *leg, size_t alignment)
{
	struct memdma_stages stages;

	return memdma_stage_fill(leg->task.routine, &stages) ?:
		       stage(leg, &stages, alignment);
}

int memdma_leg_share(struct memdma_leg *leg, unsigned int count, size_t granule,
		     size_t alignment)
{
	const struct memdma_routine *whole = leg->task.routine;
	const struct memdma_cuts cuts = { leg->task.side[MEMDMA_DST].base,
					  granule, alignment, count };
	struct memdma_routine *share, *later = NULL;
	struct memdma_leg *added;

	/* From the last, so that the leg keeps its bases until it takes the first. */
	for (unsigned int i = count; i--;) {
		int ret = memdma_derive_share(whole, &cuts, i, &share);

		if (!ret && share && later) {
			added = add_after(leg);
			if (added)
				adopt(added, later);
			else
				ret = -ENOMEM;
		}
		if (ret) {
			memdma_routine_put(later);
			memdma_routine_put(share);
			return ret;
		}
		later = share ?: later;
	}
	if (later)
		adopt(leg, later);
	return 0;
}

/* Cutting only outer loops keeps the order of the runs, which the checker needs. */
void memdma_leg_spare_gaps(struct memdma_leg *leg, unsigned int room)
{
	struct memdma_task *task = &leg->task;
	const struct memdma_plan *plan = &task->routine->pieces->plan;
	unsigned int depths[2] = { 0 }, depth;
	struct memdma_routine *unrolled;
	uint64_t pieces = 1;

	if (task->routine->count != 1 || !plan->rank ||
	    memdma_task_is_packet(task))
		return;
	for_each_side(side)
		if (!task->side[side].handle)
			depths[side] = memdma_count_far_loops(plan, side);
	depth = MAX(depths[MEMDMA_SRC], depths[MEMDMA_DST]);
	for (unsigned int i = 0; i < depth; i++)
		pieces *= plan->dims[i].size;
	if (!depth || pieces - 1 > room ||
	    memdma_derive_unrolled(task->routine, depth, &unrolled))
		return;
	adopt(leg, unrolled);

	/* Pieces that interleave would each be charged for the same pages. */
	for_each_side(side)
		task->pins_pieces[side] =
			depths[side] &&
			memdma_range_length(memdma_plan_range(
				&unrolled->pieces->plan, side, NULL)) +
					getpagesize() <
				unrolled->side[side].reach / pieces;
}
