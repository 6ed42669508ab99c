/* The state folder: who holds it, and how much lies in it. Between state_open() and state_close(),
 * any thread may call these, and they may block on the disk. */
#ifndef DAEMON_SYSTEM_STATE_H
#define DAEMON_SYSTEM_STATE_H

#include "proto/base/problem.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>

struct state {
    char path[PATH_MAX];
    int folder; /* a descriptor, which holds the lock */
    int64_t limit;
    atomic_int_least64_t used;
    atomic_int_least64_t deficit, deficit_seen; /* see state_deficit() */
};

/* Makes the folder if it is missing and locks it, but alters nothing in it. A NULL `path` and a
 * `limit` of 0 stand for the defaults. */
bool state_open(struct state *state, const char *path, int64_t limit, struct problem *problem);
void state_close(struct state *state);

/* Whether the folder is still in its place, it and the folder `inner` can be written, and the disk
 * has room. */
bool state_is_usable(struct state *state, const char *inner, struct problem *problem);

/* By how much the disk is, or just was, short of the room that we leave free. We stop before that
 * point, so it is mostly another program's doing. This only asks the kernel for a number. */
int64_t state_deficit(struct state *state);

/* Whether the limit leaves room for that much now. This one does not block. */
bool state_has_room(const struct state *state, int64_t size, struct problem *problem);

/* Counts bytes that are about to be written, or refuses them as PROBLEM_DISK_FULL. */
bool state_reserve(struct state *state, int64_t size, struct problem *problem);
void state_unreserve(struct state *state, int64_t size);

/* Counts bytes that were there at the start, whatever the limit. */
void state_count(struct state *state, int64_t size);

/* The problem for a failed write, from errno. Returns false. */
bool state_write_failed(struct problem *problem);

#define SCRATCH_PREFIX "phosphord-scratch-"

/* A file that lasts no longer than the next start, unless it is linked under another name. */
struct scratch {
    char name[48]; /* within the folder */
    int descriptor;
};

bool state_make_scratch(struct state *state, struct scratch *scratch, struct problem *problem);
void state_remove_scratch(struct state *state, const struct scratch *scratch);

/* At the start: removes the scratch files that a crash left. */
void state_clear_scratch(const struct state *state);

#endif
