/* What a drawing needs and costs, known before anything is drawn. These functions are pure and
 * touch no device, so the daemon may call them on any thread. */
#ifndef GPU_PLAN_H
#define GPU_PLAN_H

#include "proto/drawing/drawing.h"

/* Whether the scene is drawn from audio. One that is not has frame 0 alone, and no samples. */
bool plan_takes_audio(const struct settings *settings);

/* The frames to run as BATCH_PREROLL so that `frame` holds all the afterglow that can be seen,
 * and all that a formula remembers. */
struct span plan_preroll(const struct drawing *drawing, int64_t frame);

/* The input samples that drawing `frames` reads. The span never begins before 0, never moves back
 * as the frames advance, and may reach past the audio's end: the caller cuts it there. */
struct span plan_samples(const struct drawing *drawing, struct span frames);

/* The most samples that plan_samples() gives for any `frame_count` frames in a row. */
int64_t plan_max_samples(const struct drawing *drawing, int frame_count);

/* The same two for any of a composition's sources, in that source's own samples; those above are
 * for source 0. They give nothing for a source that no layer reads. */
struct span plan_source_samples(const struct drawing *drawing, int source, struct span frames);
int64_t plan_source_max_samples(const struct drawing *drawing, int source, int frame_count);

/* How many frames can be drawn from the first `samples` samples of audio that has not ended. */
int64_t plan_frames_ready(const struct drawing *drawing, int64_t samples);

/* The most bytes that one finished frame can take; exact if it is not compressed. */
size_t plan_frame_bytes(const struct drawing *drawing);

/* One frame's work, as its limit counts it: upsampled samples * side * the spot's width, for
 * each plane of phosphor. The side counts as a quarter of the longer one at least. A composition
 * has that of all its scopes, and 2 for each pixel of each layer. */
double plan_frame_work(const struct drawing *drawing);

/* The formulas' share of that. */
double plan_formula_frame_work(const struct drawing *drawing);

/* Their work for all of `frames`, with that of the pre-roll. */
double plan_formula_work(const struct drawing *drawing, struct span frames);

/* The most frames that one batch may hold, from 1 to BATCH_MAX_FRAMES. */
int plan_max_batch(const struct drawing *drawing, const struct engine_info *engine);

/* The frames that the codec works on side by side, so that a batch of fewer takes about as long.
 * From 1 to plan_max_batch(). */
int plan_frames_at_once(const struct drawing *drawing, const struct engine_info *engine);

struct memory_need {
    uint64_t host, device;
};

/* The bytes that the engine spends on this drawing, without the caller's samples and output. Like
 * the limits on batches, they count a composition's artwork only once that is attached. */
struct memory_need plan_memory(const struct drawing *drawing, const struct engine_info *engine);

#endif
