/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For testing the driver, told nothing, on each real provider that the simulator can
 * pass for. Whatever it accepts must come out right. It may refuse only what the
 * simulator's own settings rule out, so nothing here knows the driver's table.
 */
#ifndef MEMDMA_SELFTESTS_HABITS_H
#define MEMDMA_SELFTESTS_HABITS_H

#include <stdarg.h>

#include "harness.h"
#include "providers.h"

/* Before and after all that a test moves. It meets every alignment. */
#define GUARD 256
/* More jobs than the driver ever issues at once. */
#define BURST 70
#define SMALL 128
/* What hangs: one descriptor on every provider. */
#define HUNG (2 * KIB)
#define SHORT_TIMEOUT_MS 50

/* The provider under test */

static char provider[32];

static inline void replace(char *text, char from, char to)
{
	while ((text = strchr(text, from)))
		*text = to;
}

static inline void create(const char *id, const char *more)
{
	char settings[80];

	snprintf(provider, sizeof(provider), "%s", id);
	replace(provider, '_', '-');
	snprintf(settings, sizeof(settings), "provider=%s %s", provider, more);
	must(!controller_create(RIG, settings));
}

static inline long habit(const char *setting)
{
	return sim_count(setting);
}

static inline bool habit_is(const char *setting, const char *word)
{
	return !strcmp(read_file(SIMULATOR "/" RIG "/%s", setting), word);
}

/* A driver cannot tell an "untold" core from one without scatter-gather. */
static inline bool may_be_direct(void)
{
	return habit("direct_mode") || strstr(provider, "-untold");
}

/* Of a burst, this many should be with the provider at once. */
static inline int useful_depth(void)
{
	if (habit("anonymous") || !habit("starts_next") ||
	    habit_is("prep", "stops") || habit_is("prep", "sleeps"))
		return 1;
	if (may_be_direct() || habit("packet_ends_segment"))
		return 2;
	return 8;
}

/* The driver can know that a terminate that returns 0 has stopped it. */
static inline bool stops_for_sure(void)
{
	return habit_is("terminate", "stops") && !habit("stall_survives") &&
	       !habit("anonymous");
}

static inline void set_timeout(long long ms)
{
	char text[24];

	snprintf(text, sizeof(text), "%lld", ms);
	must(!rig_write("timeout_ms", text));
}

static inline void be_patient(void)
{
	set_timeout(PATIENCE / 2 / MSEC);
}

/* Shapes, and where their bytes go */

/* One side of a transfer. Offsets count from the end of the first guard. */
struct shape {
	long offset, rows, length, pitch;
};

static inline struct shape flat(long offset, long length)
{
	return (struct shape){ offset, 1, length, length };
}

static inline long size_of(struct shape shape)
{
	return shape.rows * shape.length;
}

static inline long room_for(struct shape shape)
{
	return GUARD + shape.offset + shape.rows * shape.pitch + GUARD;
}

/* This is aligned if every row's address is. */
static inline long address_bits(struct shape shape)
{
	return shape.offset | (shape.rows > 1 ? shape.pitch : 0);
}

static inline struct memdma_desc_memref in(const struct buffer *buffer,
					   struct shape shape)
{
	return rows_of(buffer, GUARD + shape.offset, shape.rows, shape.length,
		       shape.pitch);
}

static inline __u8 *row_of(const struct buffer *buffer, struct shape shape,
			   long row)
{
	return buffer->data + GUARD + shape.offset + row * shape.pitch;
}

static inline void make_room(struct client *reader, long room)
{
	if (src.length >= (size_t)room)
		return;
	if (src.length) {
		buffer_free(reader, &src);
		buffer_free(&dma, &dst);
	}
	src = buffer_alloc(reader, room);
	dst = buffer_alloc(&dma, room);
	fill(src.data, src.length, 1);
}

/*
 * Whether @to in @buffer has the bytes of @from in @src, and all else is zero.
 * The rows of @to are those of @from, unless it is flat. This wipes them.
 */
static inline bool landed(struct shape from, const struct buffer *buffer,
			  struct shape to)
{
	bool right = true;

