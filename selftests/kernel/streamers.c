// SPDX-License-Identifier: GPL-2.0-only
/* Packets and a recovery, with the habits of each provider that streams. */
#include "habits.h"

#define SENDER RIG "-tx"
#define FIFO_ADDRESS "address=0x1000"

/* The rig's channel receives into @dst, and @tx sends from @src. */
static struct client tx;
static long width = 1, burst = 1;

static int bind_end(int index, const char *node, const char *direction,
		    const char *options)
{
	char text[128];

	snprintf(text, sizeof(text), "direction=%s %s", direction, options);
	return controller_bind_plain(RIG, index, node, text);
}

/* Only a peripheral's FIFO needs describing, and only where there is a choice. */
static void bind_streams(long fifo_width, long fifo_burst)
{
	char options[64] = "";

	if (habit("only_width")) {
		width = habit("only_width");
		strcpy(options, FIFO_ADDRESS);
	} else if (habit("needs_address")) {
		width = fifo_width;
		burst = fifo_burst;
		snprintf(options, sizeof(options),
			 FIFO_ADDRESS " width=%ld burst=%ld", width, burst);
	}
	must(!bind_end(0, SENDER, "send", options));
	must(!bind_end(1, RIG, "recv", options));
	be_patient();
	tx = client_open(SENDER);
	dma = client_open(RIG);
	make_room(&tx, 16 * KIB);
}

static void unbind_streams(void)
{
	buffer_free(&tx, &src);
	buffer_free(&dma, &dst);
	src.length = 0;
	client_close(&tx);
	client_close(&dma);
	must(!write_file(SENDER, CLASS "/unbind"));
	must(!write_file(RIG, CLASS "/unbind"));
	must(eventually(!sim_count("clients")));
}

static int cancel(void)
{
	struct memdma_ioc_cancel args = { sizeof(args) };

	return call(&dma, MEMDMA_IOC_CANCEL, &args);
}

static bool is_misaligned(struct shape shape)
{
	long align = habit("align_copies_only") ? 1 : habit("align");
	bool ragged = shape.rows == 1 && habit("ragged_tail");

	return address_bits(shape) % align || address_bits(shape) % width ||
	       address_bits(shape) % habit("segment_align") ||
	       shape.length % width || (!ragged && shape.length % align) ||
	       (habit("whole_bursts") && shape.length % (width * burst));
}

static bool exceeds(long value, long limit)
{
	return limit && value > limit;
}

static bool is_too_large(struct shape shape, bool receives)
{
	long most = habit("max_items") * width ?: habit("max_length");
	long parts = shape.rows * ((shape.length + most - 1) / most);

	if (may_be_direct() || (receives && habit("packet_ends_segment")))
		return parts > 1;
	return exceeds(parts, habit("max_sg_burst")) ||
	       exceeds(parts, habit("max_list")) ||
	       exceeds(parts, habit("pool") * habit("pool_counts_segments"));
}

static bool offer_send(struct shape shape)
{
	return offer(&tx, op_send(in(&src, shape), 0),
		     is_misaligned(shape) || is_too_large(shape, false));
}

static bool offer_receive(struct shape shape)
{
	return offer(&dma, op_recv(in(&dst, shape), 0, 0),
		     is_misaligned(shape) || is_too_large(shape, true));
}

/* Takes a receive of @room bytes, in which @came came. */
static void take_receive(long room, long came)
{
	static bool seen_short;
	const volatile struct memdma_receipt *receipt = dma.receipts;

	if (!succeeds(&dma, 0, room))
		return;
	seen_short |= came < room;
	if (!(receipt->flags & MEMDMA_RECEIPT_LENGTH_UNKNOWN))
		check(receipt->bytes == (__u64)came,
		      "%ld bytes came, but the receipt says %llu", came,
		      receipt->bytes);
	else if (habit("framed"))
		check(!seen_short || !habit_is("residue", "exact"),
		      "the provider's residue was ignored");
	else
		check(!habit("slave_caps") ||
			      habit_is("granularity", "descriptor"),
		      "a receive that can only be full has no length");
}

/* Takes a packet that no one receive can, a part at a time. */
static void receive_in_parts(long length)
{
	for (long done = 0, part; done < length; done += part) {
		part = length - done < 8 * KIB ? length - done : 8 * KIB;
		if (!offer_receive(flat(done, part)))
			return;
		take_receive(part, part);
	}
}

/* Sends @from into @to, which may be longer. */
static void transfer(struct shape from, struct shape to)
{
	bool sends = offer_send(from), receives = offer_receive(to);

	if (sends && receives) {
		take_receive(size_of(to), size_of(from));
	} else if (sends) {
		to = flat(0, size_of(from));
		receive_in_parts(to.length);
	} else if (receives) {
		must(!cancel());
		take(&dma, 0, size_of(to));
	}
	if (sends) {
		succeeds(&tx, 0, size_of(from));
		check(landed(from, &dst, to), "wrong bytes");
	}
	check_obeyed();
}

