#include "daemon/input/sources/opener.h"

#include "daemon/system/task.h"

#include <math.h>
#include <stdlib.h>

enum {
    TASKS_MAX = TASK_THREADS / 2, /* so that one request never fills the pool */
    UNMISSED_SECONDS = 1,         /* an export's tail, or an encoder's padding */
};

enum stage {
    TO_EXAMINE,
    EXAMINING,
    TO_CONVERT,
    CONVERTING,
    OVER,
};

struct entry {
    struct opener *opener;
    struct clip *clip;
    int number;
    enum stage stage;
    struct conversion *conversion;

    /* The thread pool's during the task. */
    struct task task;
    struct conversion_order order;
    bool is_open, is_foreign;
    struct warnings warnings;
    struct problem problem;
};

struct opener {
    struct resources *resources;
    struct opener_request request;
    opener_callback *on_done;
    void *context;

    int tasks, conversions;
    bool has_counted_child; /* one of the conversions takes a turn of --max-ffmpeg */
    bool has_turn;          /* and did not have to wait for it, so others may run beside it */
    struct opened opened;
    struct problem problem; /* the first; its kind is 0 until then */
    struct entry entries[];
};

/* Thread pool. After the reader has refused the audio. */
static void prepare_conversion(struct entry *entry)
{
    struct problem *problem = &entry->problem, lack;
    if (problem->kind != PROBLEM_UNREADABLE)
        return;
    if (conversion_possible(entry->opener->resources->ffmpeg, &lack))
        entry->is_foreign = conversion_prepare(&entry->order, clip_file(entry->clip)->upload,
                                               &entry->task.cancelled, problem);
    else
        problem_set(problem, problem->kind, NULL, "%s. Other formats need ffmpeg, but %s",
                    problem->detail, lack.detail);
}

static struct span inspected_span(const struct opener_request *request, const struct clip *clip)
{
    double samples = (double)clip->source.samples;
    return span_between((int64_t)fmin(request->from_s * clip->format.rate, samples),
                        (int64_t)fmin(ceil(request->until_s * clip->format.rate), samples));
}

/* Thread pool. */
static void examine(void *context)
{
    struct entry *entry = context;
    const struct opener *opener = entry->opener;
    struct clip *clip = entry->clip;
    struct opening opening = {.upload = clip_file(clip)->upload,
                              .limits = &opener->resources->limits,
                              .cancelled = &entry->task.cancelled,
                              .warnings = &entry->warnings,
                              .problem = &entry->problem};
    entry->is_foreign = false;
    if (!clip_examine(clip, &opening, opener->request.may_downmix[entry->number])) {
        prepare_conversion(entry);
        return;
    }
    entry->is_open = entry->number == 0 ||
                     reader_inspect(clip->reader, inspected_span(&opener->request, clip), &opening);
    clip->reader->cancelled = clip->abandoned; /* the task does not last as long as the reader */
}

static void end_conversion(struct entry *entry)
{
    struct opener *opener = entry->opener;
    entry->conversion = NULL;
    opener->conversions--;
    if (entry->order.has_turn)
        opener->resources->ffmpeg->spare_children--;
    else
        opener->has_counted_child = opener->has_turn = false;
}

static void stop(struct opener *opener, const struct problem *problem)
{
    if (opener->problem.kind)
        return;
    opener->problem = *problem;
    for (int i = 0; i < opener->request.count; i++) {
        struct entry *entry = &opener->entries[i];
        task_cancel(&entry->task);
        if (entry->conversion) {
            conversion_cancel(entry->conversion);
            end_conversion(entry);
        }
    }
}

/* An upload that gave way to a job is the true cause of whatever went wrong with it. */
static void fail(struct entry *entry)
{
    const struct named_file *file = clip_file(entry->clip);
    upload_is_intact(file->upload, &entry->problem);
    file_blame(file, &entry->problem);
    stop(entry->opener, &entry->problem);
}

static void advance(struct opener *opener);

static void on_examined(void *context)
{
    struct entry *entry = context;
    entry->opener->tasks--;
    entry->stage = entry->is_foreign ? TO_CONVERT : OVER;
    if (!entry->is_open && !entry->is_foreign && !entry->task.cancelled)
        fail(entry);
    advance(entry->opener);
}

static void take_converted(struct entry *entry, const struct converted *audio)
{
    struct opener *opener = entry->opener;
    struct upload *sent = clip_replace(entry->clip, audio);
    if (entry->number == 0)
        opener->opened.sent_audio = sent;
    else
        upload_discard(sent);
    opener->opened.converted_size += upload_size(audio->upload);
    opener->request.order.waits = true; /* a request that has begun is not refused as busy */
    entry->warnings = audio->warnings;
    entry->stage = TO_EXAMINE;
}

