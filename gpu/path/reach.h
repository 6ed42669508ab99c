/* Which samples the path reads, at each of its steps. */
#ifndef GPU_PATH_REACH_H
#define GPU_PATH_REACH_H

#include "proto/drawing/drawing.h"

/* The frames' own samples, upsampled. */
struct span reach_upsampled(const struct drawing *drawing, struct span frames);

/* The input samples from which the strokes of those are upsampled. */
struct span reach_inputs(const struct drawing *drawing, struct span upsampled);

/* The span of x and y that is read for the strokes of those input samples. For a wave, they are
 * the frames' own. */
struct span reach_axis(const struct drawing *drawing, struct span inputs);

/* The samples of the signal, as the chain leaves it, that drawing `frames` reads. */
struct span reach_signal(const struct drawing *drawing, struct span frames);

/* The same of the audio. */
struct span reach_audio(const struct drawing *drawing, struct span frames);

/* The most samples that are read before the first frame's own, and after the last one's. */
int64_t reach_signal_back(const struct drawing *drawing);
int64_t reach_audio_back(const struct drawing *drawing);
int reach_ahead(const struct drawing *drawing);

/* The same two for other audio, of that rate, on which a wave stands. */
struct span reach_trigger(const struct drawing *drawing, int rate, struct span frames);
int64_t reach_trigger_back(const struct drawing *drawing, int rate);

/* By how many input samples x follows y. */
int64_t reach_delay(const struct drawing *drawing);

#endif
