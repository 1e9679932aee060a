/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note OR MIT */
#ifndef _UAPI_LINUX_MEMDMA_H
#define _UAPI_LINUX_MEMDMA_H

#include <linux/ioctl.h>
#include <linux/types.h>

/**
 * DOC: Conventions
 *
 * Each bound channel has a node under /dev/memdma/. Every open file has its
 * own buffers and tags. A node must be opened for both reading and writing,
 * and that of a stream channel can be open only once.
 *
 * An ioctl's argument begins with its own size in bytes, and grows only at
 * the tail. The kernel reads missing fields as zero, which keeps the old
 * behaviour, and refuses a non-zero field that it does not know. Array
 * elements grow in the same way, by their stride. Padding and unknown flags
 * must be zero. Pointers are passed as __u64, so that the layout is the same
 * for 32-bit and 64-bit processes. Fields named ``out_*`` are results.
 * Deadlines are absolute CLOCK_MONOTONIC times in nanoseconds.
 *
 * Where an argument has a ``refusal`` pointer that is not zero, a refused call
 * fills in a &struct memdma_refusal there. Other failures leave it alone.
 *
 * DOC: Errors
 *
 * Of a call:
 *
 * - EINVAL: the request is wrong, on any channel.
 * - EOPNOTSUPP: this kernel or this channel cannot do it.
 * - E2BIG: the argument has a non-zero field that this kernel does not know.
 * - ENOENT: no such buffer or command.
 * - EACCES: the destination is read-only.
 * - EMSGSIZE: the request is beyond a fixed limit.
 * - EBUSY: too much is in flight. Wait for some of it and try again.
 * - EDQUOT: too many buffers, or too much locked memory.
 * - ENOMEM: no memory, or none that is contiguous.
 * - ERANGE: the controller cannot reach the memory.
 * - EDEADLK: a wait for more than was started.
 * - ETIME: a wait's deadline passed. The jobs go on.
 * - ESRCH: no cyclic transfer is running.
 * - ENOLINK: the channel is dead.
 * - ENODEV: the channel was unbound.
 *
 * Of a job, as its tag reports it. A fence and a CQE report their batch's
 * error: ENOLINK if any job has it, and otherwise the first. The contents of a
 * failed job's destination are unspecified.
 *
 * - EIO: the controller reported an error, or took no descriptor.
 * - ETIMEDOUT: the controller did not answer within the channel's timeout, a
 *   stream job's deadline passed, or a fence could wait no longer.
 * - ECONNRESET: the job was lost when the channel was reset.
 * - ENOLINK: the channel could not be stopped and is dead. The controller may
 *   still write to the destination, whose pages stay pinned for that reason.
 * - ECANCELED: the job was cancelled, or its file was closed.
 * - ENODEV: the channel was unbound.
 * - EMSGSIZE: an idle stream channel would not take the packet whole.
 * - EREMOTEIO: a fence that the job waited for signalled an error.
 */

#define MEMDMA_MAX_RANK 8
#define MEMDMA_MAX_ELEM_SIZE 65536

