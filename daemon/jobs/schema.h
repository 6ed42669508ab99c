/* The format of jobs.db, and the migrations that bring an older one up to it. docs/store.md
 * describes it. All of this blocks. */
#ifndef DAEMON_JOBS_SCHEMA_H
#define DAEMON_JOBS_SCHEMA_H

#include "proto/base/problem.h"

#include <sqlite3.h>

#define DATABASE "jobs.db"

/* Refuses a newer format in the state folder at `path`, without writing anything. It `is_blank` if
 * the database is missing, empty or no database at all. */
bool schema_check(const char *path, bool *is_blank, struct problem *problem);

/* Takes an empty or older database to today's format. A crash leaves it whole, in some format.
 * If it fails and leaves `problem` as it was, the database has the error. */
bool schema_migrate(sqlite3 *database, const char *path, struct problem *problem);

/* The names under which kinds of problem are stored. An unknown one is PROBLEM_INTERNAL. */
const char *schema_kind_name(enum problem_kind kind);
enum problem_kind schema_kind(const char *name);

#endif
