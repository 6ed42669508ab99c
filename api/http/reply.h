/* Answering a request. Loop thread only. Headers come first; then one of the other functions
 * completes the reply, and any later one is ignored. A route may answer at any time, in the middle
 * of the body too: the request works out when the reply can go. If memory runs out, the connection
 * is dropped. */
#ifndef API_HTTP_REPLY_H
#define API_HTTP_REPLY_H

#include "api/http/request.h"
#include "api/http/status.h"
#include "daemon/output/stream.h"

/* Adds a header; a name may be repeated. */
__attribute__((format(printf, 3, 4))) void reply_header(struct request *request, const char *name,
                                                        const char *format, ...);

/* Copies the bytes. `media_type` is NULL for no body. */
void reply_bytes(struct request *request, int status, const char *media_type, const void *bytes,
                 size_t size);

/* Takes over `value`. */
void reply_json(struct request *request, int status, json_t *value);

/* Takes over the descriptor. The kernel sends the bytes straight from the file. */
void reply_file(struct request *request, int status, const char *media_type, struct file_part part);

void reply_problem(struct request *request, const struct problem *problem);
void reply_no_memory(struct request *request);

/* Returns as stream_read() does. After READ_WAIT it is called again on request_wake(), and after
 * READ_BROKEN the connection is broken off. */
typedef ssize_t stream_reader(void *context, uint8_t *buffer, size_t size);

/* A chunked 200, read as fast as the client takes it. Check request_can_stream() first. */
void reply_stream(struct request *request, const char *media_type, stream_reader *read,
                  void *context);

/* For a stream that would rather skip than lag: little of it may wait in the kernel. */
void reply_keep_fresh(struct request *request);

#endif
