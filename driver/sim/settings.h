/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every setting and counter, each listed once. Documentation/simulator.md gives
 * their meanings, and the real provider that each habit comes from.
 */
#ifndef MEMDMA_SIM_SETTINGS_H
#define MEMDMA_SIM_SETTINGS_H

#include <linux/types.h>

#define SIM_MAX_CHANNELS 4

enum sim_kind {
	SIM_MEMCPY,
	SIM_LOOPBACK,
	SIM_COUNTER
};

enum sim_order {
	SIM_ORDER_FIFO,
	SIM_ORDER_REVERSE,
	SIM_ORDER_RANDOM
};

enum sim_callback {
	SIM_IN_TASKLET,
	SIM_IN_IRQ,
	SIM_IN_THREAD,
	SIM_IN_LOCK
};

enum sim_residue {
	SIM_RESIDUE_EXACT,
	SIM_RESIDUE_ZERO,
	SIM_RESIDUE_GARBAGE
};

enum sim_splits {
	SIM_SPLITS_NONE,
	SIM_SPLITS_COPIES,
	SIM_SPLITS_ALL
};

enum sim_prep {
	SIM_PREP_PLAIN,
	SIM_PREP_SLEEPS,
	SIM_PREP_LOCKS,
	SIM_PREP_COMPLETES,
	SIM_PREP_STOPS,
	SIM_PREP_ALLOCATES,
};

enum sim_cyclic {
	SIM_CYCLIC_LOOPS,
	SIM_CYCLIC_NONE,
	SIM_CYCLIC_BROKEN
};

enum sim_terminate {
	SIM_TERMINATE_STOPS,
	SIM_TERMINATE_NONE,
	SIM_TERMINATE_RESETS,
	SIM_TERMINATE_LIES,
	SIM_TERMINATE_WEDGES,
	SIM_TERMINATE_CORRUPTS,
	SIM_TERMINATE_ASKS,
	SIM_TERMINATE_IGNORES,
};

/*
 * What the controller is, which cannot change while it is live: a name, its
 * default, and its values. Words stand in the order of their enum.
 */
#define SIM_MODEL(X)                                                         \
	X(kind, SIM_MEMCPY, SIM_WORDS("memcpy", "loopback", "counter"))      \
	X(channels, 1, SIM_RANGE(1, SIM_MAX_CHANNELS))                       \
	X(second_device, 0, SIM_FLAG)                                        \
	X(anonymous, 0, SIM_FLAG)                                            \
	/* Memory */                                                         \
	X(address_bits, 64, SIM_RANGE(24, 64))                               \
	X(bus_offset, 0, SIM_COUNT)                                          \
	X(bus_window, 0, SIM_COUNT)                                          \
	X(dma_parent, 0, SIM_FLAG)                                           \
	/* Lengths and alignment */                                          \
	X(align, 1, SIM_ALIGNMENT)                                           \
	X(align_in_bytes, 0, SIM_FLAG)                                       \
	X(align_copies_only, 0, SIM_FLAG)                                    \
	X(min_length, 1, SIM_RANGE(1, U32_MAX))                              \
	X(max_length, SZ_4M, SIM_RANGE(1, U32_MAX))                          \
	X(publish_length, 1, SIM_FLAG)                                       \
	X(max_items, 0, SIM_COUNT)                                           \
	X(splits, SIM_SPLITS_NONE, SIM_WORDS("none", "copies", "all"))       \
	X(max_list, 0, SIM_COUNT)                                            \
	/* 2-D copies */                                                     \
	X(interleave, 1, SIM_FLAG)                                           \
	X(max_pitch, 0, SIM_RANGE(0, S32_MAX))                               \
	X(max_rows, 0, SIM_COUNT)                                            \
	X(one_pitch, 0, SIM_FLAG)                                            \
	X(one_frame, 0, SIM_FLAG)                                            \
	X(max_element, 1, SIM_ALIGNMENT)                                     \
	X(early_callback, 0, SIM_FLAG)                                       \
	/* The queue */                                                      \
	X(pool, 256, SIM_RANGE(1, SZ_64K))                                   \
	X(pool_counts_segments, 0, SIM_FLAG)                                 \
	X(prep, SIM_PREP_PLAIN,                                              \
	  SIM_WORDS("plain", "sleeps", "locks", "completes", "stops",        \
		    "allocates"))                                            \
	X(start_on_submit, 0, SIM_FLAG)                                      \
	X(starts_next, 1, SIM_FLAG)                                          \
	X(strict_issue, 0, SIM_FLAG)                                         \
	X(direct_mode, 0, SIM_FLAG)                                          \
	X(order, SIM_ORDER_FIFO, SIM_WORDS("fifo", "reverse", "random"))     \
	/* Callbacks */                                                      \
	X(callback, SIM_IN_TASKLET,                                          \
	  SIM_WORDS("tasklet", "irq", "thread", "locked"))                   \
	X(stale_callbacks, 0, SIM_FLAG)                                      \
	X(coalesce, 0, SIM_FLAG)                                             \
	X(error_aborts_all, 0, SIM_FLAG)                                     \
	X(residue, SIM_RESIDUE_EXACT, SIM_WORDS("exact", "zero", "garbage")) \
	X(granularity, DMA_RESIDUE_GRANULARITY_BURST,                        \
	  SIM_WORDS("descriptor", "segment", "burst"))                       \
	X(short_is_aborted, 0, SIM_FLAG)                                     \
	/* Streams */                                                        \
	X(slave_caps, 1, SIM_FLAG)                                           \
	X(channel_caps, 1, SIM_FLAG)                                         \
	X(slave_config, 1, SIM_FLAG)                                         \
	X(needs_address, 0, SIM_FLAG)                                        \
	X(only_width, 0, SIM_RANGE(0, 8))                                    \
	X(whole_words, 0, SIM_FLAG)                                          \
	X(whole_bursts, 0, SIM_FLAG)                                         \
	X(segment_align, 1, SIM_ALIGNMENT)                                   \
	X(ragged_tail, 0, SIM_FLAG)                                          \
	X(max_sg_burst, 0, SIM_COUNT)                                        \
	X(framed, 1, SIM_FLAG)                                               \
	X(packet_ends_segment, 0, SIM_FLAG)                                  \
	X(cyclic, SIM_CYCLIC_LOOPS, SIM_WORDS("loops", "none", "broken"))    \
	X(max_periods, 0, SIM_COUNT)                                         \
	X(stays_cyclic, 0, SIM_FLAG)                                         \
	/* Stopping */                                                       \
	X(terminate, SIM_TERMINATE_STOPS,                                    \
	  SIM_WORDS("stops", "none", "resets", "lies", "wedges", "corrupts", \
		    "asks", "ignores"))                                      \
	X(stall_survives, 0, SIM_FLAG)                                       \
	X(strict_request, 0, SIM_FLAG)                                       \
	X(synchronize, 1, SIM_FLAG)                                          \
	X(strict_suspend, 0, SIM_FLAG)                                       \
	X(strict_shutdown, 0, SIM_FLAG)

