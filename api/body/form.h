/* A multipart/form-data body: a part `audio`, a part for each other file, and a part for each
 * field. Loop thread only. */
#ifndef API_BODY_FORM_H
#define API_BODY_FORM_H

#include "api/body/extras.h"
#include "api/http/request.h"
#include "proto/settings/fields.h"

struct form;

struct file_taker {
    /* The bytes that follow are those of this file, or of the audio if `name` is NULL. */
    bool (*begin)(void *context, const char *name, const char *file_name, struct problem *problem);
    bool (*take)(void *context, const char *bytes, size_t size, struct problem *problem);
};

/* The files go to `taker`, and all else into `fields`. NULL after a problem. */
struct form *form_open(const char *content_type, struct fields *fields, struct extras *extras,
                       const struct file_taker *taker, void *context, struct problem *problem);

bool form_add(struct form *form, const char *bytes, size_t size, struct problem *problem);

/* Checks that the body was whole. */
bool form_end(struct form *form, struct problem *problem);

/* Whether the audio came with a file name. */
bool form_has_file(const struct form *form);

/* Takes NULL too. */
void form_close(struct form *form);

#endif
