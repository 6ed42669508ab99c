/* What every answer that holds a result says about it. */
#ifndef API_RESULT_H
#define API_RESULT_H

#include "api/request.h"

const char *result_media_type(enum format_choice format);

/* Adds Phosphor-Backend, and Phosphor-Warning for each warning. */
void result_add_remarks(struct request *request, const struct warnings *warnings);

/* Adds those, and Phosphor-Frames. */
void result_add_headers(struct request *request, int64_t frames, const struct warnings *warnings);

#endif
