#include "tests/picture/reference_signal.h"

#include <math.h>
#include <string.h>

static double complex point_of(const struct settings *s, const char *map, const float *values,
                               int channels)
{
    const char *x = strchr(map, 'x'), *y = strchr(map, 'y');
    if (!s->mix)
        return (x ? values[x - map] : 0) + I * (y ? values[y - map] : 0);
    double sum = 0, count = 0;
    for (int c = 0; c < channels; c++)
        if (!s->map.letters[0] || (x && c == x - map) || (y && c == y - map)) {
            sum += values[c];
            count++;
        }
    return I * sum / fmax(count, 1);
}

/* (high · s + low) / (s - pole), where s is (z - 1) / (z + 1). */
static void one_pole(double complex *values, int64_t count, double high, double complex low,
                     double complex pole)
{
    double complex input = 0, output = 0;
    for (int64_t i = 0; i < count; i++) {
        output = (high * (values[i] - input) + low * (values[i] + input) + (1 + pole) * output) /
                 (1 - pole);
        input = values[i];
        values[i] = output;
    }
}

/* The poles come in conjugate pairs, so x and y stay apart. */
static void butterworth(double complex *values, struct clip clip, bool high, double hertz,
                        int order)
{
    for (int i = 0; i < order && hertz > 0 && hertz < clip.format.rate / 2.0; i++) {
        double complex pole =
            tan(M_PI * hertz / clip.format.rate) * I * cexp(I * M_PI * (i + 0.5) / order);
        one_pole(values, clip.count, high, high ? 0 : -pole, pole);
    }
}

static void orbit(double complex *values, struct clip clip)
{
    double complex *leading = lasting_alloc(clip.count * sizeof *leading);
    memcpy(leading, values, clip.count * sizeof *leading);
    double low = tan(M_PI * fmin(25.0 / clip.format.rate, 0.01));
    double high = tan(M_PI * fmin(24000.0 / clip.format.rate, 0.47));
    for (int i = 0; i < 14; i++) {
        double stretch = sinh(fmin(i + 0.5, 13.5 - i) * log(4 * high / low) / 14);
        double pole = i < 7 ? low * stretch : high / stretch;
        one_pole(i % 2 ? leading : values, clip.count, -1, pole, -pole);
    }
    for (int64_t i = 0; i < clip.count; i++)
        values[i] = cimag(leading[i]) + I * cimag(values[i]);
}

static void compress(double complex *values, struct clip clip, double decibels)
{
    double least = pow(10, -decibels / 20), peak = 0, level = 0, rate = clip.format.rate;
    for (int64_t i = 0; i < clip.count; i++) {
        peak = fmax(fmax(cabs(values[i]), peak * exp(-1 / (0.15 * rate))), least);
        level = peak + (level - peak) * exp(-1 / (0.008 * rate));
        values[i] *= 1.05 / fmax(level, least);
        values[i] /= pow(1 + pow(cabs(values[i]), 4), 0.25);
    }
}

double complex *reference_signal(const struct settings *s, const char *map, struct clip clip)
{
    double complex *values = lasting_alloc(clip.count * sizeof *values);
    bool delays = s->delay_ms > 0 && s->mode != MODE_ORBIT;
    for (int64_t i = 0; i < clip.count; i++) {
        values[i] = point_of(s, map, clip_at(clip, i), clip.format.channels);
        if (delays || s->mode == MODE_WAVE)
            values[i] = I * cimag(values[i]);
    }
    butterworth(values, clip, true, s->highpass, 2);
    butterworth(values, clip, false, s->lowpass, 4);
    if (s->mode == MODE_ORBIT)
        orbit(values, clip);
    if (s->compress > 0)
        compress(values, clip, s->compress);

    int64_t delay = llround(s->delay_ms * clip.format.rate / 1000);
    for (int64_t i = clip.count - 1; i >= 0; i--)
        values[i] += delays && i >= delay ? cimag(values[i - delay]) : 0;
    return values;
}
