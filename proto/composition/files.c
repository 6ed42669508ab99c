/* What each of a request's files is for. */
#include "proto/composition/builder.h"

#include <string.h>

int inventory_find(const struct inventory *inventory, const char *name)
{
    for (int i = 0; i < inventory->file_count; i++)
        if (strcmp(inventory->files[i].name, name) == 0)
            return i;
    return -1;
}

bool file_is_stem(const char *name)
{
    if (strncmp(name, "stem", strlen("stem")) != 0)
        return false;
    const char *number = name + strlen("stem");
    return *number >= '1' && *number <= '9' && !number[strspn(number, "0123456789")];
}

static const char *const USE_NAMES[] = {
    [FILE_AUDIO] = "audio", [FILE_IMAGE] = "a picture", [FILE_CAPTIONS] = "captions"};

/* Gives a use to the file that a layer's member names. */
static bool assign_source(struct inventory *inventory, const json_t *sent, const char *member,
                          enum file_use use, struct problem *problem)
{
    struct word name = sent_layer_source(sent, member);
    if (!name.text[0])
        return problem_set(problem, PROBLEM_BAD_INPUT, member,
                           "%s must be the name under which a file was sent", member);
    if ((use == FILE_AUDIO && strcmp(name.text, "audio") == 0) ||
        (use == FILE_IMAGE && strcmp(name.text, "embedded") == 0))
        return true;

    if (strcmp(name.text, "audio") == 0)
        return problem_set(problem, PROBLEM_BAD_INPUT, member,
                           "%s is audio, but this layer needs %s%s", member, USE_NAMES[use],
                           use == FILE_IMAGE ? "; the audio file's cover is named embedded" : "");

    int index = inventory_find(inventory, name.text);
    for (int i = 0; index < 0 && i < inventory->file_count; i++)
        if (strcmp(word_from(inventory->files[i].label).text, name.text) == 0)
            return problem_set(problem, PROBLEM_BAD_INPUT, member,
                               "%s is %.60s, but must be the name under which that file was sent, "
                               "which is %s",
                               member, name.text, inventory->files[i].name);
    if (index < 0)
        return problem_set(
            problem, PROBLEM_BAD_INPUT, member,
            "%s is %.60s, but no file beside the audio has that name; send one as in "
            "curl -F %.60s=@FILE%s",
            member, name.text, name.text,
            use == FILE_AUDIO ? ". Stems are stem1, stem2 and on" : "");
    struct file_entry *file = &inventory->files[index];
    enum file_use known = file_is_stem(file->name) ? FILE_AUDIO : file->use;
    if (known != FILE_UNUSED && known != use)
        return problem_set(problem, PROBLEM_BAD_INPUT, member,
                           "%s is %s, which is used as %s; this layer needs %s", member, file->name,
                           USE_NAMES[known], USE_NAMES[use]);
    file->use = use;
    return true;
}

static bool assign_layer(const struct settings *settings, struct inventory *inventory,
                         const json_t *sent, struct problem *problem)
{
    switch (sent_layer_type(sent)) {
    case LAYER_SCOPE:
        return assign_source(inventory, sent, "source", FILE_AUDIO, problem) &&
               assign_source(inventory, sent, "trigger_source", FILE_AUDIO, problem);
    case LAYER_FORMULA:
        return assign_source(inventory, sent, "source", FILE_AUDIO, problem);
    case LAYER_IMAGE:
        /* With image=embedded, that name stands for the cover. */
        return (settings->image && strcmp(sent_layer_source(sent, "source").text, "image") == 0) ||
               assign_source(inventory, sent, "source", FILE_IMAGE, problem);
    case LAYER_CAPTIONS:
        return assign_source(inventory, sent, "source", FILE_CAPTIONS, problem);
    case LAYER_TEXT:
        break;
    }
    return true;
}

/* Of a file that no sent layer names. */
static bool assign_shortcut(const struct settings *settings, const struct inventory *inventory,
                            struct file_entry *file, struct problem *problem)
{
    const char *name = file->name;
    if (settings->scene == SCENE_ISODYNAMIC)
        return problem_set(problem, PROBLEM_BAD_INPUT, name,
                           "the file %s is not used: scene=isodynamic takes no files", name);
    if (file_is_stem(file->name)) {
        file->use = FILE_AUDIO;
        return inventory->source_count == 0 ||
               (!settings->layers && settings->scene == SCENE_SCOPE) ||
               problem_set(problem, PROBLEM_BAD_INPUT, name,
                           "the file %s is not used: the sound is audio, and no layer has "
                           "\"source\": \"%s\"",
                           name, name);
    }
    if (strcmp(name, "image") == 0) {
        file->use = FILE_IMAGE;
        return !settings->image ||
               problem_set(problem, PROBLEM_BAD_INPUT, name,
                           "image is both a file and embedded; send only one of them");
    }
    if (strcmp(name, "captions") == 0) {
        file->use = FILE_CAPTIONS;
        return true;
    }
    if (strcmp(name, "subtitle") == 0)
        return problem_set(
            problem, PROBLEM_BAD_INPUT, name,
            "subtitle is the line of text under the title, but was sent as a file; "
            "a file of subtitles goes in captions, as in curl -F captions=@talk.srt");
    if (row_find(name, &(struct problem){0}))
        return problem_set(problem, PROBLEM_BAD_INPUT, name,
                           "%s is a setting, but was sent as a file; send its text in a part "
                           "without a file name, as curl -F '%s=<FILE' does",
                           name, name);
    return problem_set(problem, PROBLEM_BAD_INPUT, name,
                       "the file sent as %s is not used; the sound goes in the part named audio, "
                       "and other files are image, captions, stem or the source of a layer",
                       name);
}

bool composition_assign_files(const struct settings *settings, struct inventory *inventory,
                              struct problem *problem)
{
    json_t *layers = NULL;
    if (settings->scene != SCENE_ISODYNAMIC && !sent_layers_read(settings, &layers, problem))
        return false;
    for (int i = 0; i < inventory->file_count; i++)
        inventory->files[i].use = FILE_UNUSED;
    bool is_assigned = true;
    for (int i = 0; is_assigned && i < (int)json_array_size(layers); i++)
        is_assigned = assign_layer(settings, inventory, json_array_get(layers, i), problem) ||
                      sent_layer_blame(problem, i);
    json_decref(layers);

    int sources = 1;
    for (int i = 0; is_assigned && i < inventory->file_count; i++) {
        struct file_entry *file = &inventory->files[i];
        if (file->use == FILE_UNUSED)
            is_assigned = assign_shortcut(settings, inventory, file, problem);
        file->source = file->use == FILE_AUDIO ? sources++ : NO_SOURCE;
    }
    return is_assigned;
}