/* What a test may change at any time. Each fault counts down as it strikes. */
#define SIM_CONTROLS(X)                    \
	X(latency_us, 0, SIM_COUNT)        \
	X(paused, 0, SIM_FLAG)             \
	X(steps, 0, SIM_COUNT)             \
	X(fault_skip, 0, SIM_COUNT)        \
	X(fail_preps, 0, SIM_COUNT)        \
	X(fail_submits, 0, SIM_COUNT)      \
	X(fail_results, 0, SIM_COUNT)      \
	X(fail_terminates, 0, SIM_COUNT)   \
	X(fail_suspends, 0, SIM_COUNT)     \
	X(lose_completions, 0, SIM_COUNT)  \
	X(hold_completions, 0, SIM_COUNT)  \
	X(stall_descriptors, 0, SIM_COUNT) \
	X(hide_in_query, 0, SIM_FLAG)      \
	X(late_calls, 0, SIM_RANGE(0, 64)) \
	X(hidden_periods, 0, SIM_RANGE(0, 64))

#define SIM_COUNTERS(X)  \
	X(clients)       \
	X(queued)        \
	X(held)          \
	X(stalled)       \
	X(orphans)       \
	X(most_queued)   \
	X(submitted)     \
	X(descriptors)   \
	X(interleaved)   \
	X(periods)       \
	X(callbacks)     \
	X(bytes)         \
	X(late_bytes)    \
	X(dropped_bytes) \
	X(violations)    \
	X(requests)      \
	X(pool_full)     \
	X(ran_dry)       \
	X(terminates)    \
	X(suspends)      \
	X(fifo_address)  \
	X(fifo_width)    \
	X(fifo_burst)

#define SIM_SETTING_FIELD(name, ...) u32 name;
#define SIM_COUNTER_FIELD(name) u64 name;
#define SIM_SETTING_ID(name, ...) SIM_SETTING_##name,

struct sim_model {
	SIM_MODEL(SIM_SETTING_FIELD)
};

struct sim_controls {
	SIM_CONTROLS(SIM_SETTING_FIELD)
};

struct sim_counters {
	SIM_COUNTERS(SIM_COUNTER_FIELD)
};

enum sim_setting_id {
	SIM_MODEL(SIM_SETTING_ID) SIM_CONTROLS(SIM_SETTING_ID)
};

struct sim;

extern const struct sim_model sim_default_model;

const char *sim_kind_name(enum sim_kind kind);
bool sim_setting_is_control(enum sim_setting_id id);
ssize_t sim_setting_show(struct sim *sim, enum sim_setting_id id, char *page);
int sim_setting_store(struct sim *sim, enum sim_setting_id id,
		      const char *text);
int sim_settings_apply(struct sim *sim, const char *words);

#endif
