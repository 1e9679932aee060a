// SPDX-License-Identifier: MIT
/* Batches that the application submits itself, through io_uring. */
#include <stdlib.h>

#include "backend/channel/encode.h"
#include "engine.h"
#include "fences.h"

struct memdma_command {
	/* NULL once the engine is closed. */
	struct memdma *dma;
	CHAIN_LINK(memdma_command) link;
	uint32_t cmd_op;
	int64_t timeout_ns;
	/* It may have run since memdma_command_result() last saw it. */
	bool unreported;
	size_t count;
	struct memdma_range written[MEMDMA_MAX_BATCH];
	struct memdma_encoding encoding;
};

/* A CQE is of one channel. */
static struct memdma_port *port_of(const struct memdma_command *command)
{
	return command->dma->ports.port[0];
}

/* A pin of plain memory would be a registration that no one releases. */
static int find_handle(struct memdma_leg *leg, enum memdma_role side)
{
	struct memdma_memory *root = leg->memory[side]->root;
	struct memdma_place *place = &leg->task.side[side];

	if (root->unoffered)
		memdma_memory_offer(root);
	/* A command cannot pin as it runs, so it costs a sparse wrap its gaps. */
	if (root->sparse)
		memdma_memory_pin(root);
	place->handle = root->handles[0];
	place->offset = (uintptr_t)place->base - (uintptr_t)root->bounds.base;
	if (root->attached || !place->base)
		return 0;
	return memdma_fail_rule(
		MEMDMA_RULE_NO_BUFFER,
		side == MEMDMA_DST ? leg->task.dst_position : 0,
		"a command needs memory that is registered with the channel, and this %s",
		root->id ? "could not be: MEMDMA_ENGINE=kernel shows why" :
			   "is plain: wrap it");
}

static int add_leg(struct memdma_command *command, struct memdma_leg *leg)
{
	struct memdma_encoding *encoding = &command->encoding;
	struct memdma_task *task = &leg->task;
	int ret = memdma_check_op_count(encoding->submit.op_count +
					task->routine->count);

	if (ret)
		return ret;
	if (leg->overlaps)
		return memdma_fail_rule(
			MEMDMA_RULE_OVERLAP, task->dst_position,
			"the source overlaps the destination, which a command cannot take: use memdma_submit()");
	if (task->routine->bytes)
		ret = find_handle(leg, MEMDMA_SRC) ?:
						     find_handle(leg, MEMDMA_DST);
	else
		ret = memdma_port_fill_empty(port_of(command), task);

	command->written[command->count++] = memdma_task_range(task,
							       MEMDMA_DST);
	for (unsigned int i = 0; i < task->routine->count && !ret; i++)
		memdma_encode_piece(encoding, task, i, MEMDMA_NO_SLOT, 0);
	return ret;
}

static int add_request(struct memdma_command *command,
		       const struct memdma_request *request, int position)
{
	struct memdma_run run;
	int ret;

	memdma_run_init(&run);
	run.first.task.position = position;
	ret = memdma_run_bind(&run, &command->dma->registry, request, NULL) ?:
		      add_leg(command, &run.first);
	memdma_run_fini(&run);
	return ret;
}

static int add_op(struct memdma_command *command, const struct memdma_op *op,
		  int position)
{
	struct memdma_request request;
	int ret = memdma_read_op(op, &request);

	if (ret)
		return ret;
	if (op->tag.memref || op->receipt)
		return memdma_fail(
			EINVAL,
			"a command ends with a CQE, and takes no tag or receipt");
	if (op->padding)
		return memdma_fail(
			EOPNOTSUPP,
			"a command cannot pad: add a copy from a broadcast constant in registered memory");
	return add_request(command, &request, position);
}

static int add_ops(struct memdma *dma, struct memdma_command *command,
		   const struct memdma_op *ops, size_t count)
{
	int ret = memdma_lock(dma);

	if (ret)
		return ret;
	for (size_t i = 0; i < count && !ret; i++) {
		ret = add_op(command, &ops[i], i);
		if (ret)
			memdma_failure.op = i;
	}
	if (!ret)
		ret = memdma_port_register(port_of(command),
					   &command->encoding.submit,
					   &command->cmd_op);
	if (!ret)
		chain_prepend(&dma->commands, command, link);
	return memdma_unlock(dma, ret);
}

int memdma_command_create(struct memdma *dma, const struct memdma_op *ops,
			  size_t count,
			  const struct memdma_submission *submission,
			  struct memdma_command **result)
{
	MEMDMA_UNCANCELLABLE;
	struct memdma_command *command;
	struct memdma_dispatch options;
	int ret = memdma_read_submission(&dma->ports, submission, count,
					 &options);

