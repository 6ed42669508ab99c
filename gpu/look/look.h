#ifndef GPU_LOOK_LOOK_H
#define GPU_LOOK_LOOK_H

#include "gpu/model/look.h"
#include "proto/drawing/drawing.h"
#include "proto/settings/motion.h"

/* Lengths in settings are pixels of a screen whose shorter side is this long. */
#define LOOK_NOMINAL_SIDE 1080.0

/* Where settings move, it has their highest values. */
struct look look_make(const struct drawing *drawing);

/* The drawing's `look` in one frame. It differs only in beam, gain, color and the halos' strength,
 * so memory is laid out by `look`, and what is too faint to keep is the same in every frame. */
struct look look_at(const struct drawing *drawing, const struct look *look,
                    const struct moment *moment);

/* A look of palette indices that has only a size and a background. */
struct look look_bare(const struct settings *settings);

/* What look_make() gives as `planes`. */
int look_planes(const struct drawing *drawing);

/* The shorter of width and height. */
int look_side(const struct settings *settings);

/* That of the whole frame, by which a layer's lengths in pixels go. */
int look_frame_side(const struct drawing *drawing);

/* The spot's variance in output pixels, which includes a pixel's own area. */
double look_variance(const struct drawing *drawing);

/* How long the brightest light can still be seen. */
double look_afterglow_s(const struct drawing *drawing);

/* A colour as the share of each channel that a style's tone takes. */
void look_hue(enum look_choice style, const uint8_t rgb[3], float hue[3]);

/* What one upsampled sample leaves, as light during one frame. */
double look_sample_energy(const struct drawing *drawing);

/* Upsampled samples a second. */
int64_t look_rate(const struct drawing *drawing);

#endif
