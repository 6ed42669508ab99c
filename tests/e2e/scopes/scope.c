#include "tests/e2e/scopes/scope.h"

#include <stdlib.h>

const char *scope_make(const char *query)
{
    struct answer *answer = HTTP(lasting_text("/v1/scopes%s", query), .method = "POST");
    ASSERT_STATUS(answer, 201);
    return http_header(answer, "Location");
}

struct bytes pcm_loop(int frames)
{
    struct bytes pcm = sound_raw(sound_loop(48000, 2, (frames + 1) / 60.0), "s16le");
    return bytes_part(pcm, 0, (size_t)frames * STEREO_FRAME_BYTES);
}

struct bytes pcm_silence(int frames)
{
    size_t size = (size_t)frames * STEREO_FRAME_BYTES;
    return (struct bytes){.data = lasting_alloc(size + 1), .size = size};
}

struct bytes bytes_part(struct bytes bytes, size_t first, size_t size)
{
    ck_assert_uint_le(first + size, bytes.size);
    return (struct bytes){.data = bytes.data + first, .size = size};
}

int scope_send(const char *scope, const char *query, struct bytes pcm)
{
    struct answer *answer = HTTP(lasting_text("%s/pcm%s", scope, query), .body = pcm);
    ASSERT_STATUS(answer, 200);
    int frames_done;
    ck_assert_int_eq(json_unpack(http_json(answer), "{si !}", "frames_done", &frames_done), 0);
    return frames_done;
}

struct film scope_draw(const char *scope, const char *query, struct bytes pcm)
{
    return film_of(HTTP(lasting_text("%s/pcm%s", scope, query), .method = "PUT", .body = pcm,
                        .headers = {WANTS_TAR}));
}

struct answer *scope_patch(const char *scope, const char *json)
{
    return HTTP(scope, .method = "PATCH", .body = bytes_of(json), .type = URLENCODED);
}

json_t *scope_member(const char *scope, const char *name)
{
    struct answer *answer = HTTP(scope);
    ASSERT_STATUS(answer, 200);
    json_t *member = json_object_get(http_json(answer), name);
    ck_assert_ptr_nonnull(member);
    return member;
}

int scope_frames_done(const char *scope)
{
    return (int)json_integer_value(scope_member(scope, "frames_done"));
}

struct still scope_still(const char *scope)
{
    struct answer *answer = HTTP(AT(scope, "/frame.png"));
    ASSERT_STATUS(answer, 200);
    ck_assert_str_eq(http_header(answer, "Content-Type"), "image/png");
    return still_from_png(answer->body);
}

int pipe_open(const char *scope, const char *query)
{
    int pipe = wire_open(lasting_text("PUT %s/pcm%s HTTP/1.1\r\nHost: localhost\r\n"
                                      "Transfer-Encoding: chunked\r\nExpect: 100-continue\r\n\r\n",
                                      scope, query));
    wire_read(pipe, "100 Continue\r\n\r\n");
    return pipe;
}

void pipe_send(int pipe, struct bytes pcm)
{
    struct bytes chunk = bytes_of(lasting_text("%zx\r\n", pcm.size));
    bytes_add(&chunk, pcm.data, pcm.size);
    bytes_print(&chunk, "\r\n");
    wire_send(pipe, chunk);
}

struct answer *view_open(const char *scope, const char *query)
{
    struct answer *stream = HTTP_BEGIN(lasting_text("%s/stream%s", scope, query));
    http_read(stream, 0);
    ASSERT_STATUS(stream, 200);
    return stream;
}

static bool begins_with(const char *bytes, const char *text)
{
    return strncmp(bytes, text, strlen(text)) == 0;
}

/* Counts the whole pictures, and decodes them if there is somewhere to put them. */
static int walk_parts(const struct answer *stream, struct still *frames)
{
    static const char TYPE[] = "multipart/x-mixed-replace; boundary=";
    static const char HEADERS[] = "\r\nContent-Type: image/png\r\n\r\n";
    const char *type = http_header(stream, "Content-Type");
    ck_assert(begins_with(type, TYPE));
    const char *boundary = lasting_text("\r\n--%s", type + strlen(TYPE));
    char *at = stream->body.data, *end = at + stream->body.size;
    const char *opening = lasting_text("%s%s", boundary + strlen("\r\n"), HEADERS);
    if (!begins_with(at, opening))
        return 0;

    int count = 0;
    at += strlen(opening);
    for (char *stop; at < end && (stop = memmem(at, end - at, boundary, strlen(boundary)));) {
        char *behind = stop + strlen(boundary);
        bool is_last = strcmp(behind, "--\r\n") == 0;
        if (!is_last && !begins_with(behind, HEADERS))
            break;
        if (frames)
            frames[count] = still_from_png((struct bytes){.data = at, .size = stop - at});
        count++;
        at = is_last ? end : behind + strlen(HEADERS);
    }
    return count;
}

struct film view_read(struct answer *stream, int count)
{
    while (!stream->ended && walk_parts(stream, NULL) < count)
        http_read(stream, stream->size + 1);
    struct film film = {walk_parts(stream, NULL), NULL};
    film.frames = lasting_alloc(film.count * sizeof *film.frames);
    walk_parts(stream, film.frames);
    return film;
}

struct film render_of(const char *query, struct bytes pcm)
{
    return film_of(HTTP(lasting_text("/v1/render%s", query), .body = pcm));
}

void film_add(struct film *film, struct film more)
{
    struct still *frames = lasting_alloc((film->count + more.count) * sizeof *frames);
    for (int i = 0; i < film->count + more.count; i++)
        frames[i] = i < film->count ? film->frames[i] : more.frames[i - film->count];
    *film = (struct film){film->count + more.count, frames};
}
