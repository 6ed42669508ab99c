/* How a kind of layer that works out its own pixels, such as a formula, gives them to the engine.
 * The engine keeps its state, brings its input to the device, and lays its pixels over the frame
 * with the layer's opacity. gpu/painters/painters.h says which layers have a painter. */
#ifndef GPU_BACKEND_PAINTER_H
#define GPU_BACKEND_PAINTER_H

#include "gpu/path/signal/window.h"
#include "proto/drawing/drawing.h"

struct layer;
struct kernels;

/* For one layer on one engine. */
struct painter_needs {
    /* Of the back end's memory, zero at first. When a canvas changes, a layer keeps its state if
     * that and its box stay the same size. */
    size_t state_bytes;
    size_t scratch_bytes; /* of the back end's memory, for one job */
    int most_frames;      /* in a batch, from 1 to BATCH_MAX_FRAMES */
};

/* Some frames of one batch. Jobs come in the order of their frames. A layer with state gets every
 * frame that the canvas draws, and one without only those in which it is seen. */
struct paint_job {
    const struct layer *layer;
    struct span batch; /* the frames that prepare() was given */
    int first, count;  /* among those */

    /* These are in the back end's memory, and aligned to 16 bytes at least. */
    const uint8_t *input; /* a copy of what prepare() wrote */
    void *state;
    uint8_t *scratch;

    /* So are these: the box's rows, frame after frame, without padding. A pixel is sRGB codes
     * multiplied by alpha, with red in the lowest byte. NULL if the frames are not seen. */
    uint32_t *pixels;

    int threads;                   /* on the CPU */
    const struct kernels *kernels; /* on the CPU */
    void *stream;                  /* on CUDA: a cudaStream_t */
};

struct painter {
    /* These are pure, and the daemon calls them too. */
    struct painter_needs (*needs)(const struct layer *layer, const struct engine_info *engine);
    size_t (*input_bytes)(const struct layer *layer, int frame_count);

    /* One frame's work, in additions. It counts toward plan_frame_work(). */
    double (*frame_work)(const struct layer *layer);

    /* Whether a frame depends on the one before, so that a result runs from frame 0. */
    bool (*remembers)(const struct layer *layer);

    /* What `frames` read of the layer's source, which may be nothing, and the most that they read
     * before their own samples. They read nothing after their own. */
    struct span (*samples)(const struct layer *layer, struct span frames);
    int64_t (*samples_back)(const struct layer *layer);

    /* On the host, for both back ends. `audio` holds samples(), or ends where the audio ends. Fails
     * only for want of memory. */
    bool (*prepare)(const struct layer *layer, struct span frames, const struct window *audio,
                    int threads, uint8_t *input);

    /* Called outside any parallel region. */
    void (*paint_on_cpu)(const struct paint_job *job);

    /* Only queues work; its errors surface in cudaGetLastError(). */
    void (*paint_on_cuda)(const struct paint_job *job);
};

#endif
