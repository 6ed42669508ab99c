/* What a back end does for the engine: strokes in, pixels out. It hands the pixels to the pass's
 * encoder, which is one half of a codec, without their leaving the device. The engine has checked
 * every argument, and makes every call from one thread. */
#ifndef GPU_BACKEND_BACKEND_H
#define GPU_BACKEND_BACKEND_H

#include "gpu/model/tone.h"
#include "gpu/path/trace.h"

/* Each back end defines these for itself. A canvas holds the afterglow, and any exposure. */
typedef void backend_device;
typedef void backend_canvas;

/* See gpu/cpu/encoder.h and gpu/cuda/encoder.cuh. */
struct cpu_encoder;
struct cuda_encoder;

/* One batch. All that it points to lives until it is finished. */
struct pass {
    const struct drawing *drawing;
    const struct look *look;
    const struct tone_table *tone;
    const struct settings *still; /* the scene to draw instead of a trace, or NULL */
    const struct trace *trace;
    backend_canvas *canvas;
    enum batch_action action;
    int64_t exposed_frames; /* up to the end of this batch */
    int shown;              /* frames that it gives */

    /* The rest is for the encoder, which is called only if frames are shown. */
    const struct cpu_encoder *cpu_encoder;
    const struct cuda_encoder *cuda_encoder;
    const struct palette *palettes; /* all of one size; see pass_palette() */
    int palette_count;              /* 1, or one for each frame shown */
    int64_t first_frame;            /* its number in the whole audio */
    int64_t shown_before;           /* by this canvas; 0 while `codec_state` is still all zero */
    void *codec_state; /* in the back end's memory: what the codec keeps from batch to batch */
    uint8_t *output;   /* in the host's: room for the codec's frame_bytes() for each frame shown */
};

/* What the indices of a shown frame stand for. Its size is 0 if the pixels are RGB. */
static inline const struct palette *pass_palette(const struct pass *pass, int frame)
{
    return &pass->palettes[pass->palette_count > 1 ? frame : 0];
}

/* Where an encoder describes its packets, one for each frame. */
struct packets {
    uint32_t *sizes;
    uint8_t *flags; /* of enum packet_flag */
};

struct backend {
    backend_device *(*open)(const struct engine_options *options, struct engine_info *info,
                            struct problem *problem);
    void (*close)(backend_device *device);
    bool (*lost)(const backend_device *device);

    /* `stored` holds each plane in tiles; it is NULL for a dark canvas. */
    backend_canvas *(*canvas_open)(backend_device *device, const struct look *look,
                                   const float *stored, struct problem *problem);
    bool (*canvas_read)(backend_device *device, backend_canvas *canvas, const struct look *look,
                        float *stored, struct problem *problem);
    void (*canvas_close)(backend_device *device, backend_canvas *canvas);

    /* Zeroed memory on the device, for a codec's state. */
    void *(*allocate)(backend_device *device, size_t size, struct problem *problem);
    void (*release)(backend_device *device, void *memory);

    /* `slot`, under ENGINE_DEPTH, is the pass's own until it is finished. finish() describes the
     * packet of each frame shown; the packets lie back to back in the pass's output. */
    bool (*begin)(backend_device *device, int slot, const struct pass *pass,
                  struct problem *problem);
    bool (*finish)(backend_device *device, int slot, const struct pass *pass,
                   struct packets packets, struct problem *problem);
};

extern const struct backend CPU_BACKEND, CUDA_BACKEND;

/* Scratch memory that a back end keeps for all its batches. A frame that needs more gets it for as
 * long as its canvas is open. */
#define CPU_SCRATCH_BYTES ((size_t)96 << 20)

/* For copying or checking fewer bytes than this, waking threads costs more than it saves. */
#define THREADS_PAY_BYTES ((size_t)1 << 20)

static inline size_t device_scratch_bytes(uint64_t device_memory)
{
    const size_t most = (size_t)1 << 30;
    return device_memory / 8 < most ? device_memory / 8 : most;
}

#endif
