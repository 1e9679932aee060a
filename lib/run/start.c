// SPDX-License-Identifier: MIT
/* The calls that start transfers. */
#include <memdma/stream.h>

#include "backend/cpu/task.h"
#include "compile/program.h"
#include "launch.h"
#include "run/poll.h"
#include "settings.h"

/* Nothing is left to do for such a binding once its bytes have moved. */
static bool is_simple(const struct memdma_binding *binding)
{
	return !binding->memory[MEMDMA_SRC]->foreign &&
	       !binding->memory[MEMDMA_DST]->foreign &&
	       !memdma_sides_are_near(binding);
}

static bool suits_caller(const struct memdma *dma,
			 const struct memdma_binding *binding)
{
	struct memdma_binding copy;

	if (unlikely(!is_simple(binding) ||
		     (dma->shares_granules && dma->channel_legs)))
		return false;
	if (likely(binding->routine->bytes < dma->channel_from))
		return true;
	/* So that the caller's own can stay in registers. */
	copy = *binding;
	return memdma_why_not_channel(dma, &copy);
}

/*
 * A run that is small, and for the CPU, ends before anyone could see it in flight.
 * Its binding is then all of it, and lives on the stack. Returns whether it ran.
 */
static bool run_in_caller(struct memdma *dma,
			  const struct memdma_request *request,
			  struct memdma_routine *routine, bool is_move)
{
	struct memdma_binding binding = { routine };
	struct memdma_tag *tag = NULL;

	if (unlikely(routine->bytes >= dma->queue_from ||
		     memdma_is_packet(request->form.opcode) ||
		     !memdma_bind_quickly(&dma->registry, request, &binding) ||
		     !suits_caller(dma, &binding)))
		return false;
	if (!is_move) {
		const char *address = memdma_find_tag(&dma->registry,
						      request->at[MEMDMA_TAG]);

		tag = address ? memdma_tag_get(&dma->tags, address) : NULL;
		if (unlikely(!tag || tag->queue.first))
			return false;
		tag->started += routine->elements;
		tag->ready += routine->elements;
	}
	dma->cpu_transfers++;
	memdma_cpu_run(routine, binding.base[MEMDMA_SRC],
		       binding.base[MEMDMA_DST]);
	return true;
}

/* By value, so that the caller's request can stay in registers. */
MEMDMA_SLOW_PATH static int launch_one(struct memdma *dma,
				       struct memdma_request request,
				       struct memdma_routine *routine,
				       bool is_move)
{
	struct memdma_launch launch;
	int ret = memdma_launch_begin(&launch, dma, NULL);

	if (ret)
		return ret;
	launch.is_move = is_move;
	return memdma_launch_end(&launch,
				 memdma_launch_add(&launch, &request, routine,
						   MEMDMA_NO_POSITION));
}

static int start_routine(struct memdma *dma,
			 const struct memdma_request *request,
			 struct memdma_routine *routine, bool is_move)
{
	if (likely(routine && routine->bytes < MEMDMA_MOST_IN_CALLER &&
		   !memdma_lock(dma) &&
		   memdma_unlock(dma, run_in_caller(dma, request, routine,
						    is_move))))
		return 0;
	return launch_one(dma, *request, routine, is_move);
}

/* What does not compile is refused by the launch, in the verifier's order. */
static struct memdma_routine *routine_for(const struct memdma_request *request)
{
	struct memdma_routine *routine;

	return memdma_find_routine(request, &routine) ? NULL : routine;
}

static int start(struct memdma *dma, const struct memdma_request *request)
{
	return start_routine(dma, request, routine_for(request), false);
}

static const struct memdma_memref *memref_of(const struct memdma_at *at)
{
	return at ? at->memref : NULL;
}

MEMDMA_FAST_PATH int memdma_start(struct memdma *dma,
				  const struct memdma_at *src,
				  const struct memdma_at *dst, int64_t elements,
				  const struct memdma_at *tag)
{
	return start(dma, &(struct memdma_request){
				  .form = { MEMDMA_OP_DMA_START, 0, elements },
				  .memref = { memref_of(src), memref_of(dst) },
				  .at = { src, dst, tag },
			  });
}

MEMDMA_FAST_PATH int memdma_start_strided(struct memdma *dma,
					  const struct memdma_at *src,
					  const struct memdma_at *dst,
					  int64_t elements,
					  const struct memdma_at *tag,
					  int64_t stride, int64_t per_stride)
{
	return start(dma,
		     &(struct memdma_request){
			     .form = { MEMDMA_OP_DMA_START, MEMDMA_FORM_STRIDED,
				       elements, stride, per_stride },
			     .memref = { memref_of(src), memref_of(dst) },
			     .at = { src, dst, tag },
		     });
}

MEMDMA_FAST_PATH int memdma_copy(struct memdma *dma,
				 const struct memdma_memref *src,
				 const struct memdma_memref *dst,
				 const struct memdma_at *tag)
{
	return start(dma, &(struct memdma_request){
				  .form.opcode = MEMDMA_OP_COPY,
				  .memref = { src, dst },
				  .at[MEMDMA_TAG] = tag,
			  });
}

int memdma_send(struct memdma *dma, const struct memdma_memref *src,
		const struct memdma_at *tag)
{
	return start(dma, &(struct memdma_request){
				  .form.opcode = MEMDMA_OP_SEND,
				  .memref[MEMDMA_SRC] = src,
				  .at[MEMDMA_TAG] = tag,
			  });
}

int memdma_recv(struct memdma *dma, const struct memdma_memref *dst,
		const struct memdma_at *tag, struct memdma_receipt *receipt)
{
	return start(dma, &(struct memdma_request){
				  .form.opcode = MEMDMA_OP_RECV,
				  .memref[MEMDMA_DST] = dst,
				  .at[MEMDMA_TAG] = tag,
				  .receipt = receipt,
			  });
}

