/* The part of a formula that is the same for a whole frame, worked out on the host for both back
 * ends. Each value depends on its frame's number and the audio alone.
 *
 * `drawing` gives the frame rate, the size and the audio's format. Without audio, whose rate is
 * then 0, the sound is silence and `audio` is not read. */
#ifndef GPU_FORMULA_FRAMES_H
#define GPU_FORMULA_FRAMES_H

#include "gpu/base/buffer.h"
#include "gpu/path/signal/window.h"
#include "proto/drawing/drawing.h"
#include "proto/formula/formula.h"

/* The samples that `frames` read, which end with the frames' own; none if the formula is deaf. */
struct span formula_samples(const struct formula *formula, const struct drawing *drawing,
                            struct span frames);

/* The most samples that are read before the first frame's own. */
int64_t formula_samples_back(const struct formula *formula, const struct drawing *drawing);

/* The value of a formula_compile_value() in each of `frames`, in double. It may be NaN or infinite.
 * `audio` holds formula_samples(), or ends where the audio ends. False if memory runs out. */
bool formula_values(const struct formula *formula, const struct drawing *drawing,
                    struct span frames, const struct window *audio, int threads, double *values);

struct formula_wave {
    int first, count; /* within `samples` */
};

/* What the pixels' code reads in a batch. */
struct formula_frames {
    bool is_double;
    uint8_t *tables; /* of values, one for each frame */
    size_t table_bytes;
    struct formula_wave *waves;
    float *samples;
};

struct formula_frames formula_frames_lay_out(const struct formula *formula,
                                             const struct drawing *drawing, bool is_double,
                                             int frame_count, struct layout *layout);

/* False if memory runs out. */
bool formula_frames_fill(const struct formula_frames *filled, const struct formula *formula,
                         const struct drawing *drawing, struct span frames,
                         const struct window *audio, int threads);

#endif
