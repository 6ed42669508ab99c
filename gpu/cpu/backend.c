/* The CPU back end's table. It has nothing to overlap, so a pass is drawn when it is finished, and
 * a batch that was begun after it does not hold it up. */
#include "gpu/cpu/canvas.h"
#include "gpu/cpu/draw.h"

#include <stdio.h>
#include <stdlib.h>

/* What an idle engine keeps resident: enough for a 1080p preview. */
#define IDLE_SCRATCH_BYTES ((size_t)16 << 20)

struct cpu {
    const struct kernels *kernels;
    int threads, canvases;
    struct scratch scratch;
};

static backend_device *cpu_open(const struct engine_options *options, struct engine_info *info,
                                struct problem *problem)
{
    struct cpu *cpu = calloc(1, sizeof *cpu);
    if (!cpu) {
        problem_no_memory(problem);
        return NULL;
    }
    cpu->kernels = kernels_choose();
    cpu->threads = options->threads;
    info->device_memory = 0;
    snprintf(info->device, sizeof info->device, "CPU, %d thread%s, %s", cpu->threads,
             cpu->threads == 1 ? "" : "s", cpu->kernels->name);
    return cpu;
}

static void cpu_close(backend_device *device)
{
    struct cpu *cpu = device;
    buffer_trim(&cpu->scratch.memory, 0);
    free(cpu);
}

static bool cpu_lost(const backend_device *device)
{
    (void)device;
    return false;
}

static backend_canvas *open_canvas(backend_device *device, const struct look *look,
                                   const float *stored, struct problem *problem)
{
    struct cpu *cpu = device;
    struct cpu_canvas *canvas = cpu_canvas_open(look, stored);
    if (canvas)
        cpu->canvases++;
    else
        problem_no_memory(problem);
    return canvas;
}

static bool read_canvas(backend_device *device, backend_canvas *canvas, const struct look *look,
                        float *stored, struct problem *problem)
{
    (void)device;
    (void)problem;
    const struct cpu_canvas *own = canvas;
    for (int i = 0; i < look_stores(look); i++) {
        const struct plane *plane = &own->planes[i % look->planes];
        stored = mempcpy(stored, i < look->planes ? plane->stored : plane->tail,
                         look_plane_size(look) * sizeof *stored);
    }
    return true;
}

static void close_canvas(backend_device *device, backend_canvas *canvas)
{
    struct cpu *cpu = device;
    cpu_canvas_close(canvas);
    buffer_trim(&cpu->scratch.memory, CPU_SCRATCH_BYTES);
    if (--cpu->canvases == 0)
        buffer_rest(&cpu->scratch.memory, IDLE_SCRATCH_BYTES);
}

static void *allocate(backend_device *device, size_t size, struct problem *problem)
{
    (void)device;
    void *memory = calloc(1, size);
    if (!memory)
        problem_no_memory(problem);
    return memory;
}

static void release(backend_device *device, void *memory)
{
    (void)device;
    free(memory);
}

static bool cpu_begin(backend_device *device, int slot, const struct pass *pass,
                      struct problem *problem)
{
    (void)device;
    (void)slot;
    for (int i = 0; i < pass->layer_count && pass->exposed_frames > 0; i++) {
        const struct layer_pass *layer = &pass->layers[i];
        if (layer->role == ROLE_SCOPE &&
            !cpu_canvas_add_exposure(layer->scope.canvas, layer->scope.look))
            return problem_no_memory(problem);
    }
    return true;
}

static bool cpu_finish(backend_device *device, int slot, const struct pass *pass,
                       struct packets packets, struct problem *problem)
{
    (void)slot;
    struct cpu *cpu = device;
    return (scratch_arrange(&cpu->scratch, pass, cpu->threads) &&
            cpu_draw(pass, cpu->kernels, &cpu->scratch, cpu->threads, packets)) ||
           problem_no_memory(problem);
}

const struct backend CPU_BACKEND = {
    .open = cpu_open,
    .close = cpu_close,
    .lost = cpu_lost,
    .canvas_open = open_canvas,
    .canvas_read = read_canvas,
    .canvas_close = close_canvas,
    .allocate = allocate,
    .release = release,
    .begin = cpu_begin,
    .finish = cpu_finish,
};
