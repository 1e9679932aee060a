// SPDX-License-Identifier: GPL-2.0-only
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include "channel/bind.h"
#include "compat.h"
#include "file/client.h"

#define CREATE_TRACE_POINTS
#include "queue/trace.h"

struct workqueue_struct *memdma_queue_wq;
struct workqueue_struct *memdma_cleanup_wq;

static const struct memdma_channel_ops channel_ops = {
	.fops = &memdma_client_fops,
	.create = memdma_queue_create,
	.destroy = memdma_queue_destroy,
	.kick = memdma_queue_kick,
	.reset = memdma_queue_reset,
	.suspend = memdma_queue_suspend,
	.resume = memdma_queue_resume,
	.shut_down = memdma_queue_shut_down,
};

static int __init memdma_init(void)
{
	int ret = -ENOMEM;

	/* The DMA API would maintain the kernel's alias of a page, and not a user's. */
	if (memdma_dcache_is_aliasing()) {
		pr_err("this CPU's data cache has aliases, so DMA would miss a user's data\n");
		return -ENODEV;
	}

	/* Reclaim may wait for a fence, and so for this workqueue. */
	memdma_queue_wq =
		alloc_workqueue("memdma",
				WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	if (!memdma_queue_wq)
		return ret;
	memdma_cleanup_wq = alloc_workqueue("memdma-cleanup", WQ_UNBOUND, 0);
	if (!memdma_cleanup_wq)
		goto destroy_queue_wq;

	ret = memdma_class_init(&channel_ops);
	if (ret)
		goto destroy_cleanup_wq;
	ret = memdma_bind_init();
	if (ret)
		goto exit_class;
	ret = memdma_of_init();
	if (ret)
		goto exit_bind;
	memdma_bind_publish();
	return 0;

exit_bind:
	memdma_bind_exit();
exit_class:
	memdma_class_exit();
destroy_cleanup_wq:
	destroy_workqueue(memdma_cleanup_wq);
destroy_queue_wq:
	destroy_workqueue(memdma_queue_wq);
	return ret;
}

/* Where it is built in, the channels of its parameter must have been probed. */
late_initcall_sync(memdma_init);

/* Clients, fences and dma-bufs pin the module, so no job is left by now. */
static void __exit memdma_exit(void)
{
	memdma_of_exit();
	memdma_bind_exit();
	destroy_workqueue(memdma_cleanup_wq);
	destroy_workqueue(memdma_queue_wq);
	memdma_class_exit();
}
module_exit(memdma_exit);

MODULE_AUTHOR("The memdma developers");
MODULE_DESCRIPTION("Verified N-dimensional DMA for userspace");
MODULE_LICENSE("GPL");
MEMDMA_IMPORT_DMA_BUF();
