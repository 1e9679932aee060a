// SPDX-License-Identifier: GPL-2.0-only
/* Killing and reloading, again and again, leave nothing behind. */
#include <linux/netlink.h>
#include <sys/socket.h>

#include "harness.h"

/* The rest of the kernel allocates too. One object per kill would be more. */
#define SLAB_NOISE 250

/* What the kernel holds. Slabs are judged by kmemleak too, at the run's end. */
struct holdings {
	long long pinned_pages;
	long long module_refs;
	long long dma_bufs;
	long long bounce_slots;
	long long mappings;
	long long vmalloc_areas;
	long long slab_objects;
};

static long long count_lines(const char *path, const char *word)
{
	FILE *file = fopen(path, "re");
	long long count = 0;
	char line[512];

	must(file);
	while (fgets(line, sizeof(line), file))
		count += !!strstr(line, word);
	fclose(file);
	return count;
}

/* Every object of the driver's comes from one of kmalloc's caches. */
static long long count_slab_objects(void)
{
	long long sum = 0;
	glob_t caches;

	must(!glob("/sys/kernel/slab/kmalloc-*", 0, NULL, &caches));
	for (size_t i = 0; i < caches.gl_pathc; i++) {
		must(!write_file("1", "%s/shrink", caches.gl_pathv[i]));
		sum += read_number("%s/objects", caches.gl_pathv[i]);
	}
	globfree(&caches);
	return sum;
}

static long long optional_number(const char *path)
{
	return access(path, F_OK) ? 0 : read_number("%s", path);
}

static struct holdings take_stock(void)
{
	must(!write_file("1", "/proc/sys/vm/stat_refresh"));
	return (struct holdings){
		read_field("/proc/vmstat", "nr_foll_pin_acquired") -
			read_field("/proc/vmstat", "nr_foll_pin_released"),
		read_number("/sys/module/memdma/refcnt"),
		count_lines(DEBUGFS "/dma_buf/bufinfo", "memdma"),
		optional_number(DEBUGFS "/swiotlb/io_tlb_used"),
		optional_number(DEBUGFS "/dma-api/nr_total_entries") -
			optional_number(DEBUGFS "/dma-api/num_free_entries"),
		count_lines("/proc/vmallocinfo", "memdma_tags_init"),
		count_slab_objects(),
	};
}

static bool is_back_to(const struct holdings *then)
{
	struct holdings now;
	bool back = eventually(
		(now = take_stock(),
		 !memcmp(&now, then, offsetof(struct holdings, slab_objects)) &&
			 now.slab_objects - then->slab_objects < SLAB_NOISE));

	printf("# pins %+lld, module %+lld, dma-bufs %+lld, bounce slots %+lld, mappings %+lld, areas %+lld, slab objects %+lld\n",
	       now.pinned_pages - then->pinned_pages,
	       now.module_refs - then->module_refs,
	       now.dma_bufs - then->dma_bufs,
	       now.bounce_slots - then->bounce_slots,
	       now.mappings - then->mappings,
	       now.vmalloc_areas - then->vmalloc_areas,
	       now.slab_objects - then->slab_objects);
	fflush(stdout);
	return back;
}

SIM_FIXTURE()

/* Jobs of each kind, in each state: issued, queued, and behind a fence. */
static void work_until_killed(int ready)
{
	struct memdma_ioc_submit after = { .flags = MEMDMA_SUBMIT_IN_FENCE };
	struct buffer pinned;

	dma = client_open(RIG);
	src = buffer_alloc(&dma, 8 * KIB);
	pinned = buffer_pin(&dma, 8 * KIB);
	after.in_fence = start_fenced(&dma,
				      op_copy_range(&src, &pinned, 0, 64, 1));
	must(!start_with(&dma, op_copy_range(&pinned, &src, 0, 64, 2), after));
	for (;;) {
		must(!start(&dma, op_copy(rows_of(&src, 0, 40, 8, 16),
					  rows_of(&pinned, 0, 40, 8, 16), 0)));
		close(ready);
		must(!take(&dma, 0, 40 * 8));
	}
}

static void kill_cycles(int cycles)
{
	for (int cycle = 0; cycle < cycles; cycle++) {
		int ready[2];
		pid_t child;
		char none;

		must(!pipe(ready));
		sim_set(cycle % 2 ? "paused=1" : "paused=0");
		child = spawn(work_until_killed(ready[1]));
		close(ready[1]);
		must(!read(ready[0], &none, 1));
		close(ready[0]);
		must(dies_of(child, SIGKILL));
	}
	sim_set("paused=0");
	must(eventually(!rig_stat("queued") && !rig_stat("pinned_bytes")));
}

/* Until what was freed through RCU or a workqueue has gone. */
static struct holdings take_settled_stock(void)
{
	sleep(1);
	return take_stock();
}

TEST_F_TIMEOUT(sim, kill_cycles_leave_nothing, 3600)
{
	struct holdings before;

	rig_build("interleave=0", "depth=4");
	ASSERT_EQ(0, rig_write("timeout_ms", "60000"));
	kill_cycles(4);
	before = take_settled_stock();
	kill_cycles(sized(300, 1000));
	EXPECT_TRUE(is_back_to(&before));
	EXPECT_TRUE(serves_newcomer());
}

