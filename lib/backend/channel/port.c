// SPDX-License-Identifier: MIT
/* The open file, and its buffers. */
#include "port.h"

#include <fcntl.h>
#include <linux/dma-buf.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "encode.h"
#include "error.h"
#include "ports.h"

static size_t published_size(const struct memdma_port *port)
{
	return port->info.out_tag_slots * sizeof(*port->published);
}

static size_t receipts_size(const struct memdma_port *port)
{
	return port->info.out_receipts * sizeof(*port->receipts);
}

static size_t timings_size(const struct memdma_port *port)
{
	return port->info.out_receipts * sizeof(*port->timings);
}

/* A forked child's copy of a mapping would keep the file open. */
static void *map_table(const struct memdma_port *port, off_t offset,
		       size_t size)
{
	void *table = mmap(NULL, size, PROT_READ, MAP_SHARED, port->fd, offset);

	if (table == MAP_FAILED)
		return NULL;
	if (!madvise(table, size, MADV_DONTFORK))
		return table;
	munmap(table, size);
	return NULL;
}

static void unmap_table(const void *table, size_t size)
{
	if (table)
		munmap((void *)table, size);
}

static bool is_old_driver(int fd)
{
	struct memdma_ioc_query args = { .size = sizeof(args) };

	return ioctl(fd, MEMDMA_IOC_QUERY, &args) && errno == ENOTTY;
}

static int set_up(struct memdma_port *port, const char *name)
{
	struct memdma_ioc_info *info = &port->info;
	bool timed;

	if (ioctl(port->fd, MEMDMA_IOC_INFO, info))
		return memdma_fail_errno("%s is not a memdma channel", name);
	port->old_driver = is_old_driver(port->fd);
	port->published = map_table(port, MEMDMA_MMAP_TAGS,
				    published_size(port));
	port->receipts = map_table(port, MEMDMA_MMAP_RECEIPTS,
				   receipts_size(port));
	timed = info->out_kind != MEMDMA_CHANNEL_COPY && !port->old_driver;
	if (timed)
		port->timings = map_table(port, MEMDMA_MMAP_TIMINGS,
					  timings_size(port));
	if (!port->published || !port->receipts || (timed && !port->timings))
		return memdma_fail_errno("cannot map the tags of %s",
					 info->out_name);

	port->leases = calloc(info->out_tag_slots, sizeof(*port->leases));
	port->receipt_is_taken = calloc(info->out_receipts, sizeof(bool));
	port->slot_hints = calloc(info->out_tag_slots, sizeof(unsigned int));
	if (!port->leases || !port->receipt_is_taken || !port->slot_hints)
		return memdma_fail_memory();
	return 0;
}

static void conclude(struct memdma_backend *backend,
		     const struct memdma_task *task)
{
	if (!memdma_port_snoops(to_memdma_port(backend)))
		memdma_dmabuf_refresh(task->side[MEMDMA_DST].foreign);
}

int memdma_port_open(const char *name, struct memdma_port **result)
{
	struct memdma_port *port = malloc(sizeof(*port));
	int ret;

	if (!port)
		return memdma_fail_memory();
	*port = (struct memdma_port){
		.backend = { port->info.out_name, memdma_port_start,
			     memdma_port_finished, memdma_port_wait, conclude },
		.fd = memdma_open_node(name),
		.info.size = sizeof(port->info),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.idle_fence = -1,
	};
	ret = port->fd < 0 ? port->fd : set_up(port, name);
	if (ret)
		memdma_port_close(port);
	else
		*result = port;
	return ret;
}

void memdma_port_abandon(struct memdma_port *port)
{
	if (port->fd >= 0)
		close(port->fd);
	if (port->idle_fence >= 0)
		close(port->idle_fence);
	port->fd = port->idle_fence = -1;
}

void memdma_port_close(struct memdma_port *port)
{
	memdma_port_abandon(port);
	unmap_table(port->published, published_size(port));
	unmap_table(port->receipts, receipts_size(port));
	unmap_table(port->timings, timings_size(port));
	while (port->spare_encodings) {
		struct memdma_encoding *spare = port->spare_encodings;

		port->spare_encodings = spare->next;
		free(spare);
	}
	free(port->receipt_is_taken);
	free(port->slot_hints);
	free(port->leases);
	free(port);
}

int memdma_port_call(struct memdma_port *port, unsigned long request,
		     void *args, struct memdma_refusal *refusal)
{
	refusal->rule = MEMDMA_RULE_NONE;
	if (!MEMDMA_RETRY(ioctl(port->fd, request, args)))
		return 0;
	if (refusal->rule)
		return memdma_fail_refusal(-errno, refusal);
	return memdma_fail_errno("a request to %s failed", port->info.out_name);
}

struct memdma_timing memdma_port_timing(const struct memdma_port *port,
					unsigned int index)
{
	return port->timings ? port->timings[index] :
			       (struct memdma_timing){ memdma_now() };
}

enum memdma_channel_state memdma_port_state(struct memdma_port *port)
{
	struct memdma_ioc_info info = { .size = sizeof(info) };

	if (MEMDMA_RETRY(ioctl(port->fd, MEMDMA_IOC_INFO, &info)))
		return MEMDMA_STATE_UNBOUND;
	return info.out_state;
}

