/* Opens a result or a file that was sent, or finds one frame in a result, on the thread pool. */
#include "daemon/jobs/job.h"
#include "daemon/system/task.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* It holds nothing of the job, which may be deleted meanwhile. */
struct job_fetch {
    struct task task;
    int folder;
    char id[JOB_ID_SIZE];
    int64_t frame;
    struct file_name input; /* empty for a result */
    fetch_callback *on_done;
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

static int open_input(struct job_fetch *fetch)
{
    struct file_part *part = &fetch->part;
    part->descriptor = openat(fetch->folder, fetch->input.text, O_RDONLY | O_CLOEXEC);
    if (part->descriptor < 0)
        return errno;
    part->size = lseek(part->descriptor, 0, SEEK_END);
    return 0;
}

static void open_on_pool(void *context)
{
    struct job_fetch *fetch = context;
    fetch->error = *fetch->input.text ? open_input(fetch) : open_part(fetch);
}

static void on_opened(void *context)
{
    struct job_fetch *fetch = context;
    struct problem problem;
    if (fetch->task.cancelled) {
        if (!fetch->error)
            close(fetch->part.descriptor);
    } else if (fetch->error) {
        problem_set(
            &problem,
            fetch->error == ENOENT ? PROBLEM_NOT_FOUND : problem_kind_of_errno(fetch->error), NULL,
            "%s of job %s cannot be read: %s", *fetch->input.text ? "a file" : "the result",
            fetch->id, strerror(fetch->error));
        fetch->on_done(fetch->context, NULL, &problem);
    } else {
        fetch->on_done(fetch->context, &fetch->part, NULL);
    }
    free(fetch);
}

static struct job_fetch *start_fetch(const struct job *job, int64_t frame, struct file_name input,
                                     fetch_callback *on_done, void *context)
{
    struct job_fetch *fetch = malloc(sizeof *fetch);
    if (!fetch)
        return NULL;
    *fetch = (struct job_fetch){.folder = job->jobs->folder,
                                .frame = frame,
                                .input = input,
                                .error = ECANCELED,
                                .on_done = on_done,
                                .context = context,
                                .part.size = job->record.done.bytes};
    memcpy(fetch->id, job->record.id, sizeof fetch->id);
    task_start(&fetch->task, job->jobs->resources->loop, TASK_PROMPT, open_on_pool, on_opened,
               fetch);
    return fetch;
}

struct job_fetch *job_fetch(const struct job *job, int64_t frame, fetch_callback *on_done,
                            void *context)
{
    return start_fetch(job, frame, (struct file_name){0}, on_done, context);
}

struct job_fetch *job_fetch_input(const struct job *job, int number, fetch_callback *on_done,
                                  void *context)
{
    const char *id = job->record.id;
    struct file_name name = number == THE_AUDIO ? file_name(id, job->audio_file)
                                                : file_name_within(id, job->others_file, number);
    return start_fetch(job, 0, name, on_done, context);
}

void job_fetch_cancel(struct job_fetch *fetch)
{
    task_cancel(&fetch->task);
}
