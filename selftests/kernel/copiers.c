// SPDX-License-Identifier: GPL-2.0-only
/* Copies and a recovery, with the habits of each provider that copies. */
#include "habits.h"

static void copy_into(const struct buffer *buffer, struct shape from,
		      struct shape to, bool may_refuse)
{
	long bits = address_bits(from) | address_bits(to) | from.length;

	may_refuse |= bits % habit("align") ||
		      from.length < habit("min_length");
	if (offer(&dma, op_copy(in(&src, from), in(buffer, to), 0),
		  may_refuse)) {
		succeeds(&dma, 0, size_of(from));
		check(landed(from, buffer, to), "wrong bytes");
	}
	check_obeyed();
}

static void try_copy(const char *name, struct shape from, struct shape to)
{
	subject = name;
	make_room(&dma, room_for(from));
	make_room(&dma, room_for(to));
	copy_into(&dst, from, to, false);
}

static void try_rows(const char *name, long rows, long length, long from_pitch,
		     long to_pitch)
{
	try_copy(name, (struct shape){ 0, rows, length, from_pitch },
		 (struct shape){ 0, rows, length, to_pitch });
}

/* No cut can help a provider with a least length over such a short part. */
static void try_copy_across_pages(void)
{
	long page = getpagesize();
	__u8 *data = map_anonymous(4 * page);
	struct buffer scattered;

	subject = "a copy across two pages";
	/* In this order, neighbours get frames that are not. */
	for (int i = 0; i < 4; i++)
		data[(i % 2 * 2 + i / 2) * page] = 0;
	must(!try_pin(&dma, data, 4 * page, 0, &scattered));
	copy_into(&scattered, flat(0, 512), flat(page - GUARD - 64, 512),
		  habit("min_length") > 64);
}

static void try_burst_of_copies(void)
{
	struct shape all = flat(0, BURST * SMALL);
	struct op ops[BURST];

	subject = "a burst of copies";
	for (int i = 0; i < BURST; i++)
		ops[i] = op_copy_range(&src, &dst, GUARD + i * SMALL, SMALL, 0);
	sim_set("paused=1");
	must(!submit(&dma, ops, BURST, NULL));
	release_burst();
	succeeds(&dma, 0, size_of(all));
	check(landed(all, &dst, all), "wrong bytes");
	check_obeyed();
}

/* The providers whose 2-D copies are right within limits that can be kept. */
static bool has_useful_rows(void)
{
	return habit("interleave") && !habit("one_frame") &&
	       !habit("one_pitch") && !habit("early_callback") &&
	       habit("max_element") == 1;
}

static void try_hung_copy(const char *name, const char *controls,
			  const char *counter)
{
	struct shape shape = flat(0, HUNG);
	struct hang hang = hang_prepare(controls);

	subject = name;
	must(!start(&dma,
		    op_copy(in(&src, shape), in(&hang.target, shape), 0)));
	must(eventually(sim_count(counter)));
	set_timeout(SHORT_TIMEOUT_MS);
	hang_give_up(&hang, -ETIMEDOUT);
	sim_set("paused=0 release_held=1");
	hang_end(&hang);
	copy_into(&dst, shape, shape, false);
}

static void set_up_copies(const char *id, bool unlisted)
{
	create(id, unlisted ? "anonymous=1" : "");
	must(!controller_bind_plain(RIG, 0, RIG, ""));
	be_patient();
	dma = client_open(RIG);
	make_room(&dma, 16 * KIB);
}

FIXTURE_VARIANT(copies)
{
	const char *id;
	bool unlisted;
};

RIG_FIXTURE(copies, set_up_copies(variant->id, variant->unlisted))

#define COPIER(id) VARIANT(copies, id, #id, false);
COPIERS(COPIER)

/* The defaults must survive these habits under a name that no table has. */
#define UNLISTED(id) VARIANT(copies, unlisted_##id, #id, true)
UNLISTED(axi_cdma_direct);
UNLISTED(imx_dma);
UNLISTED(imx_sdma);
UNLISTED(pl08x);
UNLISTED(zynqmp);

TEST_F(copies, are_right_or_refused)
{
	long rows = habit("max_rows"), list = habit("max_list");

	try_copy("a long copy", flat(0, 260 * KIB), flat(0, 260 * KIB));
	try_copy("a short tail", flat(0, 64 * KIB + 64),
		 flat(0, 64 * KIB + 64));
	try_copy("a long odd copy", flat(1, 70001), flat(3, 70001));
	try_copy("a copy of words", flat(4, 132), flat(12, 132));
	try_copy("a tiny copy", flat(0, 64), flat(64, 64));
	try_copy_across_pages();

	try_rows("two pitches", 20, 128, 256, 384);
	check(!has_useful_rows() || sim_count("interleaved"),
	      "each row took a descriptor");
	try_rows("odd pitches", 8, 128, 131, 133);
	try_rows("a source pitch of 32 KiB", 3, 128, 32 * KIB, 128);
	try_rows("a destination pitch of 32 KiB", 3, 128, 128, 32 * KIB);
	try_rows("pitches of 64 KiB", 3, 128, 64 * KIB, 64 * KIB + 64);
	try_burst_of_copies();

	if (rows)
		try_rows("too many rows for one descriptor", rows + 4, 2, 4, 4);
	if (list) {
		long length = (list + 1) * habit("max_items") + 1;

		try_copy("too long for one list", flat(1, length),
			 flat(1, length));
	}
	EXPECT_EQ(0, faults);
}

TEST_F(copies, recover)
{
	if (is_bouncing())
		SKIP(return, "a bounce buffer hides late writes");
	try_hung_copy("a copy that stalls", "stall_descriptors=1", "stalled");
	try_hung_copy("a copy that does not begin", "paused=1", "queued");
	EXPECT_EQ(0, faults);
}

SIM_FIXTURE()

#define WORD(id) " " #id " "

TEST_F(sim, has_no_provider_that_is_not_tested)
{
	char id[32], word[40];
	const char *names;
	int length, count = 0;

	ASSERT_EQ(0, controller_create(RIG, ""));
	names = read_file(SIMULATOR "/" RIG "/providers");
	for (; sscanf(names, "%31s%n", id, &length) == 1; names += length) {
		replace(id, '-', '_');
		snprintf(word, sizeof(word), " %s ", id);
		EXPECT_NE(NULL, strstr(COPIERS(WORD) STREAMERS(WORD), word))
		TH_LOG("%s is not tested", id);
		count++;
	}
	EXPECT_LT(0, count);
}

TEST_HARNESS_MAIN
