/* Signals to look at: the demo's figure, and stand-ins for the song or voice that users bring. */
#include "tests/signals/signals.h"

#include <math.h>

/* Rises smoothly from 0 to 1 as x does. */
static double ease(double x)
{
    x = fmax(0, fmin(x, 1));
    return x * x * (3 - 2 * x);
}

/* One thread, wound from pole to pole and back 60 times a second, makes a globe. It turns in
 * perspective while it opens into a flower and closes again. */
static void demo_at(struct instant now, double *value)
{
    double lap = TURN * 60 * now.t;
    double latitude = 0.25 * TURN * 0.97 * sin(lap), longitude = 32 * lap;
    double bloom = 0.5 - 0.5 * cos(TURN * now.t / 5);
    double petals = cos(5 * longitude + 3 * sin(latitude) + now.t) * pow(cos(latitude), 2);
    double radius = 0.86 + bloom * (0.2 * petals - 0.08);

    double x = radius, y = 0, z = 0;
    signal_rotate(&x, &y, latitude);
    signal_rotate(&x, &z, longitude);
    signal_rotate(&y, &z, 0.35 + 0.75 * bloom);
    signal_rotate(&x, &y, 0.4 * cos(TURN * now.t / 10));
    double nearness = 3.5 / (3.5 - z);
    value[0] = x * nearness;
    value[1] = y * nearness;
}

const struct signal SIGNAL_DEMO = {
    "demo", "a globe of one thread that opens into a flower", 384000, 2, 24, 5, demo_at};

/* A rope of strands wound round a trefoil, with its depth and a colour wheel in four more channels.
 */
static void knot_at(struct instant now, double *value)
{
    double lap = TURN * 360 * now.t, twist = lap * 25 / 6 + now.t;
    double ring = 0.56 + 0.23 * cos(3 * lap) + 0.075 * cos(twist);
    double x = ring * cos(2 * lap), y = ring * sin(2 * lap);
    double z = 0.3 * sin(3 * lap) + 0.075 * sin(twist);
    signal_rotate(&y, &z, 0.5 * sin(now.t));
    signal_rotate(&x, &y, 0.3 * now.t);
    value[0] = x;
    value[1] = y;
    value[2] = 0.52 + z;
    for (int i = 0; i < 3; i++)
        value[3 + i] = pow(0.5 + 0.5 * cos(lap + TURN * i / 3), 2);
}

const struct signal SIGNAL_KNOT = {
    "knot", "a trefoil with depth and colour, for map=xyzrgb", 192000, 6, 16, 3, knot_at};

/* A note `age` seconds after it was struck. Higher partials are weaker, and die sooner. */
static double pluck(double midi_note, double age, double decay_s, int partials)
{
    double hz = 440 * exp2((midi_note - 69) / 12), sum = 0;
    for (int n = 1; n <= partials; n++)
        sum += sin(TURN * hz * n * age) * exp(-age * sqrt(n) / decay_s) / pow(n, 1.5);
    return sum * ease(age / 0.004);
}

/* Hides the cut where one note gives way to the next. */
static double release(double age, double length)
{
    return ease((length - age) / 0.02);
}

/* `pan` runs from -1, left, to 1. */
static void mix(double value[2], double sound, double pan)
{
    value[0] += sound * sqrt((1 - pan) / 2);
    value[1] += sound * sqrt((1 + pan) / 2);
}

static void add_drums(struct instant now, double beat_s, double *value)
{
    double age = fmod(now.t, beat_s), hiss = signal_gaussian(0, now.sample);
    if ((int64_t)(now.t / beat_s) % 2 == 0)
        mix(value, 0.4 * sin(TURN * (48 * age + 2.5 * (1 - exp(-30 * age)))) * exp(-12 * age), 0);
    else
        mix(value, (0.2 * sin(TURN * 185 * age) + 0.06 * hiss) * exp(-25 * age), -0.1);
    double bright_hiss = hiss - signal_gaussian(0, now.sample + 1);
    mix(value, 0.012 * bright_hiss * exp(-60 * fmod(now.t, beat_s / 2)), 0.5);
}

/* Mixed as songs are: drums and bass in the middle, keys to the sides, and peaks short of 1. */
static void song_at(struct instant now, double *value)
{
    static const int chords[4][3] = {{57, 60, 64}, {53, 57, 60}, {55, 60, 64}, {55, 59, 62}};
    static const int basses[4] = {33, 29, 36, 31};
    static const int tune[8] = {2, 1, 2, 0, 1, 2, 1, 0};
    const double beat_s = 0.5, bar_s = 4 * beat_s, step_s = beat_s / 2;
    int bar = (int)((int64_t)(now.t / bar_s) % 4), step = (int)((int64_t)(now.t / step_s) % 8);

    add_drums(now, beat_s, value);
    double age = fmod(now.t, beat_s);
    mix(value, 0.28 * pluck(basses[bar], age, 0.7, 5) * release(age, beat_s), 0);
    age = fmod(now.t, bar_s);
    for (int i = 0; i < 3; i++)
        mix(value, 0.1 * pluck(chords[bar][i], age, 2.5, 6) * release(age, bar_s), 0.8 * (i - 1));
    age = fmod(now.t, step_s);
    mix(value, 0.11 * pluck(chords[bar][tune[step]] + 12, age, 0.3, 4) * release(age, step_s),
        step % 2 ? 0.4 : -0.4);
}

