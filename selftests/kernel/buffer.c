// SPDX-License-Identifier: GPL-2.0-only
/* Allocating, pinning and releasing, and whose the bytes are meanwhile. */
#include "harness.h"

ANY_FIXTURE()
SIM_FIXTURE()

#define PAGE (4 * KIB)

TEST_F(any, new_memory_is_zero_for_the_cpu_and_the_controller)
{
	for (int round = 0; round < 8; round++) {
		struct buffer fresh = buffer_alloc(&dma, BUFFER_SIZE - 100);

		EXPECT_TRUE(is_all(fresh.data, BUFFER_SIZE, 0));
		memset(dst.data, 0xff, dst.length);
		ASSERT_EQ(0, run(&dma, op_copy_range(&fresh, &dst, 0,
						     fresh.length, 0)));
		EXPECT_TRUE(is_all(dst.data, fresh.length, 0));

		ASSERT_EQ(0, run(&dma, op_copy_range(&src, &fresh, 0,
						     fresh.length, 0)));
		memset(fresh.data, 0xa5, BUFFER_SIZE);
		buffer_free(&dma, &fresh);
	}
}

TEST_F(any, buffer_ends_at_its_length_and_not_at_its_page)
{
	struct buffer small = buffer_alloc(&dma, 100);

	EXPECT_EQ(PAGE, lseek(small.fd, 0, SEEK_END));
	EXPECT_EQ(FD_CLOEXEC, fcntl(small.fd, F_GETFD));
	EXPECT_EQ(0, run(&dma, op_copy_range(&src, &small, 0, 100, 0)));
	EXPECT_REFUSED(dma, EINVAL, OUTSIDE_BUFFER, "100 bytes",
		       start(&dma, op_copy_range(&src, &small, 0, 104, 0)));
}

TEST_F(any, mappings_are_shared_and_within_the_buffer)
{
	EXPECT_EQ(MAP_FAILED,
		  mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, src.fd, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED,
				   src.fd, src.length - PAGE));
	EXPECT_EQ(0,
		  memcmp(src.data + PAGE,
			 mmap(NULL, PAGE, PROT_READ, MAP_SHARED, src.fd, PAGE),
			 PAGE));
}

TEST_F(any, stack_can_be_pinned)
{
	_Alignas(4) __u8 local[200] = {};
	struct buffer stack;

	ASSERT_EQ(0, try_pin(&dma, local, sizeof(local), 0, &stack));
	ASSERT_EQ(0, run(&dma, op_copy_range(&src, &stack, 0, 200, 0)));
	EXPECT_EQ(0, memcmp(src.data, local, sizeof(local)));
}

TEST_F(any, constant_data_is_only_a_source)
{
	static const _Alignas(4) char text[] = "nineteen characters";
	struct buffer constant;

	EXPECT_REFUSED(dma, EOPNOTSUPP, UNPINNABLE, "read-only",
		       try_pin(&dma, (void *)text, 20, 0, &constant));
	ASSERT_EQ(0, try_pin(&dma, (void *)text, 20, MEMDMA_BUFFER_READ_ONLY,
			     &constant));
	EXPECT_EQ(0, run(&dma, op_copy_range(&constant, &dst, 0, 20, 0)));
	EXPECT_STREQ(text, (char *)dst.data);
	EXPECT_REFUSED(dma, EACCES, READ_ONLY, "read-only",
		       start(&dma, op_copy_range(&src, &constant, 0, 20, 0)));
}

/* Untouched memory is the shared zero page until someone writes to it. */
TEST_F(any, read_only_pin_sees_later_writes)
{
	struct buffer input;

	ASSERT_EQ(0, try_pin(&dma, map_anonymous(2 * PAGE), 2 * PAGE,
			     MEMDMA_BUFFER_READ_ONLY, &input));
	fill(input.data, input.length, 2);
	ASSERT_EQ(0, run(&dma, op_copy_range(&input, &dst, 0, 2 * PAGE, 0)));
	EXPECT_EQ(0, memcmp(input.data, dst.data, 2 * PAGE));
}

TEST_F(any, read_only_pin_sees_writes_after_mprotect)
{
	int file = memfd_create("", 0);

	ASSERT_EQ(0, ftruncate(file, PAGE));
	for (int i = 0; i < 3; i++) {
		static const int kinds[] = { MAP_PRIVATE | MAP_ANONYMOUS,
					     MAP_PRIVATE, MAP_SHARED };
		void *table = mmap(NULL, PAGE, PROT_READ, kinds[i], file, 0);
		struct buffer input;

		ASSERT_EQ(0, try_pin(&dma, table, PAGE, MEMDMA_BUFFER_READ_ONLY,
				     &input));
		ASSERT_EQ(0, mprotect(table, PAGE, PROT_READ | PROT_WRITE));
		fill(table, PAGE, i);
		ASSERT_EQ(0,
			  run(&dma, op_copy_range(&input, &dst, 0, PAGE, 0)));
		EXPECT_EQ(0, memcmp(table, dst.data, PAGE));
	}
}

