#include "daemon/live/setup.h"

#include "daemon/input/reader.h"
#include "gpu/plan.h"
#include "proto/settings/auto.h"
#include "proto/settings/row.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* Samples are kept for settings that may be patched in later, up to these. */
enum {
    LATER_SWEEP_MS = 1000,
    LATER_HIGHPASS_HZ = 5, /* lower ones have a longer memory */
    LATER_BYTES = 16 << 20,
};

static int64_t samples_back(const struct drawing *drawing)
{
    struct drawing later = *drawing;
    later.composition = NULL;
    later.settings.scene = SCENE_SCOPE;
    later.settings.highpass = LATER_HIGHPASS_HZ;
    later.settings.compress = ROWS[ROW_compress].high;
    later.settings.auto_gain = true;
    later.settings.color.follows_pitch = true;
    later.settings.delay_ms = ROWS[ROW_delay_ms].high;
    int64_t delayed = plan_max_samples(&later, 0);
    later.settings.mode = MODE_SWEEP;
    later.settings.sweep_ms = LATER_SWEEP_MS;
    int64_t wanted = MAX(delayed, plan_max_samples(&later, 0));
    int64_t afforded = LATER_BYTES / (drawing->audio.channels * (int64_t)sizeof(float));
    return MAX(plan_max_samples(drawing, 0), MIN(wanted, afforded));
}

/* A scope has no result of its own for these settings to shape. */
static void drop_result_settings(struct setup *setup)
{
    struct settings *settings = &setup->drawing.settings;
    struct warnings *warnings = &setup->warnings;
    if (settings->format != FORMAT_TAR && setup->asked.settings.given[ROW_format])
        warnings_add(warnings, "format does not apply to a live scope; its stream takes "
                               "?format=rgb, mjpeg or ts");
    if (settings->start != 0)
        warnings_add(warnings, "start does not apply to a live scope");
    if (settings->duration != (format_of(settings)->is_still ? 0 : INFINITY))
        warnings_add(warnings, "duration does not apply to a live scope");
    if (settings->fade_in > 0 || settings->fade_out > 0)
        warnings_add(warnings, "fade_in and fade_out do not apply to a live scope; patch opacity");
    settings->fade_in = settings->fade_out = 0;
    settings->format = FORMAT_TAR;
    settings->start = 0;
    settings->duration = INFINITY;
}

static bool resolve(struct setup *setup, struct problem *problem)
{
    setup->drawing = (struct drawing){.audio = setup->asked.pcm.audio, .encoding = FRAME_PNG};
    setup->warnings.count = 0;
    if (!settings_resolve(&setup->asked.settings, &setup->drawing.settings, problem))
        return false;
    drop_result_settings(setup);
    setup->is_paced = setup->drawing.settings.paced;
    setup->drawing.settings.paced = false;
    return setup->drawing.settings.scene != SCENE_ISODYNAMIC ||
           problem_set(problem, PROBLEM_BAD_INPUT, "scene",
                       "this scene takes no audio, so it cannot be live; /v1/render draws it");
}

bool setup_begin(struct setup *setup, const struct fields *fields, struct problem *problem)
{
    *setup = (struct setup){.asked = *fields};
    settings_retain(&setup->asked.settings.values);
    struct pcm_format *pcm = &setup->asked.pcm;
    if (pcm->encoding == PCM_NONE)
        return problem_set(problem, PROBLEM_BAD_INPUT, "encoding",
                           "encoding is missing; a live scope takes raw PCM, and needs its format, "
                           "as in ?encoding=s16le&rate=48000");
    return pcm_format_finish(pcm, problem) && resolve(setup, problem);
}

bool setup_is_allowed(const struct setup *setup, const struct limits *limits,
                      struct problem *problem)
{
    return opening_allows(&(struct opening){.limits = limits, .problem = problem},
                          setup->drawing.audio);
}

static bool refuse_change(const char *name, struct problem *problem)
{
    return problem_set(problem, PROBLEM_BAD_INPUT, name,
                       "%s cannot change in a live scope; leave it out, or make a new scope", name);
}

static bool check_pcm(const struct pcm_format *now, const struct pcm_format *asked,
                      struct problem *problem)
{
    if (asked->encoding != now->encoding)
        return refuse_change("encoding", problem);
    if (asked->audio.rate != now->audio.rate)
        return refuse_change("rate", problem);
    return asked->audio.channels == now->audio.channels || refuse_change("channels", problem);
}

