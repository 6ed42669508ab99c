/* Drives an engine directly, as the worker would. Every test here is a loop test over the back
 * ends, and hands its _i to rig_use(). What is made lasts until the test ends. */
#ifndef TESTS_PICTURE_RIG_H
#define TESTS_PICTURE_RIG_H

#include "gpu/engine.h"
#include "tests/signals/signals.h"
#include "tests/support/film.h"
#include "tests/support/suite.h"

enum {
    ON_CPU,
    ON_CUDA
};

/* 2 where a GPU works. Otherwise 1, and it says once that the GPU's tests are skipped. */
int rig_backends(void);

#define ADD_ON_EACH_BACKEND(test) tcase_add_loop_test(tests, test, ON_CPU, rig_backends())

/* Opens the engine that the functions below use, in place of the last one. */
void rig_use(int backend);
void rig_use_threads(int backend, int threads);

struct clip {
    struct audio_format format;
    int64_t count;
    float *samples;
    int64_t first; /* for rig_batch() alone: the number of the first sample */
};

struct clip clip_silent(int rate, int channels, double seconds);
struct clip clip_of(const struct signal *signal, double seconds);

/* The beam at rest. */
struct clip clip_resting(float x, float y, double seconds);

/* A circle, drawn `pitch` times a second at 48 kHz. */
struct clip clip_circle(double radius, double pitch, double seconds);

/* Mono, at 48 kHz. */
struct clip clip_tone(double height, double pitch, double seconds);

static inline float *clip_at(struct clip clip, int64_t sample)
{
    return clip.samples + sample * clip.format.channels;
}

/* `query` is settings as in a URL. */
struct drawing rig_drawing(const char *query, struct clip clip);

struct canvas *rig_canvas(const struct drawing *drawing);

/* Draws one batch from no more samples than the plan asks for, and gives its frames' bytes. */
struct bytes *rig_batch(struct canvas *canvas, const struct drawing *drawing, struct clip clip,
                        enum batch_action action, struct span frames);

/* The frames that the settings select, with pre-roll and exposure, in batches of `batch` at most.
 */
struct film rig_film_in_batches(const char *query, struct clip clip, int batch);
/* The same two for any drawing. `sources` has a clip for each of its composition's. */
struct bytes *rig_batch_of(struct canvas *canvas, const struct drawing *drawing,
                           const struct clip *sources, enum batch_action action,
                           struct span frames);
struct film rig_film_of(const struct drawing *drawing, const struct clip *sources, int batch);

struct film rig_film(const char *query, struct clip clip);
struct still rig_last(const char *query, struct clip clip);

#endif