/**
 * enum memdma_rule - why a request was refused
 * @MEMDMA_RULE_NONE: it was not
 * @MEMDMA_RULE_TOO_FEW_OPERANDS: fewer operands than the ranks so far imply
 * @MEMDMA_RULE_OPERAND_COUNT: the total number of operands is wrong
 * @MEMDMA_RULE_MEMREF_TYPE: an operand must be a memref
 * @MEMDMA_RULE_INDEX_TYPE: an operand must be an index
 * @MEMDMA_RULE_RANK: a rank is above %MEMDMA_MAX_RANK
 * @MEMDMA_RULE_ELEM_SIZE: an element size is 0 or above %MEMDMA_MAX_ELEM_SIZE
 * @MEMDMA_RULE_NEGATIVE_SIZE: a memref has a negative size
 * @MEMDMA_RULE_OVERFLOW: an address or a count does not fit 63 bits
 * @MEMDMA_RULE_OUTSIDE_BUFFER: a memref's span leaves its buffer
 * @MEMDMA_RULE_ELEM_MISMATCH: the two sides' element sizes differ
 * @MEMDMA_RULE_SHAPE_MISMATCH: the two sides of a copy differ in shape
 * @MEMDMA_RULE_INDEX_RANGE: an index is outside its dimension
 * @MEMDMA_RULE_NEGATIVE_COUNT: the number of elements is negative
 * @MEMDMA_RULE_CHUNK_SIZE: the elements per stride are not positive
 * @MEMDMA_RULE_CHUNK_MULTIPLE: the count is no multiple of them
 * @MEMDMA_RULE_OUTSIDE_SPAN: the transfer leaves a memref's span
 * @MEMDMA_RULE_READ_ONLY: the destination is not writable
 * @MEMDMA_RULE_SELF_OVERLAP: the destination could overlap itself
 * @MEMDMA_RULE_OVERLAP: the source overlaps the destination
 * @MEMDMA_RULE_TAG_TYPE: the tag is no i32, or no tag slot
 * @MEMDMA_RULE_OPCODE: the operation is unknown, or not for this channel
 * @MEMDMA_RULE_NO_BUFFER: a handle names no buffer of this file
 * @MEMDMA_RULE_NO_TAG: nothing would report the job's end
 * @MEMDMA_RULE_NOT_STARTED: a wait for more than was started
 * @MEMDMA_RULE_ALIGNMENT: an address, pitch or length is not aligned, or a run
 *	is shorter than the controller takes
 * @MEMDMA_RULE_FENCE: the input fence is no sync_file
 * @MEMDMA_RULE_DEADLINE: a deadline is missing or out of place
 * @MEMDMA_RULE_PACKET: the channel cannot take the packet whole
 * @MEMDMA_RULE_RECEIPT: the receipt is out of range
 * @MEMDMA_RULE_UNPINNABLE: the memory cannot be pinned
 * @MEMDMA_RULE_UNREACHABLE: the controller cannot address the memory
 * @MEMDMA_RULE_BOUNCES: a foreign dma-buf would go through a bounce buffer
 * @MEMDMA_RULE_NOT_DMABUF: the descriptor is no readable dma-buf
 * @MEMDMA_RULE_DEAD: the channel is dead
 * @MEMDMA_RULE_UNBOUND: the channel was unbound
 * @MEMDMA_RULE_CONTIGUOUS: there is not that much contiguous memory
 * @MEMDMA_RULE_CYCLIC: the channel cannot do this kind of cyclic transfer
 * @MEMDMA_RULE_LIMIT_OPS: too many operations in the batch
 * @MEMDMA_RULE_LIMIT_OPERANDS: too many operands in the operation
 * @MEMDMA_RULE_LIMIT_RUNS: too many contiguous runs in the job
 * @MEMDMA_RULE_LIMIT_JOBS: too many jobs in flight
 * @MEMDMA_RULE_LIMIT_FAILURES: too many failures that no wait has passed
 * @MEMDMA_RULE_LIMIT_BUFFERS: too many buffers
 * @MEMDMA_RULE_LIMIT_BUFFER_SIZE: a buffer is empty or too large
 * @MEMDMA_RULE_LIMIT_LOCKED: past RLIMIT_MEMLOCK
 * @MEMDMA_RULE_LIMIT_COMMANDS: too many registered commands
 * @MEMDMA_RULE_LIMIT_CQE_BYTES: more bytes than a CQE can count
 *
 * The numbers are stable. Those below 64 are the verifier's, and hold on every
 * engine; the others are the driver's.
 */
enum memdma_rule {
	MEMDMA_RULE_NONE = 0,
	MEMDMA_RULE_TOO_FEW_OPERANDS = 1,
	MEMDMA_RULE_OPERAND_COUNT = 2,
	MEMDMA_RULE_MEMREF_TYPE = 3,
	MEMDMA_RULE_INDEX_TYPE = 4,

	MEMDMA_RULE_RANK = 16,
	MEMDMA_RULE_ELEM_SIZE = 17,
	MEMDMA_RULE_NEGATIVE_SIZE = 18,
	MEMDMA_RULE_OVERFLOW = 19,
	MEMDMA_RULE_OUTSIDE_BUFFER = 20,
	MEMDMA_RULE_ELEM_MISMATCH = 21,
	MEMDMA_RULE_SHAPE_MISMATCH = 22,
	MEMDMA_RULE_INDEX_RANGE = 23,
	MEMDMA_RULE_NEGATIVE_COUNT = 24,
	MEMDMA_RULE_CHUNK_SIZE = 25,
	MEMDMA_RULE_CHUNK_MULTIPLE = 26,
	MEMDMA_RULE_OUTSIDE_SPAN = 27,
	MEMDMA_RULE_READ_ONLY = 28,
	MEMDMA_RULE_SELF_OVERLAP = 29,
	MEMDMA_RULE_OVERLAP = 30,
	MEMDMA_RULE_TAG_TYPE = 31,

	MEMDMA_RULE_OPCODE = 64,
	MEMDMA_RULE_NO_BUFFER = 65,
	MEMDMA_RULE_NO_TAG = 66,
	MEMDMA_RULE_NOT_STARTED = 67,
	MEMDMA_RULE_ALIGNMENT = 68,
	MEMDMA_RULE_FENCE = 69,
	MEMDMA_RULE_DEADLINE = 70,
	MEMDMA_RULE_PACKET = 71,
	MEMDMA_RULE_RECEIPT = 72,
	MEMDMA_RULE_UNPINNABLE = 73,
	MEMDMA_RULE_UNREACHABLE = 74,
	MEMDMA_RULE_BOUNCES = 75,
	MEMDMA_RULE_NOT_DMABUF = 76,
	MEMDMA_RULE_DEAD = 77,
	MEMDMA_RULE_UNBOUND = 78,
	MEMDMA_RULE_CONTIGUOUS = 79,
	MEMDMA_RULE_CYCLIC = 80,

