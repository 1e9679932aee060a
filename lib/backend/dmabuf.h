/* SPDX-License-Identifier: MIT */
/*
 * Imported dma-bufs, and keeping the CPU's cache of a foreign one right. The
 * functions that sync do nothing for NULL, which stands for any other memory.
 */
#ifndef MEMDMA_LIB_DMABUF_H
#define MEMDMA_LIB_DMABUF_H

#include <stdbool.h>

/* A sync covers all of a dma-buf, so all imports of it share one of these. */
struct memdma_dmabuf;

int memdma_dmabuf_get(int fd, struct memdma_dmabuf **result);
struct memdma_dmabuf *memdma_dmabuf_hold(struct memdma_dmabuf *dmabuf);
void memdma_dmabuf_put(struct memdma_dmabuf *dmabuf);
int memdma_dmabuf_fd(const struct memdma_dmabuf *dmabuf);

/* In the child of a fork(), where the locks of the old ones may be held. */
void memdma_dmabufs_forget(void);

/* From now on, the user may store to it without telling the exporter. */
void memdma_dmabuf_expect_stores(struct memdma_dmabuf *dmabuf);

/* It has implicit fences that have not signalled. */
bool memdma_dmabuf_is_busy(const struct memdma_dmabuf *dmabuf);

/* Around the library's own access. The first waits for implicit fences. */
void memdma_dmabuf_begin_cpu(struct memdma_dmabuf *dmabuf, bool writes);
void memdma_dmabuf_end_cpu(struct memdma_dmabuf *dmabuf, bool writes);

/* Between those, around the stores themselves: holds off invalidation. */
void memdma_dmabuf_lock_stores(struct memdma_dmabuf *dmabuf);
void memdma_dmabuf_unlock_stores(struct memdma_dmabuf *dmabuf);

/* Before a channel that does not snoop uses it, and after one has written it. */
void memdma_dmabuf_write_back(struct memdma_dmabuf *dmabuf);
void memdma_dmabuf_refresh(struct memdma_dmabuf *dmabuf);

#endif
