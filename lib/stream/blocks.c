// SPDX-License-Identifier: MIT
/* Taking and giving blocks, whichever way they move. */
#include "blocks.h"
#include "run/poll.h"

struct memdma_memref memdma_flatten(const struct memdma_memref *memref,
				    uint64_t bytes)
{
	struct memdma_memref flat = *memref;

	flat.rank = 1;
	flat.sizes[0] = bytes / flat.elem_size;
	flat.strides[0] = 1;
	memset(flat.layout, 0, sizeof(flat.layout));
	return flat;
}

int memdma_fail_at_limit(const struct memdma_blocks *queue)
{
	return memdma_fail(ENODATA,
			   "the queue has received its limit of %llu bytes",
			   (unsigned long long)queue->limit);
}

static int check_pause(struct memdma *dma, unsigned int cancellations)
{
	if (cancellations != atomic_load(&dma->cancellations))
		return memdma_fail(ECANCELED,
				   "the wait for a block was cancelled");
	return memdma_check_channels(dma);
}

/* It looks once it listens, and keeps the queue's lock until then, to miss nothing. */
int memdma_blocks_pause(struct memdma_blocks *queue, int64_t deadline)
{
	struct memdma *dma = queue->dma;
	unsigned int cancellations = atomic_load(&dma->cancellations);
	int alarm, ret;

	if (memdma_now() >= deadline)
		return -ETIME;
	ret = memdma_lock(dma);
	if (ret)
		return ret;
	ret = memdma_alarm_create(dma, &alarm);
	if (ret)
		return memdma_unlock(dma, ret);

	queue->pausers++;
	pthread_mutex_unlock(&queue->lock);
	ret = check_pause(dma, cancellations)		       ?:
		      memdma_alarm_sleep(dma, alarm, deadline) ?:
		      check_pause(dma, cancellations);
	memdma_alarm_destroy(dma, alarm);
	memdma_unlock(dma, ret);
	pthread_mutex_lock(&queue->lock);
	queue->pausers--;
	return ret;
}

static int lock(struct memdma_blocks *queue)
{
	int ret = memdma_check_process(queue->dma);

	if (!ret)
		pthread_mutex_lock(&queue->lock);
	return ret;
}

static int unlock(struct memdma_blocks *queue, int ret)
{
	pthread_mutex_unlock(&queue->lock);
	return ret;
}

static int explain_wait(int ret)
{
	if (ret == -ETIME)
		return memdma_fail(
			ETIME,
			"the wait for a block timed out, and the stream goes on");
	if (ret == -EINTR)
		return memdma_fail(
			EINTR,
			"a signal ended the wait for a block, and the stream goes on");
	return ret;
}

static int take(struct memdma_blocks *queue, struct memdma_block *blocks,
		size_t count, int64_t deadline, size_t *taken)
{
	int why = 0, ret = -EAGAIN;

	while (ret == -EAGAIN && !*taken && !why) {
		why = queue->mode->await(queue, count, deadline);
		while (*taken < count &&
		       !(ret = queue->mode->take(queue, &blocks[*taken],
						 !*taken)))
			queue->berths[blocks[(*taken)++].index].held = true;
	}
	if (*taken)
		return 0;
	return ret == -EAGAIN ? explain_wait(why) : ret;
}

int memdma_blocks_take(struct memdma_blocks *queue, struct memdma_block *blocks,
		       size_t count, int64_t timeout_ns, size_t *taken)
{
	MEMDMA_UNCANCELLABLE;
	int64_t deadline = memdma_deadline(timeout_ns);
	size_t only = 0;

	if (taken)
		*taken = 0;
	if (!count || count > queue->count)
		return memdma_fail(
			EINVAL,
			"this queue gives 1 to %u blocks at a time, not %zu",
			queue->count, count);
	if (count > 1 && !taken)
		return memdma_fail(
			EINVAL,
			"taking several blocks needs a place for their number");
	return lock(queue) ?:
			     unlock(queue, take(queue, blocks, count, deadline,
						taken ?: &only));
}

static void hold(struct memdma_blocks *queue, const struct memdma_block *blocks,
		 size_t count)
{
	for (size_t i = 0; i < count; i++)
		queue->berths[blocks[i].index].held = true;
}

static int give(struct memdma_blocks *queue, struct memdma_block *blocks,
		size_t count)
{
	int ret;

	for (size_t i = 0; i < count; i++) {
		uint32_t index = blocks[i].index;

		if (index >= queue->count || !queue->berths[index].held) {
			hold(queue, blocks, i);
			return memdma_fail(
				EINVAL,
				"block %u is not yours to give: give each back once, to the queue that it came from",
				index);
		}
		queue->berths[index].held = false;
	}
	ret = queue->mode->give(queue, blocks, count);
	if (ret && ret != -EOVERFLOW)
		hold(queue, blocks, count);
	if (queue->pausers)
		memdma_ring_alarms(queue->dma);
	return ret;
}

int memdma_blocks_give(struct memdma_blocks *queue, struct memdma_block *blocks,
		       size_t count)
{
	MEMDMA_UNCANCELLABLE;

	return lock(queue) ?: unlock(queue, give(queue, blocks, count));
}

int memdma_blocks_drain(struct memdma_blocks *queue, int64_t timeout_ns)
{
	MEMDMA_UNCANCELLABLE;
	int64_t deadline = memdma_deadline(timeout_ns);

	if (!queue->sends)
		return memdma_fail(
			EOPNOTSUPP,
			"only a sender can be drained: take a receiver's blocks");
	return lock(queue) ?:
			     unlock(queue, explain_wait(queue->mode->drain(
						   queue, deadline)));
}

int memdma_blocks_query(struct memdma_blocks *queue,
			struct memdma_blocks_info *info)
{
	MEMDMA_UNCANCELLABLE;
	int ret = lock(queue);

	if (ret)
		return ret;
	queue->mode->look(queue);
	*info = queue->info;
	return unlock(queue, 0);
}
