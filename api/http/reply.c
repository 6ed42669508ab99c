#include "api/http/internal.h"
#include "proto/base/text.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    FIELD_VALUE_SIZE = 1024,
    RETRY_AFTER_S = 2,
    FRESH_UNSENT_BYTES = 256 << 10,
    UNUSED_BLOCK_SIZE = 1, /* chunks are read straight into the connection's pool */
};

static const char NO_MEMORY[] = "out of memory";

struct reply_field {
    STAILQ_ENTRY(reply_field) link;
    const char *value;
    char name[]; /* and the value after it */
};

void reply_header(struct request *request, const char *name, const char *format, ...)
{
    if (request->reply.status)
        return;

    char value[FIELD_VALUE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    text_format(value, sizeof value, format, arguments);
    va_end(arguments);

    size_t name_size = strlen(name) + 1, value_size = strlen(value) + 1;
    struct reply_field *field = malloc(sizeof *field + name_size + value_size);
    if (!field) {
        request_drop(request, NO_MEMORY);
        return;
    }
    memcpy(field->name, name, name_size);
    field->value = memcpy(field->name + name_size, value, value_size);
    STAILQ_INSERT_TAIL(&request->reply.fields, field, link);
}

/* Takes over `body`, which is NULL if memory ran out. */
static void reply_with(struct request *request, int status, const char *media_type, char *body,
                       size_t size)
{
    if (request->reply.status) {
        free(body);
        return;
    }
    if (!body) {
        request_drop(request, NO_MEMORY);
        return;
    }
    if (media_type)
        reply_header(request, "Content-Type", "%s", media_type);
    request->reply.status = status;
    request->reply.body = body;
    request->reply.size = size;
    request_answered(request);
}

void reply_bytes(struct request *request, int status, const char *media_type, const void *bytes,
                 size_t size)
{
    char *body = malloc(size + 1);
    if (body && size > 0)
        memcpy(body, bytes, size);
    reply_with(request, status, media_type, body, size);
}

static void reply_json_as(struct request *request, int status, const char *media_type,
                          json_t *value)
{
    char *text = json_dumps(value, JSON_REAL_PRECISION(TYPED_DIGITS));
    json_decref(value);
    size_t size = text ? strlen(text) : 0;
    if (text)
        text[size++] = '\n';
    reply_with(request, status, media_type, text, size);
}

void reply_json(struct request *request, int status, json_t *value)
{
    reply_json_as(request, status, "application/json", value);
}

void reply_problem(struct request *request, const struct problem *problem)
{
    reply_header(request, "Phosphor-Error", "%s", problem->detail);
    if (problem->kind == PROBLEM_BUSY || problem->kind == PROBLEM_TRANSIENT)
        reply_header(request, "Retry-After", "%d", RETRY_AFTER_S);
    reply_json_as(request, status_of_problem(problem), "application/problem+json",
                  problem_to_json(problem));
}

void reply_no_memory(struct request *request)
{
    struct problem problem;
    problem_no_memory(&problem);
    reply_problem(request, &problem);
}

void reply_stream(struct request *request, const char *media_type, stream_reader *read,
                  void *context)
{
    if (request->reply.status)
        return;
    reply_header(request, "Content-Type", "%s", media_type);
    request->reply.status = HTTP_OK;
    request->reply.read = read;
    request->reply.context = context;
    request_answered(request);
}

void reply_keep_fresh(struct request *request)
{
    int unsent = FRESH_UNSENT_BYTES;
    setsockopt(request_socket(request), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &unsent, sizeof unsent);
}

void reply_file(struct request *request, int status, const char *media_type, struct file_part part)
{
    if (request->reply.status) {
        close(part.descriptor);
        return;
    }
    reply_header(request, "Content-Type", "%s", media_type);
    request->reply.status = status;
    request->reply.file = part;
    request->reply.has_file = true;
    request->reply.size = part.size;
    request_answered(request);
}

/* The library zeroes much of its pool before a reply, which makes it resident. A stream that only
 * trickles would keep those pages for as long as it is open. */
static void give_back_pages(char *begin, const char *end)
{
    size_t page = sysconf(_SC_PAGESIZE);
    begin += -(uintptr_t)begin % page;
    if (begin < end)
        madvise(begin, (end - begin) / page * page, MADV_DONTNEED);
}

static ssize_t read_stream(void *context, uint64_t position, char *buffer, size_t size)
{
    struct request *request = context;
    if (request->dropped)
        return MHD_CONTENT_READER_END_WITH_ERROR;

    ssize_t got = request->reply.read(request->reply.context, (uint8_t *)buffer, size);
    if (got == READ_END)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (got == READ_BROKEN) {
        request->dropped = "the result was broken off";
        return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    if (position == 0 && got < getpagesize())
        give_back_pages(buffer + got, buffer + size);
    if (got == READ_WAIT)
        request_suspend(request);
    request->reply.size += got;
    return got;
}

static struct MHD_Response *make_response(struct request *request)
{
    struct http_reply *reply = &request->reply;
    if (reply->read)
        return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, UNUSED_BLOCK_SIZE, read_stream,
                                                 request, NULL);
    if (!reply->has_file)
        return MHD_create_response_from_buffer(reply->size, reply->body, MHD_RESPMEM_PERSISTENT);

    struct MHD_Response *response = MHD_create_response_from_fd_at_offset64(
        reply->file.size, reply->file.descriptor, reply->file.offset);
    reply->has_file = !response; /* which closes it */
    return response;
}

enum MHD_Result reply_queue(struct request *request)
{
    struct http_reply *reply = &request->reply;
    struct MHD_Response *response = make_response(request);
    if (!response)
        return MHD_NO;

    struct reply_field *field;
    STAILQ_FOREACH (field, &reply->fields, link)
        MHD_add_response_header(response, field->name, field->value);
    if (server_is_crowded(request->server))
        MHD_add_response_header(response, "Connection", "close");
    enum MHD_Result queued = MHD_queue_response(request->connection, reply->status, response);
    MHD_destroy_response(response);
    return queued;
}

void reply_send_early(struct request *request)
{
    const struct http_reply *reply = &request->reply;
    char *text = NULL;
    size_t size = 0;
    FILE *message = open_memstream(&text, &size);
    if (message) {
        fprintf(message, "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Length: %zu\r\n",
                reply->status, MHD_get_reason_phrase_for(reply->status), reply->size);
        struct reply_field *field;
        STAILQ_FOREACH (field, &reply->fields, link)
            fprintf(message, "%s: %s\r\n", field->name, field->value);
        fputs("\r\n", message);
        fwrite(reply->body, 1, reply->size, message);
        fclose(message);
        /* Nothing else is on its way out, so the socket takes a reply of this kind whole. */
        send(request_socket(request), text, size, MSG_NOSIGNAL);
    }
    free(text);
    shutdown(request_socket(request), SHUT_WR);
}

void reply_release(struct http_reply *reply)
{
    for (struct reply_field *field = STAILQ_FIRST(&reply->fields), *next; field; field = next) {
        next = STAILQ_NEXT(field, link);
        free(field);
    }
    free(reply->body);
    if (reply->has_file)
        close(reply->file.descriptor);
}
