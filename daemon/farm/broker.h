/* The NATS broker: a work queue in JetStream for offers of pieces, and a plain subject on which
 * daemons announce themselves. Nothing that is sent is sure to arrive, so its sender repeats it.
 * libnats blocks, and so runs on other threads; all of this is for the loop thread. */
#ifndef DAEMON_FARM_BROKER_H
#define DAEMON_FARM_BROKER_H

#include "daemon/farm/config.h"

#include <uv.h>

struct broker;

/* Every node takes from the first, and one with CUDA from both. */
enum farm_queue {
    QUEUE_ANY,
    QUEUE_CUDA,
    QUEUE_COUNT
};

/* For answering the broker about an offer that it has delivered. */
struct receipt {
    char subject[256];
};

struct broker_listener {
    void (*on_state)(void *context); /* broker_absence() has changed */
    void (*on_announcement)(void *context, const char *text);
    void (*on_offer)(void *context, const char *text, const struct receipt *receipt);
};

/* Refuses in a build without libnats, and for URLs or files that cannot be used. It does not
 * connect yet. The config must outlive it. */
struct broker *broker_open(const struct farm_config *config, struct problem *problem);

/* From now on it connects, and connects again, by itself. It takes from the first `queues`. */
bool broker_start(struct broker *broker, uv_loop_t *loop, int queues,
                  const struct broker_listener *listener, void *context, struct problem *problem);

/* The listener hears no more. What was sent before still goes out. */
void broker_stop(struct broker *broker);

/* Once the loop has run out, and its handles are closed. Blocks. */
void broker_close(struct broker *broker);

/* Why the work queue cannot be used now, or NULL if it can. */
const char *broker_absence(const struct broker *broker);

void broker_announce(struct broker *broker, const char *text);

/* The broker keeps an offer for a minute at most, and during that minute ignores any other with the
 * same `id`. So to repeat an offer only makes up for one that is missing. */
void broker_offer(struct broker *broker, enum farm_queue queue, const char *id, const char *text);

/* Whether to fetch offers. One may still come just after this is turned off. */
void broker_want(struct broker *broker, bool wanted);

/* An offer is delivered again if none of these three is said of it for the config's timeout. */
void broker_keep(struct broker *broker, const struct receipt *receipt);
void broker_acknowledge(struct broker *broker, const struct receipt *receipt);
void broker_give_back(struct broker *broker, const struct receipt *receipt, int64_t delay_ms);

#endif
