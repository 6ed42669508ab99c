/* Makes the strokes of one piece of a trace, on one thread. */
#ifndef GPU_PATH_TRACER_H
#define GPU_PATH_TRACER_H

#include "gpu/base/buffer.h"
#include "gpu/model/beam.h"
#include "gpu/path/signal/upsample.h"
#include "gpu/path/signal/window.h"
#include "proto/drawing/drawing.h"
#include "proto/settings/motion.h"

/* What all pieces read. */
struct sources {
    const struct drawing *drawing;
    const struct window *audio;
    struct window signal; /* the audio, or what the chain made of it */
    int x, y;             /* channels of the signal; -1 for none */
    struct upsampler upsampler;
};

/* Where strokes go. */
struct strokes_out {
    struct stroke *strokes;
    float *weights; /* or NULL */
    int planes;
    size_t plane_size; /* the step from one plane's weights to the next */
};

struct tracer {
    const struct sources *sources;
    struct axis x, y; /* after delay and gain */
    float *gains, *fine_x, *fine_y;
};

/* Takes memory for the span `axis` of x and y, and for `strokes` strokes at a time. */
void tracer_lay_out(struct tracer *tracer, const struct sources *sources, struct span axis,
                    int64_t strokes, struct layout *layout);

/* Comes before any drawing. */
void tracer_read(const struct tracer *tracer);

/* One stroke for each of the upsampled `samples`, which geometry_place() has yet to place. */
void tracer_draw(const struct tracer *tracer, struct span samples, struct strokes_out out);

/* The strokes of the wave around a trigger, in their place. */
void tracer_draw_wave(const struct tracer *tracer, const struct moment *moment, double trigger,
                      struct strokes_out out);

#endif
