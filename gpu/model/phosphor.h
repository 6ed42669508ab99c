/* One pixel of phosphor through one frame. Energy is counted as the light that it would give if it
 * all left within a frame. */
#ifndef GPU_MODEL_PHOSPHOR_H
#define GPU_MODEL_PHOSPHOR_H

#include "gpu/model/look.h"

/* The time from sample number `sample` of a frame to that frame's end, in taus. */
MODEL_FN float phosphor_age(const struct phosphor *phosphor, float last_age, int sample_count,
                            int sample)
{
    /* A sample acts at its middle, which for the last one may lie past the frame's end. */
    return at_least(last_age + (float)(sample_count - 1 - sample) * phosphor->sample_age, 0);
}

/* Adds the frame's new energy, and returns the frame's light. */
MODEL_FN float phosphor_step(const struct phosphor *phosphor, float *stored, float new_emitted,
                             float new_stored)
{
    float afterglow = *stored * phosphor->released;
    *stored = *stored - afterglow + new_stored;
    return afterglow + new_emitted;
}

/* The same for the tail, which takes `energy` as if it came evenly during the frame. */
MODEL_FN float phosphor_tail_step(const struct phosphor *phosphor, float *stored, float energy)
{
    float afterglow = *stored * phosphor->tail_released;
    float taken = energy * phosphor->tail_share, kept = taken * phosphor->tail_kept;
    *stored = *stored - afterglow + kept;
    return afterglow + (taken - kept);
}

#endif
