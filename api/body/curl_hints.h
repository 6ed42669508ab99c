/* Recognises the usual mistakes in sending files with curl. */
#ifndef API_BODY_CURL_HINTS_H
#define API_BODY_CURL_HINTS_H

#include "api/http/request.h"

enum audio_origin {
    ORIGIN_BODY,
    ORIGIN_URLENCODED_BODY, /* as curl -d sends it, but also --data-binary and Python's urllib */
    ORIGIN_FORM_FILE,
    ORIGIN_FORM_TEXT, /* a part without a file name */
};

/* As fields_set(), but it knows a file that was sent as text. It is a query_taker. */
bool curl_hints_set_field(void *fields, const char *name, const char *value,
                          struct problem *problem);

/* Of audio that is the whole body. */
enum audio_origin curl_hints_body_origin(const struct request *request);

/* What the audio's bytes tell as they pass. All zero before the first. */
struct curl_hints {
    char head[64];
    size_t size;
    bool intact; /* it holds a byte that curl -d would have removed */
};

void curl_hints_watch(struct curl_hints *hints, const char *bytes, size_t size);

/* Whether the bytes so far begin as a JSON object does. */
bool curl_hints_show_json(const struct curl_hints *hints);

/* Refuses what cannot be the audio that was meant. */
bool curl_hints_check(const struct curl_hints *hints, enum audio_origin origin,
                      enum pcm_encoding encoding, struct problem *problem);

/* Any bytes are valid raw PCM, so there a mistake is only ever likely. A constant text, or NULL. */
const char *curl_hints_warning(const struct curl_hints *hints, enum audio_origin origin,
                               enum pcm_encoding encoding);

#endif