TEST_F(any, what_cannot_be_read_cannot_be_pinned)
{
	void *page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	struct buffer buffer;

	EXPECT_REFUSED(dma, EOPNOTSUPP, UNPINNABLE, "cannot pin",
		       try_pin(&dma, page, PAGE, MEMDMA_BUFFER_READ_ONLY,
			       &buffer));
}

static int export(const struct buffer *buffer)
{
	struct memdma_ioc_export args = { sizeof(args), 0, buffer->handle };

	return call(&dma, MEMDMA_IOC_EXPORT, &args) ?: args.out_fd;
}

TEST_F(any, handle_gives_its_dma_buf_again_but_no_more_rights)
{
	struct buffer pinned = buffer_pin(&dma, PAGE), read_only;
	int fd;

	ASSERT_EQ(0, close(src.fd));
	fd = export(&src);
	EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
	EXPECT_EQ(0, memcmp(src.data, map_shared(fd, src.length), src.length));
	EXPECT_EQ(-EOPNOTSUPP, export(&pinned));
	ASSERT_EQ(0, try_import(&dma, fd, MEMDMA_BUFFER_READ_ONLY, &read_only));
	EXPECT_EQ(-EOPNOTSUPP, export(&read_only));
	ASSERT_EQ(0, release(&dma, src.handle));
	EXPECT_EQ(-ENOENT, export(&src));
}

TEST_F(any, holes_cannot_be_pinned)
{
	__u8 *memory = map_anonymous(3 * PAGE);
	struct buffer buffer;
	char address[32];

	snprintf(address, sizeof(address), "%p", memory + PAGE);
	ASSERT_EQ(0, munmap(memory + PAGE, PAGE));
	EXPECT_REFUSED(dma, EOPNOTSUPP, UNPINNABLE, address,
		       try_pin(&dma, memory, 3 * PAGE, 0, &buffer));
	EXPECT_EQ(0, read_field("/proc/self/status", "VmPin:"));
	EXPECT_REFUSED(dma, EOPNOTSUPP, UNPINNABLE, "",
		       try_pin(&dma, (void *)-PAGE, 2 * PAGE, 0, &buffer));
}

TEST_F(any, release_unpins_before_it_returns)
{
	struct buffer pinned = buffer_pin(&dma, MIB);

	EXPECT_EQ(1024, read_field("/proc/self/status", "VmPin:"));
	ASSERT_EQ(0, run(&dma, op_copy_range(&src, &pinned, 0, 64, 0)));
	EXPECT_EQ(0, release(&dma, pinned.handle));
	EXPECT_EQ(0, read_field("/proc/self/status", "VmPin:"));
	EXPECT_EQ(-ENOENT, release(&dma, pinned.handle));
}

/* The rest need a bounce buffer to fail, since QEMU models no caches. */

TEST_F(any, cpu_writes_the_next_of_16_slices_meanwhile)
{
	const size_t slice = BUFFER_SIZE / 16;

	for (size_t at = 0; at < BUFFER_SIZE; at += 2 * slice) {
		ASSERT_EQ(0, start(&dma, copy(at, slice, 0)));
		memset(dst.data + at + slice, 0xa5, slice);
		ASSERT_EQ(0, take(&dma, 0, slice));
	}
	ASSERT_EQ(0, release(&dma, dst.handle));
	for (size_t at = 0; at < BUFFER_SIZE; at += 2 * slice) {
		EXPECT_TRUE(arrived(at, slice));
		EXPECT_TRUE(is_all(dst.data + at + slice, slice, 0xa5));
	}
}

TEST_F(sim, gaps_remain_the_cpus_during_a_strided_write)
{
	set_up("paused=1", "");
	ASSERT_EQ(0, start(&dma, op_copy(rows_of(&src, 0, 32, 70, 100),
					 rows_of(&dst, 0, 32, 70, 100), 0)));
	ASSERT_TRUE(eventually(sim_count("queued")));
	for (int row = 0; row < 32; row++)
		memset(dst.data + row * 100 + 70, 0xa5, 30);
	sim_set("paused=0");
	ASSERT_EQ(0, take(&dma, 0, 32 * 70));
	for (int row = 0; row < 32; row++) {
		EXPECT_TRUE(arrived(row * 100, 70));
		EXPECT_TRUE(is_all(dst.data + row * 100 + 70, 30, 0xa5));
	}
}

