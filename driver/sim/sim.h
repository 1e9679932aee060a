/* SPDX-License-Identifier: GPL-2.0-only */
/* A simulated DMA controller, as Documentation/simulator.md describes it. */
#ifndef MEMDMA_SIM_H
#define MEMDMA_SIM_H

#include <linux/dmaengine.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/kfifo.h>
#include <linux/platform_device.h>
#include <linux/prandom.h>
#include <linux/sizes.h>

#include "settings.h"

#define SIM_NAME "memdma-sim"
#define SIM_MAX_DEVICES 2
#define SIM_FIFO_BYTES SZ_16K
#define SIM_FIFO_PACKETS 64

/**
 * struct sim_provider - a real provider that a controller can pass for
 * @name: the value of the "provider" setting
 * @driver: the name of its driver
 * @habits: its settings
 * @properties: optional; what its firmware node says
 */
struct sim_provider {
	const char *name;
	const char *driver;
	const char *habits;
	const struct property_entry *properties;
};

enum sim_state {
	SIM_SUBMITTED,
	SIM_ISSUED,
	SIM_RUNNING,
	SIM_DONE, /* its callback is due */
	SIM_LOST, /* its callback will never come */
	SIM_HELD, /* its callback comes when the test says so */
	SIM_ORPHANED, /* it runs on, but its client takes it for ended */
	SIM_NR_STATES
};

struct sim_block {
	dma_addr_t src, dst;
	size_t rows, row_bytes, src_pitch, dst_pitch;
};

struct sim_segment {
	dma_addr_t addr;
	size_t length;
};

struct sim_desc {
	struct dma_async_tx_descriptor tx;
	struct list_head node;
	enum dmaengine_tx_result result;
	unsigned int slots; /* its share of the pool */
	size_t length, moved;
	size_t stall_at; /* it moves no more than this, until released */
	bool stalled;

	/* What an orphan may yet write to. */
	struct page **pages;
	size_t nr_pages;

	struct sim_block block;
	bool interleaved;
	size_t period; /* 0 unless it is cyclic */

	unsigned int segment, nr_segments;
	size_t segment_offset;
	struct sim_segment segments[];
};

enum sim_progress {
	SIM_BLOCKED,
	SIM_MOVED,
	SIM_FINISHED,
	SIM_BUS_ERROR
};

struct sim_chan;

/**
 * struct sim_port - what a channel is wired to. Called with &sim.lock held.
 * @direction: the only direction that the channel can take
 * @advance: move at most a page, so that a terminate never waits for long
 * @abandon: optional; a descriptor that has begun is being thrown away
 * @miss: optional; a free-running source found no descriptor
 */
struct sim_port {
	enum dma_transfer_direction direction;
	enum sim_progress (*advance)(struct sim_chan *chan,
				     struct sim_desc *desc);
	void (*abandon)(struct sim_chan *chan, struct sim_desc *desc);
	void (*miss)(struct sim_chan *chan);
};

/* The slave configuration. It is all zeroes while there is none. */
struct sim_slave {
	u64 address;
	u32 width, burst;
};

struct sim_chan {
	struct dma_chan dma;
	struct sim *sim;
	const struct sim_port *port;
	struct sim_slave slave;

	struct list_head descs[SIM_NR_STATES];
	unsigned int slots_used;
	unsigned int nr_issued; /* issued or running */
	unsigned int batch_left; /* of those, how many before an interrupt */
	unsigned int delivering;
	dma_cookie_t failed_cookie;
	bool may_start; /* the next issued descriptor needs no other issue */
	bool wedged;
	bool free_running;
	bool begun;
	ktime_t due;
	bool was_cyclic; /* since it was requested */
	dma_async_tx_callback period_callback; /* while one is due */
	void *period_param;

	/* Held from prep to submit, and around callbacks, if the model asks. */
	spinlock_t ring_lock;
	struct tasklet_struct tasklet;
	struct irq_work irq;
};

/* The loopback's wire. Positions count all the bytes that ever passed. */
struct sim_fifo {
	u64 head, tail;
	DECLARE_KFIFO(packet_ends, u64, SIM_FIFO_PACKETS);
	u8 *bytes;
};

struct sim_source {
	u64 position;
	size_t tick_bytes;
};

struct sim {
	struct sim_model model;
	const struct sim_provider *provider; /* NULL for none */
	struct device *dev;
	struct device *bus_dev; /* the hardware sees memory as this does */

	/* Guards all that follows, the channels and their descriptors. */
	spinlock_t lock;
	struct sim_controls controls;
	struct sim_counters counters;
	bool open; /* clients may take channels */
	bool suspended;
	bool kicked;
	struct rnd_state random;
	struct sim_fifo fifo;
	struct sim_source source;

	wait_queue_head_t engine_wait;
	wait_queue_head_t client_wait; /* for a slot, a callback or a stop */
	unsigned int nr_devices;
	struct dma_device devices[SIM_MAX_DEVICES];
	unsigned int nr_chans;
	struct sim_chan chans[SIM_MAX_DEVICES * SIM_MAX_CHANNELS];
};