static void on_converted(void *context, const struct converted *audio,
                         const struct problem *problem)
{
    struct entry *entry = context;
    end_conversion(entry);
    if (audio && upload_is_intact(clip_file(entry->clip)->upload, &entry->problem)) {
        take_converted(entry, audio);
    } else {
        if (audio)
            upload_discard(audio->upload);
        else
            entry->problem = *problem;
        fail(entry);
    }
    advance(entry->opener);
}

/* A request takes one turn. Its further children run beside that one, while cores are spare. */
static bool may_convert(const struct opener *opener)
{
    const struct resources *resources = opener->resources;
    return !opener->has_counted_child ||
           (opener->has_turn &&
            resources->ffmpeg->spare_children + 1 < queue_engine(resources->queue)->threads);
}

static void convert(struct entry *entry)
{
    struct opener *opener = entry->opener;
    struct ffmpeg *ffmpeg = opener->resources->ffmpeg;
    entry->order.waits = opener->request.order.waits;
    entry->order.has_turn = opener->has_counted_child;
    if (entry->order.has_turn) {
        ffmpeg->spare_children++;
    } else {
        opener->has_counted_child = true;
        opener->has_turn = ffmpeg_has_room(ffmpeg, &(struct problem){0});
    }
    opener->conversions++;
    entry->stage = CONVERTING;
    entry->conversion =
        conversion_start(opener->resources, &entry->order, on_converted, entry, &entry->problem);
    if (!entry->conversion) {
        end_conversion(entry);
        fail(entry);
    }
}

static double seconds_of(const struct clip *clip)
{
    return (double)clip->source.samples / clip->format.rate;
}

/* Once, for the longest file. */
static void warn_of_cut(struct opener *opener)
{
    const struct opener_request *request = &opener->request;
    const struct clip *audio = request->clips[0], *longest = audio;
    if (!audio)
        return;
    for (int i = 1; i < request->count; i++)
        if (request->clips[i] && seconds_of(request->clips[i]) > seconds_of(longest))
            longest = request->clips[i];
    if (fmin(seconds_of(longest), request->until_s) <= seconds_of(audio) + UNMISSED_SECONDS)
        return;
    struct warnings found = {0};
    warnings_add(&found, "it is longer than audio, which sets the length, so its end is left out");
    file_warn(clip_file(longest), &found, &opener->opened.warnings);
}

static void finish(struct opener *opener)
{
    for (int i = 0; i < opener->request.count; i++) {
        const struct entry *entry = &opener->entries[i];
        if (entry->clip)
            file_warn(clip_file(entry->clip), &entry->warnings, &opener->opened.warnings);
    }
    if (!opener->problem.kind)
        warn_of_cut(opener);
    opener->on_done(opener->context, &opener->opened,
                    opener->problem.kind ? &opener->problem : NULL);
    free(opener);
}

static void advance(struct opener *opener)
{
    for (int i = 0; i < opener->request.count && !opener->problem.kind; i++) {
        struct entry *entry = &opener->entries[i];
        if (entry->stage == TO_EXAMINE && opener->tasks < TASKS_MAX) {
            entry->stage = EXAMINING;
            opener->tasks++;
            task_start(&entry->task, opener->resources->loop, TASK_PROMPT, examine, on_examined,
                       entry);
        } else if (entry->stage == TO_CONVERT && may_convert(opener)) {
            convert(entry);
        }
    }
    if (opener->tasks == 0 && opener->conversions == 0)
        finish(opener);
}

struct opener *opener_start(struct resources *resources, const struct opener_request *request,
                            opener_callback *on_done, void *context)
{
    struct opener *opener = calloc(1, sizeof *opener + request->count * sizeof *opener->entries);
    if (!opener)
        return NULL;
    opener->resources = resources;
    opener->request = *request;
    opener->on_done = on_done;
    opener->context = context;
    for (int i = 0; i < request->count; i++) {
        struct entry *entry = &opener->entries[i];
        entry->opener = opener;
        entry->clip = request->clips[i];
        entry->number = i;
        entry->stage = entry->clip ? TO_EXAMINE : OVER;
        entry->order = request->order;
    }
    advance(opener);
    return opener; /* NOLINT(clang-analyzer-unix.Malloc): a task has begun, so it is not over */
}

void opener_cancel(struct opener *opener)
{
    struct problem problem;
    problem_set(&problem, PROBLEM_TRANSIENT, NULL, "the work was cancelled");
    stop(opener, &problem);
    advance(opener);
}
