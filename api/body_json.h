/* The JSON body of a render or a job: {"audio": {...}, "settings": {...}}. Thread pool only. */
#ifndef API_BODY_JSON_H
#define API_BODY_JSON_H

#include "api/fields.h"
#include "api/service.h"

struct json_body {
    const struct pcm_format *query; /* what the query says of the audio */
    struct upload *upload;          /* takes the audio */
    struct fields *fields;          /* takes all else */
    bool has_audio;
};

/* May change the text. */
bool json_body_read(struct json_body *body, char *text, size_t size, int64_t max_values,
                    struct problem *problem);

#endif
