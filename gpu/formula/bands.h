/* The sound's level, bass, mid and treble as a formula hears them: each rises with the sound, sinks
 * more slowly, and lies from 0 to 1. A frame's values depend on its number and the audio alone, and
 * on no sample after its own. */
#ifndef GPU_FORMULA_BANDS_H
#define GPU_FORMULA_BANDS_H

#include "gpu/path/signal/window.h"
#include "proto/drawing/drawing.h"
#include "proto/formula/formula.h"

/* The first sample that is read for the frames from `frame` on. */
int64_t bands_first_read(const struct drawing *drawing, int64_t frame);

/* The most by which that lies before the frame's own samples. */
int64_t bands_look_back(const struct drawing *drawing);

/* Gives each frame the bands that are `wanted`, and 0 for the others. False if memory runs out. */
bool bands_measure(const struct drawing *drawing, struct span frames, const struct window *audio,
                   const bool wanted[FORMULA_BANDS], int threads, double (*bands)[FORMULA_BANDS]);

/* The mean of the channels, which is silent outside the window. */
static inline double window_mean(const struct window *audio, int64_t sample)
{
    if (sample < audio->span.first || sample >= span_end(audio->span))
        return 0;
    double sum = 0;
    for (int channel = 0; channel < audio->channels; channel++)
        sum += window_at(audio, sample)[channel];
    return sum / audio->channels;
}

#endif
