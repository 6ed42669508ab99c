/* Opens a result, or finds one frame in it, on the thread pool. */
#include "daemon/jobs/job.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* It holds nothing of the job, which may be deleted meanwhile. */
struct job_fetch {
    uv_work_t task;
    int folder;
    char id[JOB_ID_SIZE];
    int64_t frame;
    fetch_callback *on_done; /* NULL once cancelled */
    void *context;
    struct file_part part;
    int error;
};

/* These two return 0 or an errno. */
static int look_up_frame(struct job_fetch *fetch)
{
    int index = file_open(fetch->folder, fetch->id, JOB_INDEX, O_RDONLY);
    if (index < 0)
        return errno;
    struct index_entry entry;
    bool found = pread(index, &entry, sizeof entry, fetch->frame * sizeof entry) == sizeof entry;
    close(index);
    if (!found)
        return EIO;
    fetch->part.offset = (int64_t)le64toh(entry.offset);
    fetch->part.size = (int64_t)le64toh(entry.size);
    return 0;
}

static int open_part(struct job_fetch *fetch)
{
    struct file_part *part = &fetch->part;
    part->descriptor = file_open(fetch->folder, fetch->id, JOB_RESULT, O_RDONLY);
    if (part->descriptor < 0)
        return errno;
    int error = fetch->frame == WHOLE_RESULT ? 0 : look_up_frame(fetch);
    if (!error && lseek(part->descriptor, 0, SEEK_END) - part->offset < part->size)
        error = EIO;
    if (error)
        close(part->descriptor);
    return error;
}

static void open_on_pool(uv_work_t *task)
{
    struct job_fetch *fetch = task->data;
    fetch->error = open_part(fetch);
}

static void on_opened(uv_work_t *task, int status)
{
    (void)status;
    struct job_fetch *fetch = task->data;
    struct problem problem;
    if (fetch->error && fetch->on_done) {
        problem_set(&problem, fetch->error == ENOENT ? PROBLEM_NOT_FOUND : PROBLEM_INTERNAL, NULL,
                    "the result of job %s cannot be read: %s", fetch->id, strerror(fetch->error));
        fetch->on_done(fetch->context, NULL, &problem);
    } else if (fetch->on_done) {
        fetch->on_done(fetch->context, &fetch->part, NULL);
    } else if (!fetch->error) {
        close(fetch->part.descriptor);
    }
    free(fetch);
}

struct job_fetch *job_fetch(const struct job *job, int64_t frame, fetch_callback *on_done,
                            void *context)
{
    struct job_fetch *fetch = malloc(sizeof *fetch);
    if (!fetch)
        return NULL;
    *fetch = (struct job_fetch){.task.data = fetch,
                                .folder = job->jobs->folder,
                                .frame = frame,
                                .on_done = on_done,
                                .context = context,
                                .part.size = job->record.done.bytes};
    memcpy(fetch->id, job->record.id, sizeof fetch->id);
    uv_queue_work(job->jobs->resources->loop, &fetch->task, open_on_pool, on_opened);
    return fetch;
}

void job_fetch_cancel(struct job_fetch *fetch)
{
    fetch->on_done = NULL;
}
