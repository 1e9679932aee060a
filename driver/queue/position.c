// SPDX-License-Identifier: GPL-2.0-only
/*
 * How far a cyclic transfer has gone. The residue tells where in its lap it is,
 * but not which lap. Callbacks prove a lap, but may be merged. So the clock judges
 * too, for as long as the device keeps a steady pace.
 */
#include "queue/position.h"

/* Readings in a row that must have kept the pace. */
#define STEADY 4

/*
 * Calls that no period explains prove a lap, even before its last calls have come.
 * One is let pass, as a residue may trail its callback.
 */
static u64 add_called_laps(const struct memdma_cycle *cycle, u32 seen,
			   u32 calls)
{
	u32 explained = seen + cycle->calls_owed + 1;

	if (calls <= explained)
		return seen;
	return seen + roundup(calls - explained, cycle->count);
}

/* Merged calls never come, so the debt fades while the calls keep up. */
static void note_calls(struct memdma_cycle *cycle, u64 step, u32 calls)
{
	s64 owed = cycle->calls_owed + step - calls;

	if (calls == step && owed > 1)
		owed--;
	cycle->calls_owed = clamp_t(s64, owed, 0, cycle->count - 2);
}

/*
 * Whether a long silence can have been merged callbacks, and not a pause. If they
 * hid whole laps and no more, it takes a lap in which a pause would have been seen.
 */
static bool may_hide_laps(const struct memdma_cycle *cycle, u32 seen, u64 calls)
{
	if (cycle->steady < STEADY)
		return false;
	return seen > calls + 1 ||
	       (calls <= 1 && cycle->pace * cycle->count >= 4 * TICK_NSEC);
}

static u64 add_hidden_laps(const struct memdma_cycle *cycle, u64 step,
			   ktime_t unwatched)
{
	u64 expected = div64_u64(unwatched, cycle->pace);

	if (expected < cycle->count || expected <= step)
		return step;
	return step + cycle->count * div_u64(expected - step + cycle->count / 2,
					     cycle->count);
}

static void note_pace(struct memdma_cycle *cycle, ktime_t each)
{
	if (each < cycle->pace / 2 || each > cycle->pace * 2) {
		cycle->pace = each;
		cycle->steady = 0;
		return;
	}
	cycle->pace += div_s64(each - cycle->pace, 4);
	cycle->steady = min_t(u32, cycle->steady + 1, STEADY);
}

/* A reading that was held up mixes times: it would hide a lap, or count one twice. */
bool memdma_reading_is_stale(const struct memdma_cycle *cycle,
			     const struct memdma_reading *reading)
{
	return cycle->steady >= STEADY &&
	       reading->now - reading->asked_at > cycle->pace;
}

u64 memdma_cycle_read(struct memdma_cycle *cycle,
		      const struct memdma_reading *reading, ktime_t *when)
{
	u32 count = cycle->count,
	    last = memdma_cycle_index(cycle, cycle->ended);
	u32 seen = (reading->index + count - last) % count;
	ktime_t unwatched = reading->now - cycle->read_at;
	u64 step;

	cycle->read_at = reading->now;
	if (!seen && !reading->calls) {
		/* A device that pauses has no pace to judge by. */
		if (reading->now - cycle->ended_at > 2 * cycle->pace)
			cycle->steady = 0;
		return 0;
	}
	step = add_called_laps(cycle, seen, reading->calls);
	if (may_hide_laps(cycle, seen, reading->calls))
		step = add_hidden_laps(cycle, step, unwatched);
	note_calls(cycle, step, reading->calls);
	if (!step)
		return 0;

	*when = max(reading->calls >= step ? reading->called_at : reading->now,
		    cycle->ended_at);
	note_pace(cycle,
		  max_t(u64, div64_u64(*when - cycle->ended_at, step), 1));
	return step;
}

/* Twice in a lap, so that a pause is not taken for laps that nobody saw. */
unsigned long memdma_cycle_patience(const struct memdma_cycle *cycle)
{
	if (cycle->steady < STEADY)
		return MAX_SCHEDULE_TIMEOUT;
	return clamp_t(u64, nsecs_to_jiffies64(cycle->pace * cycle->count / 2),
		       1, 60 * HZ);
}
