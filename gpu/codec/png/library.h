/* png=small and png=truecolor, through libpng. */
#ifndef GPU_CODEC_PNG_LIBRARY_H
#define GPU_CODEC_PNG_LIBRARY_H

#include "gpu/backend/backend.h"

/* Encodes all the frames of a pass, one on each thread. Their rows lie back to back in `pixels`.
 * Fails only for want of memory. */
bool png_library_encode(const struct pass *pass, const uint8_t *pixels, int threads,
                        struct packets packets);

#endif
