#include "api/body/form.h"

#include "api/body/curl_hints.h"
#include "api/body/form_reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <uniconv.h>

/* A part of one of these names is a field even if it has a file name, which some clients give to
 * every part. The list never grows, since a later setting must not take a name from a client's
 * file. The last five can be long, and are well kept in files. */
static const char *const ALWAYS_FIELDS[] = {
    "name",      "encoding",  "rate",          "channels",   "width",     "height",    "fps",
    "start",     "duration",  "color",         "background", "intensity", "glow",      "sigma",
    "scatter",   "pen_width", "tau_ms",        "seed",       "scale",     "offset_x",  "offset_y",
    "rotate",    "swap",      "flip_x",        "flip_y",     "graticule", "auto_gain", "delay_ms",
    "upsample",  "mode",      "map",           "z_min",      "z_max",     "sweep_ms",  "format",
    "png",       "quality",   "trigger_level", "preset",     "scene",     "triangle",  "span",
    "tolerance", "precision", "layers",        "formula",    "data",      "gain",      "opacity",
};

enum part_kind {
    PART_NONE,
    PART_AUDIO,
    PART_FILE,
    PART_FIELD,
};

struct form {
    struct form_reader reader;
    struct fields *fields;
    struct extras *extras;
    const struct file_taker *taker;
    void *context;
    bool has_audio, has_file;

    /* The part that is being read. */
    enum part_kind kind;
    struct form_part part;
    size_t size;
    char *value; /* of a field */
    size_t capacity;
};

static enum part_kind kind_of(const struct form_part *part)
{
    if (field_is(part->name, "audio"))
        return PART_AUDIO;
    for (size_t i = 0; i < sizeof ALWAYS_FIELDS / sizeof *ALWAYS_FIELDS; i++)
        if (field_is(part->name, ALWAYS_FIELDS[i]))
            return PART_FIELD;
    return part->is_file && !extras_have(part->name) ? PART_FILE : PART_FIELD;
}

/* Notepad's "Unicode", and a file that PowerShell's > has written, begin with such a mark. */
static bool is_utf16(const struct form *form, size_t size)
{
    return size >= 2 &&
           (!memcmp(form->value, "\xff\xfe", 2) || !memcmp(form->value, "\xfe\xff", 2));
}

static bool refuse_as_text(const char *name, struct problem *problem)
{
    return problem_set(problem, PROBLEM_BAD_INPUT, name,
                       "the part %.64s is not the text of a setting, which is UTF-8 of up to "
                       "%d bytes; the sound goes in the part named audio and a picture in image, "
                       "each with a file name, as in curl -F audio=@song.wav -F image=@cover.jpg",
                       name, LIST_BYTES_MAX);
}

static bool convert_utf16(struct form *form, struct problem *problem)
{
    const char *name = form->part.name;
    size_t size = 0;
    char *text = (char *)u8_conv_from_encoding(form->value[0] == '\xff' ? "UTF-16LE" : "UTF-16BE",
                                               iconveh_error, form->value + 2, form->size - 2, NULL,
                                               NULL, &size);
    if (!text && errno == ENOMEM)
        return problem_no_memory(problem);
    if (!text || form->size % 2 || memchr(text, '\0', size)) {
        free(text);
        return problem_set(
            problem, PROBLEM_BAD_INPUT, name,
            "the part %.64s begins as UTF-16 text does, but is not; save it as UTF-8", name);
    }
    char *value = strndup(text, size);
    free(text);
    if (!value)
        return problem_no_memory(problem);
    free(form->value);
    form->value = value;
    form->capacity = size + 1;
    return true;
}

/* A browser sends a file input in which nothing was chosen as an empty file without a name. */
static bool end_part(struct form *form, struct problem *problem)
{
    const struct form_part *part = &form->part;
    if (form->kind == PART_FILE && form->size == 0 && *part->file_name)
        return problem_set(problem, PROBLEM_BAD_INPUT, part->name,
                           "the file %.200s in the part %.64s is empty", part->file_name,
                           part->name);
    if (form->kind != PART_FIELD)
        return true;
    if (is_utf16(form, form->size) && !convert_utf16(form, problem))
        return false;
    const char *value = form->size ? form->value : "";
    return extras_have(part->name) ? extras_set(form->extras, part->name, value, problem)
                                   : curl_hints_set_field(form->fields, part->name, value, problem);
}

