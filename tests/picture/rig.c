#include "tests/picture/rig.h"

#include "gpu/plan.h"
#include "proto/composition/composition.h"
#include "proto/settings/motion.h"
#include "tests/laws/query.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct engine *engine;
static struct engine_info info;

/* In a child, because CUDA does not survive the fork that each test runs in. */
static bool gpu_works(void)
{
    pid_t child = fork();
    if (child == 0) {
        struct problem problem;
        if (engine_open(&(struct engine_options){BACKEND_CUDA, 0, 1}, &info, &problem))
            _exit(0);
        suite_skip("the picture tests on the GPU", problem.detail);
        _exit(1);
    }
    int status;
    if (waitpid(child, &status, 0) != child || !WIFEXITED(status))
        abort();
    return WEXITSTATUS(status) == 0;
}

int rig_backends(void)
{
    static int count;
    if (count == 0)
        count = gpu_works() ? 2 : 1;
    return count;
}

void rig_use_threads(int backend, int threads)
{
    if (engine)
        engine_close(engine);
    struct problem problem = {0};
    struct engine_options options = {backend == ON_CUDA ? BACKEND_CUDA : BACKEND_CPU, 0, threads};
    engine = engine_open(&options, &info, &problem);
    ck_assert_msg(engine, "%s", problem.detail);
}

void rig_use(int backend)
{
    rig_use_threads(backend, 1);
}

struct clip clip_silent(int rate, int channels, double seconds)
{
    int64_t count = llround(seconds * rate);
    return (struct clip){
        {rate, channels}, count, lasting_alloc(count * channels * sizeof(float)), 0};
}

struct clip clip_of(const struct signal *signal, double seconds)
{
    struct clip clip = clip_silent(signal->rate, signal->channels, seconds);
    for (int64_t i = 0; i < clip.count; i++) {
        double value[SIGNAL_CHANNELS_MAX] = {0};
        signal->at((struct instant){i, (double)i / signal->rate}, value);
        for (int channel = 0; channel < signal->channels; channel++)
            clip_at(clip, i)[channel] = (float)value[channel];
    }
    return clip;
}

struct clip clip_resting(float x, float y, double seconds)
{
    struct clip clip = clip_silent(48000, 2, seconds);
    for (int64_t i = 0; i < clip.count; i++)
        memcpy(clip_at(clip, i), (float[]){x, y}, sizeof(float[2]));
    return clip;
}

struct clip clip_circle(double radius, double pitch, double seconds)
{
    struct clip clip = clip_silent(48000, 2, seconds);
    for (int64_t i = 0; i < clip.count; i++) {
        clip_at(clip, i)[0] = (float)(radius * cos(TURN * pitch * (double)i / 48000));
        clip_at(clip, i)[1] = (float)(radius * sin(TURN * pitch * (double)i / 48000));
    }
    return clip;
}

struct clip clip_tone(double height, double pitch, double seconds)
{
    struct clip clip = clip_silent(48000, 1, seconds);
    for (int64_t i = 0; i < clip.count; i++)
        clip.samples[i] = (float)(height * sin(TURN * pitch * (double)i / 48000));
    return clip;
}

/* scene=formula is a composition of one layer. */
static bool add_formula(struct drawing *drawing, struct problem *problem)
{
    const struct inventory inventory = {
        .source_count = 1, .sources = {drawing->audio}, .result = {0, INT32_MAX}};
    drawing->composition =
        composition_make(&drawing->settings, &inventory, &(struct warnings){0}, problem);
    return drawing->composition != NULL;
}

struct drawing rig_drawing(const char *query, struct clip clip)
{
    struct drawing drawing = {.audio = clip.format, .encoding = FRAME_PNG};
    struct problem problem = {0};
    bool parsed = query_settings(query, &drawing.settings, &problem) &&
                  (drawing.settings.scene == SCENE_FORMULA
                       ? add_formula(&drawing, &problem)
                       : motion_make(&drawing.settings, &drawing.motion, &problem));
    ck_assert_msg(parsed, "%s: %s", query, problem.detail);
    *(struct drawing *)lasting_alloc(sizeof drawing) = drawing; /* so that it is no leak */
    return drawing;
}

struct canvas *rig_canvas(const struct drawing *drawing)
{
    struct problem problem = {0};
    struct canvas *canvas = canvas_open(engine, drawing, &problem);
    ck_assert_msg(canvas, "%s", problem.detail);
    return canvas;
}

