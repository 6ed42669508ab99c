/* Reading an upload back. api/service.h has the functions that make one. */
#ifndef DAEMON_UPLOAD_H
#define DAEMON_UPLOAD_H

#include "api/service.h"

int64_t upload_size(const struct upload *upload);

/* Like pread(): short only at the end, and -1 with errno if the disk fails. May block. */
ssize_t upload_read(const struct upload *upload, int64_t offset, void *bytes, size_t size);

/* A descriptor of the upload's file, which stays the upload's; or -1. One that was in memory is
 * written out first, so this may block. */
int upload_file(struct upload *upload, struct problem *problem);

#endif
