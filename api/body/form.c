#include "api/body/form.h"

#include "api/http/internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    READER_BUFFER_SIZE = 64 << 10,
    VALUE_SIZE = 1024,
};

struct form {
    struct MHD_PostProcessor *reader;
    struct fields *fields;
    audio_taker *take;
    void *context;
    bool has_parts, has_audio, has_file;
    struct problem problem; /* its kind is 0 until a part is refused */

    struct {
        char name[PROBLEM_FIELD_SIZE];
        bool is_audio;
        size_t size;
        char value[VALUE_SIZE];
    } part;
};

static bool end_part(struct form *form)
{
    return !form->has_parts || form->part.is_audio ||
           fields_set(form->fields, form->part.name, form->part.value, &form->problem);
}

static bool begin_part(struct form *form, const char *name, const char *file_name,
                       const char *coding)
{
    memset(&form->part, 0, sizeof form->part);
    snprintf(form->part.name, sizeof form->part.name, "%s", name);
    form->part.is_audio = field_is(name, "audio");
    form->has_parts = true;

    if (coding && !field_is(coding, "binary") && !field_is(coding, "8bit") &&
        !field_is(coding, "7bit"))
        return problem_set(&form->problem, PROBLEM_UNREADABLE, name,
                           "the part %.64s has Content-Transfer-Encoding %.64s; send its bytes as "
                           "they are",
                           name, coding);
    if (!form->part.is_audio)
        return true;
    if (form->has_audio)
        return problem_set(&form->problem, PROBLEM_BAD_INPUT, "audio",
                           "the form has two parts named audio; send one file in each request");
    form->has_audio = true;
    form->has_file = file_name;
    if (file_name && !form->fields->name[0])
        fields_set_name(form->fields, file_name);
    return true;
}

static bool add_to_part(struct form *form, const char *bytes, size_t size)
{
    size_t offset = form->part.size;
    form->part.size += size;
    if (form->part.is_audio)
        return form->take(form->context, bytes, size, &form->problem);
    if (form->part.size >= VALUE_SIZE || memchr(bytes, '\0', size))
        return problem_set(&form->problem, PROBLEM_BAD_INPUT, form->part.name,
                           "the part %s is not the short text of a setting; a file must be in the "
                           "part named audio, as in curl -F audio=@song.wav",
                           form->part.name);
    memcpy(form->part.value + offset, bytes, size);
    return true;
}

static enum MHD_Result on_piece(void *context, enum MHD_ValueKind kind, const char *name,
                                const char *file_name, const char *media_type, const char *coding,
                                const char *bytes, uint64_t offset, size_t size)
{
    (void)kind, (void)media_type;
    struct form *form = context;
    if (!name) {
        problem_set(&form->problem, PROBLEM_BAD_INPUT, NULL,
                    "a part of the form has no name in quotes; each needs a header such as "
                    "Content-Disposition: form-data; name=\"audio\"");
        return MHD_NO;
    }
    /* The reader may announce a part with no bytes, and then begin at offset 0 again. */
    bool is_new = offset == 0 && (!form->has_parts || form->part.size > 0 ||
                                  strncmp(name, form->part.name, sizeof form->part.name - 1) != 0);
    if (is_new && !(end_part(form) && begin_part(form, name, file_name, coding)))
        return MHD_NO;
    return add_to_part(form, bytes, size) ? MHD_YES : MHD_NO;
}

struct form *form_open(struct request *request, struct fields *fields, audio_taker *take,
                       void *context, struct problem *problem)
{
    struct form *form = malloc(sizeof *form);
    if (!form) {
        problem_no_memory(problem);
        return NULL;
    }
    *form = (struct form){.fields = fields, .take = take, .context = context};
    form->reader =
        MHD_create_post_processor(request->connection, READER_BUFFER_SIZE, on_piece, form);
    if (!form->reader) {
        problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                    "Content-Type is multipart/form-data without a boundary; leave that header to "
                    "the client that builds the form");
        free(form);
        return NULL;
    }
    return form;
}

static bool refuse(const struct form *form, struct problem *problem)
{
    if (!form->problem.kind)
        return problem_set(
            problem, PROBLEM_BAD_INPUT, NULL,
            "the form is cut short or malformed; its parts must lie between the "
            "boundary lines that Content-Type names last, and end with a closing one");
    *problem = form->problem;
    return false;
}

bool form_add(struct form *form, const char *bytes, size_t size, struct problem *problem)
{
    return MHD_post_process(form->reader, bytes, size) == MHD_YES || refuse(form, problem);
}

bool form_end(struct form *form, struct problem *problem)
{
    bool whole = MHD_destroy_post_processor(form->reader) == MHD_YES && form->has_parts;
    form->reader = NULL;
    return (whole && end_part(form)) || refuse(form, problem);
}

bool form_has_file(const struct form *form)
{
    return form->has_file;
}

void form_close(struct form *form)
{
    if (form)
        MHD_destroy_post_processor(form->reader);
    free(form);
}
