// SPDX-License-Identifier: GPL-2.0-only
/* Contiguous memory, asked for or needed, and what a query says of a buffer. */
#include "harness.h"

ANY_FIXTURE()
SIM_FIXTURE()

#define PAGE (4 * KIB)
/* More than the page allocator gives in one block, and no power of two. */
#define LARGE (5 * MIB + PAGE)

static bool has_cma(void)
{
	return strstr(read_file("/proc/meminfo"), "CmaFree:") &&
	       read_field("/proc/meminfo", "CmaFree:") * KIB > 2 * LARGE;
}

static int try_contiguous(size_t length, struct buffer *buffer)
{
	int ret = try_alloc_with(&dma, length, MEMDMA_BUFFER_CONTIGUOUS,
				 buffer);

	if (!ret)
		buffer->data = map_shared(buffer->fd, length);
	return ret;
}

static bool is_flagged(const struct buffer *buffer, __u32 flag)
{
	return query(&dma, buffer).out_flags & flag;
}

/* As the kernel's page tables have it. */
static bool frames_follow_each_other(const struct buffer *buffer)
{
	int pagemap = open("/proc/self/pagemap", O_RDONLY);
	__u64 first = 0, entry;

	for (size_t i = 0; i < buffer->length / PAGE; i++) {
		must(pread(pagemap, &entry, 8,
			   (POINTER(buffer->data) / PAGE + i) * 8) == 8);
		entry &= (1ULL << 55) - 1;
		must(entry);
		first = first ?: entry;
		if (entry != first + i)
			return false;
	}
	return true;
}

/* The controller and the CPU's mapping agree on both ends of it. */
static bool ends_can_be_written(const struct buffer *buffer)
{
	size_t last = buffer->length - PAGE;

	return !run(&dma, op_copy(rows_of(&src, 0, 2, PAGE, PAGE),
				  rows_of(buffer, 0, 2, PAGE, last), 0)) &&
	       !memcmp(buffer->data, src.data, PAGE) &&
	       !memcmp(buffer->data + last, src.data + PAGE, PAGE) &&
	       is_all(buffer->data + PAGE, last - PAGE, 0);
}

TEST_F(any, page_allocator_gives_what_fits_one_block)
{
	static const size_t lengths[] = { 3 * PAGE, 600 * KIB, 3 * MIB };
	struct buffer buffer;

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		ASSERT_EQ(0, try_contiguous(lengths[i], &buffer));
		EXPECT_TRUE(frames_follow_each_other(&buffer));
		EXPECT_TRUE(is_flagged(&buffer, MEMDMA_BUFFER_CONTIGUOUS));
		EXPECT_TRUE(ends_can_be_written(&buffer));
	}
}

TEST_F(any, more_comes_from_cma_and_returns_there_or_is_refused)
{
	struct buffer buffer;
	long long cma_free;

	if (!has_cma()) {
		EXPECT_REFUSED(dma, ENOMEM, CONTIGUOUS, "CMA",
			       try_contiguous(LARGE, &buffer));
		return;
	}
	cma_free = read_field("/proc/meminfo", "CmaFree:");
	/* Were it not given back, or not cleared, a later round would tell. */
	for (long long taken = 0; taken <= cma_free * KIB; taken += LARGE) {
		ASSERT_EQ(0, try_contiguous(LARGE, &buffer));
		EXPECT_TRUE(is_flagged(&buffer, MEMDMA_BUFFER_CONTIGUOUS));
		ASSERT_TRUE(ends_can_be_written(&buffer));
		memset(buffer.data, 0xa5, LARGE);
		buffer_free(&dma, &buffer);
	}
}

TEST_F(any, too_much_is_refused_by_name)
{
	struct buffer buffer;

	EXPECT_REFUSED(dma, ENOMEM, CONTIGUOUS, "CMA",
		       try_contiguous(512 * MIB, &buffer));
	EXPECT_REFUSED(dma, ENOMEM, CONTIGUOUS, "CMA",
		       try_contiguous(dma.info.out_max_buffer_size, &buffer));
}

TEST_F(any, contiguous_memory_is_charged_and_outlives_its_file)
{
	size_t length = has_cma() ? LARGE : MIB;
	struct buffer buffer, more;

	become(NOBODY, length + PAGE);
	ASSERT_EQ(0, try_contiguous(length, &buffer));
	EXPECT_REFUSED(dma, EDQUOT, LIMIT_LOCKED, "ulimit -l",
		       try_contiguous(2 * PAGE, &more));
	buffer_free(&dma, &buffer);
	ASSERT_EQ(0, try_contiguous(length, &buffer));
	client_close(&dma);
	memset(buffer.data, 1, length);
}

TEST_F(sim, cma_is_never_pinned)
{
	struct buffer buffer, pinned;

	if (!has_cma())
		SKIP(return, "this kernel has no CMA");
	set_up("", "");
	ASSERT_EQ(0, try_contiguous(LARGE, &buffer));
	EXPECT_REFUSED(dma, EOPNOTSUPP, UNPINNABLE, "device",
		       try_pin(&dma, buffer.data, PAGE, 0, &pinned));
}

/* Returns the result of one packet that fills a buffer of @length. */
static int receive_whole(size_t length)
{
	dst = buffer_alloc(&dma, length);
	return run(&dma, op_recv(bytes_of(&dst, 0, length), 0, 0));
}

