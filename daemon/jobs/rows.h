/* Records as rows of the store's tables, and back. */
#ifndef DAEMON_JOBS_ROWS_H
#define DAEMON_JOBS_ROWS_H

#include "daemon/jobs/record.h"
#include "daemon/system/tenants.h"

#include <sqlite3.h>

/* A record that makes no sense gets an error, and costs no other job. Fails for want of memory. */
bool row_to_job(sqlite3_stmt *row, struct tenants *tenants, struct job_record *record);

/* A member is NULL if memory has run out. */
struct webhook_record row_to_webhook(sqlite3_stmt *row, struct tenants *tenants);

/* The statement that writes a job's row; `verb` is INSERT or REPLACE. NULL for want of memory. */
char *row_sql(const char *verb, const struct job_record *record);

#endif
