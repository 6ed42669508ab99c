#include "daemon/queue/budget.h"

#include "proto/worker/parcel.h"

#include <math.h>
#include <sys/param.h>

/* A batch aims at the first of these that it reaches. */
static const double BATCH_SECONDS = 0.025, BRIEF_BATCH_SECONDS = 0.002;
static const double BATCH_OUTPUT_BYTES = (double)BACKLOG_BYTES / OUTPUTS_MAX;
static const double BATCH_INPUT_BYTES = 2 << 20;

/* Cheap frames may be followed by dear ones without notice, so however little a batch is expected
 * to cost, its worst case stays under these. */
static const double BATCH_WORST_WORK = 2e10;
static const double BATCH_WORST_BYTES = 256 << 20;

/* A codec that works on more frames at once than this may have buffers so many times as large. */
enum {
    WIDE_CODEC_FRAMES = 64,
    WIDE_CODEC_ROOM = 4,
};

enum {
    STEMS_ROOM = 3,    /* several sources may have so many times as much input */
    PARCEL_COPIES = 3, /* the daemon's, the worker's, and the one that passes between them */
};

/* Cautious rates, which only size the batches that are read before the first is measured. */
static const double CPU_WORK_PER_SECOND = 1e10, CPU_PIXELS_PER_SECOND = 1e9, GPU_SPEEDUP = 30;

/* How many times `each` fits in `total`, held to a range. */
static int fitting(double total, double each, int64_t low, int64_t high)
{
    return (int)fmax((double)low, fmin(total / fmax(each, 1e-12), (double)high));
}

/* Of the windows of all the sources. */
static size_t input_bytes(const struct drawing *drawing, int frames)
{
    size_t values = 0;
    for (int i = 0; drawing_source(drawing, i).channels > 0; i++)
        values += plan_source_max_samples(drawing, i, frames) * drawing_source(drawing, i).channels;
    return values * sizeof(float);
}

/* What each further frame adds to those. */
static double frame_input_bytes(const struct drawing *drawing)
{
    return (double)(input_bytes(drawing, BATCH_MAX_FRAMES + 1) - input_bytes(drawing, 1)) /
           BATCH_MAX_FRAMES;
}

static int max_frames(const struct drawing *drawing, const struct engine_info *engine,
                      int64_t frames_drawn)
{
    int frames = (int)MIN(plan_max_batch(drawing, engine), frames_drawn);
    double room = plan_frames_at_once(drawing, engine) > WIDE_CODEC_FRAMES ? WIDE_CODEC_ROOM : 1;
    double input = BATCH_INPUT_BYTES * (drawing_source(drawing, 1).channels > 0 ? STEMS_ROOM : 1);
    frames = fitting(room * input, frame_input_bytes(drawing), 1, frames);
    frames = fitting(BATCH_WORST_WORK, plan_frame_work(drawing), 1, frames);
    return fitting(room * BATCH_WORST_BYTES, (double)plan_frame_bytes(drawing), 1, frames);
}

static double guess_seconds(const struct drawing *drawing, const struct engine_info *engine)
{
    double pixels = (double)drawing->settings.width * drawing->settings.height;
    double cpu = plan_frame_work(drawing) / CPU_WORK_PER_SECOND + pixels / CPU_PIXELS_PER_SECOND;
    return engine->backend == BACKEND_CUDA ? cpu / GPU_SPEEDUP : cpu;
}

void budget_revise(struct budget *budget, const struct drawing *drawing,
                   const struct engine_info *engine)
{
    struct extent extent = budget->extent;
    size_t frame_bytes = plan_frame_bytes(drawing);
    int frames = max_frames(drawing, engine, extent.frames_drawn);
    double seconds = guess_seconds(drawing, engine);

    *budget = (struct budget){
        .extent = extent,
        .max_frames = frames,
        .frames_at_once = MIN(frames, plan_frames_at_once(drawing, engine)),
        .input_size = input_bytes(drawing, frames),
        .output_size = MIN(frames, extent.frames_given) * frame_bytes,
        .engine = plan_memory(drawing, engine),
        .bytes = {.value = (double)frame_bytes},
        .shown_seconds = {.value = seconds},
        .unshown_seconds = {.value = seconds},
    };
    if (drawing->composition)
        budget->engine.host += PARCEL_COPIES * parcel_size(drawing->composition);
    budget->output_share = MIN(budget->output_size, MAX((size_t)BATCH_OUTPUT_BYTES, frame_bytes));
    double output = fmin((double)extent.outputs * (double)budget->output_share,
                         (double)extent.frames_given * (double)frame_bytes);
    budget->buffers = MIN(extent.inputs, extent.frames_drawn) * budget->input_size + (size_t)output;
}

void budget_init(struct budget *budget, const struct drawing *drawing,
                 const struct engine_info *engine, int64_t frames_drawn, int64_t frames_given)
{
    budget->extent = (struct extent){.frames_drawn = frames_drawn, .frames_given = frames_given};
    budget_revise(budget, drawing, engine);

    /* Huge buffers are fewer, but two of each keep reading, drawing and sending overlapped. */
    budget->extent.inputs = fitting(BACKLOG_BYTES, (double)budget->input_size, 2, INPUTS_MAX);
    budget->extent.outputs = fitting(BACKLOG_BYTES, (double)budget->output_share, 2, OUTPUTS_MAX);
    budget_revise(budget, drawing, engine);
}

int budget_frames(const struct budget *budget, enum batch_action action, bool brief)
{
    double seconds = brief ? BRIEF_BATCH_SECONDS : BATCH_SECONDS;
    if (action != BATCH_SHOW)
        return fitting(seconds, budget->unshown_seconds.value, 1, budget->max_frames);
    int frames = fitting(seconds, budget->shown_seconds.value, 1, budget->max_frames);
    int at_once = brief ? 1 : budget->frames_at_once;
    frames = MAX(frames, at_once);

    /* Until the bytes are measured they are the worst case, which would leave the codec idle. */
    int least = budget->bytes.measured ? 1 : at_once;
    return fitting(BATCH_OUTPUT_BYTES, budget->bytes.value, least, frames);
}

double budget_seconds(const struct budget *budget, const struct draw_order *draw)
{
    struct estimate each =
        draw->action == BATCH_SHOW ? budget->shown_seconds : budget->unshown_seconds;
    return each.value * (double)draw->frames.count;
}

/* Rises at once and falls by halves, so that one cheap batch does not make the next too large. */
static void measure(struct estimate *estimate, double value)
{
    estimate->value = estimate->measured ? fmax(value, (estimate->value + value) / 2) : value;
    estimate->measured = true;
}

void budget_learn(struct budget *budget, const struct draw_order *draw, double seconds,
                  size_t bytes)
{
    double frames = (double)draw->frames.count;
    if (draw->action == BATCH_SHOW) {
        measure(&budget->shown_seconds, seconds / frames);
        measure(&budget->bytes, (double)bytes / frames);
    } else {
        measure(&budget->unshown_seconds, seconds / frames);
    }
}
