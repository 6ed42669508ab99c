/* The one account of --max-memory: what work has reserved, and what the bodies of requests hold on
 * their way in, as uploads, and while their JSON is parsed. Any thread. */
#ifndef DAEMON_SYSTEM_LEDGER_H
#define DAEMON_SYSTEM_LEDGER_H

#include "proto/base/limits.h"

#include <stdatomic.h>
#include <stdbool.h>

enum {
    /* The first bytes of bodies are not counted. So a job can be sent while work holds all memory,
     * and work that needs all of it is not kept out by its own upload. */
    LEDGER_ALLOWANCE = 16 << 20
};

/* All zero at first. */
struct ledger {
    atomic_int_least64_t work; /* the queue keeps this */
    atomic_int_least64_t bodies;
};

/* What bodies leave of --max-memory for all work together. */
int64_t ledger_room_for_work(const struct ledger *ledger, const struct limits *limits);

/* For bytes that a body cannot do without. */
bool ledger_take(struct ledger *ledger, const struct limits *limits, int64_t bytes);

/* For bytes that could go to disk as well, which get only a small share. */
bool ledger_take_spare(struct ledger *ledger, const struct limits *limits, int64_t bytes);

void ledger_give_back(struct ledger *ledger, int64_t bytes);

#endif
