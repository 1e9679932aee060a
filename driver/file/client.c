// SPDX-License-Identifier: GPL-2.0-only
/* An open file on a channel. */
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "file/ioctl.h"
#include "file/uring.h"

/* The open file, or module exit's wait for the work, covers the module_put(). */
static void client_free(struct memdma_client *client)
{
	memdma_tags_fini(&client->tags);
	put_device(&client->channel->dev);
	kfree(client->spare_parsed);
	kfree(client);
	module_put(THIS_MODULE);
}

static void client_free_work(struct work_struct *work)
{
	client_free(container_of(work, struct memdma_client, free_work));
}

static int client_open(struct inode *inode, struct file *file)
{
	struct memdma_channel *channel =
		container_of(inode->i_cdev, struct memdma_channel, cdev);
	struct memdma_client *client;
	int ret;

	/* Whatever the mode, the file moves data: read access is not enough. */
	if (!(file->f_mode & FMODE_READ) || !(file->f_mode & FMODE_WRITE))
		return -EACCES;
	if (memdma_channel_state(channel) == MEMDMA_STATE_UNBOUND)
		return -ENODEV;

	client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);
	if (!client)
		return -ENOMEM;
	__module_get(THIS_MODULE);
	refcount_set(&client->refs, 1);
	client->channel = to_memdma_channel(get_device(&channel->dev));
	xa_init_flags(&client->buffers, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	xa_init_flags(&client->commands, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	memdma_lane_init(&client->lane, channel->queue,
			 &memdma_client_lane_ops);
	INIT_WORK(&client->free_work, client_free_work);

	ret = memdma_tags_init(&client->tags);
	if (!ret && channel->queue->kind->exclusive &&
	    atomic_xchg(&channel->queue->taken, 1))
		ret = -EBUSY;
	if (ret) {
		client_free(client);
		return ret;
	}
	file->private_data = client;
	return stream_open(inode, file);
}

static int client_release(struct inode *inode, struct file *file)
{
	struct memdma_client *client = file->private_data;
	struct memdma_buffer *buffer;
	unsigned long handle;

	memdma_queue_leave(&client->lane);
	atomic_set_release(&client->channel->queue->taken, 0);

	xa_for_each(&client->buffers, handle, buffer)
		memdma_buffer_put(buffer);
	xa_destroy(&client->buffers);
	memdma_commands_destroy(client);
	if (refcount_dec_and_test(&client->refs))
		client_free(client);
	return 0;
}

/* No job is left, and none can come. */
static bool is_finished(struct memdma_client *client)
{
	return READ_ONCE(client->channel->unbound) &&
	       !atomic_read(&client->lane.jobs);
}

static int await_unread(struct memdma_client *client)
{
	DECLARE_WAITQUEUE(on_unbind, current);
	int ret;

	add_wait_queue(&client->channel->changed, &on_unbind);
	ret = wait_event_interruptible(client->lane.retired,
				       atomic64_read(&client->unread) ||
					       is_finished(client));
	remove_wait_queue(&client->channel->changed, &on_unbind);
	if (ret || atomic64_read(&client->unread))
		return ret;

	/* The last job may have left the lane, and not yet have been counted. */
	memdma_queue_lock(client->lane.queue);
	if (is_finished(client) && !atomic64_read(&client->unread))
		ret = -ENODEV;
	memdma_queue_unlock(client->lane.queue);
	return ret;
}

static ssize_t client_read(struct file *file, char __user *buf, size_t count,
			   loff_t *pos)
{
	struct memdma_client *client = file->private_data;
	u64 retired;
	int ret;

	if (count < sizeof(retired))
		return -EINVAL;
	while (!(retired = atomic64_xchg(&client->unread, 0))) {
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		ret = await_unread(client);
		if (ret)
			return ret;
	}
	if (!copy_to_user(buf, &retired, sizeof(retired)))
		return sizeof(retired);

	atomic64_add(retired, &client->unread);
	wake_up_all(&client->lane.retired);
	return -EFAULT;
}

static __poll_t client_poll(struct file *file, poll_table *table)
{
	struct memdma_client *client = file->private_data;
	enum memdma_channel_state state;
	__poll_t events = 0;

	poll_wait(file, &client->lane.retired, table);
	poll_wait(file, &client->channel->changed, table);

	state = memdma_channel_state(client->channel);
	if (atomic64_read(&client->unread))
		events |= EPOLLIN | EPOLLRDNORM;
	if (state == MEMDMA_STATE_DEAD)
		events |= EPOLLERR;
	if (state == MEMDMA_STATE_UNBOUND)
		events |= EPOLLHUP;
	return events;
}

static int client_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct memdma_client *client = file->private_data;

	return memdma_tags_mmap(&client->tags, vma);
}

static void client_show_fdinfo(struct seq_file *seq, struct file *file)
{
	struct memdma_client *client = file->private_data;
	struct memdma_buffer *buffer;
	unsigned int buffers = 0;
	unsigned long handle;
	u64 bytes = 0;

	xa_lock(&client->buffers);
	xa_for_each(&client->buffers, handle, buffer) {
		buffers++;
		bytes += buffer->length;
	}
	xa_unlock(&client->buffers);

	seq_printf(seq, "memdma-channel:\t%s\n",
		   dev_name(&client->channel->dev));
	seq_printf(seq, "memdma-buffers:\t%u\n", buffers);
	seq_printf(seq, "memdma-buffer-bytes:\t%llu\n", bytes);
	seq_printf(seq, "memdma-jobs:\t%u\n", atomic_read(&client->lane.jobs));
}

const struct file_operations memdma_client_fops = {
	.owner = THIS_MODULE,
	.open = client_open,
	.release = client_release,
	.read = client_read,
	.poll = client_poll,
	.mmap = client_mmap,
	.unlocked_ioctl = memdma_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
#ifdef CONFIG_IO_URING
	.uring_cmd = memdma_uring_cmd,
#endif
	.show_fdinfo = client_show_fdinfo,
};
