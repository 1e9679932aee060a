// SPDX-License-Identifier: MIT
/*
 * A sync that starts CPU access invalidates the whole buffer, and on 32-bit Arm
 * so does one that ends a read. Either discards the stores that are still in the
 * cache. So those are written back first, and none is made in between.
 */
#include "dmabuf.h"

#include <fcntl.h>
#include <linux/dma-buf.h>
#include <poll.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "error.h"
#include "util.h"

struct memdma_dmabuf {
	/* First, so that a pointer to an inode number can be a key. */
	ino_t inode;
	unsigned int refs;
	int fd;

	/* Held while waiting for @lock, or busy workers would keep a sync waiting. */
	pthread_mutex_t turn;
	/* Shared to store, and exclusive to invalidate or change the rest. */
	pthread_rwlock_t lock;
	unsigned int writers;
	bool user_stores;
};

/* Protects the tree, and each member's @refs. */
static pthread_mutex_t dmabufs_lock = PTHREAD_MUTEX_INITIALIZER;
static void *dmabufs;

static int compare(const void *a, const void *b)
{
	const ino_t *first = a, *second = b;

	return (*first > *second) - (*first < *second);
}

static int create(int fd, ino_t inode, struct memdma_dmabuf **result)
{
	struct memdma_dmabuf *dmabuf = malloc(sizeof(*dmabuf));
	int ret;

	if (!dmabuf)
		return memdma_fail_memory();
	*dmabuf = (struct memdma_dmabuf){
		.refs = 1,
		.inode = inode,
		.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0),
		.turn = PTHREAD_MUTEX_INITIALIZER,
		.lock = PTHREAD_RWLOCK_INITIALIZER,
	};
	if (dmabuf->fd < 0 || !tsearch(dmabuf, &dmabufs, compare)) {
		ret = memdma_fail_errno("cannot keep the dma-buf");
		close(dmabuf->fd);
		free(dmabuf);
		return ret;
	}
	*result = dmabuf;
	return 0;
}

int memdma_dmabuf_get(int fd, struct memdma_dmabuf **result)
{
	struct memdma_dmabuf **known;
	struct stat status;
	int ret = 0;

	if (fstat(fd, &status))
		return memdma_fail_errno("cannot identify the dma-buf");
	pthread_mutex_lock(&dmabufs_lock);
	known = tfind(&status.st_ino, &dmabufs, compare);
	if (known) {
		*result = *known;
		(*result)->refs++;
	} else {
		ret = create(fd, status.st_ino, result);
	}
	pthread_mutex_unlock(&dmabufs_lock);
	return ret;
}

struct memdma_dmabuf *memdma_dmabuf_hold(struct memdma_dmabuf *dmabuf)
{
	pthread_mutex_lock(&dmabufs_lock);
	dmabuf->refs++;
	pthread_mutex_unlock(&dmabufs_lock);
	return dmabuf;
}

void memdma_dmabuf_put(struct memdma_dmabuf *dmabuf)
{
	bool last;

	pthread_mutex_lock(&dmabufs_lock);
	last = !--dmabuf->refs;
	if (last)
		tdelete(dmabuf, &dmabufs, compare);
	pthread_mutex_unlock(&dmabufs_lock);
	if (!last)
		return;
	close(dmabuf->fd);
	free(dmabuf);
}

int memdma_dmabuf_fd(const struct memdma_dmabuf *dmabuf)
{
	return dmabuf->fd;
}

void memdma_dmabufs_forget(void)
{
	pthread_mutex_init(&dmabufs_lock, NULL);
	dmabufs = NULL;
}

static void lock(struct memdma_dmabuf *dmabuf, int (*how)(pthread_rwlock_t *))
{
	pthread_mutex_lock(&dmabuf->turn);
	how(&dmabuf->lock);
	pthread_mutex_unlock(&dmabuf->turn);
}

void memdma_dmabuf_expect_stores(struct memdma_dmabuf *dmabuf)
{
	if (!dmabuf)
		return;
	lock(dmabuf, pthread_rwlock_wrlock);
	dmabuf->user_stores = true;
	pthread_rwlock_unlock(&dmabuf->lock);
}

static void sync_buffer(const struct memdma_dmabuf *dmabuf, uint64_t when,
			bool writes)
{
	struct dma_buf_sync args = { when | (writes ? DMA_BUF_SYNC_RW :
						      DMA_BUF_SYNC_READ) };

	while (ioctl(dmabuf->fd, DMA_BUF_IOCTL_SYNC, &args) &&
	       (errno == EINTR || errno == EAGAIN))
		;
}

bool memdma_dmabuf_is_busy(const struct memdma_dmabuf *dmabuf)
{
	return poll(&(struct pollfd){ dmabuf->fd, POLLOUT }, 1, 0) <= 0;
}

/* The kernel waits too, but only after it has invalidated, and in our lock. */
static void await_fences(const struct memdma_dmabuf *dmabuf, bool writes)
{
	struct pollfd fences = { dmabuf->fd, writes ? POLLOUT : POLLIN };

	MEMDMA_RETRY(poll(&fences, 1, -1));
}

/*
 * A write-back for no reason can do harm too: through a bounce buffer, it undoes
 * what another device has written.
 */
static bool may_be_dirty(const struct memdma_dmabuf *dmabuf)
{
	return dmabuf->writers || dmabuf->user_stores;
}

void memdma_dmabuf_begin_cpu(struct memdma_dmabuf *dmabuf, bool writes)
{
	if (!dmabuf)
		return;
	await_fences(dmabuf, writes);
	lock(dmabuf, pthread_rwlock_wrlock);
	if (may_be_dirty(dmabuf))
		memdma_dmabuf_write_back(dmabuf);
	sync_buffer(dmabuf, DMA_BUF_SYNC_START, writes);
	dmabuf->writers += writes;
	pthread_rwlock_unlock(&dmabuf->lock);
}

void memdma_dmabuf_end_cpu(struct memdma_dmabuf *dmabuf, bool writes)
{
	if (!dmabuf)
		return;
	lock(dmabuf, pthread_rwlock_wrlock);
	sync_buffer(dmabuf, DMA_BUF_SYNC_END, may_be_dirty(dmabuf));
	dmabuf->writers -= writes;
	pthread_rwlock_unlock(&dmabuf->lock);
}

void memdma_dmabuf_lock_stores(struct memdma_dmabuf *dmabuf)
{
	if (dmabuf)
		lock(dmabuf, pthread_rwlock_rdlock);
}

void memdma_dmabuf_unlock_stores(struct memdma_dmabuf *dmabuf)
{
	if (dmabuf)
		pthread_rwlock_unlock(&dmabuf->lock);
}

void memdma_dmabuf_write_back(struct memdma_dmabuf *dmabuf)
{
	if (dmabuf)
		sync_buffer(dmabuf, DMA_BUF_SYNC_END, true);
}

void memdma_dmabuf_refresh(struct memdma_dmabuf *dmabuf)
{
	if (!dmabuf)
		return;
	await_fences(dmabuf, true);
	lock(dmabuf, pthread_rwlock_wrlock);
	memdma_dmabuf_write_back(dmabuf);
	sync_buffer(dmabuf, DMA_BUF_SYNC_START, true);
	pthread_rwlock_unlock(&dmabuf->lock);
}
