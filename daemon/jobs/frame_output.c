/* Writes the frames of a tar, png or rgb job into one growing file, straight from the queue's
 * buffers. Two tasks take turns on the thread pool without waiting for each other: one writes a
 * batch, and the other pushes what is written to the disk and now and then records it as safe. */
#include "daemon/jobs/run.h"
#include "daemon/output/tar.h"
#include "daemon/system/task.h"

#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    FLUSH_BYTES = 4 << 20, /* the disk starts on this much, so that a sync finds little to do */
    CHECKPOINT_MS = 500,
    PIECES_MAX = 3 * BATCH_MAX_FRAMES + 1,
};

static const uint8_t ZEROS[TAR_END_SIZE];

/* The thread pool's while it is busy. */
struct writing {
    struct task task;
    bool busy;
    const struct frames *frames;
    struct progress from, to;
    bool is_last, failed;
    struct problem problem;

    int piece_count;
    struct iovec pieces[PIECES_MAX];
    uint8_t headers[BATCH_MAX_FRAMES][TAR_BLOCK];
    struct index_entry entries[BATCH_MAX_FRAMES];
};

/* The same. */
struct flushing {
    struct task task;
    bool busy;
    struct progress to;
    bool is_checkpoint, failed;
    struct problem problem;
    struct store_change change;
};

struct frame_output {
    struct output output;
    struct run *run;
    struct jobs *jobs;
    const char *id;
    struct work *work; /* once the queue has taken it */
    bool is_tar;
    int result, index; /* opened by the first write */
    struct writing writing;
    struct flushing flushing;
    struct progress safe;
    uint64_t checkpoint_due_ms;
};

/* Writing */

static void add_piece(struct writing *writing, const void *bytes, size_t size)
{
    writing->pieces[writing->piece_count++] = (struct iovec){(void *)bytes, size};
    writing->to.bytes += (int64_t)size;
}

static void lay_out_members(struct writing *writing)
{
    const uint8_t *png = writing->frames->bytes;
    for (int i = 0; i < writing->frames->count; i++) {
        uint32_t size = writing->frames->sizes[i];
        tar_frame_header(writing->headers[i], writing->from.frames + i, size);
        add_piece(writing, writing->headers[i], TAR_BLOCK);
        writing->entries[i] = (struct index_entry){htole64(writing->to.bytes), htole64(size)};
        add_piece(writing, png, size);
        add_piece(writing, ZEROS, tar_padding(size));
        png += size;
    }
    if (writing->is_last)
        add_piece(writing, ZEROS, TAR_END_SIZE);
}

/* Uses the pieces up. */
static bool write_pieces(int file, struct iovec *piece, int count, int64_t offset)
{
    while (count > 0) {
        ssize_t written = TEMP_FAILURE_RETRY(pwritev(file, piece, count, offset));
        if (written < 0)
            return false;
        offset += written;
        for (; count > 0 && (size_t)written >= piece->iov_len; piece++, count--)
            written -= (ssize_t)piece->iov_len;
        if (count > 0)
            *piece = (struct iovec){(char *)piece->iov_base + written, piece->iov_len - written};
    }
    return true;
}

static int64_t index_size(const struct frame_output *output, int64_t frames)
{
    return output->is_tar ? frames * (int64_t)sizeof(struct index_entry) : 0;
}

static bool open_files(struct frame_output *output)
{
    int folder = output->jobs->folder;
    if (output->result < 0)
        output->result = file_open(folder, output->id, JOB_RESULT, O_WRONLY | O_CREAT);
    if (output->result >= 0 && output->index < 0 && output->is_tar)
        output->index = file_open(folder, output->id, JOB_INDEX, O_WRONLY | O_CREAT);
    return output->result >= 0 && (output->index >= 0 || !output->is_tar);
}

/* With the folder, since the files may be new. */
static bool sync_files(const struct frame_output *output)
{
    return fdatasync(output->result) == 0 && (!output->is_tar || fdatasync(output->index) == 0) &&
           fsync(output->jobs->folder) == 0;
}

static bool write_files(struct frame_output *output)
{
    struct writing *writing = &output->writing;
    struct iovec entries = {writing->entries, index_size(output, writing->frames->count)};
    if (!open_files(output) ||
        !write_pieces(output->result, writing->pieces, writing->piece_count, writing->from.bytes) ||
        !write_pieces(output->index, &entries, output->is_tar,
                      index_size(output, writing->from.frames)))
        return false;
    /* An earlier write that failed halfway may have reached further. */
    return !writing->is_last || ftruncate(output->result, writing->to.bytes) == 0;
}

/* Thread pool. */
static void write_batch(void *context)
{
    struct frame_output *output = context;
    struct writing *writing = &output->writing;
    writing->to =
        (struct progress){writing->from.frames + writing->frames->count, writing->from.bytes};
    writing->piece_count = 0;
    if (output->is_tar)
        lay_out_members(writing);
    else
        add_piece(writing, writing->frames->bytes, writing->frames->size);

    struct state *state = &output->jobs->resources->state;
    int64_t size =
        writing->to.bytes - writing->from.bytes + index_size(output, writing->frames->count);
    writing->failed = !state_reserve(state, size, &writing->problem);
    if (!writing->failed && !write_files(output)) {
        writing->failed = !state_write_failed(&writing->problem);
        state_unreserve(state, size);
    }
}

static void on_batch_written(void *context)
{
    struct frame_output *output = context;
    struct writing *writing = &output->writing;
    struct run *run = output->run;
    writing->busy = false;
    if (writing->failed) {
        run_write_failed(run, &writing->problem);
    } else {
        run->job->reserved[JOB_RESULT] = writing->to.bytes;
        run->job->reserved[JOB_INDEX] = index_size(output, writing->to.frames);
        work_take(output->work);
        run_report(run, writing->to);
    }
    jobs_wake(output->jobs);
}

