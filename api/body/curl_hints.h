/* Recognises the usual slips in sending audio with curl, from the bytes as they pass. */
#ifndef API_BODY_CURL_HINTS_H
#define API_BODY_CURL_HINTS_H

#include "api/http/request.h"

enum audio_origin {
    ORIGIN_BODY,
    ORIGIN_URLENCODED_BODY, /* as curl -d sends it, but also --data-binary and Python's urllib */
    ORIGIN_FORM_FILE,
    ORIGIN_FORM_TEXT, /* a part without a file name */
};

/* Of audio that is the whole body. */
enum audio_origin slips_body_origin(const struct request *request);

/* All zero before the first byte. */
struct slips {
    char head[64];
    size_t size;
    bool intact; /* it holds a byte that curl -d would have removed */
};

void slips_watch(struct slips *slips, const char *bytes, size_t size);

/* Refuses what cannot be the audio that was meant. */
bool slips_check(const struct slips *slips, enum audio_origin origin, enum pcm_encoding encoding,
                 struct problem *problem);

/* Any bytes are valid raw PCM, so there a slip is only ever likely. A constant text, or NULL. */
const char *slips_warning(const struct slips *slips, enum audio_origin origin,
                          enum pcm_encoding encoding);

#endif
