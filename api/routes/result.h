/* What every answer that holds a result says about it. */
#ifndef API_ROUTES_RESULT_H
#define API_ROUTES_RESULT_H

#include "api/http/request.h"
#include "daemon/output/stream.h"

/* Adds Phosphor-Backend, and Phosphor-Warning for each warning. */
void result_add_remarks(struct request *request, const struct warnings *warnings);

/* Adds those, and Phosphor-Frames. */
void result_add_headers(struct request *request, int64_t frames, const struct warnings *warnings);

/* The same for a result that was drawn earlier, perhaps on another back end. */
void result_add_headers_of(struct request *request, const char *backend, int64_t frames,
                           const struct warnings *warnings);

/* Adds Phosphor-Encoder, unless `encoder` is NULL. */
void result_add_encoder(struct request *request, const char *encoder);

/* Answers with the stream, which stays the caller's; NULL stands for memory that has run out. */
void result_stream(struct request *request, const char *media_type, struct stream *stream);

#endif
