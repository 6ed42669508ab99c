#include "api/body/json.h"

#include "api/body/json_arena.h"
#include "api/body/json_text.h"
#include "proto/base/words.h"

#include <inttypes.h>
#include <nettle/base64.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
    PIECE_SIZE = 64 << 10 /* bytes that are decoded before they go to the upload */
};

/* Files `value` under a name that may come in several spellings. Null stands for nothing. */
static bool keep_once(json_t **slot, const char *name, json_t *value, struct problem *problem)
{
    if (*slot)
        return problem_set(problem, PROBLEM_BAD_INPUT, name,
                           "%s is given twice; each name may stand only once", name);
    *slot = json_is_null(value) ? NULL : value;
    return true;
}

/* `data` is a string, and `field` what to call it. */
static bool read_base64(struct upload *upload, json_t *data, const char *field,
                        struct problem *problem)
{
    const char *begin = json_string_value(data), *end = begin + json_string_length(data);
    const char *text = begin;
    if (strncmp(text, "data:", strlen("data:")) == 0 && strchr(text, ','))
        text = strchr(text, ',') + 1; /* a data URL, as a browser's FileReader makes it */

    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    while (text < end) {
        uint8_t piece[PIECE_SIZE];
        size_t size = 0;
        for (; text < end && size < sizeof piece; text++) {
            int got = base64_decode_single(&decoder, piece + size, *text);
            if (got < 0)
                return problem_set(problem, PROBLEM_BAD_INPUT, field,
                                   "%s is not base64 at character %td, '%.8s'; it may hold only "
                                   "A-Z, a-z, 0-9, + and /, with = at its end",
                                   field, text - begin + 1, text);
            size += got;
        }
        if (!upload_append(upload, piece, size, problem))
            return false;
    }
    return base64_decode_final(&decoder) ||
           problem_set(problem, PROBLEM_BAD_INPUT, field,
                       "%s is base64 that is cut short or lacks the = signs at its end", field);
}

static bool read_data(struct json_body *body, json_t *data, struct problem *problem)
{
    return json_is_string(data)
               ? read_base64(body->upload, data, "data", problem)
               : problem_set(problem, PROBLEM_BAD_INPUT, "data",
                             "data must be a string of base64; numbers go in samples");
}

/* A sample is an array with a number for each channel; for mono, a bare number will do. */
static size_t width_of(const json_t *sample)
{
    return json_is_array(sample) ? json_array_size(sample) : 1;
}

static bool read_number(const json_t *value, double *number)
{
    if (json_is_string(value))
        return word_number(word_from(json_string_value(value)).text, number);
    *number = json_number_value(value);
    return json_is_number(value);
}

static bool read_sample(json_t *sample, size_t index, size_t channels, double *values,
                        struct problem *problem)
{
    if (width_of(sample) != channels)
        return problem_set(problem, PROBLEM_BAD_INPUT, "samples",
                           "samples[%zu] has %zu values, and the first has %zu; each sample needs "
                           "one for every channel",
                           index, width_of(sample), channels);
    for (size_t i = 0; i < channels; i++) {
        json_t *value = json_is_array(sample) ? json_array_get(sample, i) : sample;
        if (!read_number(value, values + i))
            return problem_set(problem, PROBLEM_BAD_INPUT, "samples",
                               "samples[%zu] holds something that is not a finite number; a sample "
                               "is such as [0.5, -0.25]",
                               index);
    }
    return true;
}

