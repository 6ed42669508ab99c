#include "gpu/path/moments.h"

#include "gpu/formula/frames.h"

static int track_count(const struct drawing *drawing)
{
    return drawing->motion ? drawing->motion->count : 0;
}

struct span moments_reach(const struct drawing *drawing, struct span frames)
{
    /* All end with the frames' own samples, so the longest holds the others. */
    struct span longest = {0};
    for (int i = 0; i < track_count(drawing); i++) {
        const struct formula *expression = drawing->motion->tracks[i].expression;
        struct span read = expression ? formula_samples(expression, drawing, frames) : longest;
        longest = read.count > longest.count ? read : longest;
    }
    return longest;
}

int64_t moments_look_back(const struct drawing *drawing)
{
    int64_t most = 0;
    for (int i = 0; i < track_count(drawing); i++) {
        const struct formula *expression = drawing->motion->tracks[i].expression;
        most = later(most, expression ? formula_samples_back(expression, drawing) : 0);
    }
    return most;
}

bool moments_make(const struct drawing *drawing, struct span frames, const struct window *audio,
                  int threads, struct moment *moments)
{
    for (int frame = 0; frame < frames.count; frame++)
        moments[frame] = motion_at(drawing->motion, &drawing->settings, frames.first + frame);
    for (int i = 0; i < track_count(drawing); i++) {
        const struct track *track = &drawing->motion->tracks[i];
        if (!track->expression)
            continue;
        double values[BATCH_MAX_FRAMES];
        if (!formula_values(track->expression, drawing, frames, audio, threads, values))
            return false;
        for (int frame = 0; frame < frames.count; frame++)
            moment_set(&moments[frame], track, values[frame]);
    }
    return true;
}
