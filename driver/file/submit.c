// SPDX-License-Identifier: GPL-2.0-only
/*
 * Submission, in phases: copy and verify every operation, allocate and reserve
 * all that the jobs will need, and only then hand the batch to the queue. After
 * that nothing can fail, and fences become visible.
 */
#include <linux/file.h>
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/sync_file.h>

#include "file/desc.h"
#include "file/ioctl.h"
#include "queue/cycle.h"
#include "sync/fence.h"
#include "sync/implicit.h"

#define FENCED (MEMDMA_SUBMIT_OUT_FENCE | MEMDMA_SUBMIT_IMPLICIT_SYNC)
#define KNOWN_FLAGS                                                    \
	(MEMDMA_SUBMIT_VERIFY_ONLY | MEMDMA_SUBMIT_IN_FENCE | FENCED | \
	 MEMDMA_SUBMIT_CQE_BYTES | MEMDMA_SUBMIT_DRY_RUN)

static bool verifies_only(const struct memdma_call *call)
{
	return call->args.submit.flags & MEMDMA_SUBMIT_VERIFY_ONLY;
}

static bool starts_nothing(const struct memdma_call *call)
{
	return verifies_only(call) ||
	       call->args.submit.flags & MEMDMA_SUBMIT_DRY_RUN;
}

/* Something other than a tag reports the batch's end, and promises one. */
static bool is_watched(const struct memdma_call *call)
{
	return call->uring || call->args.submit.flags & FENCED;
}

static const struct memdma_kind_ops *kind_of(const struct memdma_call *call)
{
	return call->client->lane.queue->kind;
}

static int check_args(struct memdma_call *call)
{
	const struct memdma_ioc_submit *args = &call->args.submit;

	if (args->flags & ~KNOWN_FLAGS || !args->op_count ||
	    (args->in_fence && !(args->flags & MEMDMA_SUBMIT_IN_FENCE)))
		return -EINVAL;
	if (call->uring &&
	    (args->wait ||
	     args->flags & (MEMDMA_SUBMIT_OUT_FENCE | MEMDMA_SUBMIT_DRY_RUN)))
		return -EINVAL;
	if (!call->uring && args->flags & MEMDMA_SUBMIT_CQE_BYTES)
		return -EINVAL;
	if (args->op_count > MEMDMA_MAX_OPS)
		return memdma_refuse_call(&call->refusal, MEMDMA_RULE_LIMIT_OPS,
					  "%u operations are above the limit of %d in a batch",
					  args->op_count, MEMDMA_MAX_OPS);
	if (verifies_only(call))
		return 0;
	return kind_of(call)->check_deadline(args->deadline_ns,
					     is_watched(call), &call->refusal);
}

/* What the verifier accepts, this channel and this batch may yet not. */
static int check_op(struct memdma_call *call, const struct memdma_desc *desc,
		    const struct memdma_parsed *parsed)
{
	const struct memdma_channel *channel = call->client->channel;

	if (!(kind_of(call)->opcodes & BIT(desc->opcode)))
		return memdma_refuse_call(&call->refusal, MEMDMA_RULE_OPCODE,
					  "channel %s can only %s",
					  dev_name(&channel->dev),
					  memdma_kind_names[channel->kind]);
	if (parsed->slot == MEMDMA_NO_SLOT && !is_watched(call) &&
	    !starts_nothing(call))
		return memdma_refuse(&call->refusal, MEMDMA_RULE_NO_TAG,
				     parsed->verified.tag.position,
				     "a job needs a tag, unless it has a fence or a CQE");
	if (desc->receipt >= MEMDMA_RECEIPTS)
		return memdma_refuse_call(&call->refusal, MEMDMA_RULE_RECEIPT,
					  "receipt %u is not below the limit of %d",
					  desc->receipt, MEMDMA_RECEIPTS);
	return 0;
}

