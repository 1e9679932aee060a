/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The channel under test. On x86 each test builds its own, on a simulated
 * controller. On a board it is the first channel of the real controller.
 *
 * Settings are words such as "align=16 order=random".
 */
#ifndef MEMDMA_SELFTESTS_RIG_H
#define MEMDMA_SELFTESTS_RIG_H

#include "must.h"

#define CLASS "/sys/class/memdma"
#define DEBUGFS "/sys/kernel/debug"
#define PLATFORM_DRIVER "/sys/bus/platform/drivers/memdma"
#define SIMULATOR "/sys/kernel/config/memdma-sim"
#define TRACING "/sys/kernel/tracing"

/* The names of the tests' controllers and nodes all begin like this. */
#define RIG "selftest"

#define PRINTF(position) \
	__attribute__((format(printf, position, (position) + 1)))

/* A whole small file. The first returns 0 or a negative errno. */
int write_file(const char *text, const char *path_format, ...) PRINTF(2);
const char *read_file(const char *path_format, ...) PRINTF(1);
long long read_number(const char *path_format, ...) PRINTF(1);
/* The number that follows @key in a file such as /proc/vmstat. */
long long read_field(const char *path, const char *key);

bool is_simulated(void);
/* Every mapping is a copy in a bounce buffer. */
bool is_bouncing(void);
/* The first 16 MiB are a zone of their own, and no mapping bounces out of it. */
bool has_24_bit_memory(void);

/* These return 0 or a negative errno. */
int controller_create(const char *controller, const char *settings);
int controller_bind_plain(const char *controller, int index, const char *node,
			  const char *options);
/* The same, with all that a sound controller can do stated before @options. */
int controller_bind(const char *controller, int index, const char *node,
		    const char *options);
void controller_set(const char *controller, const char *settings);

/* Builds the controller RIG, and binds its channel 0 with @options. */
void rig_build(const char *settings, const char *options);
/* Removes all that tests built. Returns false if anything was amiss. */
bool rig_remove(void);

const char *rig_node(void);
long long rig_stat(const char *name);
int rig_write(const char *attribute, const char *text);
const char *rig_state(void);

void sim_set(const char *settings);
long long sim_count(const char *counter);

#endif