TEST_F(sim, stream_of_one_segment_gets_it_unasked)
{
	static const size_t lengths[] = { 9000, 640 * 480 * 2, 3 * MIB + 4 };

	if (is_bouncing())
		SKIP(return, "bounce buffers need not be adjacent");
	rig_build("kind=counter max_length=8388608",
		  "direction=recv max_segments=1");
	dma = client_open(RIG);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		ASSERT_EQ(0, receive_whole(lengths[i]));
		EXPECT_EQ(lengths[i], dma.receipts[0].bytes);
		EXPECT_TRUE(frames_follow_each_other(&dst));
	}
	/* Scattered blocks can be neighbours by luck. */
	if (!receive_whole(LARGE)) {
		EXPECT_TRUE(is_flagged(&dst, MEMDMA_BUFFER_CONTIGUOUS));
		EXPECT_FALSE(is_all(dst.data + LARGE - 8, 8, 0));
		return;
	}
	EXPECT_FALSE(has_cma());
	EXPECT_EQ(MEMDMA_RULE_PACKET, dma.refusal.rule);
	EXPECT_NE(NULL, strstr(dma.refusal.message, "CMA"));
	EXPECT_EQ(0, run(&dma, op_recv(bytes_of(&dst, 0, PAGE), 0, 0)));
}

TEST_F(sim, contiguous_memory_is_within_reach_or_refused)
{
	struct buffer buffer;
	int count = 0, ret;

	if (!has_24_bit_memory())
		SKIP(return, "this kernel has no memory for a 24-bit device");
	ASSERT_EQ(0, controller_create(RIG, "address_bits=24"));
	ASSERT_EQ(0, controller_bind(RIG, 0, RIG, ""));
	open_rig();
	while (!(ret = try_contiguous(MIB, &buffer))) {
		ASSERT_FALSE(is_flagged(&buffer, MEMDMA_BUFFER_BOUNCES));
		ASSERT_TRUE(ends_can_be_written(&buffer));
		count++;
	}
	EXPECT_REFUSED(dma, ENOMEM, CONTIGUOUS, "reach", ret);
	EXPECT_GT(count, 0);
	EXPECT_LT(count, 16);
	EXPECT_EQ(0, rig_stat("synced_bytes"));
}

/* One page, mapped twice, cannot follow itself. */
static struct buffer pin_scattered(void)
{
	__u8 *memory = map_anonymous(2 * PAGE);
	int file = memfd_create("", 0);
	struct buffer buffer;

	must(!ftruncate(file, PAGE));
	for (int i = 0; i < 2; i++)
		must(mmap(memory + i * PAGE, PAGE, PROT_READ,
			  MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED);
	must(!try_pin(&dma, memory + 8, PAGE, MEMDMA_BUFFER_READ_ONLY,
		      &buffer));
	return buffer;
}

TEST_F(any, query_tells_how_the_controller_sees_a_buffer)
{
	struct buffer scattered = pin_scattered(), page = buffer_alloc(&dma, 1);
	__u32 bounces = is_bouncing() ? MEMDMA_BUFFER_BOUNCES : 0;
	struct memdma_ioc_query none = { sizeof(none), 999 };

	EXPECT_EQ(MEMDMA_BUFFER_CONTIGUOUS | bounces,
		  query(&dma, &page).out_flags);
	EXPECT_EQ(1, query(&dma, &page).out_segments);
	EXPECT_EQ(1, query(&dma, &page).out_length);
	EXPECT_EQ(MEMDMA_BUFFER_READ_ONLY | bounces,
		  query(&dma, &scattered).out_flags);
	if (!bounces)
		EXPECT_EQ(2, query(&dma, &scattered).out_segments);
	EXPECT_EQ(-ENOENT, call(&dma, MEMDMA_IOC_QUERY, &none));
}

/* Its channels have a memory-region of 8 MiB, and the machine has more CMA. */
FIXTURE(tree){};
FIXTURE_SETUP(tree)
{
	dma = client_open("tiles");
}

FIXTURE_TEARDOWN(tree)
{
}

TEST_F(tree, memory_comes_from_the_region_until_that_is_full)
{
	struct buffer unasked = buffer_alloc(&dma, LARGE), more;

	src = buffer_pin(&dma, 2 * PAGE);
	fill(src.data, src.length, 1);
	EXPECT_TRUE(is_flagged(&unasked, MEMDMA_BUFFER_CONTIGUOUS));
	EXPECT_TRUE(ends_can_be_written(&unasked));
	EXPECT_REFUSED(dma, ENOMEM, CONTIGUOUS, "region tile-pool",
		       try_contiguous(3 * MIB, &more));

	more = buffer_alloc(&dma, LARGE);
	EXPECT_TRUE(ends_can_be_written(&more));
	buffer_free(&dma, &unasked);
	EXPECT_EQ(0, try_contiguous(8 * MIB, &more));
}

TEST_F(tree, block_goes_back_to_its_region_after_the_channel_has_gone)
{
	struct buffer buffer;

	ASSERT_EQ(0, try_contiguous(8 * MIB, &buffer));
	client_close(&dma);
	ASSERT_EQ(0, write_file("memdma-tiles", PLATFORM_DRIVER "/unbind"));
	ASSERT_EQ(0, munmap(buffer.data, buffer.length) || close(buffer.fd));
	ASSERT_EQ(0, write_file("memdma-tiles", PLATFORM_DRIVER "/bind"));
	dma = client_open("tiles");
	EXPECT_EQ(0, try_contiguous(8 * MIB, &buffer));
}

TEST_HARNESS_MAIN
