/* The format of jobs.db, and the migrations that bring an older one up to it. docs/jobs.md
 * describes it. All of this blocks. */
#ifndef DAEMON_JOBS_SCHEMA_H
#define DAEMON_JOBS_SCHEMA_H

#include "proto/base/problem.h"

#include <sqlite3.h>

#define DATABASE "jobs.db"

/* Refuses a newer format in the state folder at `path`, without writing anything. */
bool schema_check(const char *path, struct problem *problem);

/* Takes an empty or older database to today's format. A crash leaves it whole, in some format. */
bool schema_migrate(sqlite3 *database);

/* The names under which kinds of problem are stored. An unknown one is PROBLEM_INTERNAL. */
const char *schema_kind_name(enum problem_kind kind);
enum problem_kind schema_kind(const char *name);

#endif