const struct signal SIGNAL_SONG = {
    "song", "drums, bass, keys and a tune, like an ordinary song", 44100, 2, 16, 16, song_at};

/* The harmonics of a wandering pitch, through three resonances that glide from vowel to vowel. */
static double vowel(double t, int64_t syllable, double progress)
{
    static const double formants_hz[5][3] = {{730, 1090, 2440},
                                             {530, 1840, 2480},
                                             {270, 2290, 3010},
                                             {570, 840, 2410},
                                             {300, 870, 2240}};
    const double *from = formants_hz[(int)(5 * signal_random(1, syllable))];
    const double *to = formants_hz[(int)(5 * signal_random(1, syllable + 1))];
    double pitch_hz = 125 + 18 * cos(2.3 * t) + 7 * cos(9 * t);
    double cycles = 125 * t + 18 * sin(2.3 * t) / 2.3 + 7 * sin(9 * t) / 9;

    double sum = 0;
    for (int n = 1; n <= 32; n++) {
        double gain = 1.0 / n, phase = TURN * n * cycles;
        for (int i = 0; i < 3; i++) {
            double formant_hz = from[i] + (to[i] - from[i]) * ease(2 * progress - 1);
            double ratio = n * pitch_hz / formant_hz, damping = ratio * (90 + 40 * i) / formant_hz;
            gain /= hypot(1 - ratio * ratio, damping);
            phase -= atan2(damping, 1 - ratio * ratio);
        }
        sum += gain * sin(phase);
    }
    return sum;
}

static void voice_at(struct instant now, double *value)
{
    const double syllable_s = 0.24;
    int64_t syllable = (int64_t)(now.t / syllable_s);
    double progress = now.t / syllable_s - (double)syllable;
    double hiss = signal_gaussian(0, now.sample) - signal_gaussian(0, now.sample + 1);
    value[0] = 0.0004 * hiss; /* the room */
    if (syllable % 9 == 8)    /* a breath */
        return;
    if (signal_random(2, syllable) < 0.4) /* a consonant */
        value[0] += 0.012 * hiss * ease(progress / 0.05) * ease((0.25 - progress) / 0.1);
    double stress = 0.04 + 0.05 * signal_random(3, syllable);
    value[0] += stress * ease(progress / 0.3) * ease((1 - progress) / 0.25) *
                vowel(now.t, syllable, progress);
}

const struct signal SIGNAL_VOICE = {
    "voice", "mono syllables, like someone speaking", 44100, 1, 16, 8, voice_at};

/* A tune on a pulse wave whose width sways, as a sound chip would play it. */
static void chip_at(struct instant now, double *value)
{
    static const int tune[8] = {57, 60, 64, 69, 67, 64, 62, 59};
    const double step_s = 0.25;
    double age = fmod(now.t, step_s), note = tune[(int64_t)(now.t / step_s) % 8];
    double phase = fmod(440 * exp2((note - 69) / 12) * age, 1);
    double width = 0.35 + 0.2 * sin(now.t * 2);
    value[0] = (phase < width ? 0.7 : -0.7) * exp(-3 * age) * release(age, step_s);
}

const struct signal SIGNAL_CHIP = {
    "chip", "a mono tune on a pulse wave, like one voice of a chiptune", 48000, 1, 16, 8, chip_at};

/* The chip's other voices, which go with its tune as stems. */

static void bass_at(struct instant now, double *value)
{
    static const int notes[4] = {45, 45, 48, 43};
    const double step_s = 0.5, levels = 7.5; /* a triangle of four bits */
    double age = fmod(now.t, step_s), note = notes[(int64_t)(now.t / step_s) % 4];
    double triangle = fabs(4 * fmod(440 * exp2((note - 69) / 12) * age + 0.25, 1) - 2) - 1;
    value[0] = 0.6 * (floor(triangle * levels) + 0.5) / levels * release(age, step_s);
}

const struct signal SIGNAL_BASS = {
    "bass", "the stepped triangle that goes under chip", 48000, 1, 16, 8, bass_at};

static void drums_at(struct instant now, double *value)
{
    const double step_s = 0.25;
    bool is_beat = (int64_t)(now.t / step_s) % 2 == 0;
    double level = signal_random(4, now.sample / (is_beat ? 14 : 4)) < 0.5 ? -0.6 : 0.6;
    value[0] = level * exp((is_beat ? -10 : -24) * fmod(now.t, step_s));
}

const struct signal SIGNAL_DRUMS = {
    "drums", "the bursts of noise that go with chip", 48000, 1, 16, 8, drums_at};
