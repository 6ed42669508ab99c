/* A multipart/form-data body: a part `audio`, and a part for each field. Loop thread only. */
#ifndef API_BODY_FORM_H
#define API_BODY_FORM_H

#include "api/http/request.h"
#include "proto/settings/fields.h"

struct form;

typedef bool audio_taker(void *context, const char *bytes, size_t size, struct problem *problem);

/* The audio goes to `take`, and all else into `fields`. NULL after a problem. */
struct form *form_open(struct request *request, struct fields *fields, audio_taker *take,
                       void *context, struct problem *problem);

bool form_add(struct form *form, const char *bytes, size_t size, struct problem *problem);

/* Checks that the body was whole. */
bool form_end(struct form *form, struct problem *problem);

/* Whether the audio came with a file name. */
bool form_has_file(const struct form *form);

/* Takes NULL too. */
void form_close(struct form *form);

#endif
