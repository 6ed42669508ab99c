#include "daemon/pipeline/survey.h"

#include "proto/composition/composition.h"
#include "proto/settings/fields.h"

#include <stdlib.h>
#include <string.h>

static bool load_uploads(const struct work_request *request, struct problem *problem)
{
    for (int i = 0; i < request->files.count; i++) {
        const struct named_file *file = &request->files.files[i];
        if (!upload_load(file->upload, problem))
            return file_blame(file, problem);
    }
    return upload_load(request->upload, problem);
}

static void list_files(const struct file_list *files, struct inventory *inventory)
{
    inventory->file_count = files->count;
    for (int i = 0; i < files->count; i++) {
        memcpy(inventory->files[i].name, files->files[i].name, FILE_NAME_SIZE);
        memcpy(inventory->files[i].label, files->files[i].label, FILE_LABEL_SIZE);
    }
}

static void count_sources(struct survey *survey)
{
    struct inventory *inventory = &survey->inventory;
    int others = 0;
    for (int i = 0; i < inventory->file_count; i++)
        others += inventory->files[i].use == FILE_AUDIO;
    inventory->source_count = survey->has_audio || others > 0 ? 1 + others : 0;
}

bool work_request_has_sound(const struct work_request *request)
{
    if (request->upload)
        return true;
    struct survey survey = {0};
    list_files(&request->files, &survey.inventory);
    composition_assign_files(&request->settings, &survey.inventory, &(struct problem){0});
    count_sources(&survey);
    return survey.inventory.source_count > 0;
}

/* Whether a layer that draws the file of that name chooses among its channels. */
static bool layers_pick_channels(json_t *layers, const char *name)
{
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const char *source = "audio", *member;
        bool picks = false;
        json_t *value;
        json_object_foreach (json_array_get(layers, i), member, value) {
            const char *text = json_is_string(value) ? json_string_value(value) : "";
            if (field_is(member, "source") && *text)
                source = text;
            picks |= field_is(member, "map") && *text && !field_is(text, "auto");
            picks |= field_is(member, "trigger_channel") &&
                     (*text ? strtod(text, NULL) : json_number_value(value)) > 2;
        }
        if (picks && field_is(source, name))
            return true;
    }
    return false;
}

/* Surround sound is mixed to stereo, unless the request asks for its channels. */
static void choose_downmixes(struct survey *survey, const struct work_request *request)
{
    const struct settings *settings = &request->settings;
    if (settings->map.letters[0] || settings->trigger_channel > 2 || request->verbatim)
        return;
    json_t *layers =
        settings->layers ? json_loads(settings_text(settings, "layers"), 0, NULL) : NULL;
    survey->may_downmix[0] = !settings->split && !layers_pick_channels(layers, "audio");
    for (int i = 0; i < survey->inventory.file_count; i++) {
        const struct file_entry *file = &survey->inventory.files[i];
        if (file->use == FILE_AUDIO)
            survey->may_downmix[file->source] = !layers_pick_channels(layers, file->name);
    }
    json_decref(layers);
}

static bool refuse_without_audio(const struct work_request *request, struct problem *problem)
{
    return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                       "no audio was sent, so there are no samples; %s",
                       request->settings.formula ? "a formula is drawn with scene=formula"
                       : request->files.count > 0
                           ? "send it in the part named audio, as curl -F audio=@song.wav does"
                           : "send a file as the body, as curl -T song.wav does");
}

bool survey_make(struct survey *survey, const struct work_request *request,
                 struct warnings *warnings, struct problem *problem)
{
    const struct settings *settings = &request->settings;
    struct inventory *inventory = &survey->inventory;
    if (!load_uploads(request, problem))
        return false;
    bool is_sent = request->upload && upload_size(request->upload) > 0;
    survey->has_audio = is_sent && settings->scene != SCENE_ISODYNAMIC;
    if (is_sent && !survey->has_audio)
        warnings_add(warnings, "this scene takes no audio, so what was sent is not used");

    list_files(&request->files, inventory);
    inventory->source_count = survey->has_audio;
    if (!composition_assign_files(settings, inventory, problem))
        return false;
    count_sources(survey);
    if (inventory->source_count == 0 && settings->scene == SCENE_SCOPE && !settings->layers)
        return refuse_without_audio(request, problem);
    if (!is_sent && inventory->source_count > 0 && request->pcm.encoding != PCM_NONE)
        return problem_set(problem, PROBLEM_BAD_INPUT, "encoding",
                           "encoding describes audio, which was not sent; a stem must be an audio "
                           "file such as WAV or FLAC");
    choose_downmixes(survey, request);
    return true;
}
