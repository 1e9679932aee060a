// SPDX-License-Identifier: GPL-2.0-only
/* A bound channel and its device node. */
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "channel/channel.h"
#include "compat.h"

#define DEFAULT_TIMEOUT_MS 5000

const char *const memdma_kind_names[] = {
	[MEMDMA_CHANNEL_COPY] = "copy",
	[MEMDMA_CHANNEL_SEND] = "send",
	[MEMDMA_CHANNEL_RECV] = "recv",
};

static DEFINE_XARRAY_ALLOC(channels_by_minor);
static const struct memdma_channel_ops *channel_ops;
static dev_t first_devt;

static char *channel_devnode(MEMDMA_DEVNODE_CONST struct device *dev,
			     umode_t *mode)
{
	return kasprintf(GFP_KERNEL, "memdma/%s", dev_name(dev));
}

/*
 * Every device is prepared before any is suspended, and completed after all have
 * resumed. So the provider is awake for both, wherever it is in the tree.
 */
static int channel_prepare(struct device *dev)
{
	struct memdma_channel *channel = to_memdma_channel(dev);

	channel->ops->suspend(channel->queue);
	return 0;
}

static void channel_complete(struct device *dev)
{
	struct memdma_channel *channel = to_memdma_channel(dev);

	channel->ops->resume(channel->queue);
}

static const struct dev_pm_ops channel_pm_ops = {
	.prepare = channel_prepare,
	.complete = channel_complete,
};

/* A channel is younger than its provider, and so is shut down before it. */
static int channel_shut_down(struct device *dev)
{
	struct memdma_channel *channel = to_memdma_channel(dev);

	channel->ops->shut_down(channel->queue);
	/* A dead channel may be in the middle of one more try. */
	channel->ops->suspend(channel->queue);
	return 0;
}

struct class memdma_class = {
	.name = "memdma",
	.devnode = channel_devnode,
	.dev_groups = memdma_channel_groups,
	.pm = &channel_pm_ops,
	.shutdown_pre = channel_shut_down,
};

int memdma_class_init(const struct memdma_channel_ops *ops)
{
	int ret;

	channel_ops = ops;
	memdma_sysfs_init();
	ret = alloc_chrdev_region(&first_devt, 0, MEMDMA_MAX_CHANNELS,
				  "memdma");
	if (ret)
		return ret;
	ret = class_register(&memdma_class);
	if (ret)
		unregister_chrdev_region(first_devt, MEMDMA_MAX_CHANNELS);
	return ret;
}

void memdma_class_exit(void)
{
	class_unregister(&memdma_class);
	unregister_chrdev_region(first_devt, MEMDMA_MAX_CHANNELS);
}

struct memdma_channel *memdma_channel_find(u32 minor)
{
	return xa_load(&channels_by_minor, minor);
}

u32 memdma_channel_features(const struct memdma_channel *channel)
{
	const struct memdma_limits *limits = &channel->limits;
	u32 features = 0;

	if (limits->interleave)
		features |= MEMDMA_FEATURE_INTERLEAVE;
	if (channel->bus.coherent)
		features |= MEMDMA_FEATURE_COHERENT;
	if (limits->residue != MEMDMA_RESIDUE_NONE)
		features |= MEMDMA_FEATURE_RESIDUE;
	if (limits->stop != MEMDMA_STOP_NEVER)
		features |= MEMDMA_FEATURE_TERMINATE;
	if (IS_ENABLED(CONFIG_IO_URING))
		features |= MEMDMA_FEATURE_URING;
	if (limits->periods > 1 && channel->tells_position)
		features |= MEMDMA_FEATURE_CYCLIC;
	if (limits->periods && channel->kind == MEMDMA_CHANNEL_SEND)
		features |= MEMDMA_FEATURE_REPEAT;
	return features;
}

enum memdma_channel_state
memdma_channel_state(const struct memdma_channel *channel)
{
	if (READ_ONCE(channel->unbound))
		return MEMDMA_STATE_UNBOUND;
	return READ_ONCE(channel->dead) ? MEMDMA_STATE_DEAD :
					  MEMDMA_STATE_READY;
}

