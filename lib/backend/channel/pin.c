// SPDX-License-Identifier: MIT
#include "pin.h"

#include <stdlib.h>

#include "error.h"

static unsigned int count_pins(const struct memdma_task *task,
			       enum memdma_role side)
{
	if (!task->routine->bytes || !task->side[side].base ||
	    task->side[side].handle)
		return 0;
	return task->pins_pieces[side] ? task->routine->count : 1;
}

static struct memdma_range pinned_range(const struct memdma_task *task,
					enum memdma_role side,
					unsigned int piece)
{
	if (!task->pins_pieces[side])
		return memdma_task_range(task, side);
	return memdma_plan_range(&task->routine->pieces[piece].plan, side,
				 task->side[side].base);
}

void memdma_pins_select(const struct memdma_pins *pins,
			struct memdma_task *task, enum memdma_role side,
			unsigned int piece)
{
	struct memdma_place *place = &task->side[side];

	place->handle = pins->handles[task->port.first_pin[side] + piece];
	place->offset = (uint64_t)(uintptr_t)place->base -
			pinned_range(task, side, piece).low;
}

static int pin_side(struct memdma_pins *pins, struct memdma_port *port,
		    struct memdma_task *task, enum memdma_role side)
{
	unsigned int count = count_pins(task, side);

	task->port.first_pin[side] = pins->count;
	for (unsigned int i = 0; i < count; i++) {
		int ret = memdma_port_pin(port, pinned_range(task, side, i),
					  side == MEMDMA_SRC,
					  &pins->handles[pins->count]);

		if (ret) {
			memdma_failure.op = task->position;
			memdma_failure.operand = side == MEMDMA_DST ?
							 task->dst_position :
							 0;
			return ret;
		}
		pins->count++;
	}
	if (count)
		memdma_pins_select(pins, task, side, 0);
	return 0;
}

/* The driver would take the mapping for plain memory, which has no fences. */
static int check_implicit_sync(const struct memdma_task *task)
{
	for_each_side(side) {
		if (!task->side[side].foreign || !count_pins(task, side))
			continue;
		return memdma_fail_rule(
			MEMDMA_RULE_FENCE, MEMDMA_NO_POSITION,
			"the channel refused this dma-buf, and the CPU cannot sync implicitly behind a pending fence: wait for the fence first");
	}
	return 0;
}

int memdma_pins_take(struct memdma_pins *pins, struct memdma_port *port,
		     const struct memdma_dispatch *dispatch)
{
	size_t needed = 0;
	int ret = 0;

	for_each_task(task, dispatch) {
		if (!task->routine->bytes)
			ret = ret ?: memdma_port_fill_empty(port, task);
		if (dispatch->flags & MEMDMA_SUBMIT_IMPLICIT_SYNC)
			ret = ret ?: check_implicit_sync(task);
		for_each_side(side)
			needed += count_pins(task, side);
	}
	if (ret || !needed)
		return ret;
	pins->handles = calloc(needed, sizeof(*pins->handles));
	if (!pins->handles)
		return memdma_fail_memory();
	for_each_task(task, dispatch)
		for_each_side(side)
			ret = ret ?: pin_side(pins, port, task, side);
	return ret;
}

void memdma_pins_release(struct memdma_pins *pins, struct memdma_port *port)
{
	while (pins->count)
		memdma_port_release(port, pins->handles[--pins->count]);
	free(pins->handles);
}
