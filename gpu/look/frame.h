/* The looks of a composition: that of its whole frames, and those of its scopes. */
#ifndef GPU_LOOK_FRAME_H
#define GPU_LOOK_FRAME_H

#include "gpu/look/look.h"

struct layer;

/* What a codec is given. A composition's has a size, a background and pixel_bytes, but no planes.
 */
struct look frame_look(const struct drawing *drawing);

/* Whether layers are laid over each other. If not, they are scopes that share one palette and never
 * meet, and each writes its indices straight into the frame. */
bool frame_is_blended(const struct drawing *drawing);

/* A layer's drawing on black, as the engine draws it. */
struct drawing frame_layer_drawing(const struct layer *layer);

#endif
