/* Fast PNGs on the CPU. Threads shade, filter and deflate strips of rows apart, with ISA-L, so
 * that a frame's pixels never leave the cache. */
#ifndef GPU_CODEC_PNG_STRIPS_H
#define GPU_CODEC_PNG_STRIPS_H

#include "gpu/cpu/encoder.h"

extern const struct cpu_encoder FAST_PNG_ON_CPU;

#endif
