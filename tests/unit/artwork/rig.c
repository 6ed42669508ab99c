#include "tests/unit/artwork/rig.h"

#include "daemon/ffmpeg/ffmpeg.h"
#include "daemon/ffmpeg/launcher.h"
#include "tests/laws/query.h"
#include "tests/unit/service_fixture.h"

#include <stdio.h>
#include <stdlib.h>

/* A child begins as /proc/self/exe. */
__attribute__((constructor)) static void become_launcher_if_asked(int argc, char **argv)
{
    if (argc >= LAUNCHER_ARGC && strcmp(argv[1], LAUNCHER_ARGUMENT) == 0)
        exit(launcher_main(argv));
}

static struct ffmpeg ffmpeg;

static void open_rig(void)
{
    fixture_open();
    ffmpeg = (struct ffmpeg){.loop = fixture.loop, .limits = &fixture.limits};
    fixture.ffmpeg = &ffmpeg;
}

static void close_rig(void)
{
    fixture_close();
    ffmpeg_free(&ffmpeg);
}

void rig_look_after(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_rig, close_rig);
}

static void on_done(void *context, const struct warnings *warnings, const struct problem *problem)
{
    struct painted *painted = context;
    ck_assert_ptr_nonnull(painted->call);
    painted->call = NULL;
    painted->warnings = *warnings;
    if (problem)
        painted->problem = *problem;
    for (int i = 0; i < FILES_MAX; i++)
        upload_discard(painted->request.files[i]);
    upload_discard(painted->request.audio);
}

struct painted *rig_begin(struct commission commission)
{
    if (commission.audio.size > 0 && !ffmpeg.program)
        ffmpeg_find(&ffmpeg, fixture.loop, "ffmpeg", &fixture.limits);
    struct painted *painted = lasting_alloc(sizeof *painted);
    struct artwork_request *request = &painted->request;
    request->frames = commission.frames.count ? commission.frames : (struct span){0, INT64_MAX};
    if (commission.audio.size > 0)
        request->audio = fixture_upload(commission.audio.data, commission.audio.size);

    struct inventory inventory = {.source_count = 1, .sources = {{48000, 2}}, .result = {0, 6000}};
    for (const struct http_file *file = commission.files; file && file->name; file++) {
        struct file_entry *entry = &inventory.files[inventory.file_count];
        snprintf(entry->name, sizeof entry->name, "%s", file->name);
        snprintf(entry->label, sizeof entry->label, "%s", file->file_name);
        request->files[inventory.file_count++] = fixture_upload(file->bytes.data, file->bytes.size);
    }
    struct settings settings;
    struct problem problem = {0};
    ck_assert_msg(query_settings(commission.query, &settings, &problem) &&
                      composition_assign_files(&settings, &inventory, &problem),
                  "%s", problem.detail);
    request->composition = composition_make(&settings, &inventory, &painted->warnings, &problem);
    ck_assert_msg(request->composition, "%s", problem.detail);
    settings_release(&settings);
    ck_assert(artwork_is_needed(request->composition));
    painted->call = artwork_start(&fixture, request, on_done, painted);
    return painted;
}

struct painted *rig_finish(struct painted *painted)
{
    while (painted->call)
        uv_run(fixture.loop, UV_RUN_ONCE);
    return painted;
}

struct still rig_frame(const struct painted *painted, int64_t frame)
{
    ck_assert_msg(!painted->problem.kind, "%s", painted->problem.detail);
    const struct composition *composition = painted->request.composition;
    const struct artwork *artwork = &composition->artwork;
    int width = composition->settings.width, height = composition->settings.height;
    uint8_t *pixels = lasting_alloc((size_t)width * height * 4);
    uint8_t *rows = lasting_alloc((size_t)width * height * 4);
    for (int i = 0; i < artwork->sprite_count; i++) {
        const struct sprite *sprite = &artwork->sprites[i];
        if (frame < sprite->frames.first || frame >= span_end(sprite->frames))
            continue;
        sprite_unpack(artwork, sprite, rows);
        struct rect box = sprite->box;
        for (int y = 0; y < box.height; y++)
            for (int at = 0; at < 4 * box.width; at++) {
                const uint8_t *row = rows + (size_t)y * box.width * 4;
                uint8_t *to = pixels + ((size_t)(box.top + y) * width + box.left) * 4 + at;
                *to = (uint8_t)(row[at] + (*to * (255 - row[at | 3]) + 127) / 255);
            }
    }
    return (struct still){.width = width, .height = height, .channels = 4, .pixels = pixels};
}
