#include "daemon/jobs/schema.h"

#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Number n leads from format n to n + 1, so a new database runs them all. One that has been
 * released never changes: add another at the end. */
static const char *const MIGRATIONS[] = {
    /* 1 */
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
    " ended_ms INTEGER);",

    /* 2: an error is a kind, a field and a text, where it was an HTTP answer's JSON. */
    "ALTER TABLE jobs ADD COLUMN error_kind TEXT;"
    "ALTER TABLE jobs ADD COLUMN error_field TEXT;"
    "UPDATE jobs SET"
    " error_kind = CASE json_extract(error, '$.status')"
    "  WHEN 400 THEN 'bad_input' WHEN 413 THEN 'too_large' WHEN 415 THEN 'unreadable'"
    "  WHEN 429 THEN 'busy' WHEN 503 THEN 'transient' WHEN 507 THEN 'disk_full'"
    "  ELSE 'internal' END,"
    " error_field = json_extract(error, '$.field'),"
    " error = json_extract(error, '$.detail')"
    " WHERE json_valid(error);",

    /* 3: settings that the presets music and voice now set. A job keeps the picture that it began
     * with, so it names them at the values that do nothing. */
    "UPDATE jobs SET settings = json_insert(settings, '$.look', 'neon', '$.mix', json('false'),"
    " '$.highpass', 0, '$.lowpass', 0, '$.compress', 0)"
    " WHERE json_valid(settings);",

    /* 4: an mp4 has one of two encoders, and keeps it. Until now all had x264, and none could go
     * on from the middle. */
    "ALTER TABLE jobs ADD COLUMN encoder TEXT;"
    "UPDATE jobs SET encoder = 'x264'"
    " WHERE CASE WHEN json_valid(settings) THEN json_extract(settings, '$.format') = 'mp4' END;"
    "UPDATE jobs SET frames_done = 0, bytes = 0 WHERE encoder = 'x264' AND state = 'queued';",

    /* 5: a job goes on with the samples that it began with. */
    "ALTER TABLE jobs ADD COLUMN verbatim INTEGER NOT NULL DEFAULT 0;"
    "UPDATE jobs SET verbatim = 1;",

    /* 6: the files of a deleted job can be told from those of a job whose record is lost. */
    "CREATE TABLE deleted (id TEXT PRIMARY KEY, deleted_ms INTEGER NOT NULL);"
    "CREATE INDEX deleted_by_time ON deleted (deleted_ms);",

    /* 7: a job may have files beside its audio, or stems in its place. */
    "ALTER TABLE jobs ADD COLUMN files TEXT NOT NULL DEFAULT '[]';"
    "ALTER TABLE jobs ADD COLUMN has_audio_file INTEGER NOT NULL DEFAULT 0;"
    "UPDATE jobs SET has_audio_file = audio IS NOT NULL;",

    /* 8: the secret that signs paths. */
    "CREATE TABLE secrets (name TEXT PRIMARY KEY, secret BLOB NOT NULL);",

    /* 9: the nodes of a farm that have drawn for a job. */
    "ALTER TABLE jobs ADD COLUMN nodes TEXT NOT NULL DEFAULT '[]';",

    /* 10: tenants, URLs and webhooks. Earlier jobs are the operator's. */
    "ALTER TABLE jobs ADD COLUMN tenant TEXT NOT NULL DEFAULT '';"
    "ALTER TABLE jobs ADD COLUMN metadata TEXT;"
    "ALTER TABLE jobs ADD COLUMN started_ms INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN urls TEXT;"
    "ALTER TABLE jobs ADD COLUMN stage TEXT NOT NULL DEFAULT 'draw';"
    "CREATE TABLE webhooks (job TEXT PRIMARY KEY, tenant TEXT NOT NULL, url TEXT NOT NULL,"
    " body TEXT NOT NULL, tries INTEGER NOT NULL, due_ms INTEGER NOT NULL);",
};

enum {
    FORMAT = sizeof MIGRATIONS / sizeof *MIGRATIONS, /* SQLite's user_version */
    FORMAT_OFFSET = 60,                              /* of that in the file's header */
};

/* Those that a job can fail with. */
static const char *const KIND_NAMES[PROBLEM_KIND_COUNT] = {
    [PROBLEM_BAD_INPUT] = "bad_input", [PROBLEM_UNREADABLE] = "unreadable",
    [PROBLEM_TOO_LARGE] = "too_large", [PROBLEM_BUSY] = "busy",
    [PROBLEM_DISK_FULL] = "disk_full", [PROBLEM_NO_MEMORY] = "no_memory",
    [PROBLEM_TRANSIENT] = "transient", [PROBLEM_SYSTEM] = "system",
    [PROBLEM_INTERNAL] = "internal",   [PROBLEM_REMOTE] = "remote",
    [PROBLEM_FORBIDDEN] = "forbidden", [PROBLEM_SHARE_FULL] = "share_full",
};

const char *schema_kind_name(enum problem_kind kind)
{
    return KIND_NAMES[KIND_NAMES[kind] ? kind : PROBLEM_INTERNAL];
}

enum problem_kind schema_kind(const char *name)
{
    for (enum problem_kind kind = 0; kind < PROBLEM_KIND_COUNT; kind++)
        if (KIND_NAMES[kind] && strcmp(KIND_NAMES[kind], name) == 0)
            return kind;
    return PROBLEM_INTERNAL;
}

static bool is_known(const char *path, int64_t format, struct problem *problem)
{
    return format <= FORMAT ||
           problem_set(problem, PROBLEM_INTERNAL, NULL,
                       "the state folder %.300s has format %u, from a newer phosphord, and this "
                       "one reads up to format %d; upgrade, or choose another with --state-dir",
                       path, (unsigned)format, FORMAT);
}

/* Reads the header itself, since SQLite may write to a database merely to open it. */
bool schema_check(const char *path, bool *is_blank, struct problem *problem)
{
    static const char MAGIC[] = "SQLite format 3";
    struct {
        char magic[FORMAT_OFFSET];
        uint32_t format;
    } header = {0};
    char name[PATH_MAX + sizeof "/" DATABASE];
    snprintf(name, sizeof name, "%s/" DATABASE, path);
    int file = open(name, O_RDONLY | O_CLOEXEC);
    bool is_database = file >= 0 && read(file, &header, sizeof header) == sizeof header &&
                       memcmp(header.magic, MAGIC, sizeof MAGIC) == 0;
    if (file >= 0)
        close(file);
    *is_blank = !is_database || header.format == 0;
    return !is_database || is_known(path, be32toh(header.format), problem);
}

/* -1 if it cannot be read. */
static int read_format(sqlite3 *database)
{
    sqlite3_stmt *query;
    if (sqlite3_prepare_v2(database, "PRAGMA user_version", -1, &query, NULL) != SQLITE_OK)
        return -1;
    int format = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int(query, 0) : -1;
    sqlite3_finalize(query);
    return format;
}

bool schema_migrate(sqlite3 *database, const char *path, struct problem *problem)
{
    int format = read_format(database);
    bool good = format >= 0 && is_known(path, format, problem);
    for (; good && format < FORMAT; format++) {
        char *sql = sqlite3_mprintf("BEGIN; %s PRAGMA user_version = %d; COMMIT;",
                                    MIGRATIONS[format], format + 1);
        good = sql && sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK;
        sqlite3_free(sql);
    }
    /* Until then the header would not tell the format. */
    if (good)
        sqlite3_wal_checkpoint(database, NULL);
    return good;
}
