/* png=small and png=truecolor, through libpng. */
#ifndef GPU_CODEC_PNG_LIBRARY_H
#define GPU_CODEC_PNG_LIBRARY_H

#include "gpu/codec/encode.h"

/* Returns the file's size, or 0 if memory or `room` ran out. */
uint32_t png_library_write(struct picture picture, enum png_choice kind, uint8_t *file,
                           size_t room);

#endif
