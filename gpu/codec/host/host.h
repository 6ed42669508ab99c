/* What the codecs share that hand whole pictures to a library on the host, one on each thread. Such
 * a codec gives `write_picture`, and takes its halves for both back ends from this folder. */
#ifndef GPU_CODEC_HOST_HOST_H
#define GPU_CODEC_HOST_HOST_H

#include "gpu/codec/codec.h"

struct host_picture {
    const struct settings *settings;
    const struct look *look;
    const struct palette *palette;
    const uint8_t *pixels; /* rows of look_row_bytes(), back to back */
};

extern const struct cpu_encoder HOST_ON_CPU;

/* For a library that takes `library_bytes` while it works on one picture. */
struct codec_needs host_needs(const struct drawing *drawing, const struct look *look,
                              const struct engine_info *engine, size_t library_bytes);

/* Encodes all the frames of a pass, whose rows lie back to back in `pixels`. Fails only for want of
 * memory. */
bool host_encode(const struct pass *pass, const uint8_t *pixels, int threads,
                 struct packets packets);

#endif
