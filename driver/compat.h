/* SPDX-License-Identifier: GPL-2.0-only */
/* All that differs between the supported kernels. */
#ifndef MEMDMA_COMPAT_H
#define MEMDMA_COMPAT_H

#include <linux/dma-buf.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/version.h>

#define MEMDMA_SINCE(major, minor)                               \
	(256 * LINUX_VERSION_MAJOR + LINUX_VERSION_PATCHLEVEL >= \
	 256 * (major) + (minor))

#if MEMDMA_SINCE(6, 8)
#include <linux/io_uring/cmd.h>
#else
#include <linux/io_uring.h>
#endif

/* Elsewhere, cpu_dcache_is_aliasing() says so of a whole architecture. */
#ifdef CONFIG_ARM
#include <asm/cachetype.h>
#define memdma_dcache_is_aliasing() \
	(cache_is_vivt() || cache_is_vipt_aliasing())
#else
#define memdma_dcache_is_aliasing() false
#endif

#if MEMDMA_SINCE(6, 2)
#define MEMDMA_DEVNODE_CONST const
#define memdma_map_attachment dma_buf_map_attachment_unlocked
#define memdma_unmap_attachment dma_buf_unmap_attachment_unlocked
#else
#define MEMDMA_DEVNODE_CONST
#define memdma_map_attachment dma_buf_map_attachment
#define memdma_unmap_attachment dma_buf_unmap_attachment
#endif

#if MEMDMA_SINCE(6, 2)
#define memdma_pin_user_pages pin_user_pages_fast
#else
/*
 * A read-only pin does not yet break copy-on-write, and so would miss what the
 * process writes later, if only after mprotect(). So pin for writing, and by force
 * what is private and readable. Force fails on a shared mapping, which needs none.
 */
static inline int memdma_pin_user_pages(unsigned long address, int count,
					unsigned int flags, struct page **pages)
{
	int ret = pin_user_pages_fast(address, count, flags | FOLL_WRITE,
				      pages);
	struct page *readable;

	if (ret > 0 || flags & FOLL_WRITE)
		return ret;
	ret = pin_user_pages_fast(address, 1, flags, &readable);
	if (ret <= 0)
		return ret;
	ret = pin_user_pages_fast(address, 1, flags | FOLL_WRITE | FOLL_FORCE,
				  pages);
	if (ret == -EFAULT) {
		*pages = readable;
		return 1;
	}
	unpin_user_page(readable);
	return ret;
}
#endif

#if MEMDMA_SINCE(6, 3)
#define memdma_vm_flags_clear(vma, flags) vm_flags_clear(vma, flags)
#else
#define memdma_vm_flags_clear(vma, flags) ((vma)->vm_flags &= ~(flags))
#endif

#if MEMDMA_SINCE(6, 4)
#define MEMDMA_CLASS_CONST const
#else
#define MEMDMA_CLASS_CONST
#endif

#if MEMDMA_SINCE(6, 13)
#define MEMDMA_IMPORT_DMA_BUF() MODULE_IMPORT_NS("DMA_BUF")
#else
#define MEMDMA_IMPORT_DMA_BUF() MODULE_IMPORT_NS(DMA_BUF)
#endif

/* The payload's place has not moved since the entry itself became visible. */
#if MEMDMA_SINCE(6, 4)
#define memdma_uring_payload(ioucmd) ((const void *)(ioucmd)->sqe->cmd)
#else
#define memdma_uring_payload(ioucmd) ((ioucmd)->cmd)
#endif

/* These kernels leave an entry that waits in the ring, which may have come round. */
#if MEMDMA_SINCE(6, 10) && !MEMDMA_SINCE(6, 14)
static inline bool memdma_uring_entry_was_reused(struct io_uring_cmd *ioucmd)
{
	const struct io_cqe *kept = &cmd_to_io_kiocb(ioucmd)->cqe;
	const struct io_uring_sqe *sqe = ioucmd->sqe;

	/* The payload was read first, so what it came with is seen here. */
	smp_rmb();
	return READ_ONCE(sqe->opcode) != IORING_OP_URING_CMD ||
	       READ_ONCE(sqe->cmd_op) != ioucmd->cmd_op ||
	       READ_ONCE(sqe->user_data) != kept->user_data ||
	       READ_ONCE(sqe->fd) != kept->fd;
}
#else
static inline bool memdma_uring_entry_was_reused(struct io_uring_cmd *ioucmd)
{
	return false;
}
#endif

#if MEMDMA_SINCE(6, 7)
#define MEMDMA_URING_F_CANCEL IO_URING_F_CANCEL
#define memdma_uring_mark_cancelable io_uring_cmd_mark_cancelable
#else
#define MEMDMA_URING_F_CANCEL 0
static inline void memdma_uring_mark_cancelable(struct io_uring_cmd *ioucmd,
						unsigned int flags)
{
}
#endif

#if MEMDMA_SINCE(6, 18)
#define memdma_uring_done(ioucmd, ret, flags) \
	io_uring_cmd_done(ioucmd, ret, flags)
#else
#define memdma_uring_done(ioucmd, ret, flags) \
	io_uring_cmd_done(ioucmd, ret, 0, flags)
#endif

/* Defines @name, which runs as task work and calls @fn(command, flags). */
#if MEMDMA_SINCE(6, 19)
#define MEMDMA_URING_TASK_WORK(name, fn)                         \
	static void name(struct io_tw_req req, io_tw_token_t tw) \
	{                                                        \
		fn(io_uring_cmd_from_tw(req),                    \
		   IO_URING_CMD_TASK_WORK_ISSUE_FLAGS);          \
	}
#else
#define MEMDMA_URING_TASK_WORK(name, fn)                                  \
	static void name(struct io_uring_cmd *ioucmd, unsigned int flags) \
	{                                                                 \
		fn(ioucmd, flags);                                        \
	}
#endif

#endif
