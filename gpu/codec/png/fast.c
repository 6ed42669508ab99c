/* png=fast: the Up filter and a quick deflate, where the pixels are drawn. */
#include "gpu/codec/codec.h"
#include "gpu/codec/png/stream.h"
#include "gpu/codec/png/strips.h"

static size_t frame_bytes(const struct drawing *drawing, const struct look *look)
{
    (void)drawing;
    return png_file_bound(look, look->pixel_bytes);
}

static struct codec_needs needs(const struct drawing *drawing, const struct look *look,
                                const struct engine_info *engine)
{
    /* The GPU keeps a code book and the size of each row, and the CPU its deflated strips. */
    size_t on_gpu = 4096 + look->height * sizeof(unsigned);
    return (struct codec_needs){
        .frame_scratch = engine->backend == BACKEND_CUDA ? on_gpu : frame_bytes(drawing, look),
        .frames_at_once = 1,
        .most_frames = BATCH_MAX_FRAMES,
    };
}

const struct codec FAST_PNG_CODEC = {frame_bytes, needs, &FAST_PNG_ON_CPU, NULL};
