/* Live scopes, as the tests use them. A scope is known by its path. */
#ifndef TESTS_E2E_SCOPE_H
#define TESTS_E2E_SCOPE_H

#include "tests/e2e/e2e.h"

/* Small frames of 16-bit audio at 48 kHz, for a scope or a render alike. */
#define LIVE "?width=96&height=64&encoding=s16le&rate=48000"

#define WANTS_TAR "Accept: application/x-tar"

enum {
    STEREO_FRAME_BYTES = 800 * 4
};

/* `query` begins with '?'. */
const char *scope_make(const char *query);

/* The path of one of its routes. */
#define AT(scope, rest) lasting_text("%s%s", scope, rest)

/* Stereo for LIVE: the moving loop, and zeros. */
struct bytes pcm_loop(int frames);
struct bytes pcm_silence(int frames);

struct bytes bytes_part(struct bytes bytes, size_t first, size_t size);

/* Sends PCM, and returns frames_done. `query` is empty, or begins with '?'. */
int scope_send(const char *scope, const char *query, struct bytes pcm);

/* The same, for the frames that it completes. */
struct film scope_draw(const char *scope, const char *query, struct bytes pcm);

struct answer *scope_patch(const char *scope, const char *json);

/* A member of its state. */
json_t *scope_member(const char *scope, const char *name);
int scope_frames_done(const char *scope);

struct still scope_still(const char *scope);

/* Begins a chunked upload on a bare connection, as curl -T - does. */
int pipe_open(const char *scope, const char *query);
void pipe_send(int pipe, struct bytes pcm);

/* Returns once the stream's headers are in. */
struct answer *view_open(const char *scope, const char *query);

/* Reads until `count` pictures are whole, each with the next part's headers or the last boundary
 * behind it, or until the stream ends. Returns all that are whole. */
struct film view_read(struct answer *stream, int count);

struct film render_of(const char *query, struct bytes pcm);

void film_add(struct film *film, struct film more);

#endif