	if (to.rows == 1)
		to.pitch = from.length;
	for (long row = 0; row < from.rows; row++) {
		__u8 *bytes = row_of(buffer, to, row);

		right &= !memcmp(bytes, row_of(&src, from, row), from.length);
		memset(bytes, 0, from.length);
	}
	right &= is_all(buffer->data, buffer->length, 0);
	if (!right)
		memset(buffer->data, 0, buffer->length);
	return right;
}

/* Verdicts, which name their case */

static const char *subject;
static int faults;

static inline bool PRINTF(2) check(bool right, const char *format, ...)
{
	va_list args;

	if (right)
		return true;
	fprintf(stderr, "# %s: %s: ", provider, subject);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	faults++;
	return false;
}

static inline void check_obeyed(void)
{
	static long long seen;
	long long violations = sim_count("violations");

	check(violations == seen, "%lld violations", violations - seen);
	seen = violations;
}

/* Returns whether the job has started. */
static inline bool offer(struct client *client, struct op op, bool may_refuse)
{
	const struct memdma_refusal *refusal = &client->refusal;
	int ret = start(client, op);

	if (!ret)
		return true;
	check(may_refuse && (refusal->rule == MEMDMA_RULE_ALIGNMENT ||
			     refusal->rule == MEMDMA_RULE_PACKET),
	      "refused with %d: %s", ret, refusal->message);
	return false;
}

static inline bool succeeds(struct client *client, int slot, long elements)
{
	int status = take(client, slot, elements);

	check(!status, "ended with %d", status);
	/* Every later case would wait as long. */
	must(status != -ETIME && status != -ETIMEDOUT);
	return !status;
}

/* The controller is paused with a burst before it. Lets it go. */
static inline void release_burst(void)
{
	int depth = useful_depth();

	check(eventually(sim_count("queued") >= depth),
	      "only %lld descriptors were issued", sim_count("queued"));
	sim_set("paused=0");
}

/* Recovery */

static inline bool has_recovered(void)
{
	return !strcmp(rig_state(), "ready") && !sim_count("orphans") &&
	       !sim_count("queued");
}

/* A job that was given up while the controller hung, and its destination. */
struct hang {
	struct buffer target;
	long long pinned_before, requests_before;
	size_t written;
	bool kept;
};

static inline struct hang hang_prepare(const char *controls)
{
	struct hang hang = {
		.pinned_before = rig_stat("pinned_bytes"),
		.requests_before = sim_count("requests"),
	};

	hang.target = buffer_pin(&dma, 4 * KIB);
	sim_set(controls);
	return hang;
}

/* The source has no zero in it. */
static inline size_t hang_written(const struct hang *hang)
{
	return strnlen((char *)hang->target.data + GUARD, HUNG);
}

/* Takes the job's end, which is @error if the controller has stopped. */
static inline void hang_give_up(struct hang *hang, int error)
{
	int status = take(&dma, 0, HUNG);

	hang->written = hang_written(hang);
	must(!release(&dma, hang->target.handle));
	if (stops_for_sure())
		check(status == error &&
			      sim_count("requests") == hang->requests_before,
		      "ended with %d, and an honest terminate was doubted",
		      status);
	else
		check(status == error || status == -ENOLINK, "ended with %d",
		      status);
	if (status != -ENOLINK)
		return;
	/* Trying again must not persuade the driver either. */
	usleep(2 * SHORT_TIMEOUT_MS * 1000);
	hang->kept = rig_stat("pinned_bytes") > hang->pinned_before;
}

/* The controller works again. Returns how much it wrote for the lost job. */
static inline size_t hang_end(struct hang *hang)
{
	size_t written;

	check(eventually(has_recovered()), "the channel is %s", rig_state());
	be_patient();
	written = hang_written(hang);
	check(hang->kept || written == hang->written,
	      "%zu bytes were written to pages that had been given back",
	      written - hang->written);
	check(landed(flat(0, written), &hang->target, flat(0, written)),
	      "wrong bytes");
	check(eventually(rig_stat("pinned_bytes") == hang->pinned_before),
	      "the pages were never given back");
	return written;
}

#endif
