/* A codec's half for the CPU back end. The back end draws a pass a group of frames at a time, up to
 * the last step, and the encoder then asks for the rows of pixels as it can use them. */
#ifndef GPU_CPU_ENCODER_H
#define GPU_CPU_ENCODER_H

#include "gpu/cpu/kernels.h"

/* Some of the frames that a pass shows. */
struct cpu_frames {
    const struct pass *pass;
    int first, count; /* among those; the groups come in order */
    int most;         /* frames in any group of the pass */
    int threads;
    uint8_t *scratch; /* the encoder's own; it keeps its contents until the pass ends */
    const struct kernels *kernels;
    const struct scratch *drawn; /* the back end's own */
};

struct cpu_encoder {
    /* `frames` is what cpu_frames.most will be. */
    size_t (*scratch_bytes)(const struct pass *pass, int frames, int threads);

    /* By the end of the last group, the pass's output and `packets` are complete. Fails only for
     * want of memory. */
    bool (*encode)(const struct cpu_frames *frames, struct packets packets);
};

enum {
    STRIP_ROWS = 64 /* a good height: each strip pays for setting up, and fits in the cache */
};

/* Rows of one frame, which one thread works on. */
struct strip {
    const struct cpu_frames *frames;
    int frame; /* in the group */
    int top, bottom;
    int thread; /* under frames->threads */
};

typedef void strip_task(const struct strip *strip, void *context);

/* Cuts each frame into strips of `rows` rows, and has the threads run `task` on them all. */
void cpu_for_each_strip(const struct cpu_frames *frames, int rows, strip_task *task, void *context);

/* Writes look_row_bytes() of any row of the strip's frame. It is quickest from the top down. */
void strip_paint_row(const struct strip *strip, int y, uint8_t *pixels);

/* Writes all the rows of all the group's frames, back to back. */
void cpu_paint_frames(const struct cpu_frames *frames, uint8_t *pixels);

#endif
