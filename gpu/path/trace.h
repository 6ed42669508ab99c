/* From samples to the strokes of the beam: channels, filters, delay, gain, upsampling, mode and
 * geometry. This runs on the host for both back ends, so they draw the very same strokes. It keeps
 * no state: a stroke depends on its sample's index and the audio alone. */
#ifndef GPU_PATH_TRACE_H
#define GPU_PATH_TRACE_H

#include "gpu/base/buffer.h"
#include "gpu/model/beam.h"
#include "gpu/path/signal/chain.h"
#include "gpu/path/wave/trigger.h"

struct trace_frame {
    int first, count; /* its strokes */
    float last_age;   /* from the last of them to the frame's end, in taus */
};

struct trace {
    int frame_count, stroke_count;
    int longest_frame; /* in strokes */
    struct trace_frame frames[BATCH_MAX_FRAMES];
    struct trigger triggers[BATCH_MAX_FRAMES]; /* with mode=wave or color=pitch */
    struct stroke *strokes;
    float *weights; /* stroke_count for each plane; NULL if all are 1 */
    struct buffer memory;
};

/* `window` holds reach_audio() of the frames, or ends where the audio ends. Fails only for want of
 * memory. */
bool trace_make(struct trace *trace, const struct drawing *drawing, int planes, struct span frames,
                const struct window *window, struct chain_bookmark *bookmark, int threads);

/* About what one stroke takes while a trace is made. */
enum {
    TRACE_BYTES_A_STROKE = 48
};

#endif
