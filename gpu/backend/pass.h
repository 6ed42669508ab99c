/* One batch, as the engine hands it to a back end. All that it points to lives until it is
 * finished. */
#ifndef GPU_BACKEND_PASS_H
#define GPU_BACKEND_PASS_H

#include "gpu/backend/painter.h"
#include "gpu/model/blend.h"
#include "gpu/path/trace.h"
#include "proto/composition/artwork.h"

enum {
    PASS_LAYERS_MAX = 256
};

/* Each back end defines this for itself. It holds one scope's afterglow, and any exposure. */
typedef void backend_canvas;

/* See gpu/cpu/encoder.h and gpu/cuda/encoder.cuh. */
struct cpu_encoder;
struct cuda_encoder;

/* How a layer appears in one frame. */
struct cue {
    uint32_t tint; /* multiplies its pixels; 0 if it is not seen, and then the rest is not set */
    struct rect box;
    const struct sprite *sprite; /* of artwork */
};

struct scope_pass {
    const struct look *look; /* as large as the box */
    const struct tone_table *tone;
    const struct trace *trace;
    backend_canvas *canvas;
    const struct palette *palettes; /* in a composition, their entries are as in blend.h */
    int palette_count;              /* 1, or one for each frame shown */
};

/* One unpacked sprite, which stays from batch to batch. The back end chooses which. */
struct sprite_store {
    uint32_t *pixels;          /* in its memory; room for any sprite of the layer */
    const struct sprite *held; /* NULL at first */
};

struct painted_pass {
    const struct painter *painter;
    struct paint_job whole; /* with the layer, the batch, the state, and the input on the host */
    size_t input_bytes, scratch_bytes;
};

enum layer_role {
    ROLE_IDLE, /* it has nothing to draw or to show in this batch */
    ROLE_SCOPE,
    ROLE_SPRITE,
    ROLE_PAINTED,
};

struct layer_pass {
    enum layer_role role;
    struct rect box;
    const struct cue *cues; /* in a composition, one for each frame shown */
    union {
        struct scope_pass scope;
        struct sprite_store *store;
        struct painted_pass painted;
    };
};

struct pass {
    const struct drawing *drawing;
    const struct look *look; /* of the whole frame */
    backend_canvas *canvas;  /* of the whole frame, without planes */
    enum batch_action action;
    int frame_count;
    int64_t exposed_frames; /* up to the end of this batch */
    int shown;              /* frames that it gives, which are its last */

    const struct settings *still; /* the scene to draw instead of any layers, or NULL */
    const struct layer_pass *layers;
    int layer_count;

    /* If not, the layers are scopes, whose pixels go straight into their boxes. All else is 0. */
    bool blends;
    const struct artwork *artwork;
    uint8_t fades[BATCH_MAX_FRAMES]; /* for each frame shown, as blend_fade() takes it */

    /* The rest is for the encoder, which is called only if frames are shown. */
    const struct cpu_encoder *cpu_encoder;
    const struct cuda_encoder *cuda_encoder;
    const struct palette *palettes; /* all of one size; see pass_palette() */
    int palette_count;              /* 1, or one for each frame shown */
    int64_t first_frame;            /* its number in the whole audio */
    bool beam_is_off;               /* the traces have no strokes */
    int64_t shown_before;           /* by this canvas; 0 while `codec_state` is still all zero */
    void *codec_state; /* in the back end's memory: what the codec keeps from batch to batch */
    uint8_t *output;   /* in the host's: room for the codec's frame_bytes() for each frame shown */
};

/* What the indices of a shown frame stand for. Its size is 0 if the pixels are RGB. */
static inline const struct palette *pass_palette(const struct pass *pass, int frame)
{
    return &pass->palettes[pass->palette_count > 1 ? frame : 0];
}

static inline size_t rect_pixels(struct rect box)
{
    return (size_t)box.width * box.height;
}

/* Whether one scope writes every pixel of the frame. */
static inline bool pass_is_one_scope(const struct pass *pass)
{
    return !pass->blends && pass->layer_count == 1 &&
           pass->layers->box.width == pass->look->width &&
           pass->layers->box.height == pass->look->height;
}

/* Cuts `job` into runs of frames that are seen and that are not, and has `paint` do those that
 * matter. job.pixels has room for those of its frames that the pass shows. */
void pass_paint(const struct pass *pass, const struct layer_pass *layer, struct paint_job job,
                void (*paint)(const struct paint_job *job));

#endif
