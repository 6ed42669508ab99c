/* The CPU back end's table. It has nothing to overlap, so a pass is drawn when it is finished, and
 * a batch that was begun after it does not hold it up. */
#include "gpu/cpu/canvas.h"
#include "gpu/cpu/draw.h"

#include <stdio.h>
#include <stdlib.h>

/* What an idle engine keeps resident: enough for a 1080p preview. */
#define IDLE_SCRATCH_BYTES ((size_t)16 << 20)

struct host {
    const struct kernels *kernels;
    int threads, screens;
    struct scratch scratch;
};

static backend_device *host_open(const struct engine_options *options, struct engine_info *info,
                                 struct problem *problem)
{
    struct host *host = calloc(1, sizeof *host);
    if (!host) {
        problem_no_memory(problem);
        return NULL;
    }
    host->kernels = kernels_choose();
    host->threads = options->threads;
    info->device_memory = 0;
    snprintf(info->device, sizeof info->device, "CPU, %d thread%s, %s", host->threads,
             host->threads == 1 ? "" : "s", host->kernels->name);
    return host;
}

static void host_close(backend_device *device)
{
    struct host *host = device;
    buffer_trim(&host->scratch.memory, 0);
    free(host);
}

static bool host_lost(const backend_device *device)
{
    (void)device;
    return false;
}

static backend_screen *screen_open(backend_device *device, const struct look *look,
                                   const float *stored, struct problem *problem)
{
    struct host *host = device;
    struct host_screen *screen = host_screen_open(look, stored);
    if (screen)
        host->screens++;
    else
        problem_no_memory(problem);
    return screen;
}

static bool screen_read(backend_device *device, backend_screen *screen, const struct look *look,
                        float *stored, struct problem *problem)
{
    (void)device;
    (void)problem;
    const struct host_screen *own = screen;
    for (int i = 0; i < look->planes; i++)
        stored = mempcpy(stored, own->planes[i].stored, look_plane_size(look) * sizeof *stored);
    return true;
}

static void screen_close(backend_device *device, backend_screen *screen)
{
    struct host *host = device;
    host_screen_close(screen);
    buffer_trim(&host->scratch.memory, HOST_SCRATCH_BYTES);
    if (--host->screens == 0)
        buffer_rest(&host->scratch.memory, IDLE_SCRATCH_BYTES);
}

static bool host_begin(backend_device *device, int slot, const struct pass *pass,
                       struct problem *problem)
{
    (void)device;
    (void)slot;
    return pass->exposed_frames == 0 || host_screen_load_film(pass->screen, pass->look) ||
           problem_no_memory(problem);
}

static bool host_finish(backend_device *device, int slot, const struct pass *pass, uint32_t *sizes,
                        struct problem *problem)
{
    (void)slot;
    struct host *host = device;
    if (!scratch_arrange(&host->scratch, pass, host->threads))
        return problem_no_memory(problem);
    host_draw(pass, host->kernels, &host->scratch, host->threads, sizes);
    return true;
}

const struct backend HOST_BACKEND = {
    .open = host_open,
    .close = host_close,
    .lost = host_lost,
    .screen_open = screen_open,
    .screen_read = screen_read,
    .screen_close = screen_close,
    .begin = host_begin,
    .finish = host_finish,
};