/* The samples go on as raw doubles, so nothing that the client says may contradict that. */
static bool describe_samples(struct json_body *body, size_t channels, struct problem *problem)
{
    struct pcm_format *pcm = &body->fields->pcm;
    int named = body->query->audio.channels ? body->query->audio.channels : pcm->audio.channels;
    if (channels < 1 || channels > CHANNELS_MAX)
        return problem_set(problem, channels ? PROBLEM_TOO_LARGE : PROBLEM_BAD_INPUT, "samples",
                           "samples[0] has %zu values; it needs one for each of 1 to %d channels, "
                           "as in [[x, y], [x, y], ...]",
                           channels, CHANNELS_MAX);
    if (named && (size_t)named != channels)
        return problem_set(problem, PROBLEM_BAD_INPUT, "channels",
                           "channels is %d, but samples[0] has %zu; write each sample as [x, y]",
                           named, channels);
    if (pcm->encoding != PCM_NONE || body->query->encoding != PCM_NONE)
        return problem_set(problem, PROBLEM_BAD_INPUT, "encoding",
                           "encoding belongs with data; samples are plain numbers from -1 to 1");
    if (!pcm->audio.rate && !body->query->audio.rate)
        return problem_set(problem, PROBLEM_BAD_INPUT, "rate",
                           "samples need their rate beside them, such as \"rate\": 48000");
    pcm->encoding = BYTE_ORDER == LITTLE_ENDIAN ? PCM_F64LE : PCM_F64BE;
    pcm->audio.channels = channels;
    return true;
}

static bool read_samples(struct json_body *body, json_t *samples, struct problem *problem)
{
    size_t count = json_array_size(samples);
    if (count == 0)
        return problem_set(problem, PROBLEM_BAD_INPUT, "samples",
                           "there are no samples; samples must be an array such as [[x, y], ...]");
    size_t channels = width_of(json_array_get(samples, 0));
    if (!describe_samples(body, channels, problem))
        return false;

    for (size_t index = 0; index < count;) {
        double piece[PIECE_SIZE / sizeof(double)];
        size_t used = 0;
        for (; index < count && used + channels <= sizeof piece / sizeof *piece; index++) {
            if (!read_sample(json_array_get(samples, index), index, channels, piece + used,
                             problem))
                return false;
            used += channels;
        }
        if (!upload_append(body->upload, piece, used * sizeof *piece, problem))
            return false;
    }
    return true;
}

static bool read_pcm_member(struct pcm_format *pcm, const char *name, json_t *value,
                            struct problem *problem)
{
    if (json_is_null(value))
        return true;
    if (json_is_string(value))
        return pcm_format_set(pcm, name, json_string_value(value), problem);
    if (!json_is_number(value))
        return problem_set(problem, PROBLEM_BAD_INPUT, name, "%s must be a number or a string",
                           name);
    char text[32];
    snprintf(text, sizeof text, "%.15g", json_number_value(value));
    return pcm_format_set(pcm, name, text, problem);
}

static bool read_audio(struct json_body *body, json_t *audio, struct problem *problem)
{
    json_t *data = NULL, *samples = NULL, *value;
    const char *name;
    json_object_foreach (audio, name, value) {
        bool good;
        if (field_is(name, "data"))
            good = keep_once(&data, "data", value, problem);
        else if (field_is(name, "samples"))
            good = keep_once(&samples, "samples", value, problem);
        else if (pcm_format_has(name))
            good = read_pcm_member(&body->fields->pcm, name, value, problem);
        else
            good = problem_set(problem, PROBLEM_BAD_INPUT, name,
                               "audio has no member %.64s; it takes data or samples, and encoding, "
                               "rate and channels",
                               name);
        if (!good)
            return false;
    }
    if (!data == !samples)
        return problem_set(problem, PROBLEM_BAD_INPUT, "audio",
                           "audio must be an object with either data or samples: "
                           "{\"data\": BASE64} or {\"samples\": [[x, y], ...], \"rate\": 48000}");
    body->has_audio = true;
    return data ? read_data(body, data, problem) : read_samples(body, samples, problem);
}