static int prepare_job(struct memdma_call *call, struct memdma_job *job,
		       const struct memdma_parsed *parsed)
{
	const struct memdma_channel *channel = call->client->channel;
	const struct memdma_verified *verified = &parsed->verified;

	job->plan = verified->plan;
	job->bytes = memdma_plan_bytes(&job->plan);
	job->batch->bytes += job->bytes;
	if (job->batch->cqe_counts_bytes && job->batch->bytes > INT_MAX)
		return memdma_refuse_call(&call->refusal,
					  MEMDMA_RULE_LIMIT_CQE_BYTES,
					  "%llu bytes are above the limit of %d that a CQE can count",
					  job->batch->bytes, INT_MAX);
	if (parsed->slot != MEMDMA_NO_SLOT) {
		job->credit = memdma_credit_alloc(parsed->slot,
						  verified->elements);
		if (!job->credit)
			return -ENOMEM;
	}
	return job->ops->prepare(&channel->limits, job, verified,
				 &call->refusal);
}

static bool is_packet(const struct memdma_desc *desc)
{
	return desc->opcode == MEMDMA_OP_SEND || desc->opcode == MEMDMA_OP_RECV;
}

static bool is_well_formed(const struct memdma_desc *desc)
{
	bool cyclic = desc->flags & MEMDMA_DESC_CYCLIC;

	if (desc->flags & ~(MEMDMA_DESC_STRIDE_DST | MEMDMA_DESC_CYCLIC) ||
	    desc->pad)
		return false;
	if (cyclic)
		return is_packet(desc) && !desc->receipt;
	return !desc->period && (is_packet(desc) || !desc->receipt);
}

static int read_job(struct memdma_call *call, struct memdma_job *job, u32 index,
		    struct memdma_parsed *parsed)
{
	const struct memdma_ioc_submit *args = &call->args.submit;
	struct memdma_desc desc;
	int ret;

	ret = memdma_copy_element(&desc, sizeof(desc),
				  offsetofend(struct memdma_desc, operands),
				  args->ops + (u64)index * args->op_stride,
				  args->op_stride);
	if (ret)
		return ret;
	if (!is_well_formed(&desc))
		return -EINVAL;

	ret = memdma_desc_parse(call->client, &desc, parsed, &call->refusal);
	if (ret)
		return ret;
	job->src = parsed->src;
	job->dst = parsed->dst;
	if (verifies_only(call))
		return 0;

	ret = check_op(call, &desc, parsed);
	if (ret)
		return ret;
	job->receipt = MEMDMA_NO_RECEIPT;
	if (desc.flags & MEMDMA_DESC_CYCLIC)
		ret = memdma_cycle_create(job, desc.period);
	else if (is_packet(&desc))
		job->receipt = array_index_nospec(desc.receipt,
						  MEMDMA_RECEIPTS);
	return ret ?: prepare_job(call, job, parsed);
}

static int read_jobs(struct memdma_call *call, struct memdma_batch *batch)
{
	struct memdma_parsed *parsed = memdma_parsed_get(call->client);
	int ret = 0;

	if (!parsed)
		return -ENOMEM;
	for (u32 i = 0; i < batch->count && !ret; i++) {
		ret = fatal_signal_pending(current) ?
			      -EINTR :
			      read_job(call, &batch->jobs[i], i, parsed);
		if (ret)
			call->refusal.op = i;
		cond_resched();
	}
	memdma_parsed_put(call->client, parsed);
	return ret;
}

static int read_wait(struct memdma_call *call, struct memdma_wait *wait)
{
	struct memdma_ioc_wait args;
	int ret;

	ret = memdma_copy_sized(&args, sizeof(args),
				offsetofend(struct memdma_ioc_wait, refusal),
				u64_to_user_ptr(call->args.submit.wait));
	if (ret < 0)
		return ret;
	if (args.flags)
		return -EINVAL;
	ret = memdma_wait_verify(call->client, &args, wait, &call->refusal);
	call->refusal.op = call->args.submit.op_count;
	return ret;
}

static int prepare_fences(struct memdma_call *call, struct memdma_batch *batch)
{
	const struct memdma_ioc_submit *args = &call->args.submit;
	struct dma_fence *input;
	int ret;

	if (args->flags & FENCED) {
		batch->fence = memdma_fence_create();
		if (!batch->fence)
			return -ENOMEM;
	}
	if (!(args->flags & MEMDMA_SUBMIT_IN_FENCE))
		return 0;

	input = sync_file_get_fence(args->in_fence);
	if (!input)
		return memdma_refuse_call(&call->refusal, MEMDMA_RULE_FENCE,
					  "the input fence %d is no sync_file",
					  args->in_fence);
	batch->deps.has_input = true;
	ret = memdma_deps_add(&batch->deps, input);
	dma_fence_put(input);
	return ret;
}

