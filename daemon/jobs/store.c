#include "daemon/jobs/store.h"

#include "proto/settings/parse.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATABASE "jobs.db"

enum {
    FORMAT = 1,            /* SQLite's user_version */
    FORMAT_OFFSET = 60,    /* of that in the file's header */
    BUSY_TIMEOUT_MS = 5000 /* for someone who looks in with the sqlite3 program */
};

/* A journal that stays keeps its room, so a job can be failed or deleted on a full disk. And
 * without a write-ahead log, the file's header always tells the format. */
static const char SETUP[] = "PRAGMA journal_mode = PERSIST; PRAGMA synchronous = FULL;";

static const char SCHEMA[] = "BEGIN;"
                             "CREATE TABLE jobs ("
                             " number INTEGER PRIMARY KEY,"
                             " id TEXT NOT NULL UNIQUE,"
                             " idempotency_key TEXT,"
                             " name TEXT NOT NULL,"
                             " state TEXT NOT NULL,"
                             " settings TEXT NOT NULL,"
                             " encoding TEXT,"
                             " audio TEXT,"
                             " warnings TEXT NOT NULL,"
                             " error TEXT,"
                             " backend TEXT NOT NULL,"
                             " frames INTEGER NOT NULL,"
                             " frames_done INTEGER NOT NULL,"
                             " bytes INTEGER NOT NULL,"
                             " created_ms INTEGER NOT NULL,"
                             " ended_ms INTEGER);"
                             "PRAGMA user_version = 1;"
                             "COMMIT;";

/* clang-format off */
enum column {
    NUMBER, ID, IDEMPOTENCY_KEY, NAME, STATE, SETTINGS, ENCODING, AUDIO, WARNINGS, ERROR, BACKEND,
    FRAMES, FRAMES_DONE, BYTES, CREATED_MS, ENDED_MS,
};
/* clang-format on */

struct store {
    struct service *service;
    sqlite3 *database;
    int folder;
    STAILQ_HEAD(, store_change) changes; /* the first is being made */

    /* The thread pool's while there are changes. */
    uv_work_t task;
    struct store_change *making;
    bool made;
    struct problem problem;
};

static bool database_failed(const struct store *store, struct problem *problem)
{
    bool full = sqlite3_errcode(store->database) == SQLITE_FULL ||
                sqlite3_system_errno(store->database) == ENOSPC;
    return problem_set(problem, full ? HTTP_INSUFFICIENT_STORAGE : HTTP_INTERNAL_ERROR, NULL,
                       "the server cannot use " DATABASE " in its state folder: %s",
                       sqlite3_errmsg(store->database));
}