	if (ret)
		return ret;
	if (!dma->ports.count)
		return memdma_fail_no_channel("io_uring");
	if (!count || options.flags & MEMDMA_SUBMIT_OUT_FENCE)
		return memdma_fail(
			EINVAL,
			"a command needs at least one transfer, and returns no fence");
	command = malloc(sizeof(*command));
	if (!command)
		return memdma_fail_memory();
	command->dma = dma;
	command->unreported = false;
	command->count = 0;
	command->timeout_ns = submission ? submission->timeout_ns : 0;
	memdma_encoding_init(&command->encoding, &options);

	ret = add_ops(dma, command, ops, count);
	if (ret)
		free(command);
	else
		*result = command;
	return ret;
}

int memdma_ask_channel(struct memdma *dma, const struct memdma_request *request)
{
	const struct memdma_dispatch options = {
		.flags = MEMDMA_SUBMIT_DRY_RUN
	};
	struct memdma_command *command = malloc(sizeof(*command));
	int ret = command ? memdma_lock(dma) :
			    memdma_failed(memdma_fail_memory());

	if (!ret) {
		command->dma = dma;
		command->count = 0;
		memdma_encoding_init(&command->encoding, &options);
		ret = memdma_unlock(dma, add_request(command, request,
						     MEMDMA_NO_POSITION));
	}
	if (!ret && !port_of(command)->old_driver)
		ret = memdma_port_call(port_of(command), MEMDMA_IOC_SUBMIT,
				       &command->encoding.submit,
				       &command->encoding.refusal);
	free(command);
	return ret;
}

void memdma_command_payload(struct memdma_command *command, int *fd,
			    struct memdma_uring_cmd *payload)
{
	struct memdma_ioc_submit *submit = &command->encoding.submit;

	command->encoding.refusal.rule = MEMDMA_RULE_NONE;
	if (command->timeout_ns)
		submit->deadline_ns = memdma_deadline(command->timeout_ns);
	command->unreported = true;
	*fd = port_of(command)->fd;
	*payload = (struct memdma_uring_cmd){ .submit = (uintptr_t)submit };
}

uint32_t memdma_command_op(const struct memdma_command *command)
{
	return command->cmd_op;
}

static bool channel_is_dead(const struct memdma_command *command)
{
	return memdma_port_state(port_of(command)) == MEMDMA_STATE_DEAD;
}

/* The engine's lock is held. */
static void quarantine(const struct memdma_command *command)
{
	for (size_t i = 0; i < command->count; i++)
		memdma_quarantine_add(&command->dma->registry.quarantine, 0,
				      command->written[i]);
}

static int fail_run(const struct memdma_command *command, int res)
{
	struct memdma *dma = command->dma;

	/* On the driver of 1.0.0, an earlier failure hides a death from the CQE. */
	if ((res == -ENOLINK || channel_is_dead(command)) &&
	    !memdma_lock(dma)) {
		quarantine(command);
		pthread_mutex_unlock(&dma->lock);
	}
	return memdma_fail_transfer(res, port_of(command)->info.out_name);
}

int memdma_command_result(struct memdma_command *command, int res)
{
	command->unreported = false;
	if (res >= 0)
		return res;
	if (res == -ESTALE)
		return memdma_fail(
			ESTALE,
			"the command did not run, as its SQE was reused while it waited in a chain: give the SQE the cmd_op of memdma_command_op(), as today's memdma_prep_command() does");
	if (!command->encoding.refusal.rule)
		return fail_run(command, res);
	memdma_fail_refusal(res, &command->encoding.refusal);
	memdma_encoding_blame(&command->encoding);
	return res;
}

static void detach(struct memdma_command *command)
{
	if (command->unreported && channel_is_dead(command))
		quarantine(command);
	memdma_port_unregister(port_of(command), command->cmd_op);
	chain_remove(&command->dma->commands, command, link);
	command->dma = NULL;
}

void memdma_commands_fini(struct memdma *dma)
{
	pthread_mutex_lock(&dma->lock);
	while (dma->commands.first)
		detach(dma->commands.first);
	pthread_mutex_unlock(&dma->lock);
}

void memdma_command_destroy(struct memdma_command *command)
{
	struct memdma *dma = command ? command->dma : NULL;

	/* In a forked child, the command is still the parent's. */
	if (dma && dma->forks == memdma_forks) {
		pthread_mutex_lock(&dma->lock);
		detach(command);
		pthread_mutex_unlock(&dma->lock);
	}
	free(command);
}
