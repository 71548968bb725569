/* The order among streams, events and the host. For streams.c, which decides what each record means. */
#pragma once

#include "analyzer/model/streams.h"

void stream_order_init(struct streams *streams);
void stream_order_clear(struct streams *streams);

/* Made on first sight. */
struct stream *stream_find(struct streams *streams, uint64_t id);

/* The same, ready for more work: it follows all that it does without being told. NULL if there are too many. */
struct stream *stream_use(struct streams *streams, uint64_t id);

/* The epoch that was current at `time`. */
struct epoch stream_epoch_at(const struct stream *stream, uint64_t time);

void stream_record_event(struct streams *streams, struct stream *stream, uint64_t event);
void stream_forget_event(struct streams *streams, uint64_t event);

/* `waiter` may be the host. Returns the capture in which the event was recorded, if that is still going on. */
struct capture *stream_wait_event(struct streams *streams, struct stream *waiter, uint64_t event,
                                  const struct moment *at);

/* The host waits. Device 0 stands for all. */
void stream_sync(struct streams *streams, struct stream *stream, const struct moment *at);
void stream_sync_device(struct streams *streams, uint16_t device);
