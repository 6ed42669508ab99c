/* Takes a multipart/form-data body (RFC 7578) apart as it comes. libmicrohttpd's own reader wants
 * quotes around names, and the boundary as the last parameter. Any thread. */
#ifndef API_BODY_FORM_READER_H
#define API_BODY_FORM_READER_H

#include "proto/base/problem.h"

#include <stddef.h>

enum {
    FORM_TEXT_SIZE = 1024, /* the rest of a longer name or parameter is dropped */
    FORM_HEADERS_SIZE = 8192,
};

struct form_part {
    char name[FORM_TEXT_SIZE];
    bool is_file;
    char file_name[FORM_TEXT_SIZE];
    char coding[FORM_TEXT_SIZE]; /* its Content-Transfer-Encoding, or empty */
    bool has_parts;              /* its Content-Type is multipart too */
};

/* Either ends the reading by failing. */
struct form_listener {
    bool (*on_part)(void *context, const struct form_part *part, struct problem *problem);
    bool (*on_bytes)(void *context, const char *bytes, size_t size, struct problem *problem);
};

/* Private to form_reader.c. */
struct form_reader {
    const struct form_listener *listener;
    void *context;
    enum {
        IN_PREAMBLE,
        AFTER_BOUNDARY,
        IN_HEADERS,
        IN_CONTENT,
        IN_EPILOGUE
    } place;
    char delimiter[sizeof "\r\n--" + FORM_TEXT_SIZE];
    bool bare_line_ends; /* so the delimiter counts from its second byte */
    bool has_parts;
    size_t matched; /* bytes of the delimiter at the end of what has come */
    char headers[FORM_HEADERS_SIZE];
    size_t headers_size;
};

bool form_reader_open(struct form_reader *reader, const char *content_type,
                      const struct form_listener *listener, void *context, struct problem *problem);

/* Takes pieces of any size. */
bool form_reader_add(struct form_reader *reader, const char *bytes, size_t size,
                     struct problem *problem);

/* Checks that the body was whole. */
bool form_reader_end(const struct form_reader *reader, struct problem *problem);

#endif
