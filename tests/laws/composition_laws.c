#include "proto/settings/parse.h"
#include "proto/worker/parcel.h"
#include "tests/laws/compositions.h"
#include "tests/laws/laws.h"
#include "tests/laws/query.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void list_files(const char *files, struct inventory *inventory)
{
    char *copy = strdup(files), *rest;
    for (char *label = strtok_r(copy, "|", &rest); label; label = strtok_r(NULL, "|", &rest)) {
        const char *name = strsep(&label, "=");
        if (strcmp(name, "audio") == 0) {
            inventory->source_count = 1;
            continue;
        }
        struct file_entry *file = &inventory->files[inventory->file_count++];
        snprintf(file->name, sizeof file->name, "%s", name);
        snprintf(file->label, sizeof file->label, "%s", label ? label : "");
    }
    free(copy);
}

struct composition *query_composition(const char *query, const char *files,
                                      struct warnings *warnings, struct problem *problem)
{
    struct settings settings;
    if (!query_settings(query, &settings, problem))
        return NULL;
    struct inventory inventory = {.result = {60, 600}};
    list_files(files, &inventory);
    struct composition *composition = NULL;
    if (composition_assign_files(&settings, &inventory, problem)) {
        for (int i = 0; i < inventory.file_count; i++)
            if (inventory.files[i].use == FILE_AUDIO)
                inventory.source_count = inventory.files[i].source + 1;
        for (int i = 0; i < inventory.source_count; i++)
            inventory.sources[i] = (struct audio_format){48000 - i, 2};
        composition = composition_make(&settings, &inventory, warnings, problem);
    }
    settings_release(&settings);
    return composition;
}

static const char *layer_law_broken(const struct composition *composition,
                                    const struct layer *layer)
{
    struct rect box = layer->box;
    if (box.left < 0 || box.top < 0 || box.width < 1 || box.height < 1 ||
        box.left + box.width > composition->settings.width ||
        box.top + box.height > composition->settings.height)
        return "a box is empty, or leaves the frame";
    if (layer->drawing.settings.width != box.width || layer->drawing.settings.height != box.height)
        return "a layer's size is not its box's";
    if (layer->frames.first < 0 || layer->frames.count < 0)
        return "a layer's frames are negative";
    int least = layer->type == LAYER_SCOPE ? 0 : NO_SOURCE;
    if (layer->source < least || layer->source >= composition->inventory.source_count ||
        layer->trigger_source < least ||
        layer->trigger_source >= composition->inventory.source_count)
        return "a layer has no such source";
    enum file_use use = layer->type == LAYER_IMAGE ? FILE_IMAGE : FILE_CAPTIONS;
    bool has_file = layer->type == LAYER_CAPTIONS ||
                    (layer->type == LAYER_IMAGE && layer->file != FILE_OF_AUDIO);
    if (has_file && (layer->file < 0 || composition->inventory.files[layer->file].use != use))
        return "a layer's file is of another kind";
    return layer->type == LAYER_TEXT && !layer->text.text ? "a text layer has no text" : NULL;
}

static bool same_layer(const struct layer *a, const struct layer *b)
{
    json_t *one = settings_to_json(&a->drawing.settings);
    json_t *other = settings_to_json(&b->drawing.settings);
    bool is_same = a->type == b->type && memcmp(&a->box, &b->box, sizeof a->box) == 0 &&
                   a->source == b->source && json_equal(one, other);
    json_decref(one);
    json_decref(other);
    return is_same;
}

static const char *parcel_law_broken(const struct composition *composition)
{
    size_t size = parcel_size(composition);
    uint8_t *bytes = malloc(size);
    parcel_write(composition, bytes);
    struct composition *copy =
        parcel_read(bytes, size, &composition->settings, &(struct problem){0});
    free(bytes);
    bool is_same = copy && copy->layer_count == composition->layer_count;
    for (int i = 0; is_same && i < copy->layer_count; i++)
        is_same = same_layer(&composition->layers[i], &copy->layers[i]);
    composition_release(copy);
    return is_same ? NULL : "the worker would make other layers";
}

const char *composition_law_broken(const uint8_t *input, size_t size)
{
    static const char *const FILES[] = {"audio", "", "audio|image|captions",
                                        "stem1|stem2|stem3|image", "audio|art|stem1|captions"};
    if (size == 0)
        return NULL;
    char *query = strndup((const char *)input + 1, size - 1);
    struct warnings warnings = {0};
    struct problem problem = {0};
    struct composition *composition = query_composition(
        query, FILES[input[0] % (sizeof FILES / sizeof *FILES)], &warnings, &problem);
    free(query);
    if (!composition)
        return problem.kind == PROBLEM_BAD_INPUT || problem.kind == PROBLEM_TOO_LARGE
                   ? NULL
                   : "a refusal does not blame the request";
    const char *law = parcel_law_broken(composition);
    for (int i = 0; !law && i < composition->layer_count; i++)
        law = layer_law_broken(composition, &composition->layers[i]);
    composition_release(composition);
    return law;
}