/* Exactly as large as promised, so that the sanitizers see any overreach. */
static struct companion copy_window(const struct drawing *drawing, int source, struct clip clip,
                                    struct span frames)
{
    struct span wanted = plan_source_samples(drawing, source, frames);
    ck_assert_int_le(wanted.count, plan_source_max_samples(drawing, source, (int)frames.count));
    struct span window =
        span_between(wanted.first, earlier(span_end(wanted), clip.first + clip.count));
    size_t size = window.count * clip.format.channels * sizeof(float);
    float *samples = malloc(size > 0 ? size : 1);
    if (!samples)
        abort();
    if (size > 0)
        memcpy(samples, clip_at(clip, window.first - clip.first), size);
    return (struct companion){window, samples};
}

struct bytes *rig_batch_of(struct canvas *canvas, const struct drawing *drawing,
                           const struct clip *sources, enum batch_action action, struct span frames)
{
    uint8_t *output = frames.count >= 1 ? malloc(frames.count * plan_frame_bytes(drawing)) : NULL;
    if (!output)
        abort();
    struct companion windows[SOURCES_MAX] = {0};
    int count = drawing->composition ? drawing->composition->inventory.source_count : 1;
    for (int i = 0; i < count; i++)
        windows[i] = copy_window(drawing, i, sources[i], frames);

    struct problem problem = {0};
    struct batch_result result = {0};
    struct batch batch = {.action = action,
                          .frames = frames,
                          .window = windows->window,
                          .samples = windows->samples,
                          .output = output,
                          .companions = windows + 1};
    bool drawn =
        engine_begin(engine, canvas, &batch, &problem) && engine_finish(engine, &result, &problem);
    struct bytes *files = lasting_alloc(frames.count * sizeof *files);
    const uint8_t *at = output;
    for (int i = 0; i < result.frame_count; at += result.frame_size[i++])
        bytes_add(&files[i], at, result.frame_size[i]);
    for (int i = 0; i < count; i++)
        free((float *)windows[i].samples);
    free(output);
    ck_assert_msg(drawn, "%s", problem.detail);
    return files;
}

struct bytes *rig_batch(struct canvas *canvas, const struct drawing *drawing, struct clip clip,
                        enum batch_action action, struct span frames)
{
    return rig_batch_of(canvas, drawing, &clip, action, frames);
}

struct film rig_film_of(const struct drawing *drawing, const struct clip *sources, int batch)
{
    struct clip clip = sources[0];
    struct span frames = {0, 1};
    struct problem problem;
    if (clip.format.rate > 0)
        ck_assert(
            timing_select(&drawing->settings, clip.count, clip.format.rate, &frames, &problem));
    bool exposes = drawing->settings.format == FORMAT_PNG && frames.count > 1;
    int64_t most = earlier(batch, plan_max_batch(drawing, &info));

    struct canvas *canvas = rig_canvas(drawing);
    struct film film = {0, lasting_alloc(frames.count * sizeof *film.frames)};
    for (int64_t next = plan_preroll(drawing, frames.first).first; next < span_end(frames);) {
        bool before = next < frames.first;
        struct span some =
            span_between(next, earlier(next + most, before ? frames.first : span_end(frames)));
        next = span_end(some);
        enum batch_action action = before                    ? BATCH_PREROLL
                                   : !exposes                ? BATCH_SHOW
                                   : next < span_end(frames) ? BATCH_EXPOSE
                                                             : BATCH_DEVELOP;
        struct bytes *files = rig_batch_of(canvas, drawing, sources, action, some);
        for (int i = 0; i < some.count && files[i].size > 0; i++)
            film.frames[film.count++] = still_from_png(files[i]);
    }
    canvas_close(canvas);
    ck_assert_int_eq(film.count, exposes ? 1 : frames.count);
    return film;
}

struct film rig_film_in_batches(const char *query, struct clip clip, int batch)
{
    struct drawing drawing = rig_drawing(query, clip);
    return rig_film_of(&drawing, &clip, batch);
}

struct film rig_film(const char *query, struct clip clip)
{
    return rig_film_in_batches(query, clip, BATCH_MAX_FRAMES);
}

struct still rig_last(const char *query, struct clip clip)
{
    struct film film = rig_film(query, clip);
    return film.frames[film.count - 1];
}
