#include "daemon/ffmpeg/ffmpeg.h"

#include "daemon/ffmpeg/child.h"
#include "daemon/ffmpeg/sandbox.h"
#include "proto/base/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LISTING_SIZE = 128 << 10, /* ten times what a full build prints */
    LISTING_SECONDS = 20,
};

struct inquiry {
    struct ffmpeg *ffmpeg;
    struct child *child;
    char *listing;
    size_t size;
};

static void on_news(void *context)
{
    struct inquiry *inquiry = context;
    ssize_t got;
    while ((got = child_read(inquiry->child, inquiry->listing + inquiry->size,
                             LISTING_SIZE - 1 - inquiry->size)) > 0)
        inquiry->size += got;

    const struct child_end *end = child_end(inquiry->child);
    if (!end)
        return;
    if (end->succeeded)
        inquiry->ffmpeg->encoders = strdup(inquiry->listing);
    const char *library = strstr(end->log, "libavformat "); /* in the banner */
    if (library)
        inquiry->ffmpeg->generation = (int)strtol(library + strlen("libavformat "), NULL, 10);
    problem_set(&inquiry->ffmpeg->absence, PROBLEM_INTERNAL, NULL, "%s", end->reason);
    child_close(inquiry->child);
}

static void inquire(struct ffmpeg *ffmpeg)
{
    char listing[LISTING_SIZE] = "";
    struct inquiry inquiry = {.ffmpeg = ffmpeg, .listing = listing};
    struct child_spec spec = {.file = -1, .seconds = LISTING_SECONDS};
    ARGUMENTS_ADD(&spec.arguments, "-encoders");
    inquiry.child = child_start(ffmpeg, &spec, on_news, &inquiry, &ffmpeg->absence);
    uv_run(ffmpeg->loop, UV_RUN_DEFAULT);
}

void ffmpeg_find(struct ffmpeg *ffmpeg, uv_loop_t *loop, const char *program,
                 const struct limits *limits)
{
    *ffmpeg =
        (struct ffmpeg){.loop = loop, .limits = limits, .program = program, .sandboxed = true};
    TAILQ_INIT(&ffmpeg->waiting);
    inquire(ffmpeg);
    if (ffmpeg->encoders && !sandbox_hides_files())
        log_line("ffmpeg can open any file that this user can, since Landlock is not available");
    if (ffmpeg->encoders)
        return;

    /* The operator's own wrapper, or a build whose libraries lie elsewhere, must still run. */
    struct problem refusal = ffmpeg->absence;
    ffmpeg->sandboxed = false;
    inquire(ffmpeg);
    if (ffmpeg->encoders)
        log_line("ffmpeg runs without its sandbox, in which it does not start: %s", refusal.detail);
}

void ffmpeg_free(struct ffmpeg *ffmpeg)
{
    free(ffmpeg->encoders);
}

bool ffmpeg_has(const struct ffmpeg *ffmpeg, const char *encoder, struct problem *problem)
{
    if (!ffmpeg->encoders)
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "the server has no working ffmpeg (%.120s); install the package ffmpeg "
                           "there, or give --ffmpeg, and restart it",
                           ffmpeg->absence.detail);

    /* A line reads " V....D libx264   libx264 H.264 ...". */
    for (const char *line = ffmpeg->encoders; line; line = strchr(line + 1, '\n')) {
        char name[32];
        if (sscanf(line, "%*s %31s", name) == 1 && strcmp(name, encoder) == 0)
            return true;
    }
    return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                       "the server's ffmpeg lacks the encoder %s; install a full build there, such "
                       "as Debian's package ffmpeg, and restart it",
                       encoder);
}
