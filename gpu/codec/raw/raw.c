/* The raw codec, and its half for the CPU. */
#include "gpu/codec/codec.h"
#include "gpu/codec/raw/rows.h"
#include "gpu/cpu/encoder.h"

/* The frames of a batch are at most this many bytes, unless it has only one. */
#define BATCH_BYTES ((size_t)64 << 20)

static size_t frame_bytes(const struct drawing *drawing, const struct look *look)
{
    return raw_frame_bytes(drawing->encoding, look);
}

static struct codec_needs needs(const struct drawing *drawing, const struct look *look,
                                const struct engine_info *engine)
{
    (void)engine;
    double most = (double)BATCH_BYTES / (double)frame_bytes(drawing, look);
    return (struct codec_needs){
        .frames_at_once = 1,
        .most_frames = (int)clamp_f64(most, 1, BATCH_MAX_FRAMES),
    };
}

static size_t scratch_bytes(const struct pass *pass, int frames, int threads)
{
    (void)pass;
    (void)frames;
    (void)threads;
    return 0;
}

static void encode_strip(const struct strip *strip, void *context)
{
    (void)context;
    const struct pass *pass = strip->frames->pass;
    size_t before = (strip->frames->first + strip->frame) * frame_bytes(pass->drawing, pass->look);
    raw_encode_strip(pass->drawing->encoding, strip, pass->output + before);
}

static bool encode(const struct cpu_frames *frames, struct packets packets)
{
    cpu_for_each_strip(frames, STRIP_ROWS, encode_strip, NULL);
    for (int i = frames->first; i < frames->first + frames->count; i++) {
        packets.sizes[i] = frame_bytes(frames->pass->drawing, frames->pass->look);
        packets.flags[i] = PACKET_KEY;
    }
    return true;
}

static const struct cpu_encoder ON_CPU = {scratch_bytes, encode};

const struct codec RAW_CODEC = {frame_bytes, needs, &ON_CPU, NULL};
