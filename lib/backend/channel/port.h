/* SPDX-License-Identifier: MIT */
/* A port is an engine's open file on a channel, and the backend that runs there. */
#ifndef MEMDMA_PORT_H
#define MEMDMA_PORT_H

#include <pthread.h>

#include "backend/backend.h"
#include "util.h"

/*
 * The use of one of the file's tag slots. The driver credits it in the order of submission,
 * so it serves one @tag until it is idle, and only its @submitter may add to it
 * while the lock is dropped for the ioctl.
 */
struct memdma_lease {
	CHAIN(memdma_task) tasks;
	const struct memdma_dispatch *submitter;
	const char *tag;
	bool idle;
	CHAIN_LINK(memdma_lease) next_idle;
	/* Totals: of the tasks that have left, the driver's, and the encoded. */
	uint64_t reaped;
	uint64_t started;
	uint64_t promised;
	/* The total after the last task that waits for a fence. */
	uint64_t fenced;
};

struct memdma_port {
	struct memdma_backend backend;
	int fd;
	struct memdma_ioc_info info;
	/* The module is of release 1.0.0, and has no request after CANCEL. */
	bool old_driver;
	const struct memdma_tag_slot *published;
	const struct memdma_receipt *receipts;
	/* Only of a stream, and of no old driver. */
	const struct memdma_timing *timings;

	/* Protects the rest, and the port's part of each task. */
	pthread_mutex_t lock;
	struct memdma_lease *leases;
	/* The slots from here on have never been used. */
	unsigned int leases_used;
	CHAIN(memdma_lease) idle_leases;
	/* By a hash of a tag: the slot that may still be serving it. */
	unsigned int *slot_hints;
	/* Where the search for a slot that has ended unnoticed goes on. */
	unsigned int next_swept;
	/* Where empty tasks wait for their fences, once there has been one. */
	struct memdma_lease *parking;
	struct memdma_encoding *spare_encodings;
	/* Receipt 0 takes what no one asked for. */
	bool *receipt_is_taken;
	/* A buffer for the operands of empty tasks, once one needs it. */
	uint32_t empty_handle;
	/* A sync_file that has signalled, once one has been needed, or -1. */
	int idle_fence;
};

int memdma_port_open(const char *name, struct memdma_port **result);
void memdma_port_close(struct memdma_port *port);

/*
 * Closes the descriptors, which are all that a forked child has. It takes no lock,
 * and never waits for the controller, since the mappings keep the file open.
 */
void memdma_port_abandon(struct memdma_port *port);

/* An ioctl whose argument points to @refusal. A failure becomes the error. */
int memdma_port_call(struct memdma_port *port, unsigned long request,
		     void *args, struct memdma_refusal *refusal);

/* Where the driver tells no time, it is now. */
struct memdma_timing memdma_port_timing(const struct memdma_port *port,
					unsigned int index);

enum memdma_channel_state memdma_port_state(struct memdma_port *port);

int memdma_port_alloc(struct memdma_port *port, uint64_t length, uint32_t flags,
		      uint32_t *handle, int *fd);
int memdma_port_pin(struct memdma_port *port, struct memdma_range range,
		    bool read_only, uint32_t *handle);
int memdma_port_import(struct memdma_port *port, int fd, uint32_t *handle,
		       bool *foreign);
int memdma_port_export(struct memdma_port *port, uint32_t handle, int *fd);
int memdma_port_query(struct memdma_port *port, uint32_t handle,
		      uint32_t *flags, uint32_t *segments);
void memdma_port_release(struct memdma_port *port, uint32_t handle);

int memdma_port_register(struct memdma_port *port,
			 const struct memdma_ioc_submit *submit,
			 uint32_t *cmd_op);
void memdma_port_unregister(struct memdma_port *port, uint32_t cmd_op);

/* Gives the sides of a task that touches no memory some handle all the same. */
int memdma_port_fill_empty(struct memdma_port *port, struct memdma_task *task);

/* Returns a new sync_file that has signalled, or -1 if it cannot. */
int memdma_port_idle_fence(struct memdma_port *port);

int memdma_port_start(struct memdma_backend *backend,
		      struct memdma_dispatch *dispatch);

/* lease.c */
bool memdma_port_finished(struct memdma_backend *backend,
			  struct memdma_task *task);
int memdma_port_wait(struct memdma_backend *backend, struct memdma_task *task,
		     int64_t deadline);

/* The rest needs the lock. Gives @task a lease, and may drop the lock for that. */
int memdma_lease_claim(struct memdma_port *port,
		       const struct memdma_dispatch *dispatch,
		       struct memdma_task *task);

/* The lease's submitter is done, and has queued its tasks there. */
void memdma_lease_unclaim(struct memdma_port *port, unsigned int index);

/*
 * Drops the lock to wait for some started jobs. Returns false if there are none
 * but those that a fence or a device may hold up.
 */
bool memdma_leases_make_room(struct memdma_port *port);

static inline bool memdma_waits_for_fences(uint32_t flags)
{
	return flags & (MEMDMA_SUBMIT_IN_FENCE | MEMDMA_SUBMIT_IMPLICIT_SYNC);
}

static inline bool memdma_port_snoops(const struct memdma_port *port)
{
	return port->info.out_features & MEMDMA_FEATURE_COHERENT;
}

static inline struct memdma_port *to_memdma_port(struct memdma_backend *backend)
{
	return (struct memdma_port *)backend;
}

#endif
