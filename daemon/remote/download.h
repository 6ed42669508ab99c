/* Fetches the files that a request names by URL, one after another, as if they had been sent with
 * it. Together they may be as large as a body. Loop thread only. */
#ifndef DAEMON_REMOTE_DOWNLOAD_H
#define DAEMON_REMOTE_DOWNLOAD_H

#include "daemon/remote/named_urls.h"

/* What it points to must stay in place until the download has ended. */
struct download_request {
    const struct named_urls *urls; /* with at least one input */
    struct tenant *tenant;
    bool is_for_job; /* which has more patience, and keeps its files */

    /* These take the files, and stay the caller's whatever happens. */
    struct upload **audio;
    struct file_list *files;
};

/* `problem` is NULL if all the files are there. */
typedef void download_callback(void *context, const struct problem *problem);

struct download;

/* NULL only if memory has run out. It never calls back before it has returned. */
struct download *download_start(struct resources *resources, struct download_request request,
                                download_callback *on_done, void *context);

/* Before on_done, which is then never called. */
void download_cancel(struct download *download);

#endif
