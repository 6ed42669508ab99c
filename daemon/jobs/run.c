#include "daemon/jobs/run.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FULL_DISKS_FORGIVEN = 2
};

void run_end(struct run *run, enum run_outcome outcome, const struct problem *problem)
{
    if (outcome <= run->outcome)
        return;
    run->outcome = outcome;
    if (problem)
        run->problem = *problem;
    run->shortage.kind = PROBLEM_NONE;
    if (outcome == RUN_FAILED)
        job_mark_leaving(run->job);
    jobs_wake(run->job->jobs);
}

void run_pause(struct run *run, const char *why)
{
    struct problem problem;
    problem_set(&problem, PROBLEM_TRANSIENT, NULL, "%s", why);
    run_end(run, RUN_PAUSED, &problem);
}

static void on_news(void *run)
{
    jobs_wake(((struct run *)run)->job->jobs);
}

struct run *run_start(struct job *job)
{
    const struct job_record *record = &job->record;
    struct run *run = malloc(sizeof *run);
    if (!run)
        return NULL;
    bool is_in_farm = job_place(job, &(struct problem){0}) == PLACE_FARM;
    struct file_writer_spec spec = {
        .resources = job->jobs->resources,
        .folder = job->jobs->folder,
        .from = record->done,
        .counted = job->output_room,
        .muxer_writes = !is_in_farm && muxer_of(record->settings.format)->writes_file,
        .on_news = on_news,
        .context = run,
    };
    snprintf(spec.result_name, sizeof spec.result_name, "%s",
             file_name(record->id, JOB_RESULT).text);
    if (format_of(&record->settings)->has_index)
        snprintf(spec.index_name, sizeof spec.index_name, "%s",
                 file_name(record->id, JOB_INDEX).text);
    *run = (struct run){.job = job,
                        .recorded = record->done,
                        .retried_bytes = -1,
                        .is_in_farm = is_in_farm,
                        .writer = file_writer_open(&spec)};
    /* The store may still hold a checkpoint of the file that this one replaces. */
    if (record->done.frames == 0 && job->furthest > 0)
        run->recorded.frames = -1;
    if (!run->writer) {
        free(run);
        return NULL;
    }
    run_count(run, 1);
    return run;
}

static void open_pipeline(struct run *run, const struct file_writer_status *status)
{
    struct job *job = run->job;
    const struct job_record *record = &job->record;
    struct pipeline_request request = {
        .tenant = record->tenant,
        .file = status->file,
        .frames = span_between(status->written.frames, record->frames),
        .bytes = status->written.bytes,
        .samples = json_integer_value(json_object_get(record->audio, "samples")),
        .crashes = &job->crashes,
    };
    if (run->is_in_farm) {
        request.open = split_join;
        request.open_context = run->split = job_split(job);
    }
    bool can_open = run->split || !run->is_in_farm;
    if (job->converted && !(can_open && checked_work_accept(job->converted)))
        job_drop_converted(job);
    request.checked = job->converted;
    if (request.checked || (can_open && job_request_work(job, &request.work)))
        run->pipeline = pipeline_open(job->jobs->resources, &request, on_news, run);
    checked_work_free(job->converted);
    job->converted = NULL;

    struct problem problem;
    if (!run->pipeline && !problem_no_memory(&problem))
        run_end(run, RUN_REFUSED, &problem);
}

static void mark_running(struct job *job)
{
    job->eta_seconds = -1;
    job->waiting.kind = PROBLEM_NONE;
    if (!job->record.started_ms)
        job->record.started_ms = jobs_now_ms();
    const struct resources *resources = job->jobs->resources;
    if (!job->run->is_in_farm)
        job_note_node(job, farm_node_name(resources->farm), queue_backend_name(resources->queue));
    job_set_state(job, JOB_RUNNING, NULL);
}

/* The pace is measured from the first frames on, which leaves the pre-roll out. */
static void report_progress(struct run *run, struct progress done)
{
    struct job *job = run->job;
    bool has_gained = done.frames > job->record.done.frames;
    job->changed |= has_gained || done.bytes != job->record.done.bytes;
    job->record.done = done;
    if (!has_gained)
        return;
    if (!run->began_ns) {
        run->began_ns = uv_hrtime();
        run->frames_then = done.frames;
    } else {
        double each = seconds_since(run->began_ns) / (double)(done.frames - run->frames_then);
        job->eta_seconds = each * (double)(job->record.frames - done.frames);
    }
    if (done.frames > job->furthest) {
        job->furthest = done.frames;
        job->faults = job->lone_shortages = 0;
        job->pause_ms = 0;
        if (run->is_in_farm && done.bytes > 0)
            job->full_disks = 0;
    }
}

/* A checkpoint that is not recorded only means that more is drawn again after a crash. */
static void on_recorded(void *context, const struct problem *problem)
{
    (void)problem;
    struct run *run = context;
    run->is_recording = false;
    on_news(run);
}

