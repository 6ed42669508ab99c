#include "tests/signals/signals.h"

#include <math.h>
#include <sndfile.h>
#include <stdio.h>
#include <stdlib.h>

/* The mixing steps of SplitMix64. */
double signal_random(int stream, int64_t index)
{
    uint64_t bits = (((uint64_t)stream << 48) + (uint64_t)index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

double signal_gaussian(int stream, int64_t index)
{
    double radius = sqrt(-2 * log(1 - signal_random(stream, 2 * index)));
    return radius * cos(TURN * signal_random(stream, 2 * index + 1));
}

void signal_rotate(double *a, double *b, double angle)
{
    double turned = *a * cos(angle) - *b * sin(angle);
    *b = *a * sin(angle) + *b * cos(angle);
    *a = turned;
}

static void compute(const struct signal *signal, int64_t count, float *values)
{
#pragma omp parallel for
    for (int64_t sample = 0; sample < count; sample++) {
        double value[SIGNAL_CHANNELS_MAX] = {0};
        signal->at((struct instant){sample, (double)sample / signal->rate}, value);
        for (int channel = 0; channel < signal->channels; channel++)
            values[sample * signal->channels + channel] = (float)fmax(-1, fmin(value[channel], 1));
    }
}

bool signal_write(const struct signal *signal, double seconds, int times, const char *path)
{
    int depth = signal->bits == 24 ? SF_FORMAT_PCM_24 : SF_FORMAT_PCM_16;
    SF_INFO info = {
        .samplerate = signal->rate, .channels = signal->channels, .format = SF_FORMAT_WAV | depth};
    SNDFILE *file = sf_open(path, SFM_WRITE, &info);
    if (!file) {
        fprintf(stderr, "%s: %s\n", path, sf_strerror(NULL));
        return false;
    }

    int64_t count = llround(seconds * signal->rate);
    float *values = calloc(count, signal->channels * sizeof *values);
    bool written = values;
    if (values)
        compute(signal, count, values);
    for (int i = 0; i < times && written; i++)
        written = sf_writef_float(file, values, count) == count;
    if (!written)
        fprintf(stderr, "%s: %s\n", path, values ? sf_strerror(file) : "out of memory");
    free(values);
    return sf_close(file) == 0 && written;
}
