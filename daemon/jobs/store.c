#include "daemon/jobs/store.h"

#include "daemon/jobs/schema.h"
#include "daemon/system/task.h"
#include "proto/settings/parse.h"
#include "proto/settings/row.h"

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

static const char *const STAGE_NAMES[] = {"fetch", "check", "draw", "deliver"};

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

/* Past the last column, which reads as NULL, if there is none of that name. */
static int column_of(sqlite3_stmt *row, const char *name)
{
    int column = 0;
    while (column < sqlite3_column_count(row) &&
           strcmp(sqlite3_column_name(row, column), name) != 0)
        column++;
    return column;
}

static const char *text_at(sqlite3_stmt *row, const char *name)
{
    const unsigned char *text = sqlite3_column_text(row, column_of(row, name));
    return text ? (const char *)text : "";
}

static int64_t number_at(sqlite3_stmt *row, const char *name)
{
    return sqlite3_column_int64(row, column_of(row, name));
}

static json_t *json_at(sqlite3_stmt *row, const char *name)
{
    return json_loads(text_at(row, name), 0, NULL);
}

/* They are parsed as a client's would be, so a setting that is newer than they get its default. */
static bool read_settings(sqlite3_stmt *row, struct job_record *record, struct problem *problem)
{
    struct settings_draft draft = {0};
    settings_resolve(&draft, &record->settings, problem);
    json_t *object = json_at(row, "settings");
    bool good = object ? settings_draft_set_json(&draft, object, problem)
                       : problem_set(problem, PROBLEM_INTERNAL, NULL, "they are not JSON");
    json_decref(object);
    struct settings settings;
    good = good && settings_resolve(&draft, &settings, problem);
    if (good)
        record->settings = settings_retain(&settings);
    settings_draft_release(&draft);
    if (!good)
        return false;

    if (!*text_at(row, "encoding"))
        return true;
    struct audio_format *audio = &record->pcm.audio;
    json_unpack(record->audio, "{si si}", "rate", &audio->rate, "channels", &audio->channels);
    return pcm_format_set(&record->pcm, "encoding", text_at(row, "encoding"), problem) &&
           pcm_format_finish(&record->pcm, problem);
}

static bool read_urls(sqlite3_stmt *row, struct job_record *record, struct problem *problem)
{
    record->stage = STAGE_DRAW;
    for (enum job_stage stage = 0; stage <= STAGE_DELIVER; stage++)
        if (strcmp(text_at(row, "stage"), STAGE_NAMES[stage]) == 0)
            record->stage = stage;
    if (record->stage < STAGE_DRAW) {
        json_decref(record->audio); /* it only held the format of raw PCM */
        record->audio = NULL;
    }
    if (record_has_ended(record) || !*text_at(row, "urls"))
        return true;
    json_t *urls = json_at(row, "urls");
    bool good = named_urls_from_json(&record->urls, urls, problem);
    json_decref(urls);
    return good;
}

