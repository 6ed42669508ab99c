#include "daemon/output/file_writer.h"

#include "daemon/system/task.h"
#include "proto/drawing/drawing.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FLUSH_BYTES = 4 << 20, /* the disk starts on this much, so that a sync finds little to do */
    CHECKPOINT_MS = 500,
    WITNESS_SIZE = 4096,
};

/* The thread pool's while the task is busy. */
struct step {
    struct task task;
    struct progress to;
    struct problem problem;
    bool is_lost; /* the file is not what was written to it */
};

struct file_writer {
    struct file_writer_spec spec;
    struct file_writer_status status;
    struct state *state;
    struct progress mark; /* the last that is written */
    bool has_all;         /* of the stream */

    struct step writing; /* opens the files too. It has these as well: */
    struct stream *stream;
    const struct chunk *chunk; /* NULL to measure the file a last time */
    struct progress from;
    int result, index;
    int64_t counted;
    bool is_torn;    /* a write failed, perhaps halfway */
    int64_t witness; /* the end of some bytes of the muxer's that are not all zero, or 0 */

    struct step flushing;
    bool syncs, finishes;
    int64_t flushed;
    uint64_t checkpoint_due_ms;
};

/* Thread pool */

static int64_t index_size(const struct file_writer *writer, int64_t frames)
{
    return *writer->spec.index_name ? frames * (int64_t)sizeof(struct index_entry) : 0;
}

static int64_t size_of(int file)
{
    struct stat status;
    return file >= 0 && fstat(file, &status) == 0 ? status.st_size : 0;
}

/* Has the files count as `size` bytes against the state folder. */
static bool count(struct file_writer *writer, int64_t size)
{
    int64_t growth = size - writer->counted;
    if (growth <= 0)
        state_unreserve(writer->state, -growth);
    else if (!state_reserve(writer->state, growth, &writer->writing.problem))
        return false;
    writer->counted = size;
    return true;
}

static bool holds(const struct file_writer *writer, struct progress progress)
{
    return size_of(writer->result) >= progress.bytes &&
           size_of(writer->index) >= index_size(writer, progress.frames);
}

static bool cut_back(const struct file_writer *writer, struct progress progress)
{
    return ftruncate(writer->result, progress.bytes) == 0 &&
           (writer->index < 0 ||
            ftruncate(writer->index, index_size(writer, progress.frames)) == 0);
}

/* A file that starts over is a new one, since the last ffmpeg to write it may not be quite dead.
 * Writes append, so that a file which somebody cuts stays short and does not fill with zeros. */
