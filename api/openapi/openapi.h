/* The API as OpenAPI 3.1. Any thread. */
#ifndef API_OPENAPI_OPENAPI_H
#define API_OPENAPI_OPENAPI_H

#include <jansson.h>

/* A new document, or NULL if memory runs out. */
json_t *openapi_document(const char *version);

#endif
