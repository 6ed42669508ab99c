/* Reading an upload back. api/service.h has the functions that make one. */
#ifndef DAEMON_INPUT_UPLOAD_H
#define DAEMON_INPUT_UPLOAD_H

#include "api/service.h"

int64_t upload_size(const struct upload *upload);

/* Like pread(): short only at the end, and -1 with errno if the disk fails. May block. */
ssize_t upload_read(const struct upload *upload, int64_t offset, void *bytes, size_t size);

/* A descriptor of the upload's file, which stays the upload's; or -1. One that was in memory is
 * written out first, so this may block. */
int upload_file(struct upload *upload, struct problem *problem);

/* Makes the upload the file `name` in `folder`, which is within the state folder. The file and its
 * reserved room then outlast the upload, and are the caller's. May block; syncs nothing. */
bool upload_keep(struct upload *upload, int folder, const char *name, struct problem *problem);

/* A file that was kept, as an upload to read. May block. */
struct upload *upload_reopen(struct service *service, int folder, const char *name,
                             struct problem *problem);

#endif
