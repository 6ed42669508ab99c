#include "gpu/backend/pass.h"

static bool is_seen(const struct pass *pass, const struct layer_pass *layer, int frame)
{
    int shown = frame - (pass->frame_count - pass->shown);
    return shown >= 0 && layer->cues[shown].tint != 0;
}

void pass_paint(const struct pass *pass, const struct layer_pass *layer, struct paint_job job,
                void (*paint)(const struct paint_job *job))
{
    int end = job.first + job.count;
    int first_shown = max_int(job.first, pass->frame_count - pass->shown);
    for (struct paint_job run = job; run.first < end; run.first += run.count) {
        bool seen = is_seen(pass, layer, run.first);
        run.count = 1;
        while (run.first + run.count < end && is_seen(pass, layer, run.first + run.count) == seen)
            run.count++;
        run.pixels = seen ? job.pixels + (run.first - first_shown) * rect_pixels(layer->box) : NULL;
        if (seen || job.state)
            paint(&run);
    }
}
