/* Named scopes in the state folder. Each is one JSON record, which a rename replaces:
 *
 *   scopes/NAME.json, or NAME@TENANT.json    the record; NAME.json.new while it is written
 *   scopes/ID.0 and on                       its files, under a random ID that the record names
 *
 * Any thread, and all but scope_store_describe() may block. */
#ifndef DAEMON_LIVE_STORE_H
#define DAEMON_LIVE_STORE_H

#include "daemon/live/scopes.h"
#include "daemon/live/setup.h"
#include "daemon/system/random_id.h"

struct stored_files {
    char id[RANDOM_ID_SIZE];
    int count;
    int64_t bytes; /* that count against the state folder and the tenant */
};

struct scope_identity {
    struct tenant *tenant;
    char id[SCOPE_NAME_MAX + 1];
    char share_id[RANDOM_ID_SIZE]; /* in its signed path; no later scope has the same */
};

/* A new record. NULL if memory has run out. */
json_t *scope_store_describe(const struct scope_identity *identity, const struct setup *setup,
                             const struct file_list *files, const char *files_id);

/* Keeps the uploads under `stored->id`. What it has counted there needs removing after a failure.
 */
bool scope_store_keep_files(struct state *state, struct tenant *tenant,
                            const struct file_list *files, struct stored_files *stored,
                            struct problem *problem);
void scope_store_remove_files(struct state *state, struct tenant *tenant,
                              const struct stored_files *stored);

/* Writes a record beside the one in force. One of the next two follows. */
bool scope_store_prepare(struct state *state, const struct scope_identity *identity,
                         const json_t *record, struct problem *problem);
bool scope_store_commit(struct state *state, const struct scope_identity *identity,
                        struct problem *problem);
void scope_store_discard(struct state *state, const struct scope_identity *identity);

bool scope_store_remove(struct state *state, const struct scope_identity *identity,
                        struct problem *problem);

struct stored_scope {
    struct scope_identity identity;
    struct fields fields;
    struct file_list files; /* which the taker takes over */
    struct stored_files stored;
};

typedef void stored_scope_taker(void *context, const struct stored_scope *scope);

/* Loop thread, at the start. Removes what a crash left. A record that cannot be read is logged, and
 * stays as it is with all files. */
void scope_store_load(struct resources *resources, stored_scope_taker *take, void *context);

#endif
