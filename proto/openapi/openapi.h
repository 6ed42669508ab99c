/* The API as OpenAPI 3.1. Any thread. */
#ifndef PROTO_OPENAPI_OPENAPI_H
#define PROTO_OPENAPI_OPENAPI_H

#include <jansson.h>

/* A new document, or NULL if memory runs out. */
json_t *openapi_document(const char *version);

#endif
