// SPDX-License-Identifier: GPL-2.0-only
/* The dmaengine operations that every kind of channel has. */
#include "sim.h"

void sim_chan_issue(struct sim_chan *chan)
{
	struct sim *sim = chan->sim;
	struct sim_desc *desc;

	lockdep_assert_held(&sim->lock);
	if (sim->suspended) {
		sim_violation(sim, "an issue while suspended");
		return;
	}
	while ((desc = sim_first(chan, SIM_SUBMITTED))) {
		list_move_tail(&desc->node, &chan->descs[SIM_ISSUED]);
		chan->nr_issued++;
		sim->counters.queued++;
	}
	sim->counters.most_queued = max_t(u64, sim->counters.most_queued,
					  chan->nr_issued);
	chan->may_start = chan->nr_issued;
	if (!chan->batch_left)
		chan->batch_left = chan->nr_issued;
	sim_engine_kick(sim);
}

static void sim_issue_pending(struct dma_chan *dma)
{
	struct sim_chan *chan = to_sim_chan(dma);
	unsigned long flags;

	spin_lock_irqsave(&chan->sim->lock, flags);
	if (chan->sim->model.strict_issue && !chan->nr_issued &&
	    !sim_first(chan, SIM_SUBMITTED))
		sim_violation(chan->sim, "an issue with nothing to do");
	sim_chan_issue(chan);
	spin_unlock_irqrestore(&chan->sim->lock, flags);
}

static size_t sim_seen_moved(struct sim_chan *chan, const struct sim_desc *desc)
{
	u32 granularity = chan->sim->model.granularity;

	if (!desc->period || granularity == DMA_RESIDUE_GRANULARITY_BURST)
		return desc->moved;
	return granularity == DMA_RESIDUE_GRANULARITY_SEGMENT ?
		       desc->segment * desc->period :
		       0;
}

/* A provider knows nothing of what it has dropped, even if that runs on. */
static u32 sim_residue(struct sim_chan *chan, dma_cookie_t cookie)
{
	struct sim_desc *desc;

	lockdep_assert_held(&chan->sim->lock);
	for (int state = SIM_SUBMITTED; state <= SIM_RUNNING; state++)
		list_for_each_entry(desc, &chan->descs[state], node)
			if (desc->tx.cookie == cookie)
				return desc->length -
				       sim_seen_moved(chan, desc);
	return 0;
}

static enum dma_status sim_tx_status(struct dma_chan *dma, dma_cookie_t cookie,
				     struct dma_tx_state *state)
{
	struct sim_chan *chan = to_sim_chan(dma);
	enum dma_status status;
	unsigned long flags;

	if (dma_has_cap(DMA_COMPLETION_NO_ORDER, dma->device->cap_mask))
		return DMA_OUT_OF_ORDER;

	/* The lock puts a descriptor's bytes before the news of its end. */
	spin_lock_irqsave(&chan->sim->lock, flags);
	dma_set_tx_state(state, dma->completed_cookie, dma->cookie,
			 sim_residue(chan, cookie));
	if (cookie == chan->failed_cookie)
		status = DMA_ERROR;
	else
		status = dma_async_is_complete(cookie, dma->completed_cookie,
					       dma->cookie);
	sim_cyclic_answered(chan);
	spin_unlock_irqrestore(&chan->sim->lock, flags);
	return status;
}

static int sim_alloc_chan_resources(struct dma_chan *dma)
{
	struct sim_chan *chan = to_sim_chan(dma);
	struct sim *sim = chan->sim;
	bool open;

	spin_lock_irq(&sim->lock);
	dma->cookie = DMA_MIN_COOKIE;
	dma->completed_cookie = DMA_MIN_COOKIE;
	chan->failed_cookie = 0;
	chan->wedged = false;
	chan->was_cyclic = false;
	open = sim->open && !(sim->model.strict_request && sim_is_busy(chan));
	sim->counters.clients += open;
	sim->counters.requests += open;
	spin_unlock_irq(&sim->lock);
	return open ? 0 : -EBUSY;
}

void sim_chan_add(struct sim *sim, struct dma_device *dma,
		  const struct sim_port *port)
{
	struct sim_chan *chan = &sim->chans[sim->nr_chans++];
	int state;

	memset(chan, 0, sizeof(*chan));
	chan->sim = sim;
	chan->port = port;
	for (state = 0; state < SIM_NR_STATES; state++)
		INIT_LIST_HEAD(&chan->descs[state]);
	spin_lock_init(&chan->ring_lock);

	chan->dma.device = dma;
	list_add_tail(&chan->dma.device_node, &dma->channels);
	if (sim->model.slave_caps)
		dma->directions |= BIT(port->direction);
}

/* Adds a dma_device that has no channel yet, and can prepare nothing. */
struct dma_device *sim_device_add(struct sim *sim)
{
	struct dma_device *dma = &sim->devices[sim->nr_devices++];
	const struct sim_model *model = &sim->model;

	memset(dma, 0, sizeof(*dma));
	dma->dev = sim->dev;
	dma->copy_align = model->align_in_bytes ? model->align :
						  ilog2(model->align);
	/* Keeps RAID and other users of public channels away. */
	dma_cap_set(DMA_PRIVATE, dma->cap_mask);
	INIT_LIST_HEAD(&dma->channels);

	dma->device_alloc_chan_resources = sim_alloc_chan_resources;
	dma->device_free_chan_resources = sim_free_chan_resources;
	dma->device_issue_pending = sim_issue_pending;
	dma->device_tx_status = sim_tx_status;
	if (model->terminate != SIM_TERMINATE_NONE)
		dma->device_terminate_all = sim_terminate_all;
	if (model->synchronize)
		dma->device_synchronize = sim_synchronize;
	return dma;
}
