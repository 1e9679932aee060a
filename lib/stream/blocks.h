/* SPDX-License-Identifier: MIT */
/* A block queue. Its lock is outside the engine's, and is dropped to sleep. */
#ifndef MEMDMA_BLOCKS_H
#define MEMDMA_BLOCKS_H

#include <memdma/stream.h>

#include "run/engine.h"

/* A block, as the queue keeps it. */
struct memdma_berth {
	struct memdma_memref memref;
	/* The queue allocated or wrapped it. */
	bool registered;
	bool held;
	/* Of a packet: how many bytes are to move, and what became of them. */
	uint64_t length;
	int status;
	struct memdma_receipt receipt;
	struct memdma_timing timing;
	/* A packet's number in the stream, or the turn for which a period is held. */
	uint64_t sequence;
	/* Of a received period: the turns before this began while it was held. */
	uint64_t clean_from;
};

/* Each is called with the lock. */
struct memdma_blocks_mode {
	int (*begin)(struct memdma_blocks *queue);
	/* Brings the counts up to date, and does not wait. */
	void (*look)(struct memdma_blocks *queue);
	/* Returns why there are fewer than @count to take, or 0. */
	int (*await)(struct memdma_blocks *queue, size_t count,
		     int64_t deadline);
	/* Returns -EAGAIN if there is none. An error is only taken if @first. */
	int (*take)(struct memdma_blocks *queue, struct memdma_block *block,
		    bool first);
	/* The blocks are no longer held, but are again if it fails. */
	int (*give)(struct memdma_blocks *queue, struct memdma_block *blocks,
		    size_t count);
	int (*drain)(struct memdma_blocks *queue, int64_t deadline);
};

/*
 * Packets pass these positions in @order, which holds the berths' indices:
 * @taken <= @ended <= @started <= @given.
 */
struct memdma_packets {
	uint32_t *order;
	uint64_t taken;
	uint64_t ended;
	uint64_t started;
	uint64_t given;
	/* The number of the next to end, and of the first since the stream began. */
	uint64_t sequence;
	uint64_t opening;
	/* The bytes of those that have started and not ended. */
	uint64_t queued_bytes;
	/* The next to end comes after a failure. */
	bool broken;
};

/*
 * Turn n is for berth n % count. It can be taken once n < @ended + lead, and the
 * controller is back a lap later. A sender's lead is a lap, and a receiver's none.
 */
struct memdma_periods {
	struct memdma_memref whole;
	bool registered;
	uint64_t ended;
	uint64_t next;
	/* Turns that were passed since the last that was taken, and its time. */
	uint64_t passed;
	int64_t taken_ns;
	/* Why it has ended, or 0. */
	int status;
};

struct memdma_blocks {
	struct memdma *dma;
	const struct memdma_blocks_mode *mode;
	bool sends;
	uint32_t count;
	/* UINT64_MAX if there is none. */
	uint64_t limit;
	/* All transfers share one tag, which keeps their order. */
	struct memdma_memref tag;
	int32_t tag_memory;

	pthread_mutex_t lock;
	/* Threads in memdma_blocks_pause(). */
	unsigned int pausers;
	/* If not, a sender still gathers its blocks. */
	bool running;
	/* The elements that are started on the tag. */
	uint64_t in_flight;
	struct memdma_blocks_info info;
	struct memdma_packets packets;
	struct memdma_periods periods;
	struct memdma_berth berths[];
};

extern const struct memdma_blocks_mode memdma_packets_mode, memdma_periods_mode;

int memdma_fail_at_limit(const struct memdma_blocks *queue);

/* With nothing in flight, sleeps until blocks may have been given, or says why not. */
int memdma_blocks_pause(struct memdma_blocks *queue, int64_t deadline);

static inline uint64_t memdma_berth_size(const struct memdma_berth *berth)
{
	return memdma_elements(&berth->memref) * berth->memref.elem_size;
}

static inline struct memdma_request
memdma_packet_request(bool sends, const struct memdma_memref *memref,
		      const struct memdma_at *tag)
{
	struct memdma_request request = {
		.form.opcode = sends ? MEMDMA_OP_SEND : MEMDMA_OP_RECV,
		.at[MEMDMA_TAG] = tag
	};

	request.memref[sends ? MEMDMA_SRC : MEMDMA_DST] = memref;
	return request;
}

/* The first @bytes from where a dense memref begins, in one dimension. */
struct memdma_memref memdma_flatten(const struct memdma_memref *memref,
				    uint64_t bytes);

/* repeat.c: refuses a cyclic transfer on a channel without @feature. */
int memdma_check_cyclic(const struct memdma *dma, uint32_t feature);
int memdma_start_cyclic(struct memdma *dma,
			const struct memdma_request *request);

#endif