static inline struct sim_chan *to_sim_chan(struct dma_chan *dma)
{
	return container_of(dma, struct sim_chan, dma);
}

static inline struct sim_desc *sim_first(struct sim_chan *chan,
					 enum sim_state state)
{
	return list_first_entry_or_null(&chan->descs[state], struct sim_desc,
					node);
}

static inline bool sim_copies(const struct sim_chan *chan)
{
	return chan->port->direction == DMA_MEM_TO_MEM;
}

static inline bool sim_is_busy(struct sim_chan *chan)
{
	return chan->nr_issued || sim_first(chan, SIM_ORPHANED);
}

/* The bytes from the start of the first row to the end of the last. */
static inline size_t sim_block_span(const struct sim_block *block, size_t pitch)
{
	return (block->rows - 1) * pitch + block->row_bytes;
}

#define sim_for_each_chan(chan, sim)                                         \
	for ((chan) = (sim)->chans; (chan) < (sim)->chans + (sim)->nr_chans; \
	     (chan)++)

/* alias.c */
int sim_alias_get(const char *name);
void sim_alias_put(const char *name);

/* bus.c */
int sim_bus_setup(struct sim *sim);
bool sim_bus_reaches(struct device *dev, dma_addr_t addr, size_t length);
dma_addr_t sim_bus_address(struct device *dev, phys_addr_t phys, size_t length);
struct page *sim_bus_page(struct sim *sim, dma_addr_t addr);
void *sim_bus_map(struct sim *sim, dma_addr_t addr, size_t *length);

/* channel.c */
struct dma_device *sim_device_add(struct sim *sim);
void sim_chan_add(struct sim *sim, struct dma_device *dma,
		  const struct sim_port *port);
void sim_chan_issue(struct sim_chan *chan);

/* configfs.c */
int sim_configfs_register(void);
void sim_configfs_unregister(void);

/* controller.c */
extern struct platform_driver sim_driver;
int sim_probe(struct platform_device *pdev);
void sim_init(struct sim *sim);
void sim_init_default(struct sim *sim, enum sim_kind kind);
struct platform_device *sim_plug(struct sim *sim, int id);
int sim_unplug(struct sim *sim, struct platform_device *pdev);

/* copy.c, stream.c */
void sim_copy_setup(struct sim *sim);
int sim_loopback_setup(struct sim *sim);
void sim_counter_setup(struct sim *sim);

/* cyclic.c */
struct dma_async_tx_descriptor *
sim_prep_cyclic(struct dma_chan *dma, dma_addr_t addr, size_t length,
		size_t period, enum dma_transfer_direction direction,
		unsigned long flags);
enum sim_progress sim_cyclic_advance(struct sim_chan *chan,
				     struct sim_desc *desc);
void sim_cyclic_answered(struct sim_chan *chan);
void sim_cyclic_deliver(struct sim_chan *chan);

/* descriptor.c */
struct sim_desc *sim_desc_get(struct sim_chan *chan, unsigned int nr_segments,
			      unsigned long flags);
void sim_desc_put(struct sim_chan *chan, struct sim_desc *desc);
void sim_desc_unstall(struct sim *sim, struct sim_desc *desc);
void sim_desc_call_back(struct sim_chan *chan, struct sim_desc *desc);
bool sim_fault_strikes(struct sim *sim, u32 *fault);

/* engine.c */
int sim_engine_start(struct sim *sim);
void sim_engine_kick(struct sim *sim);
enum sim_progress sim_advance(struct sim_chan *chan, struct sim_desc *desc);
void sim_deliver(struct sim_chan *chan);
void sim_release_held(struct sim_chan *chan);
void sim_release_stalled(struct sim_chan *chan);

/* heap.c */
extern struct miscdevice sim_heap;

/* limits.c */
bool sim_violation(struct sim *sim, const char *what);
size_t sim_part_length(struct sim_chan *chan, dma_addr_t addr, size_t length);
bool sim_range_ok(struct sim_chan *chan, dma_addr_t addr, size_t length,
		  bool ragged);
bool sim_list_ok(struct sim *sim, size_t parts);

/* orphan.c */
void sim_orphan_adopt(struct sim_chan *chan, const struct sim_desc *desc);
bool sim_orphan_run(struct sim_chan *chan, struct sim_desc *orphan);
void sim_orphans_end(struct sim_chan *chan);

/* power.c */
extern const struct dev_pm_ops sim_pm_ops;
void sim_shutdown(struct platform_device *pdev);

/* providers.c */
ssize_t sim_providers_show(char *page);
int sim_become(struct sim *sim, const char *name);

/* slave.c */
bool sim_slave_ok(struct sim_chan *chan);
bool sim_segment_ok(struct sim_chan *chan, dma_addr_t addr, size_t length,
		    bool last);
struct dma_device *sim_slave_device_add(struct sim *sim);
void sim_slave_forget(struct sim_chan *chan);

/* stop.c */
void sim_halt(struct sim_chan *chan);
void sim_stop(struct sim_chan *chan);
int sim_terminate_all(struct dma_chan *dma);
void sim_synchronize(struct dma_chan *dma);
void sim_free_chan_resources(struct dma_chan *dma);

#endif