/* On success the batch is the queue's, and may be gone already. */
static int commit(struct memdma_call *call, struct memdma_batch *batch)
{
	struct memdma_implicit implicit;
	int ret;

	if (!(call->args.submit.flags & MEMDMA_SUBMIT_IMPLICIT_SYNC))
		return memdma_queue_submit(batch, &call->refusal);

	ret = memdma_implicit_init(&implicit, 2 * batch->count, batch->fence);
	if (ret)
		return ret;
	for (u32 i = 0; i < batch->count; i++) {
		memdma_implicit_use(&implicit, batch->jobs[i].src, false);
		memdma_implicit_use(&implicit, batch->jobs[i].dst, true);
	}
	ret = memdma_implicit_begin(&implicit, &batch->deps, call->may_block);
	if (ret)
		return ret;
	ret = memdma_queue_submit(batch, &call->refusal);
	memdma_implicit_end(&implicit, !ret);
	return ret;
}

static int commit_with_sync_file(struct memdma_call *call,
				 struct memdma_batch *batch)
{
	struct memdma_ioc_submit *args = &call->args.submit;
	struct sync_file *sync_file;
	int ret = -ENOMEM;

	args->out_fence = get_unused_fd_flags(O_CLOEXEC);
	if (args->out_fence < 0)
		return args->out_fence;
	sync_file = sync_file_create(batch->fence);
	if (!sync_file)
		goto put_fd;
	ret = memdma_call_respond(call);
	if (ret)
		goto put_file;
	ret = commit(call, batch);
	if (ret)
		goto put_file;
	fd_install(args->out_fence, sync_file->file);
	return 0;

put_file:
	fput(sync_file->file);
put_fd:
	put_unused_fd(args->out_fence);
	return ret;
}

static int start(struct memdma_call *call, struct memdma_batch *batch)
{
	struct memdma_ioc_submit *args = &call->args.submit;
	int ret = prepare_fences(call, batch);

	if (ret)
		return ret;
	batch->uring = call->uring;
	if (args->deadline_ns)
		batch->deadline = args->deadline_ns;

	/* What the caller sees if the true answer cannot be written later. */
	args->out_wait_result = args->wait ? -EFAULT : 0;
	args->out_wait_status = 0;
	if (args->flags & MEMDMA_SUBMIT_OUT_FENCE)
		return commit_with_sync_file(call, batch);
	if (args->wait)
		ret = memdma_call_respond(call);
	return ret ?: commit(call, batch);
}

/* The jobs are running, so the call must neither fail nor be restarted. */
static void wait_after_start(struct memdma_call *call,
			     const struct memdma_wait *wait)
{
	struct memdma_ioc_submit *args = &call->args.submit;
	int ret = memdma_wait_run(call->client, wait, &args->out_wait_status,
				  &call->refusal);

	call->refusal.op = args->op_count;
	args->out_wait_result = ret == -ERESTARTSYS ? -EINTR : ret;
	memdma_call_respond(call);
}

int memdma_ioctl_submit(struct memdma_call *call)
{
	const struct memdma_ioc_submit *args = &call->args.submit;
	struct memdma_batch *batch;
	struct memdma_wait wait;
	int ret;

	ret = check_args(call);
	if (ret)
		return ret;
	batch = memdma_batch_alloc(&call->client->lane, args->op_count);
	if (!batch)
		return -ENOMEM;
	batch->cqe_counts_bytes = args->flags & MEMDMA_SUBMIT_CQE_BYTES;

	ret = read_jobs(call, batch);
	if (!ret && args->wait)
		ret = read_wait(call, &wait);
	if (!ret && !starts_nothing(call))
		ret = start(call, batch);
	if (ret || starts_nothing(call)) {
		memdma_batch_discard(batch);
		return ret;
	}

	if (args->wait)
		wait_after_start(call, &wait);
	return call->uring ? -EIOCBQUEUED : 0;
}
