/* SPDX-License-Identifier: MIT */
/* Like a condition variable, but a signal ends a wait. Zero is a new one. */
#ifndef MEMDMA_CPU_BELL_H
#define MEMDMA_CPU_BELL_H

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util.h"

struct memdma_bell {
	atomic_uint rings;
};

static inline unsigned int memdma_bell_read(struct memdma_bell *bell)
{
	return atomic_load(&bell->rings);
}

static inline void memdma_bell_ring(struct memdma_bell *bell)
{
	atomic_fetch_add(&bell->rings, 1);
	syscall(SYS_futex, &bell->rings, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* Until it has rung since it was read as @seen. Returns 0, -ETIME or -EINTR. */
static inline int memdma_bell_wait(struct memdma_bell *bell, unsigned int seen,
				   int64_t deadline)
{
	/* The system call's time is two longs, whatever libc's is. */
	const long until[] = { MIN(deadline / NSEC_PER_SEC, INT32_MAX),
			       deadline % NSEC_PER_SEC };

	if (!syscall(SYS_futex, &bell->rings, FUTEX_WAIT_BITSET_PRIVATE, seen,
		     deadline == INT64_MAX ? NULL : until, NULL,
		     FUTEX_BITSET_MATCH_ANY) ||
	    errno == EAGAIN)
		return 0;
	return errno == EINTR ? -EINTR : -ETIME;
}

#endif
