#include "api/body/form.h"

#include "api/body/form_reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    VALUE_SIZE = 1024
};

struct form {
    struct form_reader reader;
    struct fields *fields;
    audio_taker *take;
    void *context;
    bool has_parts, has_audio, has_file;

    struct {
        char name[PROBLEM_FIELD_SIZE];
        bool is_audio;
        size_t size;
        char value[VALUE_SIZE];
    } part;
};

static bool end_part(struct form *form, struct problem *problem)
{
    return !form->has_parts || form->part.is_audio ||
           fields_set(form->fields, form->part.name, form->part.value, problem);
}

static bool begin_part(void *context, const struct form_part *part, struct problem *problem)
{
    struct form *form = context;
    if (!end_part(form, problem))
        return false;
    memset(&form->part, 0, sizeof form->part);
    snprintf(form->part.name, sizeof form->part.name, "%.*s", PROBLEM_FIELD_SIZE - 1, part->name);
    form->part.is_audio = field_is(part->name, "audio");
    form->has_parts = true;

    const char *coding = part->coding;
    if (*coding && !field_is(coding, "binary") && !field_is(coding, "8bit") &&
        !field_is(coding, "7bit"))
        return problem_set(problem, PROBLEM_UNREADABLE, part->name,
                           "the part %.64s has Content-Transfer-Encoding %.64s; send its bytes as "
                           "they are",
                           part->name, coding);
    if (!form->part.is_audio)
        return true;
    if (form->has_audio)
        return problem_set(problem, PROBLEM_BAD_INPUT, "audio",
                           "the form has two parts named audio; send one file in each request");
    form->has_audio = true;
    form->has_file = part->is_file;
    if (part->is_file && !form->fields->name[0])
        fields_set_name(form->fields, part->file_name);
    return true;
}

static bool add_to_part(void *context, const char *bytes, size_t size, struct problem *problem)
{
    struct form *form = context;
    size_t offset = form->part.size;
    form->part.size += size;
    if (form->part.is_audio)
        return form->take(form->context, bytes, size, problem);
    if (form->part.size >= VALUE_SIZE || memchr(bytes, '\0', size))
        return problem_set(problem, PROBLEM_BAD_INPUT, form->part.name,
                           "the part %s is not the short text of a setting; a file must be in the "
                           "part named audio, as in curl -F audio=@song.wav",
                           form->part.name);
    memcpy(form->part.value + offset, bytes, size);
    return true;
}

struct form *form_open(struct request *request, struct fields *fields, audio_taker *take,
                       void *context, struct problem *problem)
{
    static const struct form_listener LISTENER = {begin_part, add_to_part};
    struct form *form = malloc(sizeof *form);
    if (!form) {
        problem_no_memory(problem);
        return NULL;
    }
    *form = (struct form){.fields = fields, .take = take, .context = context};
    if (form_reader_open(&form->reader, request_header(request, "Content-Type"), &LISTENER, form,
                         problem))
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
    free(form);
}
