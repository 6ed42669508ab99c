/* One formula's share of a batch, as both back ends take it. */
#ifndef GPU_FORMULA_PASS_H
#define GPU_FORMULA_PASS_H

#include "gpu/formula/frames.h"
#include "gpu/model/formula.h"

/* Plain data, which a kernel takes by value. It points into the back end's memory. */
struct formula_pass {
    int64_t first_frame;
    int width, height;
    const struct formula_instruction *code;
    int length, registers;
    formula_operand results[FORMULA_RESULTS];
    const double *data;
    int data_count;
    struct formula_frames values;

    /* The results of two frames, an even and an odd one, or NULL. With them
     * every frame must be run, shown or not, and be whole before the next begins. */
    uint8_t *kept;
    size_t kept_frame_bytes;
};

/* `frame` counts from the pass's first in these three. */

MODEL_FN uint8_t *formula_kept_frame(const struct formula_pass *pass, int frame)
{
    return pass->kept ? pass->kept + ((pass->first_frame + frame) & 1) * pass->kept_frame_bytes
                      : NULL;
}

/* All of a block but its registers. */
MODEL_FN struct formula_block formula_block_of(const struct formula_pass *pass, int frame)
{
    const struct formula_wave wave = pass->values.waves[frame];
    struct formula_block block;
    block.memory.data = pass->data;
    block.memory.data_count = pass->data_count;
    block.memory.wave = pass->values.samples + wave.first;
    block.memory.wave_count = wave.count;
    block.memory.last = formula_kept_frame(pass, frame - 1);
    block.memory.width = pass->width;
    block.memory.height = pass->height;
    block.values = pass->values.tables + frame * pass->values.table_bytes;
    block.registers = NULL;
    block.register_step = block.groups = 0;
    return block;
}

/* Runs a block on row `y` from `x` on. `row` takes that row's pixels, and may be NULL. */
MODEL_FN void formula_run_block(const struct formula_pass *pass, const struct formula_block *block,
                                bool is_double, int frame, int x, int y, uint32_t *row)
{
    uint8_t *planes = formula_kept_frame(pass, frame);
    if (is_double) {
        formula_run_f64(block, pass->code, pass->length, x, y);
        formula_finish_f64(block, pass->results, x, y, row, planes);
    } else {
        formula_run_f32(block, pass->code, pass->length, x, y);
        formula_finish_f32(block, pass->results, x, y, row, planes);
    }
}

#endif
