/* Samples and settings in, finished frames out, on either back end. Only the worker process opens
 * an engine, and it makes every call from one thread.
 *
 * A batch is begun and later finished, oldest first. With the next one begun before the last is
 * finished, the GPU draws while the host prepares and copies. */
#ifndef GPU_ENGINE_H
#define GPU_ENGINE_H

#include "proto/drawing/drawing.h"

struct engine;

/* One piece of work's phosphors and sprites, which stay on the device from batch to batch. */
struct canvas;

/* What a batch reads of a further source. Where the audio has ended it is empty, and silent. */
struct companion {
    struct span window; /* holds plan_source_samples(), or ends where this source ends */
    const float *samples;
};

/* The pixels depend on the frames' numbers and the audio alone, never on how they are batched. */
struct batch {
    enum batch_action action;
    struct span frames;   /* plan_max_batch() at most, following on from the canvas's last batch */
    struct span window;   /* holds plan_samples() of the frames, or ends where the audio ends */
    const float *samples; /* the window, interleaved and finite; read by engine_begin() alone */
    uint8_t *output;      /* room for plan_frame_bytes() for each frame that the action gives */

    /* One for each of the composition's sources from 1 on, read by engine_begin() alone. NULL will
     * do where there are none. */
    const struct companion *companions;

    bool beam_is_off; /* no scope gets new light, so their afterglow only fades */
};

struct batch_result {
    int frame_count;
    uint32_t frame_size[BATCH_MAX_FRAMES]; /* the frames lie back to back in `output` */
    uint8_t frame_flags[BATCH_MAX_FRAMES]; /* of enum packet_flag */
    double seconds;                        /* what this batch alone cost */
};

struct engine *engine_open(const struct engine_options *options, struct engine_info *info,
                           struct problem *problem);
void engine_close(struct engine *engine);

/* After any failure: whether the device is lost, which only a new process can mend. Otherwise the
 * failure belongs to that canvas alone. */
bool engine_lost(const struct engine *engine);

/* A new canvas is dark, and its first batch may begin at any frame. */
struct canvas *canvas_open(struct engine *engine, const struct drawing *drawing,
                           struct problem *problem);

/* Takes another drawing, while the codec starts afresh; a failure alters nothing. The first scope
 * keeps the afterglow of the first before, and so on, and formulas their last frames likewise.
 * Neither this nor canvas_close() may be called while a batch of the canvas is unfinished. */
bool canvas_change(struct canvas *canvas, const struct drawing *drawing, struct problem *problem);
void canvas_close(struct canvas *canvas);

/* A batch that fails to begin is not finished. */
bool engine_begin(struct engine *engine, struct canvas *canvas, const struct batch *batch,
                  struct problem *problem);

/* Waits for the oldest batch and completes its output. */
bool engine_finish(struct engine *engine, struct batch_result *result, struct problem *problem);

#endif