int memdma_port_alloc(struct memdma_port *port, uint64_t length, uint32_t flags,
		      uint32_t *handle, int *fd)
{
	struct memdma_refusal refusal;
	struct memdma_ioc_alloc args = {
		.size = sizeof(args),
		.flags = flags,
		.length = length,
		.refusal = (uintptr_t)&refusal,
	};
	int ret = memdma_port_call(port, MEMDMA_IOC_ALLOC, &args, &refusal);

	if (ret)
		return ret;
	*handle = args.out_handle;
	if (fd)
		*fd = args.out_fd;
	else
		close(args.out_fd);
	return 0;
}

int memdma_port_pin(struct memdma_port *port, struct memdma_range range,
		    bool read_only, uint32_t *handle)
{
	struct memdma_refusal refusal;
	struct memdma_ioc_pin args = {
		.size = sizeof(args),
		.flags = read_only ? MEMDMA_BUFFER_READ_ONLY : 0,
		.address = range.low,
		.length = range.high - range.low,
		.refusal = (uintptr_t)&refusal,
	};
	int ret = memdma_port_call(port, MEMDMA_IOC_PIN, &args, &refusal);

	if (!ret)
		*handle = args.out_handle;
	return ret;
}

int memdma_port_import(struct memdma_port *port, int fd, uint32_t *handle,
		       bool *foreign)
{
	struct memdma_refusal refusal;
	struct memdma_ioc_import args = {
		.size = sizeof(args),
		.fd = fd,
		.refusal = (uintptr_t)&refusal,
	};
	int ret = memdma_port_call(port, MEMDMA_IOC_IMPORT, &args, &refusal);

	if (ret)
		return ret;
	*handle = args.out_handle;
	*foreign = args.out_flags & MEMDMA_BUFFER_FOREIGN;
	return 0;
}

int memdma_port_export(struct memdma_port *port, uint32_t handle, int *fd)
{
	struct memdma_ioc_export args = { sizeof(args), .handle = handle };

	if (MEMDMA_RETRY(ioctl(port->fd, MEMDMA_IOC_EXPORT, &args)))
		return memdma_fail_errno("cannot export the dma-buf");
	*fd = args.out_fd;
	return 0;
}

int memdma_port_query(struct memdma_port *port, uint32_t handle,
		      uint32_t *flags, uint32_t *segments)
{
	struct memdma_ioc_query args = { sizeof(args), handle };

	if (MEMDMA_RETRY(ioctl(port->fd, MEMDMA_IOC_QUERY, &args)))
		return memdma_fail_errno("%s cannot describe the memory",
					 port->info.out_name);
	*flags = args.out_flags;
	*segments = args.out_segments;
	return 0;
}

void memdma_port_release(struct memdma_port *port, uint32_t handle)
{
	struct memdma_ioc_release args = { sizeof(args), handle };

	ioctl(port->fd, MEMDMA_IOC_RELEASE, &args);
}

int memdma_port_register(struct memdma_port *port,
			 const struct memdma_ioc_submit *submit,
			 uint32_t *cmd_op)
{
	struct memdma_refusal refusal;
	struct memdma_ioc_register args = {
		.size = sizeof(args),
		.submit = (uintptr_t)submit,
		.refusal = (uintptr_t)&refusal,
	};
	int ret;

	*cmd_op = MEMDMA_IOC_SUBMIT;
	if (port->old_driver)
		return 0;
	ret = memdma_port_call(port, MEMDMA_IOC_REGISTER, &args, &refusal);
	if (!ret)
		*cmd_op = args.out_cmd_op;
	return ret;
}

void memdma_port_unregister(struct memdma_port *port, uint32_t cmd_op)
{
	struct memdma_ioc_unregister args = { sizeof(args), cmd_op };

	if (!port->old_driver)
		ioctl(port->fd, MEMDMA_IOC_UNREGISTER, &args);
}

int memdma_port_fill_empty(struct memdma_port *port, struct memdma_task *task)
{
	int ret = 0;

	pthread_mutex_lock(&port->lock);
	if (!port->empty_handle)
		ret = memdma_port_alloc(port, 1, 0, &port->empty_handle, NULL);
	for_each_side(side)
		task->side[side] = (struct memdma_place){
			task->side[side].base, .handle = port->empty_handle
		};
	pthread_mutex_unlock(&port->lock);
	return ret;
}

/* A dma-buf that has no fences gives one that has signalled, however busy the channel. */
static int make_idle_fence(struct memdma_port *port)
{
	struct dma_buf_export_sync_file args = { DMA_BUF_SYNC_READ };
	uint32_t handle;
	int fd;

	if (memdma_port_alloc(port, 1, 0, &handle, &fd))
		return -1;
	if (ioctl(fd, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &args))
		args.fd = -1;
	close(fd);
	memdma_port_release(port, handle);
	return args.fd;
}

int memdma_port_idle_fence(struct memdma_port *port)
{
	int fence;

	pthread_mutex_lock(&port->lock);
	if (port->idle_fence < 0)
		port->idle_fence = make_idle_fence(port);
	fence = fcntl(port->idle_fence, F_DUPFD_CLOEXEC, 0);
	pthread_mutex_unlock(&port->lock);
	return fence;
}
