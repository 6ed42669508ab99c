/* A check goes through these stages, of which a request may skip the second and the third:
 *
 *   survey.c      what each file is for
 *   opener.c      the audio files, opened side by side
 *   compose.c     the layers and their artwork, once the result's frames are known
 *   inspection.c  those frames against the limits, and a look at their samples
 *
 * Each hop to the thread pool delays the first frame, so the survey's task goes on as far as it can
 * alone. For a plain request whose audio needs no ffmpeg, that is to the end. */
#include "daemon/pipeline/check.h"

#include "daemon/input/sources/opener.h"
#include "daemon/output/muxer.h"
#include "daemon/pipeline/compose.h"
#include "daemon/pipeline/inspection.h"
#include "daemon/pipeline/survey.h"
#include "daemon/system/task.h"
#include "proto/settings/parse.h"

#include <stdlib.h>

struct check {
    struct resources *resources;
    uint64_t began_ns;
    check_callback *on_done;
    void *context;

    /* It holds its texts, and those of its uploads that no clip has. If the audio is converted,
     * `upload` comes back as it was sent, for its cover. */
    struct work_request request;
    struct survey survey;
    struct opener_request clips; /* until they become `sources` */
    struct source_set *sources;
    bool is_planned; /* the audio is open, and the result's frames are known */

    /* The stage that is under way. */
    struct task task;
    struct opener *opener;
    struct compose_call *composing;

    struct checked_work work;
    struct problem problem; /* its kind is 0 while all is well */
};

/* An upload that gave way to a job is the true cause of whatever went wrong with it. */
static void check_intact(struct check *check)
{
    const struct file_list *files = &check->request.files;
    for (int i = 0; i < files->count; i++)
        if (!upload_is_intact(files->files[i].upload, &check->problem))
            file_blame(&files->files[i], &check->problem);
    if (check->clips.count > 0 && check->clips.clips[0])
        upload_is_intact(clip_file(check->clips.clips[0])->upload, &check->problem);
    if (check->sources)
        source_set_is_intact(&check->sources->source, &check->problem);
}

static void finish(struct check *check)
{
    stage_time_add(&check->resources->checking, seconds_since(check->began_ns));
    check_intact(check);
    bool is_wanted = !check->task.cancelled, is_good = !check->problem.kind;
    if (!is_wanted || !is_good)
        source_release(check->work.spec.source);
    for (int i = 0; i < check->clips.count; i++)
        clip_release(check->clips.clips[i]);
    work_request_discard(&check->request);
    if (is_wanted)
        check->on_done(check->context, is_good ? &check->work : NULL,
                       is_good ? NULL : &check->problem);
    composition_release(check->work.spec.drawing.composition);
    settings_release(&check->request.settings);
    free(check);
}

/* After a stage, with its problem if it has one of its own. Ends the check unless it goes on. */
static bool goes_on(struct check *check, const struct problem *problem)
{
    if (problem)
        check->problem = *problem;
    if (!check->problem.kind && !check->task.cancelled)
        return true;
    finish(check);
    return false;
}

static void run_out_of_memory(struct check *check)
{
    problem_no_memory(&check->problem);
    finish(check);
}

static void add_warnings(struct check *check, const struct warnings *warnings)
{
    for (int i = 0; i < warnings->count; i++)
        warnings_add(&check->work.warnings, "%s", warnings->text[i]);
}

/* Inspecting */

static bool needs_composing(const struct check *check)
{
    return composition_is_needed(&check->request.settings, &check->survey.inventory);
}

/* Thread pool. */
static void inspect(void *context)
{
    struct check *check = context;
    const struct work_spec *spec = &check->work.spec;
    struct opening opening = {.limits = &check->resources->limits,
                              .cancelled = &check->task.cancelled,
                              .warnings = &check->work.warnings,
                              .problem = &check->problem};
    if (!spec->drawing.composition &&
        !settings_check_audio(&check->request.settings, spec->source ? &spec->drawing.audio : NULL,
                              opening.warnings, opening.problem))
        return;
    if (queue_allows_frames(opening.limits, &spec->drawing, spec->frames, &check->problem) &&
        check->sources)
        inspect_sound(spec, check->sources, &opening);
}