static void write_next(struct frame_output *output)
{
    struct run *run = output->run;
    const struct job_record *record = &run->job->record;
    struct writing *writing = &output->writing;
    writing->frames = work_peek(output->work);
    if (writing->frames) {
        writing->busy = true;
        writing->from = record->done;
        writing->is_last = record->done.frames + writing->frames->count == record->frames;
        run_note_attempt(run);
        task_start(&writing->task, output->jobs->resources->loop, TASK_PROMPT, write_batch,
                   on_batch_written, output);
    } else if (work_state(output->work) == WORK_FAILED) {
        run_end(run, RUN_FAILED, work_problem(output->work));
    } else if (work_state(output->work) == WORK_DONE) {
        problem_set(&writing->problem, PROBLEM_INTERNAL, NULL,
                    "the stored audio is shorter than it was when the job was sent");
        run_end(run, RUN_FAILED, &writing->problem);
    }
}

/* Flushing */

/* Thread pool. */
static void flush(void *context)
{
    struct frame_output *output = context;
    struct flushing *flushing = &output->flushing;
    if (!flushing->is_checkpoint)
        sync_file_range(output->result, output->safe.bytes, flushing->to.bytes - output->safe.bytes,
                        SYNC_FILE_RANGE_WRITE);
    else if (!sync_files(output))
        flushing->failed = !state_write_failed(&flushing->problem);
}

/* A checkpoint that is not recorded only means that more is drawn again after a crash. */
static void on_recorded(void *context, const struct problem *problem)
{
    (void)problem;
    struct frame_output *output = context;
    output->flushing.busy = false;
    output->safe = output->flushing.to;
    output->checkpoint_due_ms = uv_now(output->jobs->resources->loop) + CHECKPOINT_MS;
    jobs_wake(output->jobs);
}

/* After a failed sync the kernel may have dropped the data, so there is no trying again. */
static void on_flushed(void *context)
{
    struct frame_output *output = context;
    struct flushing *flushing = &output->flushing;
    const struct job_record *record = &output->run->job->record;
    if (flushing->failed) {
        run_end(output->run, RUN_FAILED, &flushing->problem);
    } else if (flushing->to.frames == record->frames) {
        run_end(output->run, RUN_DONE, NULL);
    } else if (flushing->is_checkpoint) {
        flushing->change = (struct store_change){.on_done = on_recorded, .context = output};
        store_checkpoint(output->jobs->store, &flushing->change, record, flushing->to);
        return;
    }
    flushing->busy = false;
    jobs_wake(output->jobs);
}

static void flush_if_due(struct frame_output *output)
{
    const struct run *run = output->run;
    const struct job_record *record = &run->job->record;
    struct flushing *flushing = &output->flushing;
    uv_loop_t *loop = output->jobs->resources->loop;
    if (record->done.frames == output->safe.frames || run->outcome > RUN_PAUSED ||
        run->job->is_leaving)
        return;

    flushing->is_checkpoint = record->done.frames == record->frames || run->outcome == RUN_PAUSED ||
                              uv_now(loop) >= output->checkpoint_due_ms;
    if (flushing->is_checkpoint || record->done.bytes - flushing->to.bytes >= FLUSH_BYTES) {
        flushing->busy = true;
        flushing->to = record->done;
        task_start(&flushing->task, loop, TASK_SYNC, flush, on_flushed, output);
    }
}

static void offer(struct frame_output *output)
{
    struct run *run = output->run;
    struct problem problem;
    output->work =
        queue_add(output->jobs->resources->queue, &run->spec, run_on_news, run, &problem);
    run_offered(run, output->work ? NULL : &problem);
    if (output->work)
        run_mark_running(run);
}

/* What was drawn before a worker died is written first, since it counts as gained. */
static void follow_work(struct frame_output *output)
{
    struct run *run = output->run;
    const struct job_record *record = &run->job->record;
    if (record->done.frames == record->frames)
        return;
    if (!run->outcome && !run->wants_room)
        write_next(output);
    if (!output->writing.busy && work_state(output->work) == WORK_INTERRUPTED)
        run_interrupt(run, work_blame(output->work));
}

static bool advance(struct output *base)
{
    struct frame_output *output = (struct frame_output *)base;
    const struct run *run = output->run;
    if (!output->work && run_may_offer(run))
        offer(output);
    if (output->work && !output->writing.busy)
        follow_work(output);
    if (!output->flushing.busy)
        flush_if_due(output);
    return run->outcome && !output->writing.busy && !output->flushing.busy;
}

static void close_output(struct output *base)
{
    struct frame_output *output = (struct frame_output *)base;
    if (output->work)
        work_close(output->work);
    if (output->result >= 0)
        close(output->result);
    if (output->index >= 0)
        close(output->index);
    free(output);
}

struct output *frame_output_open(struct run *run)
{
    const struct job *job = run->job;
    struct frame_output *output = calloc(1, sizeof *output);
    if (!output)
        return NULL;
    output->output = (struct output){.resumes = true, .advance = advance, .close = close_output};
    output->run = run;
    output->jobs = job->jobs;
    output->id = job->record.id;
    output->is_tar = job->record.settings.format == FORMAT_TAR;
    output->result = output->index = -1;
    output->safe = output->flushing.to = job->record.done;
    output->checkpoint_due_ms = uv_now(job->jobs->resources->loop) + CHECKPOINT_MS;
    return &output->output;
}
