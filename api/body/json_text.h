/* From a client's text to JSON values. Any thread; a large text belongs on the thread pool. */
#ifndef API_BODY_JSON_TEXT_H
#define API_BODY_JSON_TEXT_H

#include "proto/base/problem.h"

#include <jansson.h>
#include <stdint.h>

/* A new object, or NULL after a problem. Refuses more than `max_values` before it spends memory on
 * them. May change the text. */
json_t *json_text_parse(char *text, size_t size, int64_t max_values, struct problem *problem);

/* The most memory that parsing the text takes in an arena (json_arena.h), or 0 if it has too many
 * values. May change the text too. */
int64_t json_text_cost(char *text, size_t size, int64_t max_values, struct problem *problem);

#endif