static int unload(const char *module)
{
	return syscall(SYS_delete_module, module, O_NONBLOCK) ? -errno : 0;
}

static void unload_both(void)
{
	must(eventually(!unload("memdma")));
	must(!unload("memdma_sim"));
}

static int load(const char *module, const char *parameters)
{
	char path[256];
	int fd, ret;

	snprintf(path, sizeof(path), "%s/%s.ko", getenv("MODULES"), module);
	fd = open(path, O_RDONLY);
	ret = syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;
	close(fd);
	return ret;
}

static void load_as_at_boot(void)
{
	unload_both();
	must(!reap(spawn(execlp("load-memdma", "load-memdma", NULL))));
}

static void use_default_channel(int *fence)
{
	dma = client_open("memdma-sim.0-0");
	src = buffer_alloc(&dma, BUFFER_SIZE);
	dst = buffer_pin(&dma, BUFFER_SIZE);
	fill(src.data, src.length, 1);
	*fence = start_fenced(&dma, copy(0, BUFFER_SIZE, NO_TAG));
	must(fence_wait(*fence) == 1 && arrived(0, BUFFER_SIZE));
	client_close(&dma);
	must(!munmap(src.data, src.length) && !munmap(dst.data, dst.length));
}

TEST_F(sim, fences_and_dma_bufs_hold_the_module)
{
	int fence;

	use_default_channel(&fence);
	close(src.fd);
	usleep(100000);
	EXPECT_EQ(-EWOULDBLOCK, unload("memdma"));
	EXPECT_EQ(1, fence_status(fence));
	close(fence);

	use_default_channel(&fence);
	close(fence);
	usleep(100000);
	EXPECT_EQ(-EWOULDBLOCK, unload("memdma"));
	EXPECT_EQ(-EWOULDBLOCK, unload("memdma_sim"));
	close(src.fd);
	load_as_at_boot();
}

TEST_F(sim, parameter_binds_all_of_its_channels_or_none)
{
	ASSERT_TRUE(eventually(!unload("memdma")));
	EXPECT_EQ(-ENODEV, load("memdma", "channels=memdma-sim.0-0;missing"));
	EXPECT_EQ(0, read_number(SIMULATOR "/memcpy/clients"));
	ASSERT_EQ(
		0,
		load("memdma",
		     "channels=memdma-sim.0-1;memdma-sim.2-0,name=adc,direction=recv"));
	EXPECT_STREQ("copy", read_file(CLASS "/memdma-sim.0-1/kind"));
	EXPECT_STREQ("recv", read_file(CLASS "/adc/kind"));
	load_as_at_boot();
}

static bool announces_a_node(int uevents)
{
	char event[2 * KIB];
	ssize_t length;

	while ((length = recv(uevents, event, sizeof(event), MSG_DONTWAIT)) > 0)
		if (memmem(event, length, "DEVNAME=memdma/", 15))
			return true;
	return false;
}

/* The kernel would free the module under whoever had opened it. */
TEST_F(sim, load_that_fails_shows_no_node)
{
	struct sockaddr_nl kernel = { AF_NETLINK, .nl_groups = 1 };
	int uevents = socket(AF_NETLINK, SOCK_DGRAM, NETLINK_KOBJECT_UEVENT);

	ASSERT_TRUE(eventually(!unload("memdma")));
	ASSERT_EQ(0, bind(uevents, (struct sockaddr *)&kernel, sizeof(kernel)));
	EXPECT_EQ(-ENODEV, load("memdma", "channels=memdma-sim.0-0;missing"));
	EXPECT_FALSE(announces_a_node(uevents));
	ASSERT_EQ(0, load("memdma", "channels=memdma-sim.0-0"));
	EXPECT_TRUE(announces_a_node(uevents));
	load_as_at_boot();
}

TEST_F(sim, parameter_binds_72_channels)
{
	char line[4 * KIB] = "channels=", name[32];

	ASSERT_TRUE(eventually(!unload("memdma")));
	for (int i = 0; i < 72; i++) {
		snprintf(name, sizeof(name), RIG "-%d", i / 4);
		if (i % 4 == 0)
			ASSERT_EQ(0, controller_create(name, "channels=4"));
		snprintf(strchr(line, 0), sizeof(line) - strlen(line),
			 "%s-%d,name=" RIG "-channel-%d;",
			 read_file(SIMULATOR "/%s/dev_name", name), i % 4, i);
	}
	ASSERT_EQ(0, load("memdma", line));
	EXPECT_STREQ("ready", read_file(CLASS "/" RIG "-channel-71/state"));
	EXPECT_TRUE(rig_remove());
	load_as_at_boot();
}

static void load_cycles(int cycles)
{
	for (int cycle = 0; cycle < cycles; cycle++) {
		int fence;

		use_default_channel(&fence);
		close(fence);
		close(src.fd);
		unload_both();
		must(!load("memdma_sim", ""));
		must(!load("memdma", "channels=memdma-sim.0-0"));
	}
}

TEST_F_TIMEOUT(sim, load_cycles_leave_nothing, 3600)
{
	struct holdings before;

	load_cycles(1);
	before = take_settled_stock();
	load_cycles(sized(5, 50));
	EXPECT_TRUE(is_back_to(&before));
	load_as_at_boot();
}

TEST_HARNESS_MAIN
