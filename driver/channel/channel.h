/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMDMA_CHANNEL_H
#define MEMDMA_CHANNEL_H

#include <linux/cdev.h>
#include <linux/device.h>
#include <linux/wait.h>

#include "channel/bus.h"
#include "channel/cma.h"
#include "channel/link.h"

struct memdma_queue;

/* What the administrator or the firmware says of a channel. */
struct memdma_config {
	/* NULL for CONTROLLER-INDEX. */
	const char *name;
	/* The device-tree node's device, or NULL. */
	struct device *owner;
	enum memdma_channel_kind kind;
	struct memdma_limits limits;
};

enum memdma_stat {
	MEMDMA_STAT_TRANSFERS,
	MEMDMA_STAT_BYTES,
	MEMDMA_STAT_ERRORS,
	MEMDMA_STAT_CANCELLED,
	MEMDMA_STAT_GAPS,
	MEMDMA_STAT_TIMEOUTS,
	MEMDMA_STAT_RESETS,
	MEMDMA_STAT_QUEUED,
	MEMDMA_STAT_DESCRIPTORS,
	MEMDMA_STAT_STARVED,
	MEMDMA_STAT_SERIALISED,
	MEMDMA_STAT_SYNCED_BYTES,
	MEMDMA_STAT_MAPPINGS,
	MEMDMA_STAT_PINNED_BYTES,
	MEMDMA_STAT_IOCTLS,
	MEMDMA_STAT_COUNT
};

/* What serves a channel once it is bound: its node's files and its queue. */
struct memdma_channel_ops {
	const struct file_operations *fops;
	/* Sets channel->queue, which stays until destroy(). */
	int (*create)(struct memdma_channel *channel);
	void (*destroy)(struct memdma_queue *queue);
	/* The timeout has changed. */
	void (*kick)(struct memdma_queue *queue);
	int (*reset)(struct memdma_queue *queue);
	/* Until resume(), the controller has nothing of ours, unless it is dead. */
	void (*suspend)(struct memdma_queue *queue);
	void (*resume)(struct memdma_queue *queue);
	/* Ends all work for good, and gives the dma_chan back if it can. */
	void (*shut_down)(struct memdma_queue *queue);
};

/* Lives as long as @dev, which is past unbinding if files are still open. */
struct memdma_channel {
	struct device dev;
	struct cdev cdev;
	u32 minor;
	enum memdma_channel_kind kind;
	const struct memdma_provider *provider;
	struct memdma_limits limits;
	/* The residue shows which period a cyclic transfer is in. */
	bool tells_position;
	struct memdma_bus bus;
	struct memdma_cma *cma;
	struct memdma_link link;
	const struct memdma_channel_ops *ops;
	struct memdma_queue *queue;
	/* As in struct memdma_config. */
	struct device *owner;

	/* Under memdma_bind_lock. */
	struct list_head bound_node;

	/* Written under queue.lock, and read anywhere. */
	bool dead;
	bool unbound;
	/* Woken when those two change, or the queue has come to rest. */
	wait_queue_head_t changed;

	u32 timeout_ms;
	atomic64_t stats[MEMDMA_STAT_COUNT];
};

extern struct class memdma_class;
extern const char *const memdma_kind_names[3];
extern const struct attribute_group *memdma_channel_groups[];

int memdma_class_init(const struct memdma_channel_ops *ops);
void memdma_class_exit(void);

void memdma_sysfs_init(void);

void memdma_config_init(struct memdma_config *config);
/* Settles channel->limits, or says why the channel cannot be what is asked. */
int memdma_channel_probe(struct memdma_channel *channel);

/* Takes over @chan, even if it fails. */
struct memdma_channel *
memdma_channel_create(struct dma_chan *chan,
		      const struct memdma_config *config);
/* Adds its node, by which users can open it. */
int memdma_channel_publish(struct memdma_channel *channel);
void memdma_channel_destroy(struct memdma_channel *channel);

/* The caller holds rcu_read_lock(), which keeps the result alive. */
struct memdma_channel *memdma_channel_find(u32 minor);

/* A mask of enum memdma_feature. */
u32 memdma_channel_features(const struct memdma_channel *channel);
enum memdma_channel_state
memdma_channel_state(const struct memdma_channel *channel);
/* Refuses unless the channel is ready. */
int memdma_channel_check(const struct memdma_channel *channel,
			 struct memdma_refusal *refusal);

static inline struct memdma_channel *to_memdma_channel(struct device *dev)
{
	return container_of(dev, struct memdma_channel, dev);
}

static inline void memdma_count(struct memdma_channel *channel,
				enum memdma_stat stat, s64 amount)
{
	atomic64_add(amount, &channel->stats[stat]);
}

#endif
