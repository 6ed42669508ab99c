#include "daemon/remote/download.h"

#include "daemon/remote/transfer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    RENDER_RETRIES = 2, /* within 1.5 s */
    JOB_RETRIES = 4,    /* within 7.5 s */
};

struct download {
    struct resources *resources;
    struct download_request request;
    download_callback *on_done;
    void *context;
    int at; /* among the URLs */
    int64_t received;
    struct transfer *transfer;
};

/* Returns whether an input is left. */
static bool move_on(struct download *download)
{
    const struct named_urls *urls = download->request.urls;
    while (++download->at < urls->count)
        if (url_file_name(urls->urls[download->at].role))
            return true;
    return false;
}

/* Takes over the upload. */
static bool place(struct download *download, struct upload *upload, struct problem *problem)
{
    const struct named_url *url = &download->request.urls->urls[download->at];
    int64_t size = upload_size(upload);
    download->received += size;
    if (url->role == URL_AUDIO) {
        *download->request.audio = upload;
    } else {
        char label[FILE_LABEL_SIZE];
        url_label(url->text, label);
        struct named_file *file =
            file_list_add(download->request.files, url_file_name(url->role), label, problem);
        if (!file) {
            upload_discard(upload);
            return false;
        }
        file->upload = upload;
    }
    return size > 0 || problem_set(problem, PROBLEM_BAD_INPUT, url_field(url->role), "%s is empty",
                                   url_show(url->text).text);
}

static void on_fetched(void *context, const struct transfer_result *result);

static bool fetch(struct download *download)
{
    const struct download_request *request = &download->request;
    const struct named_url *url = &request->urls->urls[download->at];
    int64_t left = download->resources->limits.max_body - download->received;
    struct transfer_request wanted = {
        .url = url->text,
        .allowed = download->resources->allowed_urls,
        .field = url_field(url->role),
        .retries = request->is_for_job ? JOB_RETRIES : RENDER_RETRIES,
        .max_answer = download->received ? MAX(left, 1) : 0,
        .will_last = request->is_for_job,
        .tenant = request->tenant,
    };
    download->transfer = transfer_start(download->resources, &wanted, on_fetched, download);
    return download->transfer;
}

static void finish(struct download *download, const struct problem *problem)
{
    download->on_done(download->context, problem);
    free(download);
}

static void on_fetched(void *context, const struct transfer_result *result)
{
    struct download *download = context;
    struct problem problem;
    if (result->problem && result->problem->kind == PROBLEM_TOO_LARGE && download->received) {
        problem_set(&problem, PROBLEM_TOO_LARGE, result->problem->field,
                    "the files that are named by URL have more than %" PRId64
                    " bytes together (--max-body)",
                    download->resources->limits.max_body);
    } else if (result->problem) {
        problem = *result->problem;
    } else if (place(download, result->upload, &problem)) {
        if (!move_on(download)) {
            finish(download, NULL);
            return;
        }
        if (fetch(download))
            return;
        problem_no_memory(&problem);
    }
    finish(download, &problem);
}

struct download *download_start(struct resources *resources, struct download_request request,
                                download_callback *on_done, void *context)
{
    struct download *download = malloc(sizeof *download);
    if (!download)
        return NULL;
    *download = (struct download){resources, request, on_done, context, .at = -1};
    if (move_on(download) && fetch(download))
        return download;
    free(download);
    return NULL;
}

void download_cancel(struct download *download)
{
    transfer_cancel(download->transfer);
    free(download);
}