/* Puts a setting that cannot change back as it was. Only a preset may have asked otherwise. */
static bool keep(enum row_number number, bool differs, const struct setup *setup,
                 const struct settings_draft *patch, struct setup *changed, struct problem *problem)
{
    const struct row *row = &ROWS[number];
    if (differs && (patch->given[number] || patch->withdrawn[number]))
        return refuse_change(row->name, problem);
    if (differs && changed->drawing.settings.preset.names[0])
        warnings_add(&changed->warnings,
                     "%s stays as it was, since no preset can change it in a live scope",
                     row->name);
    row_copy(row, &changed->drawing.settings, &setup->drawing.settings);
    return true;
}

static bool has_other_upsample(const struct setup *setup, const struct settings *asked)
{
    const struct settings *now = &setup->drawing.settings;
    int rate = setup->drawing.audio.rate;
    struct settings resampled = *now; /* `auto` stays free to follow the other settings */
    resampled.upsample = asked->upsample;
    return settings_upsample(now, rate) != settings_upsample(&resampled, rate);
}

bool setup_can_follow(const struct setup *setup, const struct setup *next)
{
    const struct settings *asked = &next->drawing.settings;
    return check_pcm(&setup->asked.pcm, &next->asked.pcm, &(struct problem){0}) &&
           row_equal(&ROWS[ROW_fps], &setup->drawing.settings, asked) &&
           !has_other_upsample(setup, asked);
}

bool setup_patch(const struct setup *setup, const struct fields *patch, struct setup *changed,
                 struct problem *problem)
{
    *changed = (struct setup){.asked = setup->asked};
    settings_retain(&changed->asked.settings.values);
    /* An earlier width or height would win over the new size. */
    if (patch->settings.given[ROW_size] && patch->settings.values.size.width > 0)
        changed->asked.settings.given[ROW_width] = changed->asked.settings.given[ROW_height] =
            false;
    fields_overlay(&changed->asked, patch);
    if (!check_pcm(&setup->asked.pcm, &changed->asked.pcm, problem) || !resolve(changed, problem))
        return false;

    const struct settings *now = &setup->drawing.settings, *asked = &changed->drawing.settings;
    bool other_fps = !row_equal(&ROWS[ROW_fps], now, asked);
    bool other_upsample = has_other_upsample(setup, asked);
    return keep(ROW_fps, other_fps, setup, &patch->settings, changed, problem) &&
           keep(ROW_upsample, other_upsample, setup, &patch->settings, changed, problem);
}

static bool refuse_sound(const char *name, struct problem *problem)
{
    return problem_set(
        problem, PROBLEM_BAD_INPUT, name,
        "%s would be sound, and a live scope hears only the PCM that it is fed; send "
        "the parts as channels of that, with split=true",
        name);
}

bool setup_survey(const struct setup *setup, const struct file_list *files,
                  struct inventory *inventory, struct problem *problem)
{
    *inventory = (struct inventory){
        .file_count = files->count, .source_count = 1, .sources = {setup->drawing.audio}};
    for (int i = 0; i < files->count; i++) {
        memcpy(inventory->files[i].name, files->files[i].name, FILE_NAME_SIZE);
        memcpy(inventory->files[i].label, files->files[i].label, FILE_LABEL_SIZE);
    }
    if (setup->drawing.settings.image)
        return problem_set(problem, PROBLEM_BAD_INPUT, "image",
                           "image is embedded, and raw PCM has no cover; send the picture when you "
                           "make the scope: curl -F image=@cover.jpg");
    if (!composition_assign_files(&setup->drawing.settings, inventory, problem))
        return false;
    for (int i = 0; i < files->count; i++)
        if (inventory->files[i].use == FILE_AUDIO)
            return refuse_sound(inventory->files[i].name, problem);
    return true;
}

bool setup_keep_plain(struct setup *setup, struct problem *problem)
{
    struct drawing *drawing = &setup->drawing;
    setup->samples_back = samples_back(drawing);
    return settings_check_audio(&drawing->settings, &drawing->audio, &setup->warnings, problem);
}

void setup_take_composition(struct setup *setup, struct composition *composition,
                            const struct warnings *warnings)
{
    setup->drawing.composition = composition;
    setup->samples_back = samples_back(&setup->drawing);
    for (int i = 0; i < warnings->count; i++)
        warnings_add(&setup->warnings, "%s", warnings->text[i]);
}

struct setup setup_retain(const struct setup *setup)
{
    settings_retain(&setup->asked.settings.values);
    composition_retain(setup->drawing.composition);
    return *setup;
}

void setup_release(struct setup *setup)
{
    settings_draft_release(&setup->asked.settings);
    composition_release(setup->drawing.composition);
    setup->drawing.composition = NULL;
}