static bool begin_audio(struct form *form, struct problem *problem)
{
    if (form->has_audio)
        return problem_set(problem, PROBLEM_BAD_INPUT, "audio",
                           "the form has two parts named audio; send one, or send each as a stem: "
                           "-F stem=@lead.wav -F stem=@bass.wav");
    form->has_audio = true;
    form->has_file = form->part.is_file;
    if (form->part.is_file && !form->fields->name[0])
        fields_set_name(form->fields, form->part.file_name);
    return form->taker->begin(form->context, NULL, form->part.file_name, problem);
}

static bool begin_part(void *context, const struct form_part *part, struct problem *problem)
{
    struct form *form = context;
    if (!end_part(form, problem))
        return false;
    form->part = *part;
    form->kind = kind_of(part);
    form->size = 0;

    const char *coding = part->coding;
    if (*coding && !field_is(coding, "binary") && !field_is(coding, "8bit") &&
        !field_is(coding, "7bit"))
        return problem_set(problem, PROBLEM_UNREADABLE, part->name,
                           "the part %.64s has Content-Transfer-Encoding %.64s; send its bytes as "
                           "they are",
                           part->name, coding);
    if (part->has_parts && form->kind == PART_FIELD && !field_is(part->name, "stem"))
        return problem_set(problem, PROBLEM_BAD_INPUT, part->name,
                           "the part %.64s holds further parts, which is what curl -F makes of a "
                           "value that begins with (; send it with --form-string '%.64s=(...)'",
                           part->name, part->name);
    return form->kind != PART_AUDIO || begin_audio(form, problem);
}

static bool add_to_field(struct form *form, const char *bytes, size_t size, struct problem *problem)
{
    const char *name = form->part.name;
    size_t total = form->size + size;
    if (field_is(name, "stem") && memchr(bytes, '\0', size))
        return problem_set(problem, PROBLEM_BAD_INPUT, "stem",
                           "the part stem has no file name, or holds several files; send each in a "
                           "part of its own: -F stem=@lead.wav -F stem=@bass.wav");
    if (total > LIST_BYTES_MAX)
        return refuse_as_text(name, problem);
    if (total >= form->capacity) {
        size_t capacity = MIN(2 * total, LIST_BYTES_MAX) + 1;
        char *value = realloc(form->value, capacity);
        if (!value)
            return problem_no_memory(problem);
        form->value = value;
        form->capacity = capacity;
    }
    memcpy(form->value + form->size, bytes, size);
    form->value[total] = '\0';
    return !memchr(bytes, '\0', size) || is_utf16(form, total) || refuse_as_text(name, problem);
}

static bool add_to_part(void *context, const char *bytes, size_t size, struct problem *problem)
{
    struct form *form = context;
    if (form->kind == PART_FILE && form->size == 0 &&
        !form->taker->begin(form->context, form->part.name, form->part.file_name, problem))
        return false;
    bool taken = form->kind == PART_FIELD ? add_to_field(form, bytes, size, problem)
                                          : form->taker->take(form->context, bytes, size, problem);
    form->size += size;
    return taken;
}

struct form *form_open(const char *content_type, struct fields *fields, struct extras *extras,
                       const struct file_taker *taker, void *context, struct problem *problem)
{
    static const struct form_listener LISTENER = {begin_part, add_to_part};
    struct form *form = malloc(sizeof *form);
    if (!form) {
        problem_no_memory(problem);
        return NULL;
    }
    *form = (struct form){.fields = fields, .extras = extras, .taker = taker, .context = context};
    if (form_reader_open(&form->reader, content_type, &LISTENER, form, problem))
        return form;
    free(form);
    return NULL;
}

bool form_add(struct form *form, const char *bytes, size_t size, struct problem *problem)
{
    return form_reader_add(&form->reader, bytes, size, problem);
}

bool form_end(struct form *form, struct problem *problem)
{
    return form_reader_end(&form->reader, problem) && end_part(form, problem);
}

bool form_has_file(const struct form *form)
{
    return form->has_file;
}

void form_close(struct form *form)
{
    if (form)
        free(form->value);
    free(form);
}
