/* A build without libnats has no broker to call any of these on, except the first. */
#include "daemon/farm/broker.h"

#ifndef WITH_NATS

struct broker *broker_open(const struct farm_config *config, struct problem *problem)
{
    (void)config;
    problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                "--farm is given, but this phosphord was built without the farm; install "
                "libnats-dev 3.4 or newer, and build it again");
    return NULL;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* NOLINTBEGIN(misc-unused-parameters) */
/* clang-format off */
bool broker_start(struct broker *broker, uv_loop_t *loop, int queues,
                  const struct broker_listener *listener, void *context, struct problem *problem) { return false; }
void broker_stop(struct broker *broker) {}
void broker_close(struct broker *broker) {}
const char *broker_absence(const struct broker *broker) { return ""; }
void broker_announce(struct broker *broker, const char *text) {}
void broker_offer(struct broker *broker, enum farm_queue queue, const char *id, const char *text) {}
void broker_want(struct broker *broker, bool wanted) {}
void broker_keep(struct broker *broker, const struct receipt *receipt) {}
void broker_acknowledge(struct broker *broker, const struct receipt *receipt) {}
void broker_give_back(struct broker *broker, const struct receipt *receipt, int64_t delay_ms) {}
/* clang-format on */
/* NOLINTEND(misc-unused-parameters) */

#endif
