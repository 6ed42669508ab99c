#include "daemon/jobs/store.h"

#include "daemon/jobs/rows.h"
#include "daemon/jobs/schema.h"
#include "daemon/system/task.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <nettle/base16.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUSY_TIMEOUT_MS = 5000, /* for someone who writes with the sqlite3 program */
    LOG_ROOM = 1 << 20,
    DELETED_KEPT_MS = 24 * 3600 * 1000, /* by when the files have long gone */
};

/* With a write-ahead log, no reader can hold a change up. The log is kept short and goes round in
 * room that it holds already, so a job can be failed or deleted on a full disk. */
static const char SETUP[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                            "PRAGMA wal_autocheckpoint = 64;";

#define ADVICE                                                                                     \
    "nothing was deleted. Put a backup of " DATABASE                                               \
    " in its place; or, to start without the old "                                                 \
    "jobs, move " DATABASE "* and " JOB_FOLDER "/ out of the folder"

struct store {
    struct resources *resources;
    sqlite3 *database;
    int folder;
    STAILQ_HEAD(, store_change) changes; /* the first is being made */

    /* The thread pool's while there are changes. */
    struct task task;
    struct store_change *making;
    bool made;
    struct problem problem;
};

static bool database_failed(const struct store *store, struct problem *problem)
{
    int code = sqlite3_errcode(store->database);
    const char *reason = sqlite3_errmsg(store->database);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return problem_set(problem, PROBLEM_INTERNAL, NULL,
                           DATABASE " in the state folder is damaged (%.100s); " ADVICE, reason);
    bool full = code == SQLITE_FULL || sqlite3_system_errno(store->database) == ENOSPC;
    return problem_set(problem,
                       full                  ? PROBLEM_DISK_FULL
                       : code == SQLITE_BUSY ? PROBLEM_TRANSIENT
                                             : PROBLEM_SYSTEM,
                       NULL, "the server cannot use " DATABASE " in its state folder: %s", reason);
}

/* A transaction that fails is undone. */
static bool execute(const struct store *store, const char *sql, struct problem *problem)
{
    if (!sql)
        return problem_no_memory(problem);
    if (sqlite3_exec(store->database, sql, NULL, NULL, NULL) == SQLITE_OK)
        return true;
    database_failed(store, problem);
    if (!sqlite3_get_autocommit(store->database))
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

/* Opening */

static bool has_job_files(const struct state *state)
{
    DIR *folder = fdopendir(openat(state->folder, JOB_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    bool found = false;
    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));) {
        char id[JOB_ID_SIZE];
        enum job_file kind;
        found = file_name_parse(entry->d_name, id, &kind) && !(INCOMING_FILES & 1U << kind);
    }
    if (folder)
        closedir(folder);
    return found;
}

static bool check_folder(const struct state *state, struct problem *problem)
{
    bool is_blank;
    if (!schema_check(state->path, &is_blank, problem))
        return false;
    return !is_blank || !has_job_files(state) ||
           problem_set(problem, PROBLEM_INTERNAL, NULL,
                       "the state folder %.200s holds files of jobs, but its " DATABASE
                       " is missing, empty or damaged; " ADVICE,
                       state->path);
}

static void reserve_log(const struct state *state)
{
    int log = openat(state->folder, DATABASE "-wal", O_WRONLY | O_CLOEXEC);
    if (log < 0)
        return;
    fallocate(log, FALLOC_FL_KEEP_SIZE, 0, LOG_ROOM);
    close(log);
}

/* It is made if it is missing, so an operator can end all signed paths by deleting it. */
static bool load_secret(struct store *store, struct problem *problem)
{
    struct signer *signer = &store->resources->signer;
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(store->database, "SELECT secret FROM secrets WHERE name = 'paths'", -1,
                       &query, NULL);
    bool found = query && sqlite3_step(query) == SQLITE_ROW &&
                 sqlite3_column_bytes(query, 0) == sizeof signer->secret;
    if (found)
        memcpy(signer->secret, sqlite3_column_blob(query, 0), sizeof signer->secret);
    sqlite3_finalize(query);
    if (found)
        return true;

    char digits[2 * sizeof signer->secret + 1] = "", sql[sizeof digits + 64];
    if (getentropy(signer->secret, sizeof signer->secret) != 0)
        return problem_set(problem, PROBLEM_SYSTEM, NULL, "cannot get random bytes: %m");
    base16_encode_update(digits, sizeof signer->secret, signer->secret);
    snprintf(sql, sizeof sql, "REPLACE INTO secrets VALUES ('paths', x'%s')", digits);
    return execute(store, sql, problem);
}

static bool open_database(struct store *store, struct problem *problem)
{
    char path[sizeof store->resources->state.path + sizeof "/" DATABASE];
    snprintf(path, sizeof path, "%s/" DATABASE, store->resources->state.path);
    /* SQLite would let anyone read it, and it holds the ids. */
    mknod(path, S_IFREG | 0600, 0);
    if (sqlite3_open(path, &store->database) != SQLITE_OK)
        return database_failed(store, problem);
    sqlite3_busy_timeout(store->database, BUSY_TIMEOUT_MS);
    if (!execute(store, SETUP, problem))
        return false;
    sqlite3_file_control(store->database, NULL, SQLITE_FCNTL_PERSIST_WAL, &(int){true});
    problem->kind = PROBLEM_NONE;
    if (!schema_migrate(store->database, store->resources->state.path, problem))
        return problem->kind ? false : database_failed(store, problem);
    reserve_log(&store->resources->state);
    return load_secret(store, problem);
}

static bool open_folder(struct store *store, struct problem *problem)
{
    int parent = store->resources->state.folder;
    if (mkdirat(parent, JOB_FOLDER, 0700) == 0) {
        /* The state folder may be as new. */
        int grandparent = openat(parent, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        fsync(parent);
        if (grandparent >= 0) {
            fsync(grandparent);
            close(grandparent);
        }
    }
    store->folder = openat(parent, JOB_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return store->folder >= 0 || state_write_failed(problem);
}

struct store *store_open(struct resources *resources, struct problem *problem)
{
    struct store *store = malloc(sizeof *store);
    if (!store) {
        problem_no_memory(problem);
        return NULL;
    }
    *store = (struct store){
        .resources = resources,
        .folder = -1,
    };
    STAILQ_INIT(&store->changes);
    if (check_folder(&resources->state, problem) && open_database(store, problem) &&
        open_folder(store, problem))
        return store;
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    sqlite3_close(store->database);
    if (store->folder >= 0)
        close(store->folder);
    free(store);
}

int store_folder(const struct store *store)
{
    return store->folder;
}

/* Loading */

bool store_load(struct store *store, record_taker *take, void *context, struct problem *problem)
{
    sqlite3_stmt *row;
    if (sqlite3_prepare_v2(store->database, "SELECT * FROM jobs ORDER BY number", -1, &row, NULL))
        return database_failed(store, problem);
    bool good = true;
    int status = SQLITE_OK;
    while (good && (status = sqlite3_step(row)) == SQLITE_ROW) {
        struct job_record record;
        good = row_to_job(row, &store->resources->tenants, &record)
                   ? take(context, &record, problem)
                   : problem_no_memory(problem);
        if (!good)
            record_release(&record);
    }
    good = good && (status == SQLITE_DONE || database_failed(store, problem));
    sqlite3_finalize(row);
    return good;
}

bool store_load_webhooks(struct store *store, webhook_taker *take, void *context,
                         struct problem *problem)
{
    sqlite3_stmt *row;
    if (sqlite3_prepare_v2(store->database, "SELECT * FROM webhooks ORDER BY due_ms", -1, &row,
                           NULL))
        return database_failed(store, problem);
    bool good = true;
    int status = SQLITE_OK;
    while (good && (status = sqlite3_step(row)) == SQLITE_ROW) {
        struct webhook_record record = row_to_webhook(row, &store->resources->tenants);
        good = take(context, record) || problem_no_memory(problem);
    }
    good = good && (status == SQLITE_DONE || database_failed(store, problem));
    sqlite3_finalize(row);
    return good;
}

bool store_has_deleted(struct store *store, const char *id)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(store->database, "SELECT 1 FROM deleted WHERE id = ?", -1, &query, NULL);
    bool found = query && sqlite3_bind_text(query, 1, id, -1, SQLITE_STATIC) == SQLITE_OK &&
                 sqlite3_step(query) == SQLITE_ROW;
    sqlite3_finalize(query);
    return found;
}

/* Changing */

/* Thread pool. */
static void make_change(void *context)
{
    struct store *store = context;
    const struct store_change *change = store->making;
    store->made = execute(store, change->sql, &store->problem);
    if (!store->made && store->problem.kind == PROBLEM_DISK_FULL && change->makes_room) {
        files_remove(store->folder, change->id, ALL_FILES);
        store->made = execute(store, change->sql, &store->problem);
    }
}

static void on_change_made(void *context);

static void make_next_change(struct store *store)
{
    if (store->making || STAILQ_EMPTY(&store->changes))
        return;
    store->making = STAILQ_FIRST(&store->changes);
    task_start(&store->task, store->resources->loop, TASK_SYNC, make_change, on_change_made, store);
}

static void on_change_made(void *context)
{
    struct store *store = context;
    struct store_change *change = store->making;
    STAILQ_REMOVE_HEAD(&store->changes, link);
    sqlite3_free(change->sql);
    change->on_done(change->context, store->made ? NULL : &store->problem);
    store->making = NULL;
    make_next_change(store);
}

/* `sql` is from sqlite3_mprintf(), whose %Q quotes a text. Made here on the loop, it is a snapshot
 * of the record, and the thread pool shares nothing with the job. */
static void queue_change(struct store *store, struct store_change *change, const char *id,
                         char *sql)
{
    change->sql = sql;
    change->id = id;
    STAILQ_INSERT_TAIL(&store->changes, change, link);
    make_next_change(store);
}

void store_add(struct store *store, struct store_change *change, const struct job_record *record)
{
    queue_change(store, change, record->id, row_sql("INSERT", record));
}

void store_replace(struct store *store, struct store_change *change,
                   const struct job_record *record)
{
    queue_change(store, change, record->id, row_sql("REPLACE", record));
}

void store_checkpoint(struct store *store, struct store_change *change,
                      const struct job_record *record, struct progress safe)
{
    char *nodes = json_dumps(record->nodes, JSON_COMPACT);
    queue_change(store, change, record->id,
                 sqlite3_mprintf("UPDATE jobs SET frames_done = %lld, bytes = %lld, backend = %Q,"
                                 " started_ms = %lld, nodes = ifnull(%Q, nodes) WHERE id = %Q",
                                 (long long)safe.frames, (long long)safe.bytes, record->backend,
                                 (long long)record->started_ms, nodes, record->id));
    free(nodes);
}

/* Takes over `sql`. */
static char *with_webhook(char *sql, const struct webhook_record *webhook)
{
    if (!sql || !webhook)
        return sql;
    return sqlite3_mprintf(
        "BEGIN; %z; REPLACE INTO webhooks (job, tenant, url, body, tries, due_ms)"
        " VALUES (%Q, %Q, %Q, %Q, 0, 0); COMMIT;",
        sql, webhook->job, webhook->tenant->name, webhook->url, webhook->body);
}

void store_end(struct store *store, struct store_change *change, const struct job_record *record,
               enum job_state state, const struct webhook_record *webhook)
{
    const struct problem *error = &record->error;
    bool failed = state == JOB_FAILED;
    change->makes_room = failed && !record_is_drawn(record);
    char *nodes = json_dumps(record->nodes, JSON_COMPACT);
    char *sql = sqlite3_mprintf(
        "UPDATE jobs SET state = %Q, error = %Q, error_kind = %Q,"
        " error_field = %Q, backend = %Q, frames_done = %lld,"
        " bytes = %lld, ended_ms = %lld, nodes = ifnull(%Q, nodes),"
        " started_ms = %lld, urls = NULL WHERE id = %Q",
        job_state_name(state), failed ? error->detail : NULL,
        failed ? schema_kind_name(error->kind) : NULL, failed ? error->field : NULL,
        record->backend, (long long)record->done.frames, (long long)record->done.bytes,
        (long long)record->ended_ms, nodes, (long long)record->started_ms, record->id);
    queue_change(store, change, record->id, with_webhook(sql, webhook));
    free(nodes);
}

void store_remove(struct store *store, struct store_change *change, const struct job_record *record,
                  int64_t now_ms)
{
    change->makes_room = true;
    queue_change(store, change, record->id,
                 sqlite3_mprintf("BEGIN; DELETE FROM jobs WHERE id = %Q;"
                                 "DELETE FROM deleted WHERE deleted_ms < %lld;"
                                 "REPLACE INTO deleted (id, deleted_ms) VALUES (%Q, %lld); COMMIT;",
                                 record->id, (long long)now_ms - DELETED_KEPT_MS, record->id,
                                 (long long)now_ms));
}

void store_put_off_webhook(struct store *store, struct store_change *change,
                           const struct webhook_record *webhook)
{
    queue_change(store, change, webhook->job,
                 sqlite3_mprintf("UPDATE webhooks SET tries = %d, due_ms = %lld WHERE job = %Q",
                                 webhook->tries, (long long)webhook->due_ms, webhook->job));
}

void store_remove_webhook(struct store *store, struct store_change *change,
                          const struct webhook_record *webhook)
{
    queue_change(store, change, webhook->job,
                 sqlite3_mprintf("DELETE FROM webhooks WHERE job = %Q", webhook->job));
}
