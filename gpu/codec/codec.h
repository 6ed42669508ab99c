/* The codecs. Drawing ends at pixels, and a codec turns each frame's into one packet.
 *
 * A codec is a folder and a row. For a row NAME, the folder defines NAME_CODEC in C, which holds
 * its half for the CPU (gpu/cpu/encoder.h), and NAME_ON_CUDA, the other (gpu/cuda/encoder.cuh). */
#ifndef GPU_CODEC_CODEC_H
#define GPU_CODEC_CODEC_H

#include "gpu/backend/backend.h"

/* A row has a name, and says which drawings the codec takes. The first row that fits counts. */
#define CODEC_ROWS(X)                                                                              \
    X(FAST_PNG, drawing->encoding == FRAME_PNG && drawing->settings.png == PNG_FAST)               \
    X(LIBRARY_PNG, drawing->encoding == FRAME_PNG)                                                 \
    X(JPEG, drawing->encoding == FRAME_JPEG)                                                       \
    X(H264, drawing->encoding == FRAME_H264)                                                       \
    X(RAW, true)

/* A codec's say in the size of batches and in admission, for one drawing on one engine. */
struct codec_needs {
    size_t state_bytes;   /* of the back end's memory, for pass.codec_state */
    size_t frame_scratch; /* of the back end's memory, for each frame of a batch */
    size_t batch_scratch; /* that a batch may take on a GPU, if more than it always keeps */
    size_t host_bytes;    /* beside those, for a whole batch */
    int frames_at_once;   /* that it works on side by side; a batch holds as many if it can */
    int most_frames;      /* in a batch, from 1 to BATCH_MAX_FRAMES */
};

struct host_picture;

/* The first two functions are pure, and the daemon calls them too. */
struct codec {
    /* The most that one frame's packet can take. */
    size_t (*frame_bytes)(const struct drawing *drawing, const struct look *look);
    struct codec_needs (*needs)(const struct drawing *drawing, const struct look *look,
                                const struct engine_info *engine);
    const struct cpu_encoder *on_cpu;

    /* Only for a codec of host/host.h. Returns the packet's size, or 0 if memory or `room` ran out.
     */
    uint32_t (*write_picture)(const struct host_picture *picture, uint8_t *packet, size_t room);
};

#define CODEC_DECLARE(name, takes) extern const struct codec name##_CODEC;
CODEC_ROWS(CODEC_DECLARE)

const struct codec *codec_of(const struct drawing *drawing);

/* NULL in a build without CUDA. */
const struct cuda_encoder *codec_on_cuda(const struct drawing *drawing);

#endif
