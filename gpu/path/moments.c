#include "gpu/path/moments.h"

struct span moments_reach(const struct drawing *drawing, struct span frames)
{
    (void)drawing;
    (void)frames;
    return (struct span){0};
}

int64_t moments_look_back(const struct drawing *drawing)
{
    (void)drawing;
    return 0;
}

bool moments_make(const struct drawing *drawing, struct span frames, const struct window *audio,
                  int threads, struct moment *moments)
{
    (void)audio;
    (void)threads;
    for (int i = 0; i < frames.count; i++)
        moments[i] = motion_at(drawing->motion, &drawing->settings, frames.first + i);
    return true;
}
