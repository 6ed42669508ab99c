#include "tests/bench/live.h"

#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

/* A frame can be shown once the next part's headers have ended. */
static const char MARK[] = "image/png\r\n\r\n";

enum {
    MARK_SIZE = sizeof MARK - 1,
    HEAD_SIZE = 4096,
    BLOCK_SIZE = 256 << 10,
};

/* Sends a request's head, reads the answer's, and returns the socket. */
static int begin(const struct bench *bench, const char *line, const char *headers, int status,
                 char head[HEAD_SIZE])
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(strtol(strrchr(bench->url, ':') + 1, NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int wire = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (wire < 0 || connect(wire, (struct sockaddr *)&address, sizeof address) != 0)
        err(EXIT_FAILURE, "cannot connect to %s", bench->url);
    setsockopt(wire, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    dprintf(wire, "%s HTTP/1.1\r\nHost: localhost\r\n%s\r\n", line, headers);

    memset(head, 0, HEAD_SIZE);
    for (size_t size = 0; !strstr(head, "\r\n\r\n"); size++)
        if (size == HEAD_SIZE - 1 || read(wire, head + size, 1) != 1)
            errx(EXIT_FAILURE, "%s got no answer", line);
    if (strtol(head + strlen("HTTP/1.1"), NULL, 10) != status)
        errx(EXIT_FAILURE, "%s gave\n%s", line, head);
    return wire;
}

void live_open(struct live *live, const struct bench *bench, const struct signal *signal,
               const char *query)
{
    char line[128], head[HEAD_SIZE];
    *live = (struct live){.shown = -1}; /* the first mark comes before any frame */
    snprintf(line, sizeof line, "POST /v1/scopes?encoding=f32le&rate=%d&channels=%d&%s",
             signal->rate, signal->channels, query);
    close(begin(bench, line, "", 201, head));
    const char *location = strstr(head, "Location: ");
    if (!location || sscanf(location, "Location: %63s", live->path) != 1)
        errx(EXIT_FAILURE, "a new scope has no Location");

    snprintf(line, sizeof line, "GET %s/stream", live->path);
    live->stream = begin(bench, line, "", 200, head);
    snprintf(line, sizeof line, "PUT %s/pcm", live->path);
    live->upload =
        begin(bench, line, "Transfer-Encoding: chunked\r\nExpect: 100-continue\r\n", 100, head);
}

void live_send(const struct live *live, const void *pcm, size_t size)
{
    char line[32];
    size_t line_size = snprintf(line, sizeof line, "%zx\r\n", size);
    struct iovec parts[] = {{line, line_size}, {(void *)pcm, size}, {"\r\n", 2}};
    if (writev(live->upload, parts, 3) != (ssize_t)(line_size + size + 2))
        err(EXIT_FAILURE, "cannot feed a scope");
}

/* There is room for MARK_SIZE bytes before `bytes`, whose content is spent. */
static void count_marks(struct live *live, char *bytes, size_t size)
{
    char *at = memcpy(bytes - (MARK_SIZE - 1), live->recent, MARK_SIZE - 1), *end = bytes + size;
    for (; (at = memmem(at, end - at, MARK, MARK_SIZE)); at += MARK_SIZE)
        live->shown++;
    memcpy(live->recent, end - (MARK_SIZE - 1), MARK_SIZE - 1);
}

/* Between chunks stand an empty line, and one with the next one's size. */
static void read_framing(struct live *live, char byte)
{
    live->line[MIN(live->line_size, sizeof live->line - 1)] = byte;
    live->line_size++;
    if (byte != '\n')
        return;
    live->line[MIN(live->line_size, sizeof live->line) - 1] = '\0';
    live->chunk_left = strtoul(live->line, NULL, 16);
    live->line_size = 0;
}

void live_receive(struct live *live)
{
    static char block[MARK_SIZE + BLOCK_SIZE];
    char *at = block + MARK_SIZE;
    ssize_t size = read(live->stream, at, BLOCK_SIZE);
    if (size <= 0)
        errx(EXIT_FAILURE, "a scope's stream has ended");
    for (const char *end = at + size; at < end;) {
        size_t body = MIN(live->chunk_left, (size_t)(end - at));
        live->chunk_left -= body;
        if (body > 0)
            count_marks(live, at, body);
        else
            read_framing(live, *at++);
        at += body;
    }
}

void live_close(const struct live *live, const struct bench *bench)
{
    char line[128], head[HEAD_SIZE];
    close(live->upload);
    close(live->stream);
    snprintf(line, sizeof line, "DELETE %s", live->path);
    close(begin(bench, line, "", 204, head));
}
