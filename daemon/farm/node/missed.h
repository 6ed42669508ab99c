/* The fronts that this node has lately failed to reach. It leaves their offers to other nodes for a
 * while, and goes on with those of other fronts. Loop thread only. */
#ifndef DAEMON_FARM_NODE_MISSED_H
#define DAEMON_FARM_NODE_MISSED_H

#include "daemon/farm/roster.h"

enum {
    MISSED_FRONTS_MAX = 16
};

/* A checksum of a front's --public-url, from that or from any of its links. */
uint32_t front_address(const char *link);

/* All zero, there is none. */
struct missed_fronts {
    struct missed_front {
        uint32_t address;
        int64_t pause_ms, until_ms;
    } fronts[MISSED_FRONTS_MAX];
};

/* After a claim that has failed. Each pause is longer than the last, up to `longest_ms`. */
void missed_add(struct missed_fronts *missed, uint32_t address, int64_t began_ms, int64_t now_ms,
                int64_t longest_ms);

void missed_remove(struct missed_fronts *missed, uint32_t address);

/* 0 for a front that may be asked. */
int64_t missed_pause_left(struct missed_fronts *missed, uint32_t address, int64_t now_ms);

/* Whether there are fronts, and none may be asked. To fetch offers would then only delay them. */
bool missed_are_all(struct missed_fronts *missed, const struct roster *roster, int64_t now_ms);

#endif