static void record_checkpoint(struct run *run, struct progress safe)
{
    if (run->is_recording || safe.frames == run->recorded.frames || run->job->is_leaving)
        return;
    run->is_recording = true;
    run->recorded = safe;
    run->checkpoint = (struct store_change){.on_done = on_recorded, .context = run};
    store_checkpoint(run->job->jobs->store, &run->checkpoint, &run->job->record, safe);
}

/* A job that runs out of room in the middle waits while schedule.c has some job give way. Returns
 * whether room has been made since. */
static bool await_room(struct run *run, const struct problem *shortage)
{
    bool has_come = run->clearings_seen != run->job->jobs->resources->clearings;
    run->clearings_seen = run->job->jobs->resources->clearings;
    run->shortage = has_come ? (struct problem){0} : *shortage;
    return has_come;
}

/* Another program may have filled the disk for a moment, so the write is tried again first. */
static void follow_writer(struct run *run, const struct file_writer_status *status)
{
    if (status->problem.kind != PROBLEM_DISK_FULL || !status->can_retry) {
        run_end(run, RUN_REFUSED, &status->problem);
    } else if (run->retried_bytes != status->written.bytes) {
        run->retried_bytes = status->written.bytes;
        file_writer_retry(run->writer);
    } else if (await_room(run, &status->problem)) {
        file_writer_retry(run->writer);
    }
}

/* ffmpeg cannot try a write again, nor a node its delivery, so that work starts over: at first in
 * case the disk was full only for a moment, and after that once another job has given way. But no
 * job can be weighed against a piece that was never stored, so there its own job fails. */
static void follow_full_disk(struct run *run, const struct problem *shortage)
{
    bool is_forgiven = run->job->full_disks++ < FULL_DISKS_FORGIVEN;
    if (!is_forgiven && run->is_in_farm && state_deficit(&run->job->jobs->resources->state) <= 0)
        run_end(run, RUN_FAILED, shortage);
    else if (is_forgiven || await_room(run, shortage))
        run_pause(run, "the disk was full");
}

static void follow_stream(struct run *run)
{
    const struct stream *stream = &run->pipeline->stream;
    if (stream->state == STREAM_INTERRUPTED)
        run_pause(run, run->is_in_farm ? stream->problem.detail : "the worker stopped");
    else if (stream->state != STREAM_FAILED)
        return;
    else if (stream->problem.kind != PROBLEM_DISK_FULL || !run->pipeline->is_drawing)
        run_end(run, RUN_REFUSED, &stream->problem);
    else
        follow_full_disk(run, &stream->problem);
}

static void go_on(struct run *run, const struct file_writer_status *status)
{
    if (status->problem.kind)
        follow_writer(run, status);
    else if (!run->pipeline && status->file >= 0)
        open_pipeline(run, status);
    if (!run->pipeline || run->outcome)
        return;
    bool has_begun = run->split ? split_has_begun(run->split) : run->pipeline->is_drawing;
    if (has_begun && run->job->record.state == JOB_QUEUED)
        mark_running(run->job);
    if (!status->is_busy && !run->shortage.kind)
        run->clearings_seen = run->job->jobs->resources->clearings;
    file_writer_advance(run->writer, &run->pipeline->stream);
    if (!status->problem.kind)
        follow_stream(run);
    if (has_begun && run_should_move(run))
        run_pause(run, "it goes on in the farm");
}

static void finish(struct run *run, int64_t frames)
{
    struct problem problem;
    if (frames == run->job->record.frames)
        run_end(run, RUN_DONE, NULL);
    else if (!problem_set(&problem, PROBLEM_INTERNAL, NULL,
                          "the result has %" PRId64 " frames, where %" PRId64 " were promised",
                          frames, run->job->record.frames))
        run_end(run, RUN_FAILED, &problem);
}

bool run_advance(struct run *run)
{
    struct job *job = run->job;
    const struct file_writer_status *status = file_writer_status(run->writer);
    bool has_grown = status->counted > job->output_room;
    job->output_room = status->counted;
    job_charge(job);
    if (has_grown)
        turns_keep_to_share(job);
    report_progress(run, status->written);
    if (run->split)
        job->eta_seconds = split_eta_seconds(run->split);
    if (status->is_done)
        finish(run, status->written.frames);
    if (!run->outcome)
        go_on(run, status);
    if (run->outcome && !job->is_leaving)
        file_writer_advance(run->writer, NULL);
    record_checkpoint(run, status->safe);
    return run->outcome && !status->is_busy && !run->is_recording;
}

void run_close(struct run *run)
{
    job_drop_converted(run->job);
    if (run->outcome < RUN_DONE)
        run->job->record.done = file_writer_status(run->writer)->safe;
    if (run->pipeline)
        stream_close(&run->pipeline->stream);
    split_close(run->split);
    file_writer_close(run->writer);
    run_count(run, -1);
    free(run);
}
