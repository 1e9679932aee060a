// SPDX-License-Identifier: GPL-2.0-only
/*
 * Our pages as a dma-buf. It knows of no file and no channel, and so outlives
 * both. memdma's own jobs do not attach to it: they map the pages themselves,
 * so as to sync only what they touch.
 */
#include <linux/dma-buf.h>
#include <linux/dma-resv.h>
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "memory/pages.h"

struct exported {
	struct memdma_pages *pages;
	/* Protects the rest, which CPU access uses without the dma_resv. */
	struct mutex lock;
	struct list_head mappings;
	/* The kernel's view, or NULL. The dma-buf core counts its users. */
	void *vaddr;
};

struct mapping {
	struct list_head node;
	struct device *dev;
	enum dma_data_direction direction;
	struct sg_table table;
};

static struct sg_table *export_map(struct dma_buf_attachment *attachment,
				   enum dma_data_direction direction)
{
	struct exported *exported = attachment->dmabuf->priv;
	struct device *dev = attachment->dev;
	size_t max_segment = min_t(size_t, dma_max_mapping_size(dev),
				   dma_get_max_seg_size(dev));
	struct mapping *mapping = kzalloc(sizeof(*mapping), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!mapping)
		return ERR_PTR(-ENOMEM);
	/* On Arm, a sync for that alone discards the zeros of new pages. */
	if (direction == DMA_FROM_DEVICE)
		direction = DMA_BIDIRECTIONAL;
	mapping->dev = dev;
	mapping->direction = direction;

	ret = sg_alloc_table_from_pages_segment(&mapping->table,
						exported->pages->pages,
						exported->pages->count, 0,
						attachment->dmabuf->size,
						max(max_segment,
						    (size_t)PAGE_SIZE),
						GFP_KERNEL_ACCOUNT);
	if (ret)
		goto free_mapping;
	/* Only so does the DMA API let a mapping overlap our channels' own. */
	ret = dma_map_sgtable(dev, &mapping->table, direction,
			      DMA_ATTR_SKIP_CPU_SYNC);
	if (ret)
		goto free_table;
	dma_sync_sgtable_for_device(dev, &mapping->table, direction);

	mutex_lock(&exported->lock);
	list_add(&mapping->node, &exported->mappings);
	mutex_unlock(&exported->lock);
	return &mapping->table;

free_table:
	sg_free_table(&mapping->table);
free_mapping:
	kfree(mapping);
	return ERR_PTR(ret);
}

static void export_unmap(struct dma_buf_attachment *attachment,
			 struct sg_table *table,
			 enum dma_data_direction direction)
{
	struct mapping *mapping = container_of(table, struct mapping, table);
	struct exported *exported = attachment->dmabuf->priv;

	mutex_lock(&exported->lock);
	list_del(&mapping->node);
	mutex_unlock(&exported->lock);

	dma_unmap_sgtable(mapping->dev, table, mapping->direction, 0);
	sg_free_table(table);
	kfree(mapping);
}

static int export_begin_cpu_access(struct dma_buf *dmabuf,
				   enum dma_data_direction direction)
{
	struct exported *exported = dmabuf->priv;
	struct mapping *mapping;
	long ret;

	/* The core waits too, but only afterwards: too late to invalidate. */
	ret = dma_resv_wait_timeout(dmabuf->resv,
				    dma_resv_usage_rw(direction !=
						      DMA_FROM_DEVICE),
				    true, MAX_SCHEDULE_TIMEOUT);
	if (ret < 0)
		return ret;

	mutex_lock(&exported->lock);
	list_for_each_entry(mapping, &exported->mappings, node)
		dma_sync_sgtable_for_cpu(mapping->dev, &mapping->table,
					 mapping->direction);
	if (exported->vaddr)
		invalidate_kernel_vmap_range(exported->vaddr, dmabuf->size);
	mutex_unlock(&exported->lock);
	return 0;
}

static int export_end_cpu_access(struct dma_buf *dmabuf,
				 enum dma_data_direction direction)
{
	struct exported *exported = dmabuf->priv;
	struct mapping *mapping;

	mutex_lock(&exported->lock);
	if (exported->vaddr)
		flush_kernel_vmap_range(exported->vaddr, dmabuf->size);
	list_for_each_entry(mapping, &exported->mappings, node)
		dma_sync_sgtable_for_device(mapping->dev, &mapping->table,
					    mapping->direction);
	mutex_unlock(&exported->lock);
	return 0;
}

static int export_mmap(struct dma_buf *dmabuf, struct vm_area_struct *vma)
{
	const struct exported *exported = dmabuf->priv;
	struct memdma_pages *pages = exported->pages;

	/* A private copy would silently part from what the controller sees. */
	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (!pages->block.cma)
		return vm_map_pages(vma, pages->pages, pages->count);

	/* By frame, as CMA takes no page back that someone still has pinned. */
	return remap_pfn_range(vma, vma->vm_start,
			       page_to_pfn(pages->pages[0]) + vma->vm_pgoff,
			       vma->vm_end - vma->vm_start, vma->vm_page_prot);
}

/* For importers that move the bytes with the CPU, as USB cameras' drivers do. */
static int export_vmap(struct dma_buf *dmabuf, struct iosys_map *map)
{
	struct exported *exported = dmabuf->priv;
	void *vaddr = vmap(exported->pages->pages, exported->pages->count,
			   VM_MAP, PAGE_KERNEL);

	if (!vaddr)
		return -ENOMEM;
	mutex_lock(&exported->lock);
	exported->vaddr = vaddr;
	mutex_unlock(&exported->lock);
	iosys_map_set_vaddr(map, vaddr);
	return 0;
}

static void export_vunmap(struct dma_buf *dmabuf, struct iosys_map *map)
{
	struct exported *exported = dmabuf->priv;

	mutex_lock(&exported->lock);
	exported->vaddr = NULL;
	mutex_unlock(&exported->lock);
	vunmap(map->vaddr);
}

static void export_release(struct dma_buf *dmabuf)
{
	struct exported *exported = dmabuf->priv;

	memdma_pages_free(exported->pages);
	kfree(exported);
}

static const struct dma_buf_ops export_ops = {
	.map_dma_buf = export_map,
	.unmap_dma_buf = export_unmap,
	.begin_cpu_access = export_begin_cpu_access,
	.end_cpu_access = export_end_cpu_access,
	.mmap = export_mmap,
	.vmap = export_vmap,
	.vunmap = export_vunmap,
	.release = export_release,
};

struct dma_buf *memdma_export(struct memdma_pages *pages)
{
	struct exported *exported = kzalloc(sizeof(*exported),
					    GFP_KERNEL_ACCOUNT);
	DEFINE_DMA_BUF_EXPORT_INFO(info);
	struct dma_buf *dmabuf;

	if (!exported)
		return ERR_PTR(-ENOMEM);
	exported->pages = pages;
	mutex_init(&exported->lock);
	INIT_LIST_HEAD(&exported->mappings);

	info.ops = &export_ops;
	info.size = pages->count << PAGE_SHIFT;
	info.flags = O_RDWR;
	info.priv = exported;
	dmabuf = dma_buf_export(&info);
	if (IS_ERR(dmabuf))
		kfree(exported);
	return dmabuf;
}

struct memdma_pages *memdma_exported_pages(struct dma_buf *dmabuf)
{
	struct exported *exported = dmabuf->priv;

	return dmabuf->ops == &export_ops ? exported->pages : NULL;
}
