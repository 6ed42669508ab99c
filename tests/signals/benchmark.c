/* The benchmark's three signals, from the easiest to draw to the hardest. */
#include "tests/signals/signals.h"

#include <math.h>

static void figure_at(struct instant now, double *value)
{
    double lap = TURN * 50 * now.t;
    double coil = 7 * lap, twist = 63 * lap + now.t;
    double x = 0.58 + 0.24 * cos(coil) + 0.05 * cos(twist), y = 0;
    double z = 0.24 * sin(coil) + 0.05 * sin(twist);
    signal_rotate(&x, &y, 3 * lap);
    signal_rotate(&z, &x, 0.7 * now.t);
    signal_rotate(&z, &y, 0.4 * now.t);
    value[0] = x;
    value[1] = y;
}

const struct signal SIGNAL_FIGURE = {
    "figure", "a turning knot, drawn 50 times a second", 192000, 2, 24, 60, figure_at};

static void music_at(struct instant now, double *value)
{
    static const double chord_hz[] = {55, 110, 220.5, 277.2, 329.6, 440.7, 659.3};
    double hit = 0.35 * exp(-12 * fmod(now.t, 0.5));
    for (int channel = 0; channel < 2; channel++)
        value[channel] = hit * signal_gaussian(channel, now.sample) / 7;

    /* Each partial has a loudness and a phase of its own in each channel. */
    int partial = 0;
    for (int harmonic = 1; harmonic <= 8; harmonic++) {
        double weight = pow(harmonic, -1.3) / 7;
        for (unsigned note = 0; note < sizeof chord_hz / sizeof *chord_hz; note++)
            for (int channel = 0; channel < 2; channel++, partial++) {
                double angle = TURN * chord_hz[note] * harmonic * now.t;
                value[channel] += weight * (0.4 + 0.6 * signal_random(5, partial)) *
                                  sin(angle + 2 * signal_random(6, partial));
            }
    }
}

const struct signal SIGNAL_MUSIC = {
    "music", "a chord and bursts of noise in wide stereo", 48000, 2, 16, 60, music_at};

static void noise_at(struct instant now, double *value)
{
    for (int channel = 0; channel < 2; channel++)
        value[channel] = 2 * signal_random(channel, now.sample) - 1;
}

const struct signal SIGNAL_NOISE = {
    "noise", "white noise at full scale, where every segment is long", 48000, 2, 16, 60, noise_at};