/* Where a file's bytes are to go; NULL after a problem. The audio may be sent as one too. */
static struct upload *place_file(struct json_body *body, const char *name, const char *file_name,
                                 struct problem *problem)
{
    if (!field_is(name, "audio")) {
        struct named_file *file = file_list_add(body->files, name, file_name, problem);
        if (!file)
            return NULL;
        if ((file->upload = upload_make(body->resources)))
            upload_keep_checksum(file->upload);
        else
            problem_no_memory(problem);
        return upload_charge(file->upload, upload_tenant(body->upload));
    }
    if (body->has_audio) {
        problem_set(problem, PROBLEM_BAD_INPUT, "audio",
                    "audio is given twice; send one, or send each as a stem in files.stem");
        return NULL;
    }
    body->has_audio = true;
    fields_set_name(body->fields, file_name);
    return body->upload;
}

/* `path` leads to the file, as in files.stem[2]. */
static bool read_file(struct json_body *body, const char *name, const char *path, json_t *file,
                      struct problem *problem)
{
    json_t *data = NULL, *label = NULL, *value;
    const char *member;
    json_object_foreach (file, member, value) {
        bool is_data = field_is(member, "data");
        if (!is_data && !field_is(member, "name"))
            return problem_set(problem, PROBLEM_BAD_INPUT, path,
                               "%s has no member %.64s; it takes data and name", path, member);
        if (!keep_once(is_data ? &data : &label, member, value, problem))
            return false;
    }
    if (!json_is_string(data) || (label && !json_is_string(label)))
        return problem_set(problem, PROBLEM_BAD_INPUT, path,
                           "%s must be an object such as {\"name\": \"cover.jpg\", \"data\": "
                           "BASE64}, in which both are strings",
                           path);

    char field[PROBLEM_FIELD_SIZE + sizeof ".data"];
    snprintf(field, sizeof field, "%s.data", path);
    struct upload *upload = place_file(body, name, label ? json_string_value(label) : "", problem);
    return upload && read_base64(upload, data, field, problem) &&
           (upload_size(upload) > 0 ||
            problem_set(problem, PROBLEM_BAD_INPUT, field, "%s is empty", field));
}

static bool read_files(struct json_body *body, json_t *files, struct problem *problem)
{
    if (!json_is_object(files))
        return problem_set(problem, PROBLEM_BAD_INPUT, "files",
                           "files must be an object, such as {\"image\": {\"data\": BASE64}, "
                           "\"stem\": [{\"name\": \"bass.wav\", \"data\": BASE64}]}");
    const char *name;
    json_t *value;
    json_object_foreach (files, name, value) {
        bool is_list = json_is_array(value);
        size_t count = is_list ? json_array_size(value) : !json_is_null(value);
        for (size_t i = 0; i < count; i++) {
            char path[PROBLEM_FIELD_SIZE];
            snprintf(path, sizeof path, is_list ? "files.%.32s[%zu]" : "files.%.47s", name, i);
            if (!read_file(body, name, path, is_list ? json_array_get(value, i) : value, problem))
                return false;
        }
    }
    return true;
}

static bool read_root(struct json_body *body, json_t *root, struct problem *problem)
{
    json_t *audio = NULL, *files = NULL, *settings = NULL, *value;
    const char *name;
    json_object_foreach (root, name, value) {
        bool good;
        if (field_is(name, "audio"))
            good = keep_once(&audio, "audio", value, problem);
        else if (field_is(name, "files"))
            good = keep_once(&files, "files", value, problem);
        else if (field_is(name, "settings"))
            good = keep_once(&settings, "settings", value, problem);
        else if (extras_have(name))
            good = extras_set_json(body->extras, name, value, problem);
        else
            good = problem_set(problem, PROBLEM_BAD_INPUT, name,
                               "the body has no member %.64s; it takes {\"audio\": {...}, "
                               "\"files\": {...}, \"settings\": {...}}, metadata and URLs such as "
                               "audio_url, and all else goes inside those",
                               name);
        if (!good)
            return false;
    }
    if (settings && !json_is_object(settings))
        return problem_set(problem, PROBLEM_BAD_INPUT, "settings",
                           "settings must be an object, such as {\"color\": \"ffb000\"}");
    return (!settings || settings_draft_set_json(&body->fields->settings, settings, problem)) &&
           (!audio || read_audio(body, audio, problem)) &&
           (!files || read_files(body, files, problem));
}

