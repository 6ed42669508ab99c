#include "proto/drawing/timing.h"

#include <math.h>

/* A sample's number times a frame rate's numerator does not fit in 64 bits. */
typedef __int128 wide;

static int64_t divide_up(wide dividend, wide divisor)
{
    return (int64_t)((dividend + divisor - 1) / divisor);
}

int64_t timing_first_sample(int64_t frame, int64_t rate, struct fraction fps)
{
    return divide_up((wide)frame * rate * fps.denominator, fps.numerator);
}

double timing_samples_until(int64_t frame, int64_t sample, int64_t rate, struct fraction fps)
{
    wide scaled = (wide)frame * rate * fps.denominator - (wide)sample * fps.numerator;
    return (double)scaled / (double)fps.numerator;
}

int64_t timing_frame_count(int64_t samples, int64_t rate, struct fraction fps)
{
    return divide_up((wide)samples * fps.numerator, (wide)rate * fps.denominator);
}

int64_t timing_frames_filled(int64_t samples, int64_t rate, struct fraction fps)
{
    return (int64_t)((wide)samples * fps.numerator / ((wide)rate * fps.denominator));
}

static double nearest_frame(double seconds, struct fraction fps)
{
    return round(seconds * (double)fps.numerator / (double)fps.denominator);
}

bool timing_select(const struct settings *settings, int64_t samples, int64_t rate,
                   struct span *frames, struct problem *problem)
{
    double length_s = (double)samples / (double)rate;
    double total = (double)timing_frame_count(samples, rate, settings->fps);
    if (settings->start >= length_s)
        return problem_set(problem, PROBLEM_BAD_INPUT, "start",
                           "start is %.9g s; it must be before the audio's end at %.9g s",
                           settings->start, length_s);

    /* A start within the last frame can round to the one after it. */
    double first = fmin(nearest_frame(settings->start, settings->fps), total - 1);
    double count = fmax(nearest_frame(settings->duration, settings->fps), 1);
    *frames = (struct span){(int64_t)first, (int64_t)fmin(count, total - first)};
    return true;
}

bool timing_suits_format(const struct settings *settings, int64_t frames, struct problem *problem)
{
    struct fraction fps = settings->fps;
    return !format_of(settings)->loops || (double)frames <= nearest_frame(LOOP_SECONDS_MAX, fps) ||
           problem_set(problem, PROBLEM_BAD_INPUT, "duration",
                       "the result would last %.6g s, and a %s takes %d s at most; choose a part "
                       "with start and duration, as in start=0:30 and duration=10",
                       (double)frames * (double)fps.denominator / (double)fps.numerator,
                       format_of(settings)->name, LOOP_SECONDS_MAX);
}