static void on_inspected(void *context)
{
    finish(context);
}

static void begin_inspection(struct check *check)
{
    task_start(&check->task, check->resources->loop, TASK_PROMPT, inspect, on_inspected, check);
}

/* Composing */

static void on_composed(void *context, struct composition *composition,
                        const struct warnings *warnings, const struct problem *problem)
{
    struct check *check = context;
    check->composing = NULL;
    check->work.spec.drawing.composition = composition;
    add_warnings(check, warnings);
    check->work.is_converted |= composition && composition->artwork.sprite_count > 0;
    if (goes_on(check, problem))
        begin_inspection(check);
}

static struct upload *sent_audio(const struct check *check)
{
    struct clip *audio = check->sources ? check->sources->clips[0] : NULL;
    return check->request.upload || !audio ? check->request.upload : clip_file(audio)->upload;
}

static void begin_composing(struct check *check)
{
    struct compose_request request = {.settings = check->work.spec.drawing.settings,
                                      .inventory = check->survey.inventory,
                                      .artwork = {.audio = sent_audio(check),
                                                  .frames = check->work.spec.frames,
                                                  .waits = check->request.waits}};
    for (int i = 0; i < check->request.files.count; i++)
        request.artwork.files[i] = check->request.files.files[i].upload;
    check->composing = compose_start(check->resources, &request, on_composed, check);
    if (!check->composing)
        run_out_of_memory(check);
}

/* Opening */

/* Any thread. The clips become the work's source. */
static bool gather_sources(struct check *check)
{
    struct checked_work *work = &check->work;
    struct source_set *sources = source_set_open(check->clips.clips, check->clips.count);
    if (!sources)
        return problem_no_memory(&check->problem);
    check->clips.count = 0;
    check->sources = sources;
    work->spec.source = &sources->source;
    work->spec.drawing.audio = sources->format;
    work->file_channels = sources->file_channels;
    for (int i = 0; i < sources->clip_count; i++)
        check->survey.inventory.sources[i] = i == 0 ? sources->format : sources->clips[i]->format;
    return true;
}

/* Any thread, once any audio is open. */
static bool plan_result(struct check *check)
{
    struct checked_work *work = &check->work;
    struct work_spec *spec = &work->spec;
    const struct settings *settings = &check->request.settings;
    if ((check->clips.count > 0 && !gather_sources(check)) ||
        !select_frames(spec, &check->resources->limits, &check->problem))
        return false;

    check->survey.inventory.result = spec->frames;
    spec->preroll = settings->scene != SCENE_ISODYNAMIC;
    spec->exposure = format_of(settings)->is_still && spec->frames.count > 1;
    work->result_frames = spec->exposure ? 1 : spec->frames.count;
    work->encoder = settings->format == FORMAT_MP4 ? spec->drawing.settings.encoder : ENCODER_AUTO;
    check->is_planned = true;
    return true;
}

static void on_opened(void *context, const struct opened *opened, const struct problem *problem)
{
    struct check *check = context;
    struct checked_work *work = &check->work;
    check->opener = NULL;
    if (opened->sent_audio)
        check->request.upload = opened->sent_audio;
    work->converted_size = opened->converted_size;
    work->is_converted = opened->converted_size > 0;
    add_warnings(check, &opened->warnings);
    if (!goes_on(check, problem))
        return;
    if (!plan_result(check))
        finish(check);
    else if (needs_composing(check))
        begin_composing(check);
    else
        begin_inspection(check);
}

static void begin_opening(struct check *check)
{
    const struct work_request *request = &check->request;
    check->clips.order = (struct conversion_order){.waits = request->waits,
                                                   .is_accepted = request->is_accepted,
                                                   .verbatim = request->verbatim};
    check->clips.from_s = request->settings.start;
    check->clips.until_s = request->settings.start + request->settings.duration;
    check->opener = opener_start(check->resources, &check->clips, on_opened, check);
    if (!check->opener)
        run_out_of_memory(check);
}

/* Surveying. All but on_surveyed() are on the thread pool. */