static bool read_flat_member(struct json_body *body, const char *name, json_t *value,
                             json_t *settings, struct problem *problem)
{
    struct fields *fields = body->fields;
    if (field_is(name, "files"))
        return json_is_null(value) || read_files(body, value, problem);
    if (pcm_format_has(name))
        return read_pcm_member(&fields->pcm, name, value, problem);
    if (field_is(name, "name"))
        return json_is_string(value)
                   ? fields_set(fields, name, json_string_value(value), problem)
                   : problem_set(problem, PROBLEM_BAD_INPUT, "name", "name must be a string");
    if (field_is(name, "settings"))
        return problem_set(problem, PROBLEM_BAD_INPUT, "settings",
                           "this body is flat; send {\"color\": \"ffb000\"} with no settings "
                           "around it");
    if (json_is_null(value))
        return settings_draft_withdraw(&fields->settings, name, problem);
    return json_object_set(settings, name, value) == 0 || problem_no_memory(problem);
}

static bool read_flat(struct json_body *body, json_t *object, struct problem *problem)
{
    json_t *settings = json_object(), *value;
    const char *name;
    bool good = true;
    json_object_foreach (object, name, value)
        good = good && read_flat_member(body, name, value, settings, problem);
    good = good && settings_draft_set_json(&body->fields->settings, settings, problem);
    json_decref(settings);
    return good;
}

/* `held` is what this body has reserved already. */
static bool reserve(struct resources *resources, int64_t held, int64_t more,
                    struct problem *problem)
{
    const struct limits *limits = &resources->limits;
    if (held + more > limits->max_memory)
        return problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                           "reading this JSON takes %" PRId64 " bytes of memory, and the limit is "
                           "%" PRId64 " (--max-memory); send the audio as a file instead: curl -T "
                           "song.wav",
                           held + more, limits->max_memory);
    return ledger_take(&resources->ledger, limits, more) ||
           problem_set(problem, PROBLEM_BUSY, NULL,
                       "other work holds the memory that reading this JSON takes (--max-memory); "
                       "try again shortly, or send the audio as a file");
}

static bool read_text(struct json_body *body, char *text, size_t size, struct problem *problem)
{
    struct resources *resources = body->resources;
    int64_t max_values = resources->limits.max_json_values;
    int64_t cost = json_text_cost(text, size, max_values, problem);
    if (!cost || !reserve(resources, (int64_t)size, cost, problem))
        return false;
    bool good = json_arena_open(cost) || problem_no_memory(problem);
    if (good) {
        json_t *root = json_text_parse(text, size, max_values, problem);
        good = json_arena_seal()
                   ? root && (body->is_flat ? read_flat : read_root)(body, root, problem)
                   : problem_no_memory(problem);
        json_arena_close();
    }
    ledger_give_back(&resources->ledger, cost);
    return good;
}

bool json_body_read(struct json_body *body, const struct upload *text, struct problem *problem)
{
    struct resources *resources = body->resources;
    int64_t size = upload_size(text);
    if (!reserve(resources, 0, size, problem))
        return false;
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool good = bytes != MAP_FAILED || problem_no_memory(problem);
    if (good) {
        good = upload_read(text, 0, bytes, size) == size
                   ? read_text(body, bytes, size, problem)
                   : problem_set(problem, PROBLEM_INTERNAL, NULL,
                                 "the server cannot read the upload back from its disk");
        munmap(bytes, size);
    }
    ledger_give_back(&resources->ledger, size);
    return good;
}

bool json_short_body_read(struct json_body *body, char *text, size_t size, struct problem *problem)
{
    json_t *object = json_text_parse(text, size, (int64_t)size, problem);
    bool good = object && read_flat(body, object, problem);
    json_decref(object);
    return good;
}