/* A full packet and, where packets have ends, a short one into the same. */
static void try_packet(const char *name, struct shape shape)
{
	subject = name;
	make_room(&tx, room_for(shape));
	if (habit("framed") && shape.length > 32)
		transfer(flat(0, 32), shape);
	transfer(shape, shape);
}

static void send_small(int first, int count)
{
	struct op ops[BURST];

	for (int i = 0; i < count; i++)
		ops[i] = op_send(in(&src, flat((first + i) * SMALL, SMALL)), 0);
	must(!submit(&tx, ops, count, NULL));
}

static void try_burst_of_packets(void)
{
	struct shape all = flat(0, BURST * SMALL);
	struct op ops[BURST];
	const int alone = 3;

	subject = "a burst of packets";
	for (int i = 0; i < BURST; i++)
		ops[i] = op_recv(in(&dst, flat(i * SMALL, SMALL)), 0, i);
	sim_set("paused=1");
	must(!submit(&dma, ops, BURST, NULL));
	release_burst();

	/* A packet is not kept from its reader until others have come. */
	for (int i = 0; i < alone; i++) {
		send_small(i, 1);
		if (!succeeds(&dma, 0, SMALL))
			return;
	}
	sim_set("paused=1");
	send_small(alone, BURST - alone);
	sim_set("paused=0");
	succeeds(&tx, 0, size_of(all));
	succeeds(&dma, 0, (BURST - alone) * SMALL);
	check(landed(all, &dst, all), "wrong bytes");
	check_obeyed();
}

static void try_packets(void)
{
	long list = habit("max_list"), items = habit("max_items");

	try_packet("a long packet", flat(0, 132 * KIB));
	try_packet("a page", flat(0, 4 * KIB));
	try_packet("one word", flat(4, 4));
	try_packet("a burst and a word", flat(0, 20));
	try_packet("a ragged packet", flat(0, 5001));
	try_packet("an odd address", flat(1, 64));
	try_packet("a few segments", (struct shape){ 0, 24, 64, 128 });
	try_packet("segments of words", (struct shape){ 0, 4, 20, 36 });
	try_packet("many segments", (struct shape){ 0, 520, 16, 32 });
	/* Few enough segments, but each takes two places in the list. */
	if (list && width == 1)
		try_packet("too long for one list",
			   (struct shape){ 0, list / 2 + 1, items + 2,
					   items + 5 });
}

/* With @stalls, the receive is cancelled when half of its packet has come. */
static void try_hung_receive(const char *name, const char *controls,
			     bool stalls)
{
	struct shape shape = flat(0, HUNG), rest;
	struct op send = op_send(in(&src, shape), 0);
	struct hang hang = hang_prepare(controls);
	long written;

	subject = name;
	must(!start(&dma, op_recv(in(&hang.target, shape), 0, 0)));
	must(eventually(sim_count("queued") &&
			!sim_count("stall_descriptors")));
	if (stalls)
		must(!run(&tx, send) && eventually(sim_count("stalled")));
	set_timeout(SHORT_TIMEOUT_MS);
	cancel();
	hang_give_up(&hang, -ECANCELED);
	sim_set("paused=0 release_held=1");
	if (!stalls)
		must(!run(&tx, send));
	written = hang_end(&hang);

	/* What the lost receive did not take is still on the wire. */
	rest = flat(written, HUNG - written);
	if (rest.length && offer_receive(rest)) {
		take_receive(rest.length, rest.length);
		check(landed(rest, &dst, rest), "wrong bytes");
	}
	transfer(shape, shape);
}

FIXTURE_VARIANT(packets)
{
	const char *id;
};

RIG_FIXTURE(packets, create(variant->id, "kind=loopback"))

#define STREAMER(id) VARIANT(packets, id, #id);
STREAMERS(STREAMER)

static void try_without_address(const char *options)
{
	int ret = bind_end(0, SENDER, "send", options);

	subject = "a stream with no address";
	check(ret == -EDESTADDRREQ, "binding gave %d", ret);
	if (!ret)
		must(!write_file(SENDER, CLASS "/unbind"));
}

TEST_F(packets, are_right_or_refused)
{
	if (habit("needs_address")) {
		try_without_address("");
		try_without_address("width=4 burst=4");
	}

	bind_streams(4, 4);
	try_packets();
	try_burst_of_packets();

	/* A count of items holds the fewest bytes when they are single. */
	if (habit("needs_address") && !habit("only_width")) {
		unbind_streams();
		bind_streams(1, 1);
		try_packets();
	}
	EXPECT_EQ(0, faults);
}

TEST_F(packets, recover)
{
	if (is_bouncing())
		SKIP(return, "a bounce buffer hides late writes");
	bind_streams(4, 4);
	try_hung_receive("a receive that waits", "", false);
	try_hung_receive("a receive that stalls", "stall_descriptors=1", true);
	try_hung_receive("a receive that does not begin", "paused=1", false);
	EXPECT_EQ(0, faults);
}

TEST_HARNESS_MAIN
