/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMDMA_CLIENT_H
#define MEMDMA_CLIENT_H

#include <linux/xarray.h>

#include "queue/queue.h"
#include "sync/tag.h"

/* An open file. Its batches keep it, and it keeps this module, past close(). */
struct memdma_client {
	refcount_t refs;
	struct memdma_channel *channel;
	struct xarray buffers;
	struct xarray commands;
	u32 next_command;
	struct memdma_tags tags;
	struct memdma_lane lane;
	/* Left by one call for the next; taken and given back by exchange. */
	struct memdma_parsed *spare_parsed;

	/* Jobs and periods that have ended: since the last read(), and ever. */
	atomic64_t unread;
	atomic_t ends;
	struct work_struct free_work;
};

extern const struct file_operations memdma_client_fops;
extern const struct memdma_lane_ops memdma_client_lane_ops;

/* The buffer behind @handle, with a reference, or NULL. */
struct memdma_buffer *memdma_handle_lookup(struct memdma_client *client,
					   u32 handle);
/* Finds the address that was registered under @cmd_op. */
int memdma_command_lookup(struct memdma_client *client, u32 cmd_op,
			  u64 *address);
void memdma_commands_destroy(struct memdma_client *client);

#endif
