// SPDX-License-Identifier: GPL-2.0-only
/*
 * Commands that are known by their cmd_op, the one part of an entry that every
 * kernel's io_uring keeps from the moment of submission.
 */
#include "file/ioctl.h"

/* Far from the ioctls' numbers. */
#define FIRST_CMD_OP ((u32)MEMDMA_IOC_TYPE * MEMDMA_MAX_COMMANDS)
/* An XArray's value is a bit shorter than an address. */
#define ADDRESS_UNIT 8UL

int memdma_ioctl_register(struct memdma_call *call)
{
	struct memdma_ioc_register *args = &call->args.register_command;
	struct memdma_client *client = call->client;
	unsigned long address = args->submit;
	u32 index;
	int ret;

	if (address != args->submit || address % ADDRESS_UNIT)
		return -EINVAL;
	/* In a cycle, so that an entry that outlives its command runs no other. */
	ret = xa_alloc_cyclic(&client->commands, &index,
			      xa_mk_value(address / ADDRESS_UNIT),
			      XA_LIMIT(0, MEMDMA_MAX_COMMANDS - 1),
			      &client->next_command, GFP_KERNEL_ACCOUNT);
	if (ret == -EBUSY)
		return memdma_refuse_call(&call->refusal,
					  MEMDMA_RULE_LIMIT_COMMANDS,
					  "this file is at its limit of %d commands: unregister some",
					  MEMDMA_MAX_COMMANDS);
	if (ret < 0)
		return ret;

	args->out_cmd_op = FIRST_CMD_OP + index;
	ret = memdma_call_respond(call);
	if (ret)
		xa_erase(&client->commands, index);
	return ret;
}

int memdma_ioctl_unregister(struct memdma_call *call)
{
	u32 index = call->args.unregister_command.cmd_op - FIRST_CMD_OP;

	return xa_erase(&call->client->commands, index) ? 0 : -ENOENT;
}

int memdma_command_lookup(struct memdma_client *client, u32 cmd_op,
			  u64 *address)
{
	u32 index = cmd_op - FIRST_CMD_OP;
	void *entry;

	if (index >= MEMDMA_MAX_COMMANDS)
		return -ENOTTY;
	entry = xa_load(&client->commands, index);
	if (!entry)
		return -ENOENT;
	*address = xa_to_value(entry) * ADDRESS_UNIT;
	return 0;
}

/* xa_destroy() alone would free millions with interrupts off. */
void memdma_commands_destroy(struct memdma_client *client)
{
	unsigned long index;
	void *entry;

	xa_for_each(&client->commands, index, entry) {
		xa_erase(&client->commands, index);
		cond_resched();
	}
	xa_destroy(&client->commands);
}