int memdma_channel_check(const struct memdma_channel *channel,
			 struct memdma_refusal *refusal)
{
	switch (memdma_channel_state(channel)) {
	case MEMDMA_STATE_UNBOUND:
		return memdma_refuse_call(refusal, MEMDMA_RULE_UNBOUND,
					  "channel %s has been unbound: bind it, and open it again",
					  dev_name(&channel->dev));
	case MEMDMA_STATE_DEAD:
		return memdma_refuse_call(refusal, MEMDMA_RULE_DEAD,
					  "channel %s is dead: it did not answer and could not be stopped; try memdmactl reset",
					  dev_name(&channel->dev));
	default:
		return 0;
	}
}

void memdma_config_init(struct memdma_config *config)
{
	*config = (struct memdma_config){ .kind = MEMDMA_CHANNEL_COPY };
	memdma_limits_init(&config->limits);
}

static void channel_release(struct device *dev)
{
	struct memdma_channel *channel = to_memdma_channel(dev);

	/* After this, no late callback can find the channel and kick it. */
	if (xa_cmpxchg(&channels_by_minor, channel->minor, channel, NULL, 0) ==
	    channel)
		synchronize_rcu();
	if (channel->queue)
		channel->ops->destroy(channel->queue);
	memdma_link_fini(channel);
	if (!IS_ERR(channel->cma))
		put_device(&channel->cma->dev);
	put_device(channel->bus.dev);
	put_device(channel->owner);
	kfree(channel);
}

static int name_node(struct memdma_channel *channel, const char *name)
{
	int ret;

	ret = dev_set_name(&channel->dev, "%s", name);
	if (ret)
		return ret;
	ret = xa_alloc(&channels_by_minor, &channel->minor, channel,
		       XA_LIMIT(0, MEMDMA_MAX_CHANNELS - 1), GFP_KERNEL);
	if (ret)
		return ret;

	channel->dev.devt = first_devt + channel->minor;
	cdev_init(&channel->cdev, channel->ops->fops);
	channel->cdev.owner = THIS_MODULE;
	return 0;
}

struct memdma_channel *memdma_channel_create(struct dma_chan *chan,
					     const struct memdma_config *config)
{
	struct memdma_channel *channel = kzalloc(sizeof(*channel), GFP_KERNEL);
	int ret;

	if (!channel) {
		dma_release_channel(chan);
		return ERR_PTR(-ENOMEM);
	}

	channel->kind = config->kind;
	channel->limits = config->limits;
	channel->ops = channel_ops;
	channel->owner = get_device(config->owner);
	channel->provider = memdma_provider_find(chan);
	channel->timeout_ms = DEFAULT_TIMEOUT_MS;
	init_waitqueue_head(&channel->changed);
	memdma_link_init(&channel->link, chan);
	memdma_bus_init(&channel->bus,
			memdma_bus_device(chan, channel->provider));

	device_initialize(&channel->dev);
	channel->dev.class = &memdma_class;
	channel->dev.parent = config->owner;
	channel->dev.release = channel_release;

	channel->cma = memdma_cma_create(config->owner, channel->bus.reach);
	ret = PTR_ERR_OR_ZERO(channel->cma);
	if (!ret)
		ret = memdma_channel_probe(channel);
	if (!ret)
		ret = memdma_link_configure(channel);
	if (!ret)
		ret = channel->ops->create(channel);
	if (!ret)
		ret = name_node(channel,
				config->name ?: channel->link.names.stable);
	if (ret) {
		put_device(&channel->dev);
		return ERR_PTR(ret);
	}
	return channel;
}

int memdma_channel_publish(struct memdma_channel *channel)
{
	return cdev_device_add(&channel->cdev, &channel->dev);
}

void memdma_channel_destroy(struct memdma_channel *channel)
{
	if (device_is_registered(&channel->dev))
		cdev_device_del(&channel->cdev, &channel->dev);
	channel->ops->shut_down(channel->queue);
	put_device(&channel->dev);
}
