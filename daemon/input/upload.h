/* A client's file as it was sent. */
#ifndef DAEMON_INPUT_UPLOAD_H
#define DAEMON_INPUT_UPLOAD_H

#include "daemon/system/resources.h"

/* It is in memory while it is small, else on disk. One thread uses it at a time,
 * and that may be any thread. */
struct upload;

/* Loop thread. */
struct upload *upload_open(struct resources *resources, struct problem *problem);

/* The same in two steps, of which the first may be on any thread. NULL if memory has run out. */
struct upload *upload_make(struct resources *resources);
void upload_enlist(struct upload *upload);

/* Before its first byte. What it takes of the disk counts against the tenant's share, as does what
 * it is converted to. Returns `upload`; either may be NULL. */
struct upload *upload_charge(struct upload *upload, struct tenant *tenant);
struct tenant *upload_tenant(const struct upload *upload);

/* Refuses a size that was announced, and that the state folder has no room for now. */
bool upload_could_fit(const struct upload *upload, int64_t size, struct problem *problem);

/* The size that was announced for it, or -1. One that will outgrow memory then takes none. */
void upload_expect(struct upload *upload, int64_t size);

/* For a job's file: it heads for the disk as it comes, so that syncing it later is quick. */
void upload_will_last(struct upload *upload);

/* Before its first byte. The second then gives the CRC-32 of its bytes, and else NULL. */
void upload_keep_checksum(struct upload *upload);
const uint32_t *upload_checksum(const struct upload *upload);

/* May block on the disk, so it belongs on the thread pool. */
bool upload_append(struct upload *upload, const void *bytes, size_t size, struct problem *problem);

/* Loop thread. For an upload that was not handed on. */
void upload_discard(struct upload *upload);

int64_t upload_size(const struct upload *upload);

/* Like pread(): short only at the end, and -1 with errno if the disk fails. May block. */
ssize_t upload_read(const struct upload *upload, int64_t offset, void *bytes, size_t size);

/* A descriptor of the upload's file, which stays the upload's; or -1. One that was in memory is
 * written out first, so this may block. */
int upload_file(struct upload *upload, struct problem *problem);

/* Makes the upload the file `name` in `folder`, which is within the state folder. The file and its
 * reserved room then outlast the upload, and are the caller's. May block; syncs nothing. */
bool upload_keep(struct upload *upload, int folder, const char *name, struct problem *problem);

/* A file that was kept, as an upload to read once it is loaded. NULL if memory has run out. */
struct upload *upload_of_kept(struct resources *resources, int folder, const char *name);

/* Opens such a file, and does nothing for any other upload, or NULL. May block. */
bool upload_load(struct upload *upload, struct problem *problem);

/* Loop thread. Has the largest upload on disk give its room up, and returns whether there was any.
 * It counts in `leaving` meanwhile. */
bool uploads_evict_one(struct resources *resources);

/* Loop thread. An accepted job needs it, so it is never evicted. */
void upload_protect(struct upload *upload);

/* Fails for one that was evicted, or whose disk failed a read. Nothing that was read from it then
 * counts. Takes NULL too. */
bool upload_is_intact(const struct upload *upload, struct problem *problem);

#endif
