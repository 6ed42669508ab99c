/* A formula's pixels before any codec, against ffmpeg's geq filter on the same cores. */
#include "gpu/backend/backend.h"
#include "gpu/cpu/kernels.h"
#include "gpu/cuda/probe.h"
#include "gpu/painters/formula/painter.h"
#include "proto/composition/composition.h"
#include "tests/bench/bench.h"

#include <err.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

/* Both languages read these. No channel shares a step with another, which geq would do twice. */
#define RED "0.5+0.25*sin(X*0.011+Y*0.004+T)+0.25*cos(hypot(X-960,Y-540)*0.02-T)"
#define GREEN "exp(-abs(hypot(X-700,Y-500)-300)*0.01)*(0.6+0.4*sin(X*0.02-Y*0.03+T))"
#define BLUE "max(0,1-((X-1200)*(X-900)+(Y-400)*(Y-600))/500000)*(0.5+0.5*cos(sqrt(X*Y+1)*0.05+T))"
#define FORMULA "X=px;Y=py;T=t;r=" RED ";g=" GREEN ";b=" BLUE

enum {
    OPERATIONS = 50,
    WIDTH = 1920,
    HEIGHT = 1080,
    GPU_BATCH = 32,
    CPU_BATCH = 2,
    GEQ_FRAMES = 15,
};

#define TRIAL_SECONDS 1.0

/* A painter on a back end, without an engine. */
struct easel {
    bool on_gpu;
    const struct backend *backend;
    backend_device *device;
    uint8_t *input; /* the host's */
    struct paint_job job;
};

static void *allocate(const struct easel *easel, size_t size)
{
    struct problem problem;
    void *memory = easel->backend->allocate(easel->device, size, &problem);
    if (!memory)
        errx(1, "%s", problem.detail);
    return memory;
}

static struct easel easel_open(const struct bench *bench, const struct layer *layer)
{
    struct easel easel = {.on_gpu = bench->on_gpu,
                          .backend = bench->on_gpu ? &CUDA_BACKEND : &CPU_BACKEND};
    struct engine_options options = {.threads = omp_get_num_procs()};
    struct engine_info info = {.threads = options.threads};
    struct problem problem;
    if (!(easel.device = easel.backend->open(&options, &info, &problem)))
        errx(1, "%s", problem.detail);

    int frames = bench->on_gpu ? GPU_BATCH : CPU_BATCH;
    size_t input_bytes = FORMULA_PAINTER.input_bytes(layer, frames);
    if (!(easel.input = malloc(input_bytes)))
        err(1, "no room for a batch");
    easel.job = (struct paint_job){
        .layer = layer,
        .batch = {0, frames},
        .count = frames,
        .input = allocate(&easel, input_bytes),
        .pixels = allocate(&easel, sizeof(uint32_t) * WIDTH * HEIGHT * frames),
        .threads = options.threads,
        .kernels = kernels_choose(),
    };
    return easel;
}

static void easel_close(struct easel *easel)
{
    easel->backend->release(easel->device, (void *)easel->job.input);
    easel->backend->release(easel->device, easel->job.pixels);
    easel->backend->close(easel->device);
    free(easel->input);
}

/* Returns when the pixels are whole. */
static void paint_batch(struct easel *easel)
{
    struct paint_job *job = &easel->job;
    size_t input_bytes = FORMULA_PAINTER.input_bytes(job->layer, job->count);
    if (!FORMULA_PAINTER.prepare(job->layer, job->batch, NULL, job->threads, easel->input))
        errx(1, "no room for a batch");

    uint32_t last = 0, *last_pixel = job->pixels + (size_t)WIDTH * HEIGHT * job->count - 1;
    if (!easel->on_gpu) {
        memcpy((void *)job->input, easel->input, input_bytes);
        FORMULA_PAINTER.paint_on_cpu(job);
        last = *last_pixel;
    } else if (probe_copy((void *)job->input, easel->input, input_bytes)) {
        FORMULA_PAINTER.paint_on_cuda(job);
        probe_copy(&last, last_pixel, sizeof last);
    }
    if (last >> 24 != 255)
        errx(1, "the formula was not drawn");
    job->batch.first += job->count;
}

static struct trials painted_rates(const struct bench *bench, const struct layer *layer)
{
    struct easel easel = easel_open(bench, layer);
    paint_batch(&easel);
    struct trials rates = {0};
    while (rates.count < bench->repeats) {
        double began = clock_seconds(), frames = 0;
        for (; clock_seconds() - began < TRIAL_SECONDS; frames += easel.job.count)
            paint_batch(&easel);
        trials_add(&rates, frames / (clock_seconds() - began));
    }
    easel_close(&easel);
    return rates;
}

static double geq_seconds(int frames)
{
    char count[16];
    snprintf(count, sizeof count, "%d", frames);
    const char *graph = "nullsrc=s=1920x1080:r=60,format=gbrp,"
                        "geq=r='255*(" RED ")':g='255*" GREEN "':b='255*" BLUE "'";
    double began = clock_seconds();
    struct process ffmpeg =
        process_start((const char *[]){"ffmpeg", "-nostdin", "-v", "error", "-filter_complex",
                                       graph, "-frames:v", count, "-f", "null", "-", NULL},
                      NULL);
    if (!process_finish(&ffmpeg, NULL, 0))
        errx(EXIT_FAILURE, "ffmpeg failed");
    return clock_seconds() - began;
}

static void measure_at_client(const struct bench *bench)
{
    char query[400] = {0};
    char *end = stpcpy(query, bench->on_gpu ? "duration=all" : "duration=5");
    end = stpcpy(end, "&scene=formula&format=mp4&formula=");
    for (const char *at = FORMULA; *at; at++)
        end = *at == '+' ? stpcpy(end, "%2B") : mempcpy(end, at, 1);
    struct path audio = bench_signal(bench, &SIGNAL_MUSIC, bench->seconds, 1);
    struct trials rates = {0};
    client_render_repeatedly(bench, (struct request){.audio = audio.text, .query = query}, &rates);
    report_trials(&rates, "fps", UNTARGETED, "that formula as an mp4 at the client");
}

void bench_formulas(struct bench *bench)
{
    struct problem problem;
    struct layer layer = {
        .type = LAYER_FORMULA,
        .drawing.settings = {.width = WIDTH, .height = HEIGHT, .fps = {60, 1}},
        .formula = formula_compile(FORMULA, "formula", &problem),
    };
    if (!layer.formula || layer.formula->pixel_length != OPERATIONS)
        errx(1, "the formula does not have %d operations for each pixel", OPERATIONS);

    layer.drawing.settings.precision = PRECISION_FLOAT;
    struct trials rates = painted_rates(bench, &layer);
    report_trials(&rates, "fps", bench->on_gpu ? (struct target){AT_LEAST, 2000} : UNTARGETED,
                  "a formula of %d operations, before any codec", OPERATIONS);
    if (bench->has_ffmpeg) {
        /* Without the time that ffmpeg takes to start. */
        double peer = GEQ_FRAMES / (geq_seconds(GEQ_FRAMES + 1) - geq_seconds(1));
        report_figure(trials_median(&rates) / peer, "×", (struct target){AT_LEAST, 25},
                      "that formula against geq's %.2f fps", peer);
    }
    layer.drawing.settings.precision = PRECISION_DOUBLE;
    rates = painted_rates(bench, &layer);
    report_trials(&rates, "fps", UNTARGETED, "that formula in double precision");
    formula_free(layer.formula);
    if (daemon_makes(bench, "mp4"))
        measure_at_client(bench);
}