	MEMDMA_RULE_LIMIT_OPS = 96,
	MEMDMA_RULE_LIMIT_OPERANDS = 97,
	MEMDMA_RULE_LIMIT_RUNS = 98,
	MEMDMA_RULE_LIMIT_JOBS = 99,
	MEMDMA_RULE_LIMIT_FAILURES = 100,
	MEMDMA_RULE_LIMIT_BUFFERS = 101,
	MEMDMA_RULE_LIMIT_BUFFER_SIZE = 102,
	MEMDMA_RULE_LIMIT_LOCKED = 103,
	MEMDMA_RULE_LIMIT_COMMANDS = 104,
	MEMDMA_RULE_LIMIT_CQE_BYTES = 105,
};

/**
 * struct memdma_refusal - what was refused, and why
 * @rule: an &enum memdma_rule
 * @op: the operation's position in its batch, or -1. A batch's wait stands
 *	after its last operation.
 * @operand: the operand's position in its operation, or -1
 * @reserved: written as zero
 * @message: the diagnostic, in English and NUL-terminated
 */
struct memdma_refusal {
	__u32 rule;
	__s32 op;
	__s32 operand;
	__u32 reserved[5];
	char message[224];
};

/**
 * enum memdma_channel_kind - what a channel moves
 * @MEMDMA_CHANNEL_COPY: memory to memory
 * @MEMDMA_CHANNEL_SEND: memory to a device
 * @MEMDMA_CHANNEL_RECV: a device to memory
 */
enum memdma_channel_kind {
	MEMDMA_CHANNEL_COPY = 0,
	MEMDMA_CHANNEL_SEND = 1,
	MEMDMA_CHANNEL_RECV = 2,
};

/**
 * enum memdma_channel_state - whether a channel takes work
 * @MEMDMA_STATE_READY: it does
 * @MEMDMA_STATE_DEAD: it stopped answering and could not be halted
 * @MEMDMA_STATE_UNBOUND: it is gone; only closing the file is left
 */
enum memdma_channel_state {
	MEMDMA_STATE_READY = 0,
	MEMDMA_STATE_DEAD = 1,
	MEMDMA_STATE_UNBOUND = 2,
};

/**
 * enum memdma_feature - what a channel can do
 * @MEMDMA_FEATURE_INTERLEAVE: evenly spaced rows take one descriptor
 * @MEMDMA_FEATURE_COHERENT: the controller sees the CPU's caches. Where it
 *	does not, bracket CPU access to a foreign dma-buf with
 *	DMA_BUF_IOCTL_SYNC.
 * @MEMDMA_FEATURE_RESIDUE: a receive can tell how many bytes came. Each receipt
 *	says whether it did.
 * @MEMDMA_FEATURE_TERMINATE: the controller can be halted
 * @MEMDMA_FEATURE_URING: batches can be submitted through io_uring
 * @MEMDMA_FEATURE_CYCLIC: a stream can go round its memory, and tell where it is
 * @MEMDMA_FEATURE_REPEAT: a send can go round its memory
 */
enum memdma_feature {
	MEMDMA_FEATURE_INTERLEAVE = 1 << 0,
	MEMDMA_FEATURE_COHERENT = 1 << 1,
	MEMDMA_FEATURE_RESIDUE = 1 << 2,
	MEMDMA_FEATURE_TERMINATE = 1 << 3,
	MEMDMA_FEATURE_URING = 1 << 4,
	MEMDMA_FEATURE_CYCLIC = 1 << 5,
	MEMDMA_FEATURE_REPEAT = 1 << 6,
};

/**
 * struct memdma_ioc_info - MEMDMA_IOC_INFO: a channel's abilities and limits
 * @size: sizeof(struct memdma_ioc_info)
 * @out_kind: an &enum memdma_channel_kind
 * @out_state: an &enum memdma_channel_state
 * @out_features: a mask of &enum memdma_feature
 * @out_alignment: what every run's addresses and length must be a multiple of.
 *	On a stream, the length of the last run need only be a multiple of
 *	@out_width. A few controllers also want whole bursts.
 * @out_width: bytes per access to a stream's FIFO; 1 on a copy channel
 * @out_granule: a job owns the bytes that it touches, widened to this
 * @out_timeout_ms: how long the controller may stay silent
 * @out_max_length: bytes per descriptor; the driver splits longer runs
 * @out_max_segments: contiguous parts per packet of a stream
 * @out_max_ops: operations per batch
 * @out_max_operands: operands per operation
 * @out_max_runs: contiguous runs per job
 * @out_max_jobs: jobs in flight per file
 * @out_max_failures: failures per file that no wait has passed
 * @out_max_buffers: buffers per file
 * @out_tag_slots: entries in the mapping at %MEMDMA_MMAP_TAGS
 * @out_receipts: entries in the mapping at %MEMDMA_MMAP_RECEIPTS, and in that at
 *	%MEMDMA_MMAP_TIMINGS
 * @out_max_buffer_size: bytes per buffer
 * @out_max_locked: bytes that the caller's user may allocate and pin in all
 * @out_name: the node's name under /dev/memdma/
 * @out_max_periods: periods per cyclic transfer, or 0
 * @out_reserved: written as zero
 */