TEST_F(any, two_handles_of_one_memory_agree)
{
	struct buffer alias, copied = buffer_alloc(&dma, PAGE);

	ASSERT_EQ(0, try_pin(&dma, dst.data, PAGE, 0, &alias));
	ASSERT_EQ(0, run(&dma, copy(0, PAGE, 0)));
	ASSERT_EQ(0, run(&dma, op_copy_range(&alias, &copied, 0, PAGE, 0)));
	EXPECT_EQ(0, memcmp(src.data, copied.data, PAGE));
}

TEST_F(any, maintenance_follows_the_transfer_and_not_the_buffer)
{
	struct buffer from = buffer_pin(&dma, 4 * MIB);
	struct buffer to = buffer_alloc(&dma, 4 * MIB);
	long long before = rig_stat("synced_bytes");
	bool needed = is_bouncing() ||
		      !(dma.info.out_features & MEMDMA_FEATURE_COHERENT);

	ASSERT_EQ(0, run(&dma, op_copy(rows_of(&from, 0, 16, 64, 32 * KIB),
				       rows_of(&to, 0, 16, 64, 16 * KIB), 0)));
	/* The source on its way out, and the destination both ways. */
	EXPECT_EQ(needed ? 3 * 16 * 64 : 0, rig_stat("synced_bytes") - before);
}

TEST_F(sim, buffer_of_256_mib_needs_no_contiguous_memory)
{
	struct buffer large;

	set_up("", "");
	large = buffer_alloc(&dma, 256 * MIB);
	ASSERT_EQ(0,
		  run(&dma,
		      op_copy(rows_of(&src, 0, 256, 256, 256),
			      rows_of(&large, MIB - 256, 256, 256, MIB), 0)));
	for (int row = 0; row < 256; row++)
		ASSERT_EQ(0, memcmp(src.data + row * 256,
				    large.data + (row + 1) * MIB - 256, 256));
}

TEST_F(sim, memory_out_of_reach_has_its_own_error)
{
	struct buffer high;

	if (!has_24_bit_memory())
		SKIP(return, "this kernel has no memory for a 24-bit device");
	ASSERT_EQ(0, controller_create(RIG, "address_bits=24"));
	ASSERT_EQ(0, controller_bind(RIG, 0, RIG, ""));
	open_rig();
	EXPECT_EQ(0, run(&dma, copy(0, BUFFER_SIZE, 0)));
	EXPECT_TRUE(arrived(0, BUFFER_SIZE));
	EXPECT_REFUSED(dma, ERANGE, UNREACHABLE, "24-bit",
		       try_pin(&dma, map_anonymous(MIB), MIB, 0, &high));
}

/* As on a Raspberry Pi 4: 32 bits of bus, which show only the first memory. */
TEST_F(sim, memory_comes_from_the_window_that_the_bus_shows)
{
	const char *window = "bus_offset=0xff000000 bus_window=0x1000000";

	if (!has_24_bit_memory())
		SKIP(return, "this kernel has no memory in such a window");
	ASSERT_EQ(0, controller_create(RIG, window));
	ASSERT_EQ(0, controller_bind(RIG, 0, RIG, ""));
	open_rig();
	EXPECT_EQ(0, run(&dma, copy(0, BUFFER_SIZE, 0)));
	EXPECT_TRUE(arrived(0, BUFFER_SIZE));
	EXPECT_EQ(0, rig_stat("synced_bytes"));
}

/* Where there is a bounce buffer, no one mapping may be over 256 KiB. */
TEST_F(sim, allocation_of_any_size_is_one_segment_across_its_mappings)
{
	static const size_t lengths[] = { 12 * KIB, 600 * KIB, 1500 * KIB };

	if (is_bouncing())
		SKIP(return, "bounce buffers need not be adjacent");
	set_up("address_bits=32", "");
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		src = buffer_alloc(&dma, lengths[i]);
		dst = buffer_alloc(&dma, lengths[i]);
		fill(src.data, src.length, 1);
		ASSERT_EQ(0, run(&dma, copy(0, lengths[i], 0)));
		EXPECT_TRUE(arrived(0, lengths[i]));
		EXPECT_EQ((long long)i + 1, rig_stat("descriptors"));
	}
}

TEST_F(sim, full_bounce_buffer_has_its_own_error)
{
	struct buffer buffer;
	void *memory = map_anonymous(64 * MIB);
	int ret;

	if (!is_bouncing())
		SKIP(return, "nothing bounces");
	set_up("", "");
	while (!(ret = try_pin(&dma, memory, 64 * MIB, 0, &buffer)))
		;
	EXPECT_REFUSED(dma, ERANGE, UNREACHABLE, "swiotlb", ret);
	EXPECT_EQ(0, run(&dma, copy(0, 64, 0)));
}

TEST_HARNESS_MAIN