MEMDMA_SLOW_PATH static int move_without_engine(struct memdma_request request)
{
	MEMDMA_UNCANCELLABLE;
	struct memdma_run run;
	int ret;

	memdma_run_init(&run);
	ret = memdma_select_isa()				  ?:
		      memdma_run_bind(&run, NULL, &request, NULL) ?:
		      memdma_run_untangle(&run, true, CACHE_LINE);
	for_each_leg(leg, &run) {
		if (ret)
			break;
		memdma_task_begin_cpu(&leg->task);
		memdma_task_run_part(&leg->task, 0, 1);
		memdma_task_end_cpu(&leg->task);
	}
	memdma_run_fini(&run);
	return ret;
}

MEMDMA_FAST_PATH int memdma_move(struct memdma *dma,
				 const struct memdma_memref *src,
				 const struct memdma_memref *dst)
{
	const struct memdma_request request = { .form.opcode = MEMDMA_OP_COPY,
						.memref = { src, dst } };
	struct memdma_binding binding = { routine_for(&request) };

	if (dma)
		return start_routine(dma, &request, binding.routine, true);
	if (unlikely(!binding.routine || memdma_select_isa() ||
		     !memdma_bind_quickly(NULL, &request, &binding) ||
		     !is_simple(&binding)))
		return move_without_engine(request);
	memdma_cpu_run(binding.routine, binding.base[MEMDMA_SRC],
		       binding.base[MEMDMA_DST]);
	return 0;
}

__attribute__((cold, noinline)) static int
fail_places(const struct memdma_program *program)
{
	if (program->count > 1)
		return memdma_fail(
			EINVAL,
			"this program has %zu operations: start it with memdma_program_submit()",
			program->count);
	return memdma_fail(
		EINVAL,
		"indices are only for a side that had some when the program was compiled");
}

static bool has_stray_indices(const struct memdma_type *type,
			      const struct memdma_at *at)
{
	return !type->has_indices && at && at->count;
}

MEMDMA_FAST_PATH int memdma_program_start(struct memdma *dma,
					  const struct memdma_program *program,
					  const struct memdma_at *src,
					  const struct memdma_at *dst,
					  const struct memdma_at *tag)
{
	struct memdma_routine *routine = program->routines[0];
	const struct memdma_request request = {
		.form = routine->form,
		.memref = { memref_of(src), memref_of(dst) },
		.at = { src, dst, tag },
		.padding = program->padding,
	};

	if (unlikely(program->count > 1 ||
		     has_stray_indices(&routine->side[MEMDMA_SRC], src) ||
		     has_stray_indices(&routine->side[MEMDMA_DST], dst)))
		return fail_places(program);
	if (unlikely(!memdma_types_fit(routine, &request)))
		return memdma_fail_misfit(routine, request);
	return start_routine(dma, &request, routine, false);
}

static int add_op(struct memdma_launch *launch, const struct memdma_op *op,
		  struct memdma_routine *routine, int position)
{
	struct memdma_request request;
	int ret = memdma_read_op(op, &request);

	if (!ret && routine && !memdma_routine_fits(routine, &request))
		ret = memdma_fail_misfit(routine, request);
	if (!ret)
		return memdma_launch_add(launch, &request, routine, position);
	memdma_failure.op = position;
	return ret;
}

static int submit(struct memdma *dma, struct memdma_routine *const *routines,
		  const struct memdma_op *ops, size_t count,
		  struct memdma_submission *submission)
{
	struct memdma_dispatch options;
	struct memdma_launch launch;
	int ret = memdma_read_submission(&dma->ports, submission, count,
					 &options);

	if (ret)
		return ret;
	if (options.flags & MEMDMA_SUBMIT_CQE_BYTES)
		return memdma_fail(
			EINVAL,
			"MEMDMA_SUBMIT_CQE_BYTES is only for a command, which has a CQE: give a receive a receipt instead");
	ret = memdma_launch_begin(&launch, dma, &options);
	if (ret)
		return ret;
	for (size_t i = 0; i < count && !ret; i++)
		ret = add_op(&launch, &ops[i], routines ? routines[i] : NULL,
			     i);
	ret = memdma_launch_end(&launch, ret);
	if (!ret && options.flags & MEMDMA_SUBMIT_OUT_FENCE &&
	    !(options.flags & MEMDMA_SUBMIT_VERIFY_ONLY))
		submission->out_fence = launch.options.out_fence;
	return ret;
}

int memdma_submit(struct memdma *dma, const struct memdma_op *ops, size_t count,
		  struct memdma_submission *submission)
{
	return submit(dma, NULL, ops, count, submission);
}

int memdma_program_submit(struct memdma *dma,
			  const struct memdma_program *program,
			  const struct memdma_op *ops, size_t count,
			  struct memdma_submission *submission)
{
	if (count != program->count)
		return memdma_fail(EINVAL,
				   "this program has %zu operations, not %zu",
				   program->count, count);
	return submit(dma, program->routines, ops, count, submission);
}

int memdma_cancel(struct memdma *dma)
{
	MEMDMA_UNCANCELLABLE;
	struct memdma_ioc_cancel args = { .size = sizeof(args) };
	struct memdma_refusal refusal;
	int ret = memdma_check_process(dma);

	if (ret)
		return ret;
	if (!memdma_has_stream(&dma->ports))
		return memdma_fail(
			EOPNOTSUPP,
			"only a stream can be cancelled: copies always run to their end");
	atomic_fetch_add(&dma->cancellations, 1);
	memdma_ring_alarms(dma);
	return memdma_port_call(dma->ports.port[0], MEMDMA_IOC_CANCEL, &args,
				&refusal);
}