struct memdma_ioc_info {
	__u32 size;
	__u32 out_kind;
	__u32 out_state;
	__u32 out_features;
	__u32 out_alignment;
	__u32 out_width;
	__u32 out_granule;
	__u32 out_timeout_ms;
	__u32 out_max_length;
	__u32 out_max_segments;
	__u32 out_max_ops;
	__u32 out_max_operands;
	__u32 out_max_runs;
	__u32 out_max_jobs;
	__u32 out_max_failures;
	__u32 out_max_buffers;
	__u32 out_tag_slots;
	__u32 out_receipts;
	__aligned_u64 out_max_buffer_size;
	__aligned_u64 out_max_locked;
	char out_name[64];
	__u32 out_max_periods;
	__u32 out_reserved;
};

/**
 * struct memdma_ioc_alloc - MEMDMA_IOC_ALLOC: make a buffer of zeroed pages
 * @size: sizeof(struct memdma_ioc_alloc)
 * @flags: zero or %MEMDMA_BUFFER_CONTIGUOUS
 * @length: in bytes
 * @refusal: pointer to a &struct memdma_refusal, or zero
 * @out_handle: the buffer
 * @out_fd: a close-on-exec dma-buf of it, in whole pages, to mmap() and share
 *
 * The memory lives until the handle, the dma-buf, its mappings and all jobs on
 * it are gone, and counts against RLIMIT_MEMLOCK for that long.
 *
 * Without the flag, the memory is contiguous all the same if that can be had,
 * and the channel has a memory region, or could else not take it as one packet
 * or without a bounce buffer. A mapping of memory from CMA cannot be pinned.
 */
struct memdma_ioc_alloc {
	__u32 size;
	__u32 flags;
	__aligned_u64 length;
	__aligned_u64 refusal;
	__u32 out_handle;
	__s32 out_fd;
};

/**
 * enum memdma_buffer_flag - properties of a buffer
 * @MEMDMA_BUFFER_READ_ONLY: it cannot be a destination
 * @MEMDMA_BUFFER_FOREIGN: a dma-buf of another driver, which maintains it
 * @MEMDMA_BUFFER_CONTIGUOUS: it is one range of physical memory. Behind an
 *	IOMMU that cannot be told of a foreign dma-buf.
 * @MEMDMA_BUFFER_BOUNCES: the CPU copies some of it through a bounce buffer
 */
enum memdma_buffer_flag {
	MEMDMA_BUFFER_READ_ONLY = 1 << 0,
	MEMDMA_BUFFER_FOREIGN = 1 << 1,
	MEMDMA_BUFFER_CONTIGUOUS = 1 << 2,
	MEMDMA_BUFFER_BOUNCES = 1 << 3,
};

/**
 * struct memdma_ioc_import - MEMDMA_IOC_IMPORT: register a dma-buf
 * @size: sizeof(struct memdma_ioc_import)
 * @flags: zero or %MEMDMA_BUFFER_READ_ONLY, which a read-only @fd implies
 * @refusal: pointer to a &struct memdma_refusal, or zero
 * @fd: the dma-buf; it may be closed afterwards
 * @pad: must be zero
 * @out_handle: the buffer
 * @out_flags: %MEMDMA_BUFFER_READ_ONLY and %MEMDMA_BUFFER_FOREIGN, if they hold
 * @out_length: its length in bytes
 */
struct memdma_ioc_import {
	__u32 size;
	__u32 flags;
	__aligned_u64 refusal;
	__s32 fd;
	__u32 pad;
	__u32 out_handle;
	__u32 out_flags;
	__aligned_u64 out_length;
};

/**
 * struct memdma_ioc_pin - MEMDMA_IOC_PIN: register the caller's own memory
 * @size: sizeof(struct memdma_ioc_pin)
 * @flags: zero or %MEMDMA_BUFFER_READ_ONLY
 * @address: the buffer's first byte, of any alignment
 * @length: in bytes
 * @refusal: pointer to a &struct memdma_refusal, or zero
 * @out_handle: the buffer
 * @pad: must be zero
 *
 * The buffer is the pages that are mapped now, whatever munmap() or fork() do
 * later and whichever process holds the file. They count against
 * RLIMIT_MEMLOCK.
 */
