/* What a back end does for the engine: strokes in, pixels or deflated pixels out. The engine has
 * checked every argument, and makes every call from one thread. */
#ifndef GPU_BACKEND_BACKEND_H
#define GPU_BACKEND_BACKEND_H

#include "gpu/model/tone.h"
#include "gpu/path/trace.h"

/* Each back end defines these for itself. A canvas holds the afterglow, and any exposure.
 */
typedef void backend_device;
typedef void backend_canvas;

/* One batch. All that it points to lives until it is finished. */
struct pass {
    const struct look *look;
    const struct tone_table *tone;
    const struct settings *still; /* the scene to draw instead of a trace, or NULL */
    const struct trace *trace;
    backend_canvas *canvas;
    enum batch_action action;
    int64_t exposed_frames; /* up to the end of this batch */
    int shown;              /* frames that it gives */

    /* Either each frame is the zlib stream of a PNG, with room left before and after it, or it is
     * bare rows of look->pixel_bytes. */
    bool deflate;
    uint32_t room_before, room_after;
    uint8_t *output;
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

    /* `slot`, under ENGINE_DEPTH, is the pass's own until it is finished. With `deflate`, finish()
     * gives the size of each frame's stream. */
    bool (*begin)(backend_device *device, int slot, const struct pass *pass,
                  struct problem *problem);
    bool (*finish)(backend_device *device, int slot, const struct pass *pass, uint32_t *sizes,
                   struct problem *problem);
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

/* The most that `size` bytes can grow to in any deflate stream that we write. */
static inline size_t deflate_bound(size_t size)
{
    return size + size / 3 + 1024;
}

/* A frame's rows, each behind its PNG filter byte. */
static inline size_t filtered_bytes(const struct look *look, int rows)
{
    return (size_t)rows * (look_row_bytes(look) + 1);
}

enum {
    PNG_ROW_FILTER_UP = 2,
    ZLIB_HEADER = 0x7801,
};

#endif
