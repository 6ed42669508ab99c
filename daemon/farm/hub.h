/* The inside of daemon/farm/.
 *
 *   farm.c      the clock, the announcements, and where a job runs; status.c shows all that
 *   roster.c    who else is there
 *   messages.c  what front and node say of a piece; packing.c has the piece's own bytes
 *   nats/       the broker, behind broker.h
 *   front/      split.c cuts a job's run and joins it, with cutting.c's sizes; pieces.c knows who
 *               has each piece, and offers again what is missing; turns.c is fair to tenants,
 *               and reach.c notices when no node gets through
 *   node/       lease.c takes a piece, from the offer to its delivery; drawing.c makes its file,
 *               input.c keeps a job's files for its next piece, and missed.c the fronts
 *               that do not answer
 *
 * Only the front's store is sure of anything. Whatever else is lost is noticed by its silence. */
#ifndef DAEMON_FARM_HUB_H
#define DAEMON_FARM_HUB_H

#include "daemon/farm/farm.h"
#include "daemon/farm/node/missed.h"
#include "daemon/farm/roster.h"

#define OUT_OF_REACH                                                                               \
    "idle nodes take none of this front's pieces; see that they can reach its --public-url"

enum {
    FARM_TICK_MS = 250
};

enum piece_fate {
    FATE_DELIVERED,
    FATE_LOST, /* its node fell silent or left */
    FATE_FAILED,
    FATE_COUNT
};

struct farm {
    struct farm_config config;
    struct resources *resources;
    struct broker *broker;
    struct roster roster;
    void (*on_room)(void *context);
    void *context;
    bool is_running;

    /* It counts ticks, so a daemon that was paused does not find that all others fell silent. */
    int64_t clock_ms;
    int64_t beat_ms; /* between a daemon's signs of life */
    uv_timer_t tick;
    int64_t announced_ms;
    int home_runs;
    bool has_namesake;

    /* The front's */
    LIST_HEAD(, split) splits;
    int64_t fates[FATE_COUNT]; /* of its pieces */
    uint64_t turns;            /* claims that it has granted */
    int64_t displaced_ms;      /* when a job last gave way to another tenant's */
    int64_t ignored_ms;        /* for how long idle nodes have claimed nothing */
    int64_t probed_ms;
    bool is_out_of_reach;

    /* The node's */
    LIST_HEAD(, lease) leases;
    LIST_HEAD(, job_input) inputs;
    int lease_count;
    int64_t rest_ms, rest_ends_ms; /* it takes no offer for a while after a setback */
    struct missed_fronts missed;
    int64_t pieces_drawn;
};

/* farm.c */

enum farm_queue farm_queue_for(const struct farm *farm, const struct settings *settings);

/* Refuses while no node could be handed a piece there. */
bool farm_can_offer(const struct farm *farm, enum farm_queue queue, struct problem *lack);

int farm_free_slots(const struct farm *farm);

/* After any change to what this daemon is busy with. */
void farm_review_load(struct farm *farm);

/* front/pieces.c */

void splits_tick(struct farm *farm);

/* What that node held is offered again. */
void splits_forget_node(struct farm *farm, const char *name);

struct piece_counts {
    int offered, taken;
};

struct piece_counts splits_count(const struct farm *farm);

/* node/lease.c */

void lease_begin(struct farm *farm, const char *link, const struct receipt *receipt);

/* A job's files have come, or have failed to. */
void leases_review(struct farm *farm);

void leases_tick(struct farm *farm);
void leases_stop(struct farm *farm);

#endif