struct memdma_ioc_pin {
	__u32 size;
	__u32 flags;
	__aligned_u64 address;
	__aligned_u64 length;
	__aligned_u64 refusal;
	__u32 out_handle;
	__u32 pad;
};

/**
 * struct memdma_ioc_release - MEMDMA_IOC_RELEASE: give up a handle
 * @size: sizeof(struct memdma_ioc_release)
 * @handle: the buffer
 *
 * Jobs in flight keep the memory and run to their end.
 */
struct memdma_ioc_release {
	__u32 size;
	__u32 handle;
};

/**
 * struct memdma_ioc_query - MEMDMA_IOC_QUERY: how the controller sees a buffer
 * @size: sizeof(struct memdma_ioc_query)
 * @handle: the buffer
 * @out_flags: a mask of &enum memdma_buffer_flag
 * @out_segments: how many ranges of the controller's addresses it takes
 * @out_length: its length in bytes
 */
struct memdma_ioc_query {
	__u32 size;
	__u32 handle;
	__u32 out_flags;
	__u32 out_segments;
	__aligned_u64 out_length;
};

/**
 * struct memdma_ioc_export - MEMDMA_IOC_EXPORT: get a buffer's dma-buf again
 * @size: sizeof(struct memdma_ioc_export)
 * @flags: must be zero
 * @handle: a buffer that was allocated, or imported for writing. Any other
 *	fails with EOPNOTSUPP.
 * @out_fd: the dma-buf, close-on-exec
 *
 * So a process need not keep a descriptor open for each buffer.
 */
struct memdma_ioc_export {
	__u32 size;
	__u32 flags;
	__u32 handle;
	__s32 out_fd;
};

/* As a tag's buffer: the file's tag slots, seen as an array of i32. */
#define MEMDMA_HANDLE_TAGS 0xffffffffU
/* As a tag's buffer: a single i32 that no one can wait on. */
#define MEMDMA_HANDLE_NO_TAG 0U

/**
 * struct memdma_desc_memref - N-dimensional memory in a buffer
 * @handle: the buffer
 * @space: the memory space; a higher number means faster memory
 * @elem_size: bytes per element
 * @rank: how many of @sizes and @strides count; the rest is ignored
 * @base: bytes from the buffer's start to the element at offset 0
 * @offset: elements from @base to the element whose indices are all 0
 * @sizes: in elements, outermost first
 * @strides: in elements
 */
struct memdma_desc_memref {
	__u32 handle;
	__u32 space;
	__u32 elem_size;
	__u32 rank;
	__aligned_u64 base;
	__s64 offset;
	__s64 sizes[MEMDMA_MAX_RANK];
	__s64 strides[MEMDMA_MAX_RANK];
};

/**
 * enum memdma_operand_type - the type of an operand
 * @MEMDMA_OPERAND_OTHER: any other type, which the verifier refuses. So it
 *	does every number not listed here.
 * @MEMDMA_OPERAND_INDEX: the value is a signed integer
 * @MEMDMA_OPERAND_MEMREF: the value points to a &struct memdma_desc_memref
 */
enum memdma_operand_type {
	MEMDMA_OPERAND_OTHER = 0,
	MEMDMA_OPERAND_INDEX = 1,
	MEMDMA_OPERAND_MEMREF = 2,
};

/**
 * struct memdma_desc_operand - a typed value
 * @type: an &enum memdma_operand_type
 * @size: for a memref, the size of the struct pointed to; otherwise zero
 * @value: as @type says
 *
 * This struct does not grow: a new kind of operand is a new type.
 */
struct memdma_desc_operand {
	__u32 type;
	__u32 size;
	__aligned_u64 value;
};

/**
 * enum memdma_opcode - the operations, with their operands
 * @MEMDMA_OP_DMA_START: source, its indices, destination, its indices, number
 *	of elements, tag, its indices, and optionally stride and elements per
 *	stride. Moves elements in memory order.
 * @MEMDMA_OP_DMA_WAIT: tag, its indices, number of elements
 * @MEMDMA_OP_COPY: source, destination, tag, its indices. Moves one memref to
 *	another of the same shape, in logical order.
 * @MEMDMA_OP_SEND: source, tag, its indices. Sends one packet.
 * @MEMDMA_OP_RECV: destination, tag, its indices. Receives one packet.
 */
enum memdma_opcode {
	MEMDMA_OP_DMA_START = 1,
	MEMDMA_OP_DMA_WAIT = 2,
	MEMDMA_OP_COPY = 3,
	MEMDMA_OP_SEND = 4,
	MEMDMA_OP_RECV = 5,
};

/**
 * enum memdma_desc_flag - options of one operation
 * @MEMDMA_DESC_STRIDE_DST: where both sides of a dma_start are in one memory
 *	space, the stride pair describes the destination and not the source
 * @MEMDMA_DESC_CYCLIC: a send or a receive goes round its memory until the stream
 *	is ended. It is alone in its batch, its memory is one range that does not
 *	bounce, and later jobs wait behind it.
 */
