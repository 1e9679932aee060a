// SPDX-License-Identifier: GPL-2.0-only
#include "guest.h"

int remove_rig(void **state)
{
	if (!access(SIMULATOR "/" RIG, F_OK))
		sim_set("paused=0");
	tear_down(state);
	return !rig_remove();
}

void open_rig(enum memdma_engine engine, const char *settings,
	      const char *options)
{
	rig_build(settings, options);
	assert_int_equal(rig_write("timeout_ms", "60000"), 0);
	reopen(&(struct memdma_options){ engine, .channel = RIG });
}

/* The fault comes first, as a job that is already stuck may time out at once. */
void doom_rig(void)
{
	sim_set("paused=1 fail_terminates=1000");
	assert_int_equal(rig_write("timeout_ms", "100"), 0);
}

void revive_rig(void)
{
	assert_int_equal(rig_write("timeout_ms", "60000"), 0);
	sim_set("fail_terminates=0");
	assert_int_equal(rig_write("reset", "1"), 0);
	sim_set("paused=0");
	assert_string_equal(rig_state(), "ready");
}
