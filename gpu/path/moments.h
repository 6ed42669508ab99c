/* The values of a layer's moving settings, frame by frame, for a layer of any type. Each depends on
 * its frame's number and the audio alone. */
#ifndef GPU_PATH_MOMENTS_H
#define GPU_PATH_MOMENTS_H

#include "gpu/path/signal/window.h"
#include "proto/drawing/drawing.h"
#include "proto/settings/motion.h"

/* The samples of the layer's source that are read for `frames`; none unless a setting follows the
 * sound. They end with the frames' own. */
struct span moments_reach(const struct drawing *drawing, struct span frames);

/* The most samples that are read before the first frame's own. */
int64_t moments_look_back(const struct drawing *drawing);

/* Writes a moment for each of `frames`, BATCH_MAX_FRAMES at most, with or without motion. `audio`
 * holds moments_reach(), or ends where the audio ends. Fails only for want of memory. */
bool moments_make(const struct drawing *drawing, struct span frames, const struct window *audio,
                  int threads, struct moment *moments);

#endif
