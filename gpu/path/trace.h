/* From samples to the strokes of the beam: channels, filters, delay, gain, upsampling, mode and
 * geometry. This runs on the host for both back ends, so they draw the very same strokes. It keeps
 * no state: a stroke depends on its sample's index and the audio alone. */
#ifndef GPU_PATH_TRACE_H
#define GPU_PATH_TRACE_H

#include "gpu/base/buffer.h"
#include "gpu/model/beam.h"
#include "gpu/path/moments.h"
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
    float *weights;         /* stroke_count for each plane; NULL if all are 1 */
    struct moment *moments; /* one for each frame, or NULL if no setting moves */
    struct look *looks;     /* the same */
    struct buffer memory;
};

/* The look of one of the trace's frames, where `look` is the drawing's. */
static inline const struct look *trace_look(const struct trace *trace, const struct look *look,
                                            int frame)
{
    return trace->looks ? &trace->looks[frame] : look;
}

/* Other audio than is drawn, on which a wave stands. */
struct trigger_source {
    struct window audio; /* holds reach_trigger() of the frames */
    int rate;
};

/* `heard` may be NULL. `window` holds reach_audio() of the frames, or ends where the audio ends.
 * Fails only for want of memory. */
bool trace_make(struct trace *trace, const struct drawing *drawing, int planes, struct span frames,
                const struct window *window, const struct trigger_source *heard,
                struct chain_bookmark *bookmark, int threads);

/* The colour of one of its frames. */
struct color trace_color(const struct trace *trace, const struct drawing *drawing, int frame);

/* For the trace that ends an exposure, which is shown with the glow and colour of its last frame.
 */
void trace_develop(struct trace *trace);

/* About what one stroke takes while a trace is made. */
enum {
    TRACE_BYTES_A_STROKE = 48
};

#endif