enum memdma_desc_flag {
	MEMDMA_DESC_STRIDE_DST = 1 << 0,
	MEMDMA_DESC_CYCLIC = 1 << 1,
};

/**
 * struct memdma_desc - one operation of a batch
 * @opcode: an &enum memdma_opcode, other than %MEMDMA_OP_DMA_WAIT
 * @flags: a mask of &enum memdma_desc_flag
 * @operand_count: length of @operands
 * @receipt: for a packet, which &struct memdma_receipt and &struct memdma_timing
 *	it fills in before it credits its tag; otherwise zero
 * @operands: pointer to an array of &struct memdma_desc_operand
 * @period: with %MEMDMA_DESC_CYCLIC, the bytes of each of two or more periods, which
 *	MEMDMA_IOC_CYCLE counts. A send may give zero, to repeat without interrupts.
 * @pad: must be zero
 */
struct memdma_desc {
	__u32 opcode;
	__u32 flags;
	__u32 operand_count;
	__u32 receipt;
	__aligned_u64 operands;
	__u32 period;
	__u32 pad;
};

/**
 * enum memdma_wait_flag - options of a wait
 * @MEMDMA_WAIT_VERIFY_ONLY: run the verifier and nothing else
 */
enum memdma_wait_flag {
	MEMDMA_WAIT_VERIFY_ONLY = 1 << 0,
};

#define MEMDMA_NO_DEADLINE 0x7fffffffffffffffLL

/**
 * struct memdma_ioc_wait - MEMDMA_IOC_WAIT: dma_wait
 * @size: sizeof(struct memdma_ioc_wait)
 * @flags: a mask of &enum memdma_wait_flag
 * @operands: pointer to the operands of %MEMDMA_OP_DMA_WAIT
 * @operand_count: length of @operands
 * @out_status: zero, or the negative errno of the first failed job that
 *	credited any of the elements waited for
 * @taken: how much of the slot's total the caller has taken before
 * @deadline_ns: when to give up; zero only looks, and %MEMDMA_NO_DEADLINE waits
 *	for as long as it takes
 * @refusal: pointer to a &struct memdma_refusal, or zero
 *
 * Returns 0 once the slot's total has reached @taken plus the number of
 * elements. The call consumes nothing and can be repeated, except that the
 * kernel forgets the failures that lie wholly below @taken.
 */
struct memdma_ioc_wait {
	__u32 size;
	__u32 flags;
	__aligned_u64 operands;
	__u32 operand_count;
	__s32 out_status;
	__aligned_u64 taken;
	__s64 deadline_ns;
	__aligned_u64 refusal;
};

/**
 * enum memdma_submit_flag - options of a batch
 * @MEMDMA_SUBMIT_VERIFY_ONLY: run the verifier on each operation, of whichever
 *	kind, and nothing else
 * @MEMDMA_SUBMIT_IN_FENCE: start once the sync_file in ``in_fence`` signals
 * @MEMDMA_SUBMIT_OUT_FENCE: return a sync_file that signals when every job of
 *	the batch has retired, with the batch's error
 * @MEMDMA_SUBMIT_IMPLICIT_SYNC: wait for the implicit fences of the batch's
 *	dma-bufs, and add the batch's own to them, as a reader or a writer
 * @MEMDMA_SUBMIT_CQE_BYTES: the result of a command that succeeds is the bytes
 *	that it moved, each receive's as in its &struct memdma_receipt. Only for
 *	io_uring, and for batches of less than 2 GiB.
 * @MEMDMA_SUBMIT_DRY_RUN: also check each operation against the channel's limits,
 *	and start nothing. It needs no tag. Only for the ioctl.
 */
enum memdma_submit_flag {
	MEMDMA_SUBMIT_VERIFY_ONLY = 1 << 0,
	MEMDMA_SUBMIT_IN_FENCE = 1 << 1,
	MEMDMA_SUBMIT_OUT_FENCE = 1 << 2,
	MEMDMA_SUBMIT_IMPLICIT_SYNC = 1 << 3,
	MEMDMA_SUBMIT_CQE_BYTES = 1 << 4,
	MEMDMA_SUBMIT_DRY_RUN = 1 << 5,
};

