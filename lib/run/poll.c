// SPDX-License-Identifier: MIT
/* Epoll sets over all backends: one for event loops, and one for each alarm. */
#include "run/poll.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "backend/cpu/pool.h"
#include "fork.h"
#include "route.h"

static int add_source(int set, int fd, uint32_t events)
{
	struct epoll_event event = { .events = events };

	return epoll_ctl(set, EPOLL_CTL_ADD, fd, &event);
}

/* Makes *@event_fd if there is none yet. Returns the set, or a negative errno. */
static int create_set(struct memdma *dma, int *event_fd, unsigned int count,
		      uint32_t events)
{
	int set = -1, ret;

	memdma_fork_lock();
	if (*event_fd < 0)
		*event_fd = eventfd(count, EFD_CLOEXEC | EFD_NONBLOCK);
	memdma_fork_unlock();
	if (*event_fd >= 0)
		set = epoll_create1(EPOLL_CLOEXEC);
	ret = set < 0 ? -1 : add_source(set, *event_fd, events);
	for (unsigned int i = 0; i < dma->ports.count && !ret; i++)
		ret = add_source(set, dma->ports.port[i]->fd, events);
	if (!ret)
		return set;
	ret = memdma_fail_errno("cannot make a descriptor to poll");
	close(set);
	return ret;
}

static int create_poll_fd(struct memdma *dma)
{
	/* Readable at first, for the transfers that finished before. */
	int set = create_set(dma, &dma->event_fd, dma->cpu_transfers != 0,
			     EPOLLIN);

	if (set < 0)
		return set;
	memdma_fork_lock();
	dma->poll_fd = set;
	memdma_fork_unlock();
	memdma_pool_notify(dma->cpu, MEMDMA_EVENT_LOOP, dma->event_fd);
	memdma_set_least_sizes(dma);
	return 0;
}

int memdma_poll_fd(struct memdma *dma, int *fd)
{
	MEMDMA_UNCANCELLABLE;
	int ret = memdma_lock(dma);

	if (ret)
		return ret;
	if (dma->poll_fd < 0)
		ret = create_poll_fd(dma);
	if (!ret)
		*fd = dma->poll_fd;
	return memdma_unlock(dma, ret);
}

static int check_port(const struct memdma_port *port)
{
	struct pollfd state = { .fd = port->fd };

	if (poll(&state, 1, 0) <= 0)
		return 0;
	if (state.revents & POLLHUP)
		return memdma_fail_rule(
			MEMDMA_RULE_UNBOUND, MEMDMA_NO_POSITION,
			"channel %s was unbound: bind it, and open another engine",
			port->info.out_name);
	return memdma_fail_rule(MEMDMA_RULE_DEAD, MEMDMA_NO_POSITION,
				"channel %s is dead: try \"memdmactl reset\"",
				port->info.out_name);
}

int memdma_check_channels(const struct memdma *dma)
{
	int ret = 0;

	for (unsigned int i = 0; i < dma->ports.count; i++)
		ret = check_port(dma->ports.port[i]) ?: ret;
	return ret;
}

int memdma_poll_ack(struct memdma *dma)
{
	MEMDMA_UNCANCELLABLE;
	eventfd_t finished;
	int ret = memdma_lock(dma);

	if (ret)
		return ret;
	if (dma->event_fd >= 0)
		eventfd_read(dma->event_fd, &finished);
	for (unsigned int i = 0; i < dma->ports.count; i++)
		eventfd_read(dma->ports.port[i]->fd, &finished);
	/* An alarm may not yet have seen what was just read. */
	memdma_ring_alarms(dma);
	return memdma_unlock(dma, memdma_check_channels(dma));
}

static void silence(int alarm)
{
	struct epoll_event events[MEMDMA_MAX_CHANNELS + 1];

	epoll_wait(alarm, events, ARRAY_SIZE(events), 0);
}

/* Edges, since alarms share their sources and none may read them. */
int memdma_alarm_create(struct memdma *dma, int *alarm)
{
	int set = create_set(dma, &dma->wake_fd, 0, EPOLLIN | EPOLLET);

	if (set < 0)
		return set;
	*alarm = set;
	dma->alarms++;
	memdma_pool_notify(dma->cpu, MEMDMA_ALARMS, dma->wake_fd);
	silence(set);
	return 0;
}

void memdma_alarm_destroy(struct memdma *dma, int alarm)
{
	if (!--dma->alarms)
		memdma_pool_notify(dma->cpu, MEMDMA_ALARMS, -1);
	close(alarm);
}

void memdma_ring_alarms(struct memdma *dma)
{
	if (dma->alarms)
		eventfd_write(dma->wake_fd, 1);
}

/* epoll_wait() counts only milliseconds. */
int memdma_alarm_sleep(struct memdma *dma, int alarm, int64_t deadline)
{
	struct pollfd ringing = { alarm, POLLIN };
	int64_t left = deadline - memdma_now();
	struct timespec timeout;
	int ret;

	left = MAX(left, 0);
	timeout = (struct timespec){ MIN(left / NSEC_PER_SEC, INT32_MAX),
				     left % NSEC_PER_SEC };
	pthread_mutex_unlock(&dma->lock);
	ret = ppoll(&ringing, 1, &timeout, NULL) < 0 ? -errno : 0;
	silence(alarm);
	pthread_mutex_lock(&dma->lock);
	return ret;
}
