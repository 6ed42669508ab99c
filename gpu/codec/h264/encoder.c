#include "gpu/codec/h264/encoder.h"

#include "gpu/codec/h264/model/analyse.h"
#include "gpu/codec/h264/model/binarise.h"
#include "gpu/codec/h264/model/cabac.h"
#include "gpu/codec/h264/model/code.h"
#include "gpu/codec/h264/model/deblock.h"
#include "gpu/codec/h264/model/wavefront.h"
#include "gpu/codec/h264/stream.h"

#include <sys/param.h>

enum {
    /* Slices are coded side by side, but each has to learn CABAC's contexts anew. */
    SLICE_MACROBLOCKS = 2048,

    THREADS_PAY_MACROBLOCKS = 2000,
};

static const struct {
    int crf, motion_rounds;
} QUALITIES[] = {[QUALITY_DRAFT] = {23, 1}, [QUALITY_GOOD] = {18, 2}, [QUALITY_BEST] = {14, 3}};

struct h264_shape h264_shape_of(const struct drawing *drawing)
{
    const struct settings *settings = &drawing->settings;
    int crf = settings->crf == CRF_AUTO ? QUALITIES[settings->quality].crf : settings->crf;
    struct h264_shape shape = {
        .width = settings->width,
        .height = settings->height,
        .columns = (settings->width + MB_SIDE - 1) / MB_SIDE,
        .rows = (settings->height + MB_SIDE - 1) / MB_SIDE,
        .key_interval = h264_key_interval(drawing),
        .flat_qp = MAX(crf - QP_UNDER_CRF, 0),
        .motion_rounds = QUALITIES[settings->quality].motion_rounds,
        .slice_rows = 1,
    };
    while (2 * shape.slice_rows * shape.columns <= SLICE_MACROBLOCKS &&
           shape.slice_rows < shape.rows)
        shape.slice_rows *= 2;
    shape.slices = (shape.rows + shape.slice_rows - 1) / shape.slice_rows;
    return shape;
}

struct h264_batch h264_batch_of(struct h264_shape shape, int64_t first_frame, int64_t earlier,
                                int frames)
{
    struct h264_batch batch = {.shape = shape, .frames = frames, .first_frame = first_frame};
    for (int i = 0; i < frames; i++)
        batch.since_key[i] = MIN((first_frame + i) % shape.key_interval, earlier + i);
    return batch;
}

static struct mb_pixels *take_frames(struct layout *layout, const struct h264_batch *batch)
{
    size_t each = frame_macroblocks(&batch->shape);
    struct mb_pixels *before = layout_take(layout, (batch->frames + 1) * each * sizeof *before);
    return before ? before + each : NULL;
}

void h264_lay_out(struct h264_batch *batch, struct layout *early, struct layout *late)
{
    const struct h264_shape *shape = &batch->shape;
    size_t frames = batch->frames, rows = frames * shape->rows, slices = frames * shape->slices;
    size_t macroblocks = rows * shape->columns;
    batch->source = take_frames(early, batch);
    batch->analyses = layout_take(early, macroblocks * sizeof *batch->analyses);
    batch->picture = take_frames(late, batch);
    batch->macroblocks = layout_take(late, macroblocks * sizeof *batch->macroblocks);
    batch->levels = layout_take(late, macroblocks * sizeof *batch->levels);
    batch->bins = layout_take(late, rows * row_bins_max(shape) * sizeof *batch->bins);
    batch->row_bins = layout_take(late, rows * sizeof *batch->row_bins);
    batch->slice_bytes = layout_take(late, slices * slice_bytes_max(shape));
    batch->slice_sizes = layout_take(late, slices * sizeof *batch->slice_sizes);
}

static void analyse_row(const struct h264_batch *batch, int frame, int y)
{
    struct analysis_scratch work;
    for (int x = 0; x < batch->shape.columns; x++)
        analyse_macroblock(batch, (struct mb_place){frame, x, y}, &work);
}

static void advance_row(const struct h264_batch *batch, int step, int frame, int y)
{
    int x = wavefront_column(batch, step, frame, y);
    if (x > 0 && x <= batch->shape.columns) {
        struct deblock_scratch work;
        deblock_macroblock(batch, (struct mb_place){frame, x - 1, y}, &work);
    }
    if (x >= 0 && x < batch->shape.columns) {
        struct coding_scratch work;
        code_macroblock(batch, (struct mb_place){frame, x, y}, &work);
    }
}

static void binarise_row(const struct h264_batch *batch, int frame, int y)
{
    int row = frame * batch->shape.rows + y, count = 0;
    uint16_t *bins = batch->bins + (size_t)row * row_bins_max(&batch->shape);
    for (int x = 0; x < batch->shape.columns; x++)
        count += binarise_macroblock(batch, (struct mb_place){frame, x, y}, bins + count);
    batch->row_bins[row] = count;
}

static void write_slice(const struct h264_batch *batch, int frame, int slice)
{
    int first = slice * batch->shape.slice_rows;
    for (int y = first; y < MIN(first + batch->shape.slice_rows, batch->shape.rows); y++)
        binarise_row(batch, frame, y);
    struct cabac_scratch work;
    code_slice(batch, frame, slice, MEETS_STATES | CODES_ROUNDS, &work);
}

void h264_encode(const struct h264_batch *batch, struct mb_pixels *state, int threads)
{
    const struct h264_shape *shape = &batch->shape;
    int each = frame_macroblocks(shape), rows = batch->frames * shape->rows;
    int steps = wavefront_steps(batch), last = (batch->frames - 1) * each;
    memcpy(batch->source - each, state, each * sizeof *state);
    memcpy(batch->picture - each, state + each, each * sizeof *state);

#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(threads) if (rows * shape->columns >= THREADS_PAY_MACROBLOCKS)
    for (int row = 0; row < rows; row++)
        analyse_row(batch, row / shape->rows, row % shape->rows);

    /* A step is too short to share between threads. It runs backwards, so that one which needed its
     * own results would fail on the CPU too. */
    for (int step = 0; step < steps; step++)
        for (int row = rows - 1; row >= 0; row--)
            advance_row(batch, step, row / shape->rows, row % shape->rows);

#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(threads) if (rows * shape->columns >= THREADS_PAY_MACROBLOCKS)
    for (int slice = 0; slice < batch->frames * shape->slices; slice++)
        write_slice(batch, slice / shape->slices, slice % shape->slices);

    memcpy(state, batch->source + last, each * sizeof *state);
    memcpy(state + each, batch->picture + last, each * sizeof *state);
}