/**
 * struct memdma_ioc_submit - MEMDMA_IOC_SUBMIT: start a batch of operations
 * @size: sizeof(struct memdma_ioc_submit)
 * @flags: a mask of &enum memdma_submit_flag
 * @ops: pointer to an array of &struct memdma_desc
 * @op_count: its length, at least 1
 * @op_stride: sizeof(struct memdma_desc)
 * @in_fence: a sync_file with %MEMDMA_SUBMIT_IN_FENCE; otherwise zero
 * @out_fence: a close-on-exec sync_file with %MEMDMA_SUBMIT_OUT_FENCE
 * @deadline_ns: on a stream, when the batch expires, or zero for never. A
 *	batch behind a fence or a CQE needs one, at most
 *	%MEMDMA_MAX_FENCE_SECONDS away. Zero on a copy channel.
 * @wait: pointer to a &struct memdma_ioc_wait to run afterwards, or zero. Its
 *	flags must be zero, its refusal pointer is ignored, and its status comes
 *	back in @out_wait_status.
 * @refusal: pointer to a &struct memdma_refusal, or zero
 * @out_wait_result: what MEMDMA_IOC_WAIT would return: 0 or a negative errno
 * @out_wait_status: as ``out_status`` of &struct memdma_ioc_wait
 *
 * If the call returns 0, every operation is a job in flight, whatever became of
 * the wait. If it fails, none was started. Jobs credit a tag in the order of
 * their submission. They are otherwise unordered, except on a stream.
 *
 * A copy that stands behind a fence has %MEMDMA_MAX_FENCE_SECONDS from when it
 * may start. Closing the file cancels all other jobs. Such copies then share
 * that time, or only the channel's timeout if a signal killed the process, and a
 * reset ends them.
 */
struct memdma_ioc_submit {
	__u32 size;
	__u32 flags;
	__aligned_u64 ops;
	__u32 op_count;
	__u32 op_stride;
	__s32 in_fence;
	__s32 out_fence;
	__s64 deadline_ns;
	__aligned_u64 wait;
	__aligned_u64 refusal;
	__s32 out_wait_result;
	__s32 out_wait_status;
};

#define MEMDMA_MAX_FENCE_SECONDS 60

/**
 * struct memdma_ioc_cancel - MEMDMA_IOC_CANCEL: end all work on a stream
 * @size: sizeof(struct memdma_ioc_cancel)
 * @flags: must be zero
 *
 * When it returns, every job has retired, the unfinished ones with ECANCELED.
 * An expired deadline does the same, since dmaengine cannot take back a single
 * descriptor. A copy channel is shared, and refuses with EOPNOTSUPP.
 */
struct memdma_ioc_cancel {
	__u32 size;
	__u32 flags;
};

/**
 * struct memdma_ioc_cycle - MEMDMA_IOC_CYCLE: trade periods with a cyclic transfer
 * @size: sizeof(struct memdma_ioc_cycle)
 * @count: how many periods the CPU has done with, which may be none
 * @first: the first of those, in any lap
 * @limit: the first period that the caller is not ready for. The channel counts a
 *	gap when that begins. It starts at the second lap, and never falls.
 * @until: wait until this many periods have ended
 * @deadline_ns: or until then, which is no error
 * @out_ended: how many have ended, as read after the periods were handed over
 *
 * Periods are numbered from 0 through all laps. Those that have ended are the CPU's
 * until the controller comes round again, and nothing holds it back. Timing k of the
 * file tells when the period in place k last ended.
 */
struct memdma_ioc_cycle {
	__u32 size;
	__u32 count;
	__aligned_u64 first;
	__aligned_u64 limit;
	__aligned_u64 until;
	__s64 deadline_ns;
	__aligned_u64 out_ended;
};

/**
 * struct memdma_uring_cmd - the payload of an IORING_OP_URING_CMD entry
 * @submit: pointer to a &struct memdma_ioc_submit, without a wait or an output
 *	fence. It, and all that it points to, must stay as it is until the CQE.
 * @pad: must be zero
 *
 * The entry's ``cmd_op`` is MEMDMA_IOC_SUBMIT. One CQE follows, when the batch
 * is refused or its last job has retired. Its result is 0 or the batch's error.
 *
 * Linux 6.10 to 6.13 keep no copy of an entry that waits in a chain. If its place
 * in the ring shows another ``user_data``, opcode or file by then, it fails with
 * ESTALE, but a mere change of payload goes unnoticed. So register the command.
 *
 * A ring's end cancels a stream. It leaves copies to run on, as if an ioctl had
 * started them.
 */
struct memdma_uring_cmd {
	__aligned_u64 submit;
	__aligned_u64 pad;
};

/**
 * struct memdma_ioc_register - MEMDMA_IOC_REGISTER: give a command a ``cmd_op``
 * @size: sizeof(struct memdma_ioc_register)
 * @out_cmd_op: an IORING_OP_URING_CMD entry with this ``cmd_op`` runs @submit,
 *	and its payload is ignored
 * @submit: as in &struct memdma_uring_cmd, and aligned to 8 bytes. It is read
 *	each time that the command runs.
 * @refusal: pointer to a &struct memdma_refusal, or zero
 *
 * A file can have %MEMDMA_MAX_COMMANDS. One of a copy channel that finds a dma-buf
 * locked for its implicit sync is retried on another thread, so link the commands
 * that must not overtake it.
 */
