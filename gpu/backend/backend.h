/* What a back end does for the engine: layers in, pixels out. It hands the pixels to the pass's
 * encoder, which is one half of a codec, without their leaving the device. The engine has checked
 * every argument, and makes every call from one thread. */
#ifndef GPU_BACKEND_BACKEND_H
#define GPU_BACKEND_BACKEND_H

#include "gpu/backend/pass.h"

/* Each back end defines this for itself. */
typedef void backend_device;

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

    /* Zeroed memory on the device, for a sprite, or the state of a codec or a painter. */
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
