#include "gpu/painters/formula/painter.h"

#include "gpu/base/subnormals.h"
#include "gpu/cpu/kernels.h"
#include "proto/composition/composition.h"

#define PIXEL_LEAST_COST 12 /* of finding a pixel's place and writing its result */
#define FRAME_STEP_COST 200 /* of an instruction of the frame's code, which runs alone */
#define BATCH_TABLE_BYTES 4e6

enum {
    ROWS_A_TURN = 8
};

static bool is_double(const struct layer *layer)
{
    return layer->drawing.settings.precision == PRECISION_DOUBLE;
}

static size_t number_bytes(const struct layer *layer)
{
    return is_double(layer) ? sizeof(double) : sizeof(float);
}

static size_t kept_frame_bytes(const struct layer *layer)
{
    const struct settings *box = &layer->drawing.settings;
    return (size_t)box->width * box->height * FORMULA_KEPT_PLANES * number_bytes(layer);
}

static bool remembers(const struct layer *layer)
{
    return layer->formula->reads_last_frame;
}

/* A patch may bring a formula that reads what this one drew. */
static bool keeps_frames(const struct layer *layer)
{
    return remembers(layer) || layer->is_live;
}

static struct painter_needs needs(const struct layer *layer, const struct engine_info *engine)
{
    (void)engine;
    double table_bytes = (double)(formula_value_count(layer->formula) * number_bytes(layer));
    return (struct painter_needs){
        .state_bytes = keeps_frames(layer) ? 2 * kept_frame_bytes(layer) : 0,
        .most_frames = (int)clamp_f64(BATCH_TABLE_BYTES / table_bytes, 1, BATCH_MAX_FRAMES),
    };
}

static double frame_work(const struct layer *layer)
{
    /* A row is worked on in whole groups, however narrow it is. */
    const struct settings *box = &layer->drawing.settings;
    const int lanes = FORMULA_LANES(float), width = (box->width + lanes - 1) / lanes * lanes;
    double pixel = (PIXEL_LEAST_COST + layer->formula->pixel_cost) * (is_double(layer) ? 2 : 1);
    return pixel * width * box->height + (double)layer->formula->frame_length * FRAME_STEP_COST;
}

static struct span samples(const struct layer *layer, struct span frames)
{
    return formula_samples(layer->formula, &layer->drawing, frames);
}

static int64_t samples_back(const struct layer *layer)
{
    return formula_samples_back(layer->formula, &layer->drawing);
}

/* What the pixels' code needs of the host in a batch. */
struct input {
    struct formula_instruction *code;
    double *data;
    struct formula_frames frames;
};

static struct input lay_out(const struct layer *layer, int frame_count, struct layout *layout)
{
    const struct formula *formula = layer->formula;
    struct input input;
    input.code = layout_take(layout, formula->pixel_length * sizeof *input.code);
    input.data = layout_take(layout, formula->data_count * sizeof *input.data);
    input.frames =
        formula_frames_lay_out(formula, &layer->drawing, is_double(layer), frame_count, layout);
    return input;
}

static size_t input_bytes(const struct layer *layer, int frame_count)
{
    struct layout sizing = {0};
    lay_out(layer, frame_count, &sizing);
    return sizing.size;
}

__attribute__((nonnull(5))) static bool prepare(const struct layer *layer, struct span frames,
                                                const struct window *audio, int threads,
                                                uint8_t *bytes)
{
    const struct formula *formula = layer->formula;
    struct input input = lay_out(layer, (int)frames.count, &(struct layout){.base = bytes});
    memcpy(input.code, formula->pixel_code, formula->pixel_length * sizeof *input.code);
    if (formula->data_count > 0)
        memcpy(input.data, formula->data, formula->data_count * sizeof *input.data);
    return formula_frames_fill(&input.frames, formula, &layer->drawing, frames, audio, threads);
}

struct formula_pass formula_pass_of(const struct paint_job *job)
{
    const struct layer *layer = job->layer;
    struct input input =
        lay_out(layer, (int)job->batch.count, &(struct layout){.base = (uint8_t *)job->input});
    struct formula_pass pass = {
        .first_frame = job->batch.first,
        .width = layer->drawing.settings.width,
        .height = layer->drawing.settings.height,
        .code = input.code,
        .length = layer->formula->pixel_length,
        .registers = layer->formula->registers,
        .data = input.data,
        .data_count = (int)layer->formula->data_count,
        .values = input.frames,
        .kept = keeps_frames(layer) ? job->state : NULL,
        .kept_frame_bytes = kept_frame_bytes(layer),
    };
    memcpy(pass.results, layer->formula->results, sizeof pass.results);
    return pass;
}

static void paint_on_cpu(const struct paint_job *job)
{
    const struct formula_pass pass = formula_pass_of(job);
    const int rows = job->count * pass.height, at_once = pass.kept ? pass.height : rows;
#pragma omp parallel num_threads(job->threads)
    {
        unsigned mode = flush_subnormals();
        for (int done = 0; done < rows; done += at_once) {
#pragma omp for schedule(dynamic, ROWS_A_TURN)
            for (int row = done; row < done + at_once; row++)
                job->kernels->formula_row(&pass, job->first + row / pass.height, row % pass.height,
                                          job->pixels ? job->pixels + (size_t)row * pass.width
                                                      : NULL);
        }
        restore_subnormals(mode);
    }
}

const struct painter FORMULA_PAINTER = {
    .needs = needs,
    .input_bytes = input_bytes,
    .frame_work = frame_work,
    .remembers = remembers,
    .samples = samples,
    .samples_back = samples_back,
    .prepare = prepare,
    .paint_on_cpu = paint_on_cpu,
    .paint_on_cuda = formula_paint_on_cuda,
};
