/* JSON bodies. */
#ifndef API_BODY_JSON_H
#define API_BODY_JSON_H

#include "api/body/extras.h"
#include "daemon/service.h"
#include "proto/settings/fields.h"

struct json_body {
    struct resources *resources;
    const struct pcm_format *query; /* what the query says of the audio */
    struct upload *upload;          /* takes the audio */
    struct file_list *files; /* takes the other files, whose uploads are yet to be enlisted */
    struct extras *extras;
    struct fields *fields; /* takes all else */
    bool is_flat; /* a live scope's: `files`, and what fields_set() takes; null withdraws a setting
                   */
    bool has_audio;
};

/* Thread pool only. Unless it is flat, the body has `audio`, `files` and `settings`. The
 * memory that this takes is reserved against --max-memory, and is given back before it returns. */
bool json_body_read(struct json_body *body, const struct upload *text, struct problem *problem);

/* The same on any thread, for a flat body of some kilobytes. May change the text. */
bool json_short_body_read(struct json_body *body, char *text, size_t size, struct problem *problem);

#endif