/* The clip takes the upload over. */
static bool make_clip(struct check *check, int source, struct named_file file,
                      struct upload **upload)
{
    const struct pcm_format *pcm = source == 0 ? &check->request.pcm : &(struct pcm_format){0};
    file.upload = *upload;
    check->clips.clips[source] = clip_open(&file, pcm, &check->resources->limits);
    check->clips.may_downmix[source] = check->survey.may_downmix[source];
    if (!check->clips.clips[source])
        return problem_no_memory(&check->problem);
    *upload = NULL;
    return true;
}

static bool make_clips(struct check *check)
{
    struct named_file *files = check->request.files.files;
    const struct inventory *inventory = &check->survey.inventory;
    check->clips.count = inventory->source_count;
    for (int i = 0; i < inventory->file_count; i++)
        if (inventory->files[i].use == FILE_AUDIO &&
            !make_clip(check, inventory->files[i].source, files[i], &files[i].upload))
            return false;
    return !check->survey.has_audio ||
           make_clip(check, 0, (struct named_file){0}, &check->request.upload);
}

/* Opens `audio` if it is the only sound. A file that our readers do not know is left to the opener,
 * which has ffmpeg. */
static bool open_alone(struct check *check)
{
    if (check->clips.count != 1)
        return check->clips.count == 0;
    struct clip *audio = check->clips.clips[0];
    struct warnings warnings = check->work.warnings;
    struct problem problem;
    struct opening opening = {.upload = clip_file(audio)->upload,
                              .limits = &check->resources->limits,
                              .cancelled = &check->task.cancelled,
                              .warnings = &warnings,
                              .problem = &problem};
    bool is_open = clip_examine(audio, &opening, check->clips.may_downmix[0]);
    if (is_open)
        check->work.warnings = warnings;
    else if (problem.kind != PROBLEM_UNREADABLE)
        check->problem = problem;
    return is_open;
}

static void survey(void *context)
{
    struct check *check = context;
    const struct settings *settings = &check->request.settings;
    struct work_spec *spec = &check->work.spec;
    spec->drawing = (struct drawing){.settings = *settings, .encoding = format_of(settings)->codec};
    const struct muxer *muxer = muxer_of(settings->format);
    if (format_available(check->resources, settings, &check->problem) &&
        (!muxer->prepare || muxer->prepare(check->resources, spec, &check->problem)) &&
        survey_make(&check->survey, &check->request, &check->work.warnings, &check->problem) &&
        make_clips(check) && open_alone(check) && plan_result(check) && !needs_composing(check))
        inspect(check);
}

static void on_surveyed(void *context)
{
    struct check *check = context;
    if (!goes_on(check, NULL))
        return;
    if (!check->is_planned)
        begin_opening(check);
    else if (needs_composing(check))
        begin_composing(check);
    else
        finish(check);
}

void work_request_discard(const struct work_request *request)
{
    upload_discard(request->upload);
    file_list_discard(&request->files);
}

struct check *check_start(struct resources *resources, const struct work_request *request,
                          check_callback *on_done, void *context)
{
    struct check *check = calloc(1, sizeof *check);
    if (!check) {
        work_request_discard(request);
        return NULL;
    }
    check->began_ns = uv_hrtime();
    check->resources = resources;
    check->request = *request;
    check->request.settings = settings_retain(&request->settings);
    check->on_done = on_done;
    check->context = context;
    task_start(&check->task, resources->loop, TASK_PROMPT, survey, on_surveyed, check);
    return check;
}

void check_cancel(struct check *check)
{
    task_cancel(&check->task);
    if (check->opener)
        opener_cancel(check->opener);
    else if (check->composing)
        compose_cancel(check->composing);
}

struct checked_work *checked_work_keep(const struct checked_work *work)
{
    struct checked_work *kept = malloc(sizeof *kept);
    if (!kept)
        return NULL;
    *kept = *work;
    kept->spec.drawing = drawing_retain(&work->spec.drawing);
    return kept;
}

void checked_work_free(struct checked_work *work)
{
    if (work)
        drawing_release(&work->spec.drawing);
    free(work);
}

bool checked_work_accept(const struct checked_work *work)
{
    const struct source *source = work->spec.source;
    if (source)
        source_set_protect(source);
    return !source || source_set_is_intact(source, &(struct problem){0});
}
