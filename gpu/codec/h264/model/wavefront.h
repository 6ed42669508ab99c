/* The order in which macroblocks are coded and deblocked. All those of one step are independent.
 *
 * A macroblock is coded one step after the one to its left and the one above to its right, and is
 * deblocked in the next step. Motion may reach into the macroblock below to the right, which is 3
 * steps behind and deblocked in the 4th, so a frame trails the one before by 5 steps. A key frame
 * waits for no other, and starts at step 0. */
#ifndef GPU_CODEC_H264_MODEL_WAVEFRONT_H
#define GPU_CODEC_H264_MODEL_WAVEFRONT_H

#include "gpu/codec/h264/model/batch.h"

enum {
    ROW_LAG = 2,
    FRAME_LAG = 5,
};

/* The column that is coded at `step`; the one before it is deblocked. Either may be outside. */
MODEL_FN int wavefront_column(const struct h264_batch *batch, int step, int frame, int y)
{
    return step - ROW_LAG * y - FRAME_LAG * min_int(frame, batch->since_key[frame]);
}

MODEL_FN int wavefront_steps(const struct h264_batch *batch)
{
    int latest = 0;
    for (int frame = 0; frame < batch->frames; frame++)
        latest = min_int(latest, wavefront_column(batch, 0, frame, batch->shape.rows - 1));
    return batch->shape.columns + 1 - latest;
}

#endif
