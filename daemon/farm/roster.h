/* The daemons of the farm, as they have announced themselves. Loop thread only. */
#ifndef DAEMON_FARM_ROSTER_H
#define DAEMON_FARM_ROSTER_H

#include "daemon/farm/broker.h"
#include "daemon/system/random_id.h"
#include "proto/drawing/drawing.h"

#include <jansson.h>
#include <sys/queue.h>

struct member {
    char name[NODE_NAME_SIZE];
    char life[RANDOM_ID_SIZE]; /* is another after each start */
    char version[32], device[DEVICE_NAME_SIZE];
    bool has_cuda, is_front;
    uint32_t address; /* a front's, by front_address() */
    bool is_leaving;
    int slots, busy;
    int64_t heard_ms;
    TAILQ_ENTRY(member) link;
};

/* All are in the order of their names, and this daemon is always among them. */
struct roster {
    TAILQ_HEAD(, member) members;
    struct member self;
};

void roster_init(struct roster *roster);
void roster_release(struct roster *roster);

/* NULL if there is none. */
struct member *roster_find(const struct roster *roster, const char *name);

/* Adds a copy. Without the memory for that, the next announcement will do. */
void roster_add(struct roster *roster, const struct member *member);
void roster_remove(struct roster *roster, struct member *member);

/* Whether the member takes the pieces that this daemon offers there. */
bool roster_serves(const struct roster *roster, const struct member *member, enum farm_queue queue);

/* The slots of all that do. */
int roster_slots(const struct roster *roster, enum farm_queue queue);

bool roster_has_free_slot(const struct roster *roster, enum farm_queue queue);

const char *member_backend(const struct member *member);

/* A new object, as GET /v1/farm shows it. */
json_t *member_describe(const struct member *member);

/* A new text, or NULL. */
char *member_announcement(const struct member *member);
bool member_from_announcement(const char *text, struct member *member);

#endif
