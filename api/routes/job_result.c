/* /v1/jobs/{id}/result and /v1/jobs/{id}/frames/{n}.png, both sent straight from the file. */
#include "api/http/range.h"
#include "api/http/reply.h"
#include "api/routes/job_replies.h"
#include "api/routes/result.h"
#include "api/routes/routes.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    STEM_MAX = 200, /* bytes, so that the name suits any file system */
    ENDING_MAX = 5, /* such as .flac */
};

struct download {
    struct request *request;
    struct job_fetch *fetch; /* until it is done */
    int64_t frame;
};

/* The name's last part without its ending, cut between characters. */
static void copy_stem(char stem[STEM_MAX + 1], const char *name)
{
    for (const char *slash; (slash = strpbrk(name, "/\\"));)
        name = slash + 1;
    name += strspn(name, ".- ");
    const char *dot = strrchr(name, '.');
    size_t size =
        dot && strlen(dot) <= ENDING_MAX && !strchr(dot, ' ') ? (size_t)(dot - name) : strlen(name);
    while (size > STEM_MAX || (size > 0 && (name[size] & 0xc0) == 0x80))
        size--;
    snprintf(stem, STEM_MAX + 1, "%.*s", (int)size, name);
}

/* RFC 6266: a plain name for clients such as curl, and the true one in percent-encoding. */
static void add_file_name(struct request *request, const struct job_record *record)
{
    char stem[STEM_MAX + 1], encoded[3 * STEM_MAX + 1] = "";
    copy_stem(stem, record->name);
    if (!*stem)
        copy_stem(stem, record->id);
    for (char *letter = stem, *end = encoded; *letter; letter++) {
        unsigned char byte = *letter;
        bool is_plain = isalnum(byte) || strchr("-._", byte);
        end += is_plain ? sprintf(end, "%c", byte) : sprintf(end, "%%%02X", byte);
        if (!is_plain && !strchr(" ()[]+", byte))
            *letter = '_';
    }
    const char *ending = FORMAT_TABLE[record->settings.format].ending;
    reply_header(request, "Content-Disposition",
                 "attachment; filename=\"%s.%s\"; filename*=UTF-8''%s.%s", stem, ending, encoded,
                 ending);
}

static void refuse_range(struct request *request, int64_t size)
{
    struct problem problem;
    problem_set(&problem, PROBLEM_BAD_RANGE, NULL,
                "Range is %.64s; it must begin within the result's %" PRId64 " bytes",
                request_header(request, "Range"), size);
    reply_header(request, "Content-Range", "bytes */%" PRId64, size);
    reply_problem(request, &problem);
}

/* If-Match compares strongly, so a tag that is marked as weak matches nothing. */
static bool check_match(const struct request *request, const char *tag, struct problem *problem)
{
    const char *wanted = request_header(request, "If-Match");
    if (!wanted || strcmp(wanted, "*") == 0)
        return true;
    for (const char *found = wanted; (found = strstr(found, tag)); found++)
        if (found == wanted || found[-1] != '/')
            return true;
    return problem_set(problem, PROBLEM_WRONG_TAG, NULL,
                       "If-Match is %.100s, and this result's ETag is %s", wanted, tag);
}

/* A result never changes once it is done, so the job's id will do for its tag. */
static void send_result(struct request *request, const struct job *job, struct file_part file)
{
    const struct job_record *record = job_record(job);
    char tag[JOB_ID_SIZE + 2];
    snprintf(tag, sizeof tag, "\"%s\"", record->id);
    reply_header(request, "ETag", "%s", tag);
    reply_header(request, "Accept-Ranges", "bytes");
    struct problem problem;
    if (!check_match(request, tag, &problem)) {
        close(file.descriptor);
        reply_problem(request, &problem);
        return;
    }

    const char *cached = request_header(request, "If-None-Match");
    const char *partial = request_header(request, "If-Range");
    bool is_cached = cached && (strstr(cached, tag) || strcmp(cached, "*") == 0);
    bool honours_range = !is_cached && (!partial || strcmp(partial, tag) == 0);
    struct range range =
        range_parse(honours_range ? request_header(request, "Range") : NULL, file.size);
    if (range.kind == RANGE_UNSATISFIABLE) {
        close(file.descriptor);
        refuse_range(request, file.size);
        return;
    }
    if (range.kind == RANGE_PART)
        reply_header(request, "Content-Range", "bytes %" PRId64 "-%" PRId64 "/%" PRId64,
                     range.offset, range.offset + range.size - 1, file.size);

    struct warnings warnings;
    record_warnings(job_record(job), &warnings);
    result_add_headers_of(request, record->backend, record->frames, &warnings);
    result_add_encoder(request, encoder_name(record->encoder));
    add_file_name(request, record);
    int status = range.kind == RANGE_PART ? HTTP_PARTIAL_CONTENT : HTTP_OK;
    reply_file(request, is_cached ? HTTP_NOT_MODIFIED : status,
               FORMAT_TABLE[record->settings.format].media_type,
               (struct file_part){file.descriptor, range.offset, range.size});
}

