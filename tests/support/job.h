/* Jobs of the daemon under test, by their ids. */
#ifndef TESTS_SUPPORT_JOB_H
#define TESTS_SUPPORT_JOB_H

#include "tests/support/film.h"
#include "tests/support/http.h"

/* A job of small frames, to which more of the query can be appended. */
#define SMALL_JOB "/v1/jobs?width=96&height=64"

/* With day_long_wav(), a job that never ends within a test, and whose output grows slowly. */
#define ENDLESS_JOB "/v1/jobs?width=256&height=256&fps=1000"

enum {
    RESUMED_CODES = 3 /* how far a resumed job's frames may be from the whole render's */
};

/* Takes what HTTP() takes, insists on 202, and gives the id. */
#define POST_JOB(...) accepted_id(HTTP(__VA_ARGS__))
const char *accepted_id(const struct answer *answer);

/* /v1/jobs/ID, and then `rest`. */
const char *job_path(const char *id, const char *rest);

json_t *job_json(const char *id);
int64_t job_number(const char *id, const char *member);
bool job_is(const char *id, const char *state);

/* Waits for its end, which must be `state`. */
json_t *job_await(const char *id, const char *state);

/* Waits until it is done. */
struct answer *job_result(const char *id);

/* Waits until it has more frames than it has now. */
void job_await_frames(const char *id);

void job_discard(const char *id);

/* "" if it is no string. */
const char *text_of(const json_t *object, const char *member);

/* Under FAULT=hang: waits until the worker hangs and some frames are safe, and kills the daemon. */
void job_crash_once_hung(void);

/* The path of one of its files, such as "audio". */
const char *job_file_path(const char *id, const char *kind);

/* Opens jobs.db as another program would, and runs `sql`, which may leave a transaction open. */
struct sqlite3 *store_connect(const char *sql);

/* The files of jobs and uploads in the state folder. */
int stored_files(void);

/* How often the daemon's log holds `words`. */
int times_logged(const char *words);

/* How many frames of the store's one job would outlast a crash. */
int64_t job_safe_frames(void);

#endif
