/* The records of jobs, in SQLite. docs/store.md describes the format, which every later release
 * must read. Changes are made on the thread pool, one at a time and in order, and each is safe from
 * a power cut when its callback runs. Loop thread only. */
#ifndef DAEMON_JOBS_STORE_H
#define DAEMON_JOBS_STORE_H

#include "daemon/jobs/files.h"
#include "daemon/jobs/record.h"
#include "daemon/system/resources.h"

#include <sys/queue.h>

struct store;

/* Blocks. Refuses a newer format, and files of jobs whose database is gone, before it writes
 * anything; else makes whatever is missing. */
struct store *store_open(struct resources *resources, struct problem *problem);
void store_close(struct store *store);

/* The folder of the jobs' files. */
int store_folder(const struct store *store);

/* Blocks. Hands over each record, oldest first, until `take` fails. */
typedef bool record_taker(void *context, struct job_record *record, struct problem *problem);
bool store_load(struct store *store, record_taker *take, void *context, struct problem *problem);

/* Blocks. Likewise; `take` gets the texts, of which any may be NULL if memory has run out. */
typedef bool webhook_taker(void *context, struct webhook_record record);
bool store_load_webhooks(struct store *store, webhook_taker *take, void *context,
                         struct problem *problem);

/* Blocks, and only before the first change. Whether that job was deleted lately. */
bool store_has_deleted(struct store *store, const char *id);

/* `problem` is NULL if the change was made. */
typedef void store_callback(void *context, const struct problem *problem);

/* Its owner fills in the first two members, and keeps it in place until the callback. */
struct store_change {
    store_callback *on_done;
    void *context;

    char *sql;
    const char *id;
    bool makes_room; /* on a full disk the job's files go first, if that is the only way */
    STAILQ_ENTRY(store_change) link;
};

/* The record must outlive each of these changes, but may be altered at once. */

void store_add(struct store *store, struct store_change *change, const struct job_record *record);

/* For a job that has reached another stage, and is not being removed. */
void store_replace(struct store *store, struct store_change *change,
                   const struct job_record *record);

/* The job's files must be safe this far. */
void store_checkpoint(struct store *store, struct store_change *change,
                      const struct job_record *record, struct progress safe);

/* Forgets its URLs, and in the same transaction adds its webhook, unless that is NULL. */
void store_end(struct store *store, struct store_change *change, const struct job_record *record,
               enum job_state state, const struct webhook_record *webhook);

/* Leaves a note of the id for a while, which shows that its files are leftovers. */
void store_remove(struct store *store, struct store_change *change, const struct job_record *record,
                  int64_t now_ms);

void store_put_off_webhook(struct store *store, struct store_change *change,
                           const struct webhook_record *webhook);
void store_remove_webhook(struct store *store, struct store_change *change,
                          const struct webhook_record *webhook);

#endif