static bool open_file(const struct file_writer *writer, const char *name, int *file)
{
    if (writer->from.frames == 0)
        unlinkat(writer->spec.folder, name, 0);
    *file = openat(writer->spec.folder, name, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return *file >= 0;
}

static void open_files(void *context)
{
    struct file_writer *writer = context;
    const struct file_writer_spec *spec = &writer->spec;
    struct step *step = &writer->writing;
    if (!state_reserve(writer->state, 0, &step->problem))
        return;
    if (!open_file(writer, spec->result_name, &writer->result) ||
        (*spec->index_name && !open_file(writer, spec->index_name, &writer->index))) {
        state_write_failed(&step->problem);
        return;
    }
    step->to = holds(writer, writer->from) ? writer->from : (struct progress){0};
    if (cut_back(writer, step->to))
        count(writer, step->to.bytes + index_size(writer, step->to.frames));
    else
        state_write_failed(&step->problem);
}

static bool append(int file, const struct iovec *parts, int count)
{
    size_t done = 0; /* of the first part */
    while (count > 0) {
        ssize_t written =
            done ? write(file, (const char *)parts->iov_base + done, parts->iov_len - done)
                 : writev(file, parts, MIN(count, IOV_MAX));
        if (written < 0 && errno != EINTR)
            return false;
        for (done += MAX(written, 0); count > 0 && done >= parts->iov_len; parts++, count--)
            done -= parts->iov_len;
    }
    return true;
}

static bool append_index(const struct file_writer *writer)
{
    const struct chunk *chunk = writer->chunk;
    struct index_entry entries[BATCH_MAX_FRAMES];
    for (int i = 0; i < chunk->frames; i++)
        entries[i] = (struct index_entry){htole64(writer->from.bytes + chunk->places[i].offset),
                                          htole64(chunk->places[i].size)};
    return append(writer->index, &(struct iovec){entries, chunk->frames * sizeof *entries}, 1);
}

/* While a file is open for appending, Linux takes no notice of pwrite()'s offset. */
static bool apply_patches(int file, const struct chunk *chunk)
{
    if (chunk->patch_count == 0)
        return true;
    bool good = fcntl(file, F_SETFL, 0) == 0;
    for (int i = 0; i < chunk->patch_count; i++) {
        const struct patch *patch = &chunk->patches[i];
        for (size_t done = 0; good && !patch->is_expected && done < patch->size;) {
            ssize_t written = TEMP_FAILURE_RETRY(pwrite(file, (const char *)patch->bytes + done,
                                                        patch->size - done, patch->offset + done));
            good = written > 0;
            done += written;
        }
    }
    return fcntl(file, F_SETFL, O_APPEND) == 0 && good;
}

static bool holds_expected(int file, const struct chunk *chunk)
{
    char held[WITNESS_SIZE];
    for (int i = 0; i < chunk->patch_count; i++) {
        const struct patch *patch = &chunk->patches[i];
        if (patch->is_expected && (pread(file, held, MIN(patch->size, sizeof held),
                                         patch->offset) != (ssize_t)patch->size ||
                                   memcmp(held, patch->bytes, patch->size) != 0))
            return false;
    }
    return true;
}

static void report_loss(struct step *step)
{
    step->is_lost = true;
    problem_set(&step->problem, PROBLEM_TRANSIENT, NULL,
                "something else has cut or removed the result's file while it was written");
}

static void write_chunk(void *context)
{
    struct file_writer *writer = context;
    struct step *step = &writer->writing;
    const struct chunk *chunk = writer->chunk;
    step->to.bytes += chunk->hole + (int64_t)chunk->size;
    if (!holds(writer, writer->from)) {
        report_loss(step);
    } else if (!holds_expected(writer->result, chunk)) {
        step->is_lost = true;
        problem_set(
            &step->problem, PROBLEM_TRANSIENT, NULL,
            "the result so far has another header than it would have now, so it starts over");
    } else if (count(writer, step->to.bytes + index_size(writer, step->to.frames))) {
        bool written =
            (!writer->is_torn || cut_back(writer, writer->from)) &&
            (!chunk->hole || ftruncate(writer->result, writer->from.bytes + chunk->hole) == 0) &&
            append(writer->result, chunk->parts, chunk->part_count) &&
            apply_patches(writer->result, chunk) && (writer->index < 0 || append_index(writer));
        writer->is_torn = !written;
        if (!written)
            state_write_failed(&step->problem);
        else if (!holds(writer, step->to))
            report_loss(step);
    }
}

static bool has_content_before(const struct file_writer *writer, int64_t end)
{
    static const char ZEROS[WITNESS_SIZE];
    char bytes[WITNESS_SIZE];
    ssize_t size = MIN(end, WITNESS_SIZE);
    return pread(writer->result, bytes, size, end - size) == size &&
           memcmp(bytes, ZEROS, size) != 0;
}

/* A muxer asks nobody before it writes, so its bytes are counted afterwards. It would go on behind
 * a cut and leave zeros there, which the bytes last seen at the file's end then show. */
static void measure_file(void *context)
{
    struct file_writer *writer = context;
    struct step *step = &writer->writing;
    step->to.bytes = size_of(writer->result);
    if (writer->witness > 0 && !has_content_before(writer, writer->witness))
        report_loss(step);
    else if (count(writer, step->to.bytes) && has_content_before(writer, step->to.bytes))
        writer->witness = step->to.bytes;
}

static bool is_in_place(const struct file_writer *writer, const char *name, int file, int64_t size)
{
    struct stat named, held;
    return file < 0 ||
           (fstatat(writer->spec.folder, name, &named, 0) == 0 && fstat(file, &held) == 0 &&
            named.st_ino == held.st_ino && held.st_size == size);
}

/* The folder is synced too, since the files may be new. */
static void flush(void *context)
{
    struct file_writer *writer = context;
    const struct file_writer_spec *spec = &writer->spec;
    struct step *step = &writer->flushing;
    if (spec->is_scratch)
        return;
    if (!writer->syncs)
        sync_file_range(writer->result, 0, step->to.bytes, SYNC_FILE_RANGE_WRITE);
    else if (fdatasync(writer->result) != 0 ||
             (writer->index >= 0 && fdatasync(writer->index) != 0) || fsync(spec->folder) != 0)
        state_write_failed(&step->problem);
    else if (writer->finishes &&
             !(is_in_place(writer, spec->result_name, writer->result, step->to.bytes) &&
               is_in_place(writer, spec->index_name, writer->index,
                           index_size(writer, step->to.frames))))
        report_loss(step);
}

/* Loop thread */

static void begin_step(struct file_writer *writer, struct step *step, struct progress to,
                       enum task_lane lane, task_step *run, task_step *on_done)
{
    step->to = to;
    step->problem.kind = PROBLEM_NONE;
    writer->status.is_busy = true;
    task_start(&step->task, writer->spec.resources->loop, lane, run, on_done, writer);
}

/* Returns whether the step went well. The first problem that cannot be retried stands. */
static bool end_step(struct file_writer *writer, const struct step *step, bool can_retry)
{
    struct file_writer_status *status = &writer->status;
    status->is_busy = writer->writing.task.busy || writer->flushing.task.busy;
    if (step->problem.kind && (!status->problem.kind || status->can_retry)) {
        status->problem = step->problem;
        status->can_retry = can_retry && !step->is_lost;
    }
    if (writer->writing.is_lost && !writer->writing.task.busy)
        writer->mark = status->safe = (struct progress){0};
    return !step->problem.kind;
}

static void on_opened(void *context)
{
    struct file_writer *writer = context;
    struct file_writer_status *status = &writer->status;
    status->counted = writer->counted;
    if (end_step(writer, &writer->writing, false)) {
        status->file = writer->result;
        status->written = status->safe = writer->mark = writer->writing.to;
        writer->flushed = status->written.bytes;
    }
    writer->spec.on_news(writer->spec.context);
}

static void on_written(void *context)
{
    struct file_writer *writer = context;
    const struct chunk *chunk = writer->chunk;
    writer->status.counted = writer->counted;
    if (end_step(writer, &writer->writing, true)) {
        writer->status.written = writer->writing.to;
        writer->has_all = !chunk || chunk->is_last;
        if (chunk && chunk->is_mark && !chunk->is_last)
            writer->mark = writer->writing.to;
        if (chunk)
            stream_consume(writer->stream);
    }
    writer->spec.on_news(writer->spec.context);
}

static void write_next(struct file_writer *writer, struct stream *stream)
{
    const struct chunk *chunk = stream_peek(stream);
    if (!chunk && stream->state != STREAM_ENDED)
        return;
    writer->has_all = !chunk && !writer->spec.muxer_writes;
    if (writer->has_all)
        return;
    writer->stream = stream;
    writer->chunk = chunk;
    struct progress to = writer->from = writer->status.written;
    to.frames += chunk ? chunk->frames : 0;
    begin_step(writer, &writer->writing, to, TASK_PROMPT,
               writer->spec.muxer_writes ? measure_file : write_chunk, on_written);
}

/* After a failed sync the kernel may have dropped the data, so it is not tried again. */
static void on_flushed(void *context)
{
    struct file_writer *writer = context;
    struct file_writer_status *status = &writer->status;
    if (!end_step(writer, &writer->flushing, false)) {
        if (writer->flushing.is_lost)
            status->safe = (struct progress){0};
        writer->has_all = false;
    } else if (writer->finishes) {
        status->is_done = true;
    } else if (writer->syncs) {
        if (writer->mark.frames >= writer->flushing.to.frames)
            status->safe = writer->flushing.to;
        writer->checkpoint_due_ms = uv_now(writer->spec.resources->loop) + CHECKPOINT_MS;
    }
    writer->spec.on_news(writer->spec.context);
}

static void flush_if_due(struct file_writer *writer, bool is_stopping)
{
    const struct file_writer_status *status = &writer->status;
    bool is_time = is_stopping || uv_now(writer->spec.resources->loop) >= writer->checkpoint_due_ms;
    writer->finishes = writer->has_all;
    writer->syncs = writer->finishes || (is_time && writer->mark.frames > status->safe.frames);
    if (!writer->syncs && (is_stopping || status->written.bytes - writer->flushed < FLUSH_BYTES))
        return;
    writer->flushed = status->written.bytes;
    begin_step(writer, &writer->flushing,
               writer->syncs && !writer->finishes ? writer->mark : status->written, TASK_SYNC,
               flush, on_flushed);
}

void file_writer_advance(struct file_writer *writer, struct stream *stream)
{
    const struct file_writer_status *status = &writer->status;
    if (status->file < 0 || status->is_done || (status->problem.kind && !status->can_retry))
        return;
    if (stream && !writer->writing.task.busy && !writer->has_all && !status->problem.kind)
        write_next(writer, stream);
    if (!writer->flushing.task.busy)
        flush_if_due(writer, !stream);
}

struct file_writer *file_writer_open(const struct file_writer_spec *spec)
{
    struct file_writer *writer = malloc(sizeof *writer);
    if (!writer)
        return NULL;
    *writer = (struct file_writer){
        .spec = *spec,
        .status = {.file = -1, .written = spec->from, .safe = spec->from, .counted = spec->counted},
        .state = &spec->resources->state,
        .from = spec->from,
        .result = -1,
        .index = -1,
        .counted = spec->counted,
        .checkpoint_due_ms = uv_now(spec->resources->loop) + CHECKPOINT_MS,
    };
    begin_step(writer, &writer->writing, spec->from, TASK_PROMPT, open_files, on_opened);
    return writer;
}

const struct file_writer_status *file_writer_status(const struct file_writer *writer)
{
    return &writer->status;
}

void file_writer_retry(struct file_writer *writer)
{
    if (writer->status.can_retry)
        writer->status.problem.kind = PROBLEM_NONE;
}

void file_writer_close(struct file_writer *writer)
{
    if (writer->result >= 0)
        close(writer->result);
    if (writer->index >= 0)
        close(writer->index);
    free(writer);
}
