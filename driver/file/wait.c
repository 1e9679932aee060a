// SPDX-License-Identifier: GPL-2.0-only
/* dma_wait, and waiting for periods. */
#include <linux/hrtimer.h>
#include <linux/sched/signal.h>

#include "file/desc.h"
#include "file/ioctl.h"
#include "queue/cycle.h"

int memdma_wait_verify(struct memdma_client *client,
		       const struct memdma_ioc_wait *args,
		       struct memdma_wait *wait, struct memdma_refusal *refusal)
{
	const struct memdma_desc desc = {
		.opcode = MEMDMA_OP_DMA_WAIT,
		.operand_count = args->operand_count,
		.operands = args->operands,
	};
	struct memdma_parsed *parsed = memdma_parsed_get(client);
	int ret;

	if (!parsed)
		return -ENOMEM;
	ret = memdma_desc_parse(client, &desc, parsed, refusal);
	if (!ret && parsed->slot == MEMDMA_NO_SLOT)
		ret = memdma_refuse(refusal, MEMDMA_RULE_NO_TAG, 0,
				    "a wait needs a tag slot");
	if (!ret)
		*wait = (struct memdma_wait){
			.slot = parsed->slot,
			.taken = args->taken,
			.elements = parsed->verified.elements,
			.deadline = max_t(s64, args->deadline_ns, 0),
		};
	memdma_parsed_put(client, parsed);
	return ret;
}

static ktime_t time_until(s64 deadline)
{
	if (deadline == MEMDMA_NO_DEADLINE)
		return KTIME_MAX;
	return ktime_sub(max_t(s64, deadline, 0), ktime_get());
}

/* Returns 0 once the wait is satisfied, or this thread has reaped something. */
static int sleep_once(struct memdma_client *client,
		      const struct memdma_wait *wait, s32 *status)
{
	struct memdma_queue *queue = client->lane.queue;
	struct memdma_window *window = &queue->window;
	ktime_t left = time_until(wait->deadline);
	bool reaps;
	int ret;

	if (left <= 0)
		return -ETIME;

	reaps = memdma_window_enlist(window, &client->lane);
	ret = wait_event_interruptible_hrtimeout(client->lane.retired,
						 (reaps &&
						  READ_ONCE(window->reaper_called)) ||
							 memdma_tags_test(&client->tags,
									  wait,
									  status),
						 left);
	if (reaps && memdma_window_dismiss(window))
		memdma_queue_reap_or_kick(queue);
	return ret;
}

int memdma_wait_run(struct memdma_client *client,
		    const struct memdma_wait *wait, s32 *status,
		    struct memdma_refusal *refusal)
{
	int ret = memdma_tags_check_started(&client->tags, wait, refusal);

	while (!ret && !memdma_tags_test(&client->tags, wait, status))
		ret = sleep_once(client, wait, status);
	return ret;
}

int memdma_ioctl_wait(struct memdma_call *call)
{
	struct memdma_ioc_wait *args = &call->args.wait;
	struct memdma_wait wait;
	int ret;

	if (args->flags & ~MEMDMA_WAIT_VERIFY_ONLY)
		return -EINVAL;
	ret = memdma_wait_verify(call->client, args, &wait, &call->refusal);
	if (ret || args->flags & MEMDMA_WAIT_VERIFY_ONLY)
		return ret;
	ret = memdma_wait_run(call->client, &wait, &args->out_status,
			      &call->refusal);
	return ret ?: memdma_call_respond(call);
}

/* A restart hands the same periods over again, which does no harm. */
int memdma_ioctl_cycle(struct memdma_call *call)
{
	struct memdma_ioc_cycle *args = &call->args.cycle;
	struct memdma_client *client = call->client;
	struct memdma_ioc_cycle again = *args;

	for (;; again.count = 0) {
		int seen = atomic_read_acquire(&client->ends);
		int ret = memdma_cycle_exchange(client->lane.queue, &again);
		ktime_t left = time_until(args->deadline_ns);

		if (ret)
			return ret;
		args->out_ended = again.out_ended;
		if (args->out_ended >= args->until || left <= 0)
			return memdma_call_respond(call);
		/* With short periods the wait never sleeps, and so sees no signal. */
		if (signal_pending(current))
			return -ERESTARTSYS;
		ret = wait_event_interruptible_hrtimeout(client->lane.retired,
							 atomic_read(&client->ends) !=
								 seen,
							 left);
		if (ret == -ERESTARTSYS)
			return ret;
	}
}
