#include "tests/support/job.h"

#include "tests/support/phosphord.h"
#include "tests/support/proc.h"
#include "tests/support/wait.h"

#include <glob.h>
#include <signal.h>
#include <sqlite3.h>
#include <string.h>

const char *text_of(const json_t *object, const char *member)
{
    const char *text = json_string_value(json_object_get(object, member));
    return text ? text : "";
}

const char *accepted_id(const struct answer *answer)
{
    ASSERT_STATUS(answer, 202);
    const char *id = text_of(http_json(answer), "id");
    ck_assert_str_eq(http_header(answer, "Location"), job_path(id, ""));
    return id;
}

const char *job_path(const char *id, const char *rest)
{
    return lasting_text("/v1/jobs/%s%s", id, rest);
}

json_t *job_json(const char *id)
{
    struct answer *answer = HTTP(job_path(id, ""));
    ASSERT_STATUS(answer, 200);
    return http_json(answer);
}

int64_t job_number(const char *id, const char *member)
{
    json_t *number = json_object_get(job_json(id), member);
    ck_assert_msg(json_is_integer(number), "a job has no number %s", member);
    return json_integer_value(number);
}

bool job_is(const char *id, const char *state)
{
    return strcmp(text_of(job_json(id), "state"), state) == 0;
}

json_t *job_await(const char *id, const char *state)
{
    HTTP(job_path(id, "/events"), .discard = true);
    json_t *job = job_json(id);
    ck_assert_msg(strcmp(text_of(job, "state"), state) == 0, "the job is %s, not %s: %s",
                  text_of(job, "state"), state, text_of(json_object_get(job, "error"), "detail"));
    return job;
}

struct answer *job_result(const char *id)
{
    job_await(id, "done");
    struct answer *answer = HTTP(job_path(id, "/result"));
    ASSERT_STATUS(answer, 200);
    return answer;
}

void job_await_frames(const char *id)
{
    int64_t before = job_number(id, "frames_done");
    WAIT_UNTIL(job_number(id, "frames_done") > before);
}

void job_discard(const char *id)
{
    ASSERT_STATUS(HTTP(job_path(id, ""), .method = "DELETE"), 204);
}

const char *job_file_path(const char *id, const char *kind)
{
    return lasting_text("%s/jobs/%s.%s", phosphord_state_dir(), id, kind);
}

struct sqlite3 *store_connect(const char *sql)
{
    sqlite3 *database;
    ck_assert_int_eq(sqlite3_open(lasting_text("%s/jobs.db", phosphord_state_dir()), &database),
                     SQLITE_OK);
    sqlite3_busy_timeout(database, WAIT_LIMIT_S * 1000);
    ck_assert_msg(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK, "%s",
                  sqlite3_errmsg(database));
    return database;
}

int stored_files(void)
{
    glob_t found = {0};
    glob(lasting_text("%s/{jobs/*,phosphord-scratch-*}", phosphord_state_dir()), GLOB_BRACE, NULL,
         &found);
    int count = found.gl_pathc;
    globfree(&found);
    return count;
}

int times_logged(const char *words)
{
    int count = 0;
    for (const char *at = phosphord_log(); (at = strstr(at, words)); at++)
        count++;
    return count;
}

int64_t job_safe_frames(void)
{
    sqlite3 *store = store_connect("");
    sqlite3_stmt *query;
    ck_assert_int_eq(sqlite3_prepare_v2(store, "SELECT frames_done FROM jobs", -1, &query, NULL),
                     SQLITE_OK);
    int64_t frames = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_finalize(query);
    sqlite3_close(store);
    return frames;
}

void job_crash_once_hung(void)
{
    WAIT_UNTIL(proc_is_stopped(phosphord_worker()) && job_safe_frames() > 0);
    pid_t worker = phosphord_worker();
    phosphord_stop(SIGKILL);
    kill(worker, SIGKILL);
}
