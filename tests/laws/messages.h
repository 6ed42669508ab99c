/* Valid worker messages, for tests to spoil. */
#ifndef TESTS_LAWS_MESSAGES_H
#define TESTS_LAWS_MESSAGES_H

#include "proto/worker/message.h"

enum {
    EXAMPLE_SHARED_SIZE = 1 << 20
};

struct order example_order(enum order_kind kind);

/* A successful answer to example_order(). */
struct worker_reply example_reply(enum order_kind kind);

#endif
