/* Has ffmpeg write a job's video. The file is of use only when it is whole, so nothing is recorded
 * on the way, and each run starts over. */
#include "daemon/jobs/run.h"
#include "daemon/output/video/encoder.h"
#include "daemon/system/task.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MEASURE_MS = 100
};

struct video_output {
    struct output output;
    struct run *run;
    struct jobs *jobs;
    const char *id;
    struct encoder *encoder;
    uint64_t measure_due_ms;
    bool failure_told; /* the encoder's, to the run */

    /* The thread pool's while `busy`. */
    struct task task;
    bool busy;
    int file;
    int64_t counted; /* bytes of the file that are reserved */
    bool is_whole, failed, sync_failed;
    struct problem problem;
};

/* A new file, since the last run's ffmpeg may not be quite dead. */
static bool make_file(struct video_output *output)
{
    files_remove(output->jobs->folder, output->id, OUTPUT_FILES);
    state_unreserve(&output->jobs->resources->state, output->counted);
    output->counted = 0;
    output->file = file_open(output->jobs->folder, output->id, JOB_RESULT, O_RDWR | O_CREAT);
    return output->file >= 0 || state_write_failed(&output->problem);
}

/* ffmpeg asks nobody before it writes, so its bytes are counted afterwards. */
static bool count_growth(struct video_output *output)
{
    struct stat status;
    if (fstat(output->file, &status) != 0)
        return state_write_failed(&output->problem);
    if (status.st_size != output->counted &&
        !state_reserve(&output->jobs->resources->state, status.st_size - output->counted,
                       &output->problem))
        return false;
    output->counted = status.st_size;
    return true;
}

/* Thread pool. */
static void tend_file(void *context)
{
    struct video_output *output = context;
    output->failed = !(output->file < 0 ? make_file(output) : count_growth(output));
    if (!output->failed && output->is_whole)
        output->sync_failed =
            !file_sync(output->jobs->folder, output->id, JOB_RESULT, &output->problem);
}

static void on_file_tended(void *context)
{
    struct video_output *output = context;
    struct run *run = output->run;
    output->busy = false;
    run->job->reserved[JOB_RESULT] = output->counted;
    int64_t frames = output->encoder ? encoder_frames_done(output->encoder) : 0;
    run_report(run, (struct progress){frames, output->counted});

    if (output->sync_failed)
        run_end(run, RUN_FAILED, &output->problem);
    else if (output->failed)
        run_write_failed(run, &output->problem);
    else if (output->is_whole)
        run_end(run, RUN_DONE, NULL);
    jobs_wake(output->jobs);
}

static void tend(struct video_output *output)
{
    uv_loop_t *loop = output->jobs->resources->loop;
    output->busy = true;
    output->measure_due_ms = uv_now(loop) + MEASURE_MS;
    run_note_attempt(output->run);
    task_start(&output->task, loop, TASK_SYNC, tend_file, on_file_tended, output);
}

/* ffmpeg cannot try a write again, so if another job gives way, the video starts over. */
static void follow_failure(struct video_output *output)
{
    struct run *run = output->run;
    if (!output->failure_told) {
        output->failure_told = true;
        run_write_failed(run, encoder_problem(output->encoder));
    } else if (!run->wants_room) {
        run->pause_reason = "the disk was full";
        run_end(run, RUN_PAUSED, NULL);
    }
}

static void follow_encoder(struct video_output *output)
{
    struct run *run = output->run;
    const struct encoder *encoder = output->encoder;
    enum work_state state = encoder_state(encoder);
    if (encoder_frames_done(encoder) > 0) /* before that, it may be waiting for a free child */
        run_mark_running(run);

    output->is_whole = state == WORK_DONE;
    if (state == WORK_FAILED)
        follow_failure(output);
    else if (state == WORK_INTERRUPTED)
        run_interrupt(run, encoder_blame(encoder));
    else if (!run->wants_room &&
             (output->is_whole || uv_now(output->jobs->resources->loop) >= output->measure_due_ms))
        tend(output);
}

static void move_on(struct video_output *output)
{
    struct run *run = output->run;
    struct problem problem;
    if (output->encoder) {
        follow_encoder(output);
    } else if (output->file < 0) {
        if (!run->wants_room)
            tend(output);
    } else if (run_may_offer(run)) {
        output->encoder = encoder_start(output->jobs->resources, &run->spec, output->file,
                                        run_on_news, run, &problem);
        run_offered(run, output->encoder ? NULL : &problem);
    }
}

static bool advance(struct output *base)
{
    struct video_output *output = (struct video_output *)base;
    if (!output->busy && !output->run->outcome)
        move_on(output);
    return output->run->outcome && !output->busy;
}

static void close_output(struct output *base)
{
    struct video_output *output = (struct video_output *)base;
    if (output->run->outcome == RUN_PAUSED)
        output->run->job->record.done = (struct progress){0};
    if (output->encoder)
        encoder_close(output->encoder);
    if (output->file >= 0)
        close(output->file);
    free(output);
}

struct output *video_output_open(struct run *run)
{
    struct video_output *output = malloc(sizeof *output);
    if (!output)
        return NULL;
    *output = (struct video_output){.output = {.advance = advance, .close = close_output},
                                    .run = run,
                                    .jobs = run->job->jobs,
                                    .id = run->job->record.id,
                                    .file = -1,
                                    .counted = run->job->reserved[JOB_RESULT]};
    return &output->output;
}
