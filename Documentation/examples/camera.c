// SPDX-License-Identifier: MIT
/*
 * camera [DEVICE [WIDTH HEIGHT]]: captures YUYV frames straight into a channel's
 * memory, and crops the middle out of each on that channel.
 */
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/videodev2.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "example.h"

enum {
	BUFFERS = 4,
	FRAMES = 8,
	PIXEL = 2
};

#define CAPTURE .type = V4L2_BUF_TYPE_VIDEO_CAPTURE
#define DMABUF CAPTURE, .memory = V4L2_MEMORY_DMABUF
#define ASK(request, args) \
	(ioctl(video, request, args) ? err(1, #request) : (void)0)

static int video;
static struct memdma *dma;
static struct v4l2_pix_format picture;

static struct frame {
	struct memdma_memref rows;
	int fd;
} frames[VIDEO_MAX_FRAME];

static void create(struct frame *frame)
{
	const int64_t sizes[] = { (picture.sizeimage + picture.bytesperline -
				   1) / picture.bytesperline,
				  picture.bytesperline };

	must(memdma_shape(1, 2, sizes, &frame->rows));
	/* Many cameras need contiguous memory, and the others do not mind. */
	if (memdma_alloc_with(dma, NULL, MEMDMA_BUFFER_CONTIGUOUS,
			      &frame->rows)) {
		warnx("%s; trying scattered memory", memdma_error());
		must(memdma_alloc(dma, NULL, &frame->rows));
	}
	must(memdma_export(dma, &frame->rows, &frame->fd, NULL));
}

static void enqueue(unsigned int index)
{
	struct v4l2_buffer buffer = { .index = index,
				      DMABUF,
				      .m.fd = frames[index].fd };

	ASK(VIDIOC_QBUF, &buffer);
}

static unsigned int dequeue(void)
{
	struct v4l2_buffer buffer = { DMABUF };

	ASK(VIDIOC_DQBUF, &buffer);
	return buffer.index;
}

static unsigned int start_camera(const char *device, char **size)
{
	struct v4l2_requestbuffers queue = { .count = BUFFERS, DMABUF };
	struct v4l2_format format = { CAPTURE };

	video = open(device, O_RDWR | O_CLOEXEC);
	if (video < 0)
		err(1, "%s", device);
	ASK(VIDIOC_G_FMT, &format);
	format.fmt.pix.pixelformat = V4L2_PIX_FMT_YUYV;
	if (size) {
		format.fmt.pix.width = strtoul(size[0], NULL, 10);
		format.fmt.pix.height = strtoul(size[1], NULL, 10);
		format.fmt.pix.bytesperline = 0;
	}
	ASK(VIDIOC_S_FMT, &format);
	picture = format.fmt.pix;
	if (picture.pixelformat != V4L2_PIX_FMT_YUYV)
		errx(1, "%s has no YUYV", device);

	ASK(VIDIOC_REQBUFS, &queue);
	for (unsigned int i = 0; i < queue.count; i++) {
		create(&frames[i]);
		enqueue(i);
	}
	ASK(VIDIOC_STREAMON, &queue.type);
	return queue.count;
}

/* The crop is the frame's middle, and the camera has written there. */
static bool is_right(const uint8_t *middle, const uint8_t *crop, int64_t rows,
		     int64_t bytes)
{
	uint8_t seen = 0;

	for (int64_t row = 0; row < rows; row++, crop += bytes) {
		if (memcmp(middle + row * picture.bytesperline, crop, bytes))
			return false;
		seen |= crop[0] | crop[1];
	}
	return seen;
}

/* The camera may not snoop, so the CPU announces its own reads of a frame. */
static void sync_frame(const struct frame *frame, uint64_t when)
{
	struct dma_buf_sync args = { when | DMA_BUF_SYNC_READ };

	if (ioctl(frame->fd, DMA_BUF_IOCTL_SYNC, &args))
		err(1, "cannot sync a frame");
}

int main(int argc, char **argv)
{
	const struct memdma_options options = { .engine =
							MEMDMA_ENGINE_KERNEL };
	struct memdma_memref middle, crop, tag;
	int64_t rows, bytes, top, left;
	unsigned int count;

	must(memdma_open(&dma, &options));
	count = start_camera(argc > 1 ? argv[1] : "/dev/video0",
			     argc > 3 ? &argv[2] : NULL);

	/* Two pixels share their colour, so cut between pairs. */
	top = picture.height / 4;
	left = (int64_t)(picture.width / 8) * 2 * PIXEL;
	rows = 2 * top;
	bytes = 2 * left;
	must(memdma_shape(1, 2, MEMDMA_LIST(rows, bytes), &crop));
	must(memdma_alloc(dma, NULL, &crop));
	must(memdma_alloc(dma, "memref<i32>", &tag));

	for (int i = 0; i < FRAMES; i++) {
		unsigned int index = dequeue();
		const uint8_t *first = frames[index].rows.data;

		must(memdma_subview(&frames[index].rows, MEMDMA_LIST(top, left),
				    MEMDMA_LIST(rows, bytes), NULL, &middle));
		must(memdma_copy(dma, &middle, &crop, MEMDMA_AT(&tag)));
		must(memdma_wait(dma, MEMDMA_AT(&tag), rows * bytes));
		sync_frame(&frames[index], DMA_BUF_SYNC_START);
		if (!is_right(first + top * picture.bytesperline + left,
			      crop.data, rows, bytes))
			errx(1, "frame %d is wrong", i);
		sync_frame(&frames[index], DMA_BUF_SYNC_END);
		memset(crop.data, 0, rows * bytes);
		enqueue(index);
	}

	close(video);
	for (unsigned int i = 0; i < count; i++)
		close(frames[i].fd);
	printf("cropped %d frames of %ux%u\n", FRAMES, picture.width,
	       picture.height);
	print_engine(dma);
	memdma_close(dma);
}