static bool execute(const struct store *store, const char *sql, struct problem *problem)
{
    if (!sql)
        return problem_no_memory(problem);
    return sqlite3_exec(store->database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           database_failed(store, problem);
}

/* Opening */

/* Read past SQLite, which may write to a database merely to open it. */
static bool check_format(const struct state *state, struct problem *problem)
{
    static const char MAGIC[] = "SQLite format 3";
    struct {
        char magic[FORMAT_OFFSET];
        uint32_t format;
    } header = {0};
    int file = openat(state->folder, DATABASE, O_RDONLY | O_CLOEXEC);
    bool is_database = file >= 0 && read(file, &header, sizeof header) == sizeof header &&
                       memcmp(header.magic, MAGIC, sizeof MAGIC) == 0;
    if (file >= 0)
        close(file);
    if (!is_database || be32toh(header.format) <= FORMAT)
        return true;
    return problem_set(
        problem, HTTP_INTERNAL_ERROR, NULL,
        "the state folder %.300s has format %u, from a newer phosphord, and this one "
        "reads up to format %d; upgrade, or choose another with --state-dir",
        state->path, be32toh(header.format), FORMAT);
}

static bool open_database(struct store *store, struct problem *problem)
{
    char path[sizeof store->service->state.path + sizeof "/" DATABASE];
    snprintf(path, sizeof path, "%s/" DATABASE, store->service->state.path);
    /* SQLite would let anyone read it, and it holds the ids. */
    mknod(path, S_IFREG | 0600, 0);
    if (sqlite3_open(path, &store->database) != SQLITE_OK)
        return database_failed(store, problem);
    sqlite3_busy_timeout(store->database, BUSY_TIMEOUT_MS);
    if (!execute(store, SETUP, problem))
        return false;
    bool has_table =
        sqlite3_exec(store->database, "SELECT 1 FROM jobs LIMIT 0", NULL, NULL, NULL) == SQLITE_OK;
    return has_table || execute(store, SCHEMA, problem);
}

static bool open_folder(struct store *store, struct problem *problem)
{
    int parent = store->service->state.folder;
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

struct store *store_open(struct service *service, struct problem *problem)
{
    struct store *store = malloc(sizeof *store);
    if (!store) {
        problem_no_memory(problem);
        return NULL;
    }
    *store = (struct store){.service = service, .folder = -1, .task.data = store};
    STAILQ_INIT(&store->changes);
    if (check_format(&service->state, problem) && open_database(store, problem) &&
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

static const char *text_at(sqlite3_stmt *row, enum column column)
{
    const unsigned char *text = sqlite3_column_text(row, column);
    return text ? (const char *)text : "";
}

static json_t *json_at(sqlite3_stmt *row, enum column column)
{
    return json_loads(text_at(row, column), 0, NULL);
}

/* They are parsed as a client's would be, so a setting that is newer than they get its default. */
static bool read_settings(sqlite3_stmt *row, struct job_record *record, struct problem *problem)
{
    struct settings_draft draft = {0};
    settings_resolve(&draft, &record->settings, problem);
    json_t *object = json_at(row, SETTINGS);
    bool good = object ? settings_draft_set_json(&draft, object, problem)
                       : problem_set(problem, HTTP_INTERNAL_ERROR, NULL, "they are not JSON");
    json_decref(object);
    struct settings settings;
    if (!good || !settings_resolve(&draft, &settings, problem))
        return false;
    record->settings = settings;

    if (!*text_at(row, ENCODING))
        return true;
    struct audio_format *audio = &record->pcm.audio;
    json_unpack(record->audio, "{si si}", "rate", &audio->rate, "channels", &audio->channels);
    return pcm_format_set(&record->pcm, "encoding", text_at(row, ENCODING), problem) &&
           pcm_format_finish(&record->pcm, problem);
}

/* A record that makes no sense gets an error, and costs no other job. */
static bool read_record(sqlite3_stmt *row, struct job_record *record)
{
    const char *key = text_at(row, IDEMPOTENCY_KEY);
    *record = (struct job_record){
        .number = sqlite3_column_int64(row, NUMBER),
        .idempotency_key = *key ? strdup(key) : NULL,
        .name = strdup(text_at(row, NAME)),
        .audio = json_at(row, AUDIO),
        .warnings = json_at(row, WARNINGS),
        .error = json_at(row, ERROR),
        .frames = sqlite3_column_int64(row, FRAMES),
        .done = {sqlite3_column_int64(row, FRAMES_DONE), sqlite3_column_int64(row, BYTES)},
        .created_ms = sqlite3_column_int64(row, CREATED_MS),
        .ended_ms = sqlite3_column_int64(row, ENDED_MS),
    };
    snprintf(record->id, sizeof record->id, "%s", text_at(row, ID));
    snprintf(record->backend, sizeof record->backend, "%s", text_at(row, BACKEND));
    if (!record->warnings)
        record->warnings = json_array();
    if (!job_state_from_name(text_at(row, STATE), &record->state) || !record_has_ended(record))
        record->state = JOB_QUEUED;

    struct problem problem;
    if (!read_settings(row, record, &problem) && !record->error) {
        problem_set(&problem, HTTP_INTERNAL_ERROR, NULL, "the stored settings are damaged: %.400s",
                    problem.detail);
        record->error = problem_to_json(&problem);
    }
    return record->name && (record->idempotency_key || !*key);
}

bool store_load(struct store *store, record_taker *take, void *context, struct problem *problem)
{
    sqlite3_stmt *row;
    if (sqlite3_prepare_v2(store->database, "SELECT * FROM jobs ORDER BY number", -1, &row, NULL))
        return database_failed(store, problem);
    bool good = true;
    int status = SQLITE_OK;
    while (good && (status = sqlite3_step(row)) == SQLITE_ROW) {
        struct job_record record;
        good = read_record(row, &record) ? take(context, &record, problem)
                                         : problem_no_memory(problem);
        if (!good)
            record_release(&record);
    }
    good = good && (status == SQLITE_DONE || database_failed(store, problem));
    sqlite3_finalize(row);
    return good;
}

/* Changing */

/* Thread pool. The record comes first, since a file without one is cleared at the next start. But
 * on a full disk the files may have to make room for it. */
static void make_change(uv_work_t *task)
{
    struct store *store = task->data;
    const struct store_change *change = store->making;
    store->made = execute(store, change->sql, &store->problem);
    files_remove(store->folder, change->id, change->dropped);
    if (!store->made && change->dropped)
        store->made = execute(store, change->sql, &store->problem);
    if (store->made)
        files_remove(store->folder, change->id, change->spent);
}

static void on_change_made(uv_work_t *task, int status);

static void make_next_change(struct store *store)
{
    if (store->making || STAILQ_EMPTY(&store->changes))
        return;
    store->making = STAILQ_FIRST(&store->changes);
    uv_queue_work(store->service->loop, &store->task, make_change, on_change_made);
}

static void on_change_made(uv_work_t *task, int status)
{
    (void)status;
    struct store *store = task->data;
    struct store_change *change = store->making;
    STAILQ_REMOVE_HEAD(&store->changes, link);
    sqlite3_free(change->sql);
    change->on_done(change->context, store->made ? NULL : &store->problem);
    store->making = NULL;
    make_next_change(store);
}

/* `sql` is from sqlite3_mprintf(), whose %Q quotes a text. Made here on the loop, it is a snapshot
 * of the record, and the thread pool shares nothing with the job. */
static void queue_change(struct store *store, struct store_change *change,
                         const struct job_record *record, char *sql)
{
    change->sql = sql;
    change->id = record->id;
    STAILQ_INSERT_TAIL(&store->changes, change, link);
    make_next_change(store);
}

/* NULL for NULL. */
static char *dump(const json_t *value)
{
    return json_dumps(value, JSON_COMPACT);
}

void store_add(struct store *store, struct store_change *change, const struct job_record *record)
{
    json_t *object = settings_to_json(&record->settings);
    char *settings = dump(object), *audio = dump(record->audio), *warnings = dump(record->warnings);
    const char *encoding =
        record->pcm.encoding == PCM_NONE ? NULL : pcm_encoding_name(record->pcm.encoding);
    char *sql = sqlite3_mprintf(
        "INSERT INTO jobs VALUES (%lld, %Q, %Q, %Q, 'queued', %Q, %Q, %Q, %Q, NULL, %Q, %lld, 0, 0,"
        " %lld, NULL)",
        (long long)record->number, record->id, record->idempotency_key, record->name, settings,
        encoding, audio, warnings, record->backend, (long long)record->frames,
        (long long)record->created_ms);
    json_decref(object);
    free(settings);
    free(audio);
    free(warnings);
    change->spent = change->dropped = 0;
    queue_change(store, change, record, sql);
}

void store_checkpoint(struct store *store, struct store_change *change,
                      const struct job_record *record, struct progress safe)
{
    change->spent = change->dropped = 0;
    queue_change(store, change, record,
                 sqlite3_mprintf("UPDATE jobs SET frames_done = %lld, bytes = %lld WHERE id = %Q",
                                 (long long)safe.frames, (long long)safe.bytes, record->id));
}

void store_end(struct store *store, struct store_change *change, const struct job_record *record,
               enum job_state state)
{
    char *error = dump(record->error);
    change->spent = AUDIO_FILE;
    change->dropped = state == JOB_FAILED ? ALL_FILES : 0;
    queue_change(store, change, record,
                 sqlite3_mprintf("UPDATE jobs SET state = %Q, error = %Q, backend = %Q,"
                                 " frames_done = %lld, bytes = %lld, ended_ms = %lld WHERE id = %Q",
                                 job_state_name(state), error, record->backend,
                                 (long long)record->done.frames, (long long)record->done.bytes,
                                 (long long)record->ended_ms, record->id));
    free(error);
}

void store_remove(struct store *store, struct store_change *change, const struct job_record *record)
{
    change->spent = 0;
    change->dropped = ALL_FILES;
    queue_change(store, change, record,
                 sqlite3_mprintf("DELETE FROM jobs WHERE id = %Q", record->id));
}
