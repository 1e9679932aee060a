// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "rig.h"

/* The plain simulator is in no table, and would get the cautious defaults. */
#define TRUSTING "depth=64 interleave=1 residue=1 stop=terminate"

#define open_formatted(flags, format)                           \
	({                                                      \
		char path_[PATH_MAX];                           \
		va_list args_;                                  \
                                                                \
		va_start(args_, format);                        \
		vsnprintf(path_, sizeof(path_), format, args_); \
		va_end(args_);                                  \
		open(path_, (flags) | O_CLOEXEC);               \
	})

int write_file(const char *text, const char *path_format, ...)
{
	int fd = open_formatted(O_WRONLY, path_format), ret;

	if (fd < 0)
		return -errno;
	ret = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

/* Valid until the next call, and without its last newline. */
static const char *read_and_close(int fd)
{
	static __thread char text[64 * KIB];
	size_t length = 0;
	ssize_t got;

	must(fd >= 0);
	while ((got = read(fd, text + length, sizeof(text) - 1 - length)) > 0)
		length += got;
	must(!got);
	close(fd);
	text[length - (length && text[length - 1] == '\n')] = '\0';
	return text;
}

const char *read_file(const char *path_format, ...)
{
	return read_and_close(open_formatted(O_RDONLY, path_format));
}

long long read_number(const char *path_format, ...)
{
	return strtoll(read_and_close(open_formatted(O_RDONLY, path_format)),
		       NULL, 10);
}

long long read_field(const char *path, const char *key)
{
	const char *found = strstr(read_file("%s", path), key);

	must(found);
	return strtoll(found + strlen(key), NULL, 10);
}

bool is_simulated(void)
{
	return !access(SIMULATOR, F_OK);
}

bool is_bouncing(void)
{
	const char *option = strstr(read_file("/proc/cmdline"), "swiotlb=");

	return option && memmem(option, strcspn(option, " "), "force", 5);
}

bool has_24_bit_memory(void)
{
	return !is_bouncing() && strstr(read_file("/proc/buddyinfo"), " DMA ");
}

void controller_set(const char *controller, const char *settings)
{
	char key[32], value[32];
	int length;

	while (sscanf(settings, " %31[^=]=%31s%n", key, value, &length) == 2) {
		must(!write_file(value, SIMULATOR "/%s/%s", controller, key));
		settings += length;
	}
	must(!settings[strspn(settings, " ")]);
}

int controller_create(const char *controller, const char *settings)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), SIMULATOR "/%s", controller);
	must(!mkdir(path, 0755));
	controller_set(controller, settings);
	return write_file("1", "%s/live", path);
}

int controller_bind_plain(const char *controller, int index, const char *node,
			  const char *options)
{
	char line[256];

	snprintf(line, sizeof(line), "%s-%d name=%s %s",
		 read_file(SIMULATOR "/%s/dev_name", controller), index, node,
		 options);
	return write_file(line, CLASS "/bind");
}

int controller_bind(const char *controller, int index, const char *node,
		    const char *options)
{
	char line[192];

	snprintf(line, sizeof(line), TRUSTING " %s", options);
	return controller_bind_plain(controller, index, node, line);
}

void rig_build(const char *settings, const char *options)
{
	if (!is_simulated()) {
		must(!*settings && !*options);
		return;
	}
	must(!controller_create(RIG, settings));
	must(!controller_bind(RIG, 0, RIG, options));
}

static bool for_each_match(const char *pattern, bool (*fn)(const char *path))
{
	bool all = true;
	glob_t matches;

	if (glob(pattern, 0, NULL, &matches))
		return true;
	for (size_t i = 0; i < matches.gl_pathc; i++)
		all &= fn(matches.gl_pathv[i]);
	globfree(&matches);
	return all;
}

static bool complain(const char *path, const char *complaint)
{
	fprintf(stderr, "# %s: %s\n", path, complaint);
	return false;
}

static bool mend_controller(const char *path)
{
	controller_set(basename(path),
		       "paused=0 latency_us=0 fault_skip=0 fail_terminates=0");
	write_file("1", "%s/release_held", path);
	return true;
}

static bool node_drains(const char *path)
{
	return eventually(!read_number("%s/stats/queued", path) &&
			  !read_number("%s/stats/pinned_bytes", path)) ||
	       complain(path, "still has jobs or buffers");
}

static bool remove_node(const char *path)
{
	bool drained;

	if (!strcmp(read_file("%s/state", path), "dead"))
		write_file("1", "%s/reset", path);
	drained = node_drains(path);
	must(!write_file(basename(path), CLASS "/unbind"));
	return drained;
}

static bool remove_controller(const char *path)
{
	bool obeyed = !read_number("%s/violations", path);

	must(eventually(!write_file("0", "%s/live", path)));
	must(!rmdir(path));
	return obeyed || complain(path, "the driver broke one of its limits");
}

bool rig_remove(void)
{
	char path[PATH_MAX];
	bool clean;

	if (!is_simulated()) {
		snprintf(path, sizeof(path), CLASS "/%s", rig_node());
		return node_drains(path);
	}
	for_each_match(SIMULATOR "/" RIG "*", mend_controller);
	clean = for_each_match(CLASS "/" RIG "*", remove_node);
	return for_each_match(SIMULATOR "/" RIG "*", remove_controller) &&
	       clean;
}

const char *rig_node(void)
{
	static glob_t nodes;

	if (is_simulated())
		return RIG;
	/* A board's controllers are named after their addresses. */
	if (!nodes.gl_pathc)
		must(!glob("/dev/memdma/*.dma*", 0, NULL, &nodes));
	return basename(nodes.gl_pathv[0]);
}

long long rig_stat(const char *name)
{
	return read_number(CLASS "/%s/stats/%s", rig_node(), name);
}

int rig_write(const char *attribute, const char *text)
{
	return write_file(text, CLASS "/%s/%s", rig_node(), attribute);
}

const char *rig_state(void)
{
	return read_file(CLASS "/%s/state", rig_node());
}

void sim_set(const char *settings)
{
	controller_set(RIG, settings);
}

long long sim_count(const char *counter)
{
	return read_number(SIMULATOR "/" RIG "/%s", counter);
}