struct memdma_ioc_register {
	__u32 size;
	__u32 out_cmd_op;
	__aligned_u64 submit;
	__aligned_u64 refusal;
};

#define MEMDMA_MAX_COMMANDS 0x1000000

/**
 * struct memdma_ioc_unregister - MEMDMA_IOC_UNREGISTER: give up a ``cmd_op``
 * @size: sizeof(struct memdma_ioc_unregister)
 * @cmd_op: from MEMDMA_IOC_REGISTER. An entry that still has it fails with
 *	ENOENT.
 */
struct memdma_ioc_unregister {
	__u32 size;
	__u32 cmd_op;
};

/**
 * DOC: Completion
 *
 * The file has three read-only shared mappings, at the offsets below. The kernel
 * updates them after cache maintenance, so a process that sees a total, with
 * acquire semantics, sees the data. The 64-bit fields never tear on a 64-bit
 * kernel; on a 32-bit one, use MEMDMA_IOC_WAIT. A mapping keeps the file open.
 *
 * The file polls readable when a job or a period has ended since the last read(),
 * which returns their number as a __u64, as an eventfd does. It polls POLLERR while
 * the channel is dead, and POLLHUP once it is unbound. Then a read() that would
 * wait for ever fails with ENODEV.
 */
#define MEMDMA_MMAP_TAGS 0x000000
#define MEMDMA_MMAP_RECEIPTS 0x100000
#define MEMDMA_MMAP_TIMINGS 0x200000

/**
 * struct memdma_tag_slot - the published state of a tag
 * @total: elements credited since the file was opened
 * @failed_total: what @total was after the latest failed job. If it is not
 *	past what the caller has taken, no error is left to take; otherwise
 *	MEMDMA_IOC_WAIT tells exactly which elements failed.
 * @error: the negative errno of the latest failed job
 * @reserved: zero
 */
struct memdma_tag_slot {
	__aligned_u64 total;
	__aligned_u64 failed_total;
	__s32 error;
	__u32 reserved[3];
};

/**
 * enum memdma_receipt_flag - remarks on a packet
 * @MEMDMA_RECEIPT_LENGTH_UNKNOWN: the controller cannot tell how many bytes
 *	came, and ``bytes`` is the size of the destination
 * @MEMDMA_RECEIPT_AFTER_GAP: the controller had no other packet queued when
 *	it got this one, so a device that cannot wait overran or underran before it
 */
enum memdma_receipt_flag {
	MEMDMA_RECEIPT_LENGTH_UNKNOWN = 1 << 0,
	MEMDMA_RECEIPT_AFTER_GAP = 1 << 1,
};

/**
 * struct memdma_receipt - what became of a packet
 * @bytes: how many moved; zero if the job failed
 * @flags: a mask of &enum memdma_receipt_flag
 * @reserved: zero
 */
struct memdma_receipt {
	__aligned_u64 bytes;
	__u32 flags;
	__u32 reserved;
};

/**
 * struct memdma_timing - when a packet or a period moved
 * @end_ns: the CLOCK_MONOTONIC time of its callback. For periods whose callbacks
 *	were merged, it is interpolated.
 * @idle_ns: with %MEMDMA_RECEIPT_AFTER_GAP, how long the controller had nothing to
 *	do before it; zero for the first packet of a stream
 */
struct memdma_timing {
	__s64 end_ns;
	__s64 idle_ns;
};

#define MEMDMA_IOC_TYPE 0xda

#define MEMDMA_IOC_INFO _IO(MEMDMA_IOC_TYPE, 0x80)
#define MEMDMA_IOC_ALLOC _IO(MEMDMA_IOC_TYPE, 0x81)
#define MEMDMA_IOC_IMPORT _IO(MEMDMA_IOC_TYPE, 0x82)
#define MEMDMA_IOC_PIN _IO(MEMDMA_IOC_TYPE, 0x83)
#define MEMDMA_IOC_RELEASE _IO(MEMDMA_IOC_TYPE, 0x84)
#define MEMDMA_IOC_SUBMIT _IO(MEMDMA_IOC_TYPE, 0x85)
#define MEMDMA_IOC_WAIT _IO(MEMDMA_IOC_TYPE, 0x86)
#define MEMDMA_IOC_CANCEL _IO(MEMDMA_IOC_TYPE, 0x87)
#define MEMDMA_IOC_QUERY _IO(MEMDMA_IOC_TYPE, 0x88)
#define MEMDMA_IOC_EXPORT _IO(MEMDMA_IOC_TYPE, 0x89)
#define MEMDMA_IOC_REGISTER _IO(MEMDMA_IOC_TYPE, 0x8a)
#define MEMDMA_IOC_UNREGISTER _IO(MEMDMA_IOC_TYPE, 0x8b)
#define MEMDMA_IOC_CYCLE _IO(MEMDMA_IOC_TYPE, 0x8c)

#endif