static void send_frame(struct request *request, const struct job *job, struct file_part file)
{
    struct warnings warnings;
    record_warnings(job_record(job), &warnings);
    result_add_headers_of(request, job_record(job)->backend, 1, &warnings);
    reply_file(request, HTTP_OK, FORMAT_TABLE[FORMAT_PNG].media_type, file);
}

static void on_fetched(void *context, const struct file_part *file, const struct problem *problem)
{
    struct download *download = context;
    struct request *request = download->request;
    download->fetch = NULL;
    const struct job *job = job_of_request(request); /* it may have gone meanwhile */
    if (!file)
        reply_problem(request, problem);
    else if (!job)
        close(file->descriptor);
    else if (download->frame == WHOLE_RESULT)
        send_result(request, job, *file);
    else
        send_frame(request, job, *file);
}

static void close_download(void *context)
{
    struct download *download = context;
    if (download->fetch)
        job_fetch_cancel(download->fetch);
    free(download);
}

static void start_download(struct request *request, const struct job *job, int64_t frame)
{
    struct download *download = malloc(sizeof *download);
    if (download) {
        *download = (struct download){request, job_fetch(job, frame, on_fetched, download), frame};
        request_add_cleanup(request, close_download, download);
    }
    if (!download || !download->fetch)
        reply_no_memory(request);
}

static bool refuse_early(const struct job_record *record, struct problem *problem)
{
    if (record->state == JOB_FAILED)
        return problem_set(problem, PROBLEM_CONFLICT, NULL, "the job has failed: %.450s",
                           record->error.detail);
    if (record->stage < STAGE_DRAW)
        return problem_set(problem, PROBLEM_CONFLICT, NULL,
                           "the job is still waiting for its files; /v1/jobs/%s/events tells how "
                           "it goes on",
                           record->id);
    return problem_set(problem, PROBLEM_CONFLICT, NULL,
                       "the job is %s, with %" PRId64 " of %" PRId64
                       " frames done; /v1/jobs/%s/events tells how it goes on",
                       job_state_name(record->state), record->done.frames, record->frames,
                       record->id);
}

void route_job_result(struct request *request)
{
    const struct job *job = job_of_request(request);
    if (!job)
        return;
    const struct job_record *record = job_record(job);
    struct problem problem;
    if (record_has_result(record) || refuse_early(record, &problem))
        start_download(request, job, WHOLE_RESULT);
    else
        reply_problem(request, &problem);
}

static bool find_frame(const struct job_record *record, const char *typed, int64_t *frame,
                       struct problem *problem)
{
    *frame = typed[strspn(typed, "0123456789")] ? INT64_MAX : strtoll(typed, NULL, 10);
    if (!FORMAT_TABLE[record->settings.format].has_index)
        return problem_set(problem, PROBLEM_NOT_FOUND, NULL,
                           "only a tar job has single frames, and this one's format is %s; its "
                           "result is at /v1/jobs/%s/result",
                           FORMAT_TABLE[record->settings.format].ending, record->id);
    if (*frame >= record->frames && record->stage >= STAGE_DRAW)
        return problem_set(problem, PROBLEM_NOT_FOUND, NULL,
                           "there is no frame %s; this job's frames are 0 to %" PRId64, typed,
                           record->frames - 1);
    return (*frame < record->done.frames && record->state != JOB_FAILED) ||
           record_has_result(record) || refuse_early(record, problem);
}

void route_job_frame(struct request *request)
{
    const struct job *job = job_of_request(request);
    if (!job)
        return;
    const struct job_record *record = job_record(job);
    struct problem problem;
    int64_t frame;
    if (find_frame(record, request_path_value(request, "n"), &frame, &problem))
        start_download(request, job, frame);
    else
        reply_problem(request, &problem);
}
