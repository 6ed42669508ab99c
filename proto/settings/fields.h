/* The named values of a query, a form or a JSON body. Any thread. */
#ifndef PROTO_SETTINGS_FIELDS_H
#define PROTO_SETTINGS_FIELDS_H

#include "proto/settings/parse.h"

enum {
    LABEL_SIZE = 256
};

/* All zero, it holds none. Its settings need settings_draft_release(). */
struct fields {
    struct settings_draft settings;
    struct pcm_format pcm;
    char name[LABEL_SIZE]; /* a label for people, in clean UTF-8 */
};

/* Takes a setting, a part of the PCM format, or `name`. It is a query_taker. */
bool fields_set(void *fields, const char *name, const char *value, struct problem *problem);

/* Cuts `label` to size and cleans it. */
void fields_set_name(struct fields *fields, const char *label);

/* Copies what `winner` holds into `fields`. */
void fields_overlay(struct fields *fields, const struct fields *winner);

/* Whether a client's `name` is `word`, in any case and between any spaces. */
bool field_is(const char *name, const char *word);

#endif
