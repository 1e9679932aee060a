// SPDX-License-Identifier: GPL-2.0-only
/* Cyclic descriptors: one segment for each period, and no end. */
#include <linux/ktime.h>

#include "sim.h"

static bool sim_cyclic_ok(struct sim_chan *chan, dma_addr_t addr, size_t length,
			  size_t period, enum dma_transfer_direction direction)
{
	struct sim *sim = chan->sim;

	if (direction != chan->port->direction)
		return sim_violation(sim, "wrong direction");
	if (!period || !length || length % period)
		return sim_violation(sim, "no whole periods");
	if (sim->model.max_periods && length / period > sim->model.max_periods)
		return sim_violation(sim, "more periods than max_periods");
	if (sim->model.cyclic != SIM_CYCLIC_LOOPS)
		sim_violation(sim, "a cyclic transfer will not work");
	for (size_t done = 0; done < length; done += period)
		if (!sim_segment_ok(chan, addr + done, period, false))
			return false;
	return sim_slave_ok(chan) && sim_list_ok(sim, length / period) &&
	       (!chan->nr_issued || sim_violation(sim, "cyclic while busy"));
}

struct dma_async_tx_descriptor *
sim_prep_cyclic(struct dma_chan *dma, dma_addr_t addr, size_t length,
		size_t period, enum dma_transfer_direction direction,
		unsigned long flags)
{
	struct sim_chan *chan = to_sim_chan(dma);
	struct sim_desc *desc;
	unsigned long irq;
	bool ok;

	spin_lock_irqsave(&chan->sim->lock, irq);
	ok = sim_cyclic_ok(chan, addr, length, period, direction);
	chan->was_cyclic |= ok;
	spin_unlock_irqrestore(&chan->sim->lock, irq);

	desc = ok ? sim_desc_get(chan, length / period, flags) : NULL;
	if (!desc)
		return NULL;
	desc->length = length;
	desc->period = period;
	for (unsigned int i = 0; i < desc->nr_segments; i++)
		desc->segments[i] = (struct sim_segment){ addr + i * period,
							  period };
	return &desc->tx;
}

/* Moves at most a page. Says SIM_FINISHED at the end of each period. */
static enum sim_progress sim_period_advance(struct sim_chan *chan,
					    struct sim_desc *desc)
{
	unsigned int segment = desc->segment;
	enum sim_progress progress = sim_advance(chan, desc);

	if (desc->segment == segment)
		return progress;
	if (desc->segment == desc->nr_segments) {
		desc->segment = 0;
		desc->moved = 0;
	}
	chan->sim->counters.periods++;
	chan->sim->counters.bytes += desc->period;
	return SIM_FINISHED;
}

/* As when the CPUs are away: the lock keeps everyone from asking meanwhile. */
static void sim_hide_periods(struct sim_chan *chan, struct sim_desc *desc)
{
	struct sim_controls *controls = &chan->sim->controls;

	for (; controls->hidden_periods; controls->hidden_periods--) {
		ktime_t due = ktime_add_us(ktime_get(), controls->latency_us);

		/* By the clock: a guest that boots under load miscalibrates mdelay(). */
		while (ktime_before(ktime_get(), due))
			cpu_relax();
		while (sim_period_advance(chan, desc) == SIM_MOVED)
			;
	}
}

enum sim_progress sim_cyclic_advance(struct sim_chan *chan,
				     struct sim_desc *desc)
{
	enum sim_progress progress = sim_period_advance(chan, desc);
	struct sim *sim = chan->sim;

	lockdep_assert_held(&sim->lock);
	if (progress != SIM_FINISHED)
		return progress;
	if (!sim->controls.hide_in_query)
		sim_hide_periods(chan, desc);
	chan->begun = false;
	if (sim_fault_strikes(sim, &sim->controls.fail_results))
		return SIM_BUS_ERROR;
	if (!sim_fault_strikes(sim, &sim->controls.lose_completions)) {
		chan->period_callback = desc->tx.callback;
		chan->period_param = desc->tx.callback_param;
	}
	return SIM_MOVED;
}

void sim_cyclic_answered(struct sim_chan *chan)
{
	struct sim_controls *controls = &chan->sim->controls;
	struct sim_desc *desc = sim_first(chan, SIM_RUNNING);

	lockdep_assert_held(&chan->sim->lock);
	if (!desc || !desc->period || !controls->hide_in_query ||
	    !controls->hidden_periods)
		return;
	sim_hide_periods(chan, desc);
	for (; controls->late_calls && desc->tx.callback;
	     controls->late_calls--)
		desc->tx.callback(desc->tx.callback_param);
}

/* As in virt-dma, all periods that have ended by now make one call. */
void sim_cyclic_deliver(struct sim_chan *chan)
{
	struct sim *sim = chan->sim;
	dma_async_tx_callback callback;
	unsigned long flags;
	void *param;

	spin_lock_irqsave(&sim->lock, flags);
	callback = chan->period_callback;
	param = chan->period_param;
	chan->period_callback = NULL;
	chan->delivering++;
	spin_unlock_irqrestore(&sim->lock, flags);
	if (callback)
		callback(param);

	spin_lock_irqsave(&sim->lock, flags);
	sim->counters.callbacks += !!callback;
	chan->delivering--;
	wake_up_all(&sim->client_wait);
	spin_unlock_irqrestore(&sim->lock, flags);
}
