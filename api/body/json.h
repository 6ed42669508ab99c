/* JSON bodies. */
#ifndef API_BODY_JSON_H
#define API_BODY_JSON_H

#include "daemon/service.h"
#include "proto/settings/fields.h"

struct json_body {
    const struct pcm_format *query; /* what the query says of the audio */
    struct upload *upload;          /* takes the audio */
    struct fields *fields;          /* takes all else */
    bool has_audio;
};

/* Thread pool only. Takes the body of a render or a job, {"audio": {...}, "settings": {...}}, and
 * may change the text. */
bool json_body_read(struct json_body *body, char *text, size_t size, int64_t max_values,
                    struct problem *problem);

/* Any thread. Takes a flat object of what fields_set() takes; null withdraws a setting. */
bool json_fields_read(struct fields *fields, json_t *object, struct problem *problem);

#endif
