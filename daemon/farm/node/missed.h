/* The fronts that this node has lately failed to reach. It leaves their offers to other nodes for a
 * while, and goes on with those of other fronts. Loop thread only. */
#ifndef DAEMON_FARM_NODE_MISSED_H
#define DAEMON_FARM_NODE_MISSED_H

#include <stdbool.h>
#include <stdint.h>

enum {
    MISSED_FRONTS_MAX = 16
};

/* All zero, there is none. A front is known by any of its links. */
struct missed_fronts {
    struct missed_front {
        unsigned long address; /* a checksum of its --public-url */
        int64_t pause_ms, until_ms;
    } fronts[MISSED_FRONTS_MAX];
};

/* After a claim that has failed. Each pause is longer than the last, up to `longest_ms`. */
void missed_add(struct missed_fronts *missed, const char *link, int64_t began_ms, int64_t now_ms,
                int64_t longest_ms);

void missed_remove(struct missed_fronts *missed, const char *link);

bool missed_holds(struct missed_fronts *missed, const char *link, int64_t now_ms);

#endif