/* A record that makes no sense gets an error, and costs no other job. */
static bool read_record(struct store *store, sqlite3_stmt *row, struct job_record *record)
{
    const char *key = text_at(row, "idempotency_key"), *metadata = text_at(row, "metadata");
    *record = (struct job_record){
        .number = number_at(row, "number"),
        .tenant = tenants_intern(&store->resources->tenants, text_at(row, "tenant")),
        .metadata = *metadata ? strdup(metadata) : NULL,
        .idempotency_key = *key ? strdup(key) : NULL,
        .name = strdup(text_at(row, "name")),
        .audio = json_at(row, "audio"),
        .has_audio_file = number_at(row, "has_audio_file"),
        .files = json_at(row, "files"),
        .nodes = json_at(row, "nodes"),
        .verbatim = number_at(row, "verbatim"),
        .warnings = json_at(row, "warnings"),
        .encoder = encoder_from_name(text_at(row, "encoder")),
        .frames = number_at(row, "frames"),
        .done = {number_at(row, "frames_done"), number_at(row, "bytes")},
        .created_ms = number_at(row, "created_ms"),
        .started_ms = number_at(row, "started_ms"),
        .ended_ms = number_at(row, "ended_ms"),
    };
    snprintf(record->id, sizeof record->id, "%s", text_at(row, "id"));
    snprintf(record->backend, sizeof record->backend, "%s", text_at(row, "backend"));
    if (!record->files)
        record->files = json_array();
    if (!record->nodes)
        record->nodes = json_array();
    if (!record->warnings)
        record->warnings = json_array();
    if (!job_state_from_name(text_at(row, "state"), &record->state) || !record_has_ended(record))
        record->state = JOB_QUEUED;

    if (record->state == JOB_FAILED)
        problem_set(&record->error, schema_kind(text_at(row, "error_kind")),
                    text_at(row, "error_field"), "%s", text_at(row, "error"));

    struct problem problem;
    if (!read_settings(row, record, &problem) && !record->error.kind)
        problem_set(&record->error, PROBLEM_INTERNAL, NULL,
                    "the stored settings are damaged: %.400s", problem.detail);
    if (!read_urls(row, record, &problem) && !record->error.kind)
        record->error = problem;
    return record->name && record->tenant && (record->metadata || !*metadata) &&
           (record->idempotency_key || !*key);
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
        good = read_record(store, row, &record) ? take(context, &record, problem)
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
        struct webhook_record record = {
            .tenant = tenants_intern(&store->resources->tenants, text_at(row, "tenant")),
            .url = strdup(text_at(row, "url")),
            .body = strdup(text_at(row, "body")),
            .tries = (uint8_t)number_at(row, "tries"),
            .due_ms = number_at(row, "due_ms"),
        };
        snprintf(record.job, sizeof record.job, "%s", text_at(row, "job"));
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

/* NULL for NULL. */
static char *dump(const json_t *value)
{
    return json_dumps(value, JSON_COMPACT);
}

/* Until the audio is checked, only raw PCM has anything to say. Returns false for want of memory.
 */
static bool dump_audio(const struct job_record *record, char **text)
{
    struct audio_format raw = record->pcm.audio;
    if (record->audio || record->pcm.encoding == PCM_NONE)
        return (*text = dump(record->audio)) || !record->audio;
    if (asprintf(text, "{\"rate\":%d,\"channels\":%d}", raw.rate, raw.channels) < 0)
        *text = NULL;
    return *text;
}

/* `verb` is INSERT or REPLACE. NULL, which fails as a change, if memory has run out. */
static char *write_row(const char *verb, const struct job_record *record)
{
    json_t *object = settings_to_json(&record->settings), *list = named_urls_to_json(&record->urls);
    char *settings = dump(object), *warnings = dump(record->warnings), *files = dump(record->files);
    char *nodes = dump(record->nodes), *urls = dump(list), *audio, *sql = NULL;
    const char *encoding =
        record->pcm.encoding == PCM_NONE ? NULL : pcm_encoding_name(record->pcm.encoding);
    if (dump_audio(record, &audio) && json_object_size(object) == ROW_COUNT && settings &&
        warnings && files && nodes && urls)
        sql = sqlite3_mprintf(
            "%s INTO jobs (number, id, tenant, idempotency_key, name, metadata, state, stage,"
            " settings, encoding, audio, has_audio_file, files, urls, warnings, backend, encoder,"
            " nodes, frames, frames_done, bytes, created_ms, started_ms)"
            " VALUES (%lld, %Q, %Q, %Q, %Q, %Q, 'queued', %Q, %Q, %Q, %Q, %d, %Q, %Q, %Q, %Q, %Q,"
            " %Q, %lld, %lld, %lld, %lld, %lld)",
            verb, (long long)record->number, record->id, record->tenant->name,
            record->idempotency_key, record->name, record->metadata, STAGE_NAMES[record->stage],
            settings, encoding, audio, record->has_audio_file, files, urls, warnings,
            record->backend, encoder_name(record->encoder), nodes, (long long)record->frames,
            (long long)record->done.frames, (long long)record->done.bytes,
            (long long)record->created_ms, (long long)record->started_ms);
    json_decref(object);
    json_decref(list);
    char *texts[] = {settings, warnings, files, nodes, urls, audio};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        free(texts[i]);
    return sql;
}

void store_add(struct store *store, struct store_change *change, const struct job_record *record)
{
    queue_change(store, change, record->id, write_row("INSERT", record));
}

void store_replace(struct store *store, struct store_change *change,
                   const struct job_record *record)
{
    queue_change(store, change, record->id, write_row("REPLACE", record));
}

void store_checkpoint(struct store *store, struct store_change *change,
                      const struct job_record *record, struct progress safe)
{
    char *nodes = dump(record->nodes);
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
    char *nodes = dump(record->nodes);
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
