/* Audio of the project's own making, for the benchmark, the demo and the manual's pictures. */
#ifndef TESTS_SIGNALS_SIGNALS_H
#define TESTS_SIGNALS_SIGNALS_H

#include <stdbool.h>
#include <stdint.h>

#define TURN 6.283185307179586

enum {
    SIGNAL_CHANNELS_MAX = 6
};

/* A sample depends on its number alone, so that a signal is the same however it is computed. */
struct instant {
    int64_t sample;
    double t; /* seconds */
};

struct signal {
    const char *name, *about;
    int rate, channels, bits;
    double seconds; /* its usual length */
    void (*at)(struct instant now, double *value);
};

extern const struct signal SIGNAL_FIGURE, SIGNAL_MUSIC, SIGNAL_NOISE;
extern const struct signal SIGNAL_DEMO, SIGNAL_KNOT, SIGNAL_SONG, SIGNAL_VOICE;
extern const struct signal SIGNAL_CHIP, SIGNAL_BASS, SIGNAL_DRUMS;

/* Writes a WAV file that plays the first `seconds` of the signal `times` over. Says why it fails.
 */
bool signal_write(const struct signal *signal, double seconds, int times, const char *path);

/* Number `index` of a random sequence from 0 to 1; each `stream` is another sequence. */
double signal_random(int stream, int64_t index);

/* The same with a normal distribution of sigma 1. */
double signal_gaussian(int stream, int64_t index);

/* Turns the point (a, b) anticlockwise. */
void signal_rotate(double *a, double *b, double angle);

#endif
