/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMDMA_BIND_H
#define MEMDMA_BIND_H

#include "channel/channel.h"

int memdma_bind_init(void);
/* Adds the nodes of the channels so far, once loading can no longer fail. */
void memdma_bind_publish(void);
void memdma_bind_exit(void);

/* Takes over @chan, even if it fails. */
int memdma_bind(struct dma_chan *chan, const struct memdma_config *config);
void memdma_unbind_owned(struct device *owner);

int memdma_of_init(void);
void memdma_of_exit(void);

#endif
