#include "tests/bench/material.h"

#include <err.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Pulses, saws, triangles and a drum, each with its own octave and pace. */
static double voice_value(int voice, struct instant now)
{
    static const int SCALE[] = {0, 3, 5, 7, 10}, OCTAVES[VOICES] = {1, 0, -1, -2, 0, 1, -1, 0};
    double step_s = 0.125 * (1 + voice % 3), age = fmod(now.t, step_s);
    int note = SCALE[(int)(5 * signal_random(20 + voice, (int64_t)(now.t / step_s)))];
    double phase = fmod(220 * exp2(OCTAVES[voice] + note / 12.0) * age, 1);
    if (voice == VOICES - 1)
        return (2 * signal_random(19, now.sample / 6) - 1) * 0.7 * exp(-25 * age);
    double shape = voice % 3 == 0   ? (phase < 0.35 + 0.2 * sin(now.t + voice) ? 1 : -1)
                   : voice % 3 == 1 ? 2 * phase - 1
                                    : 4 * fabs(phase - 0.5) - 1;
    return 0.7 * shape * exp(-3 * age);
}

static int chosen_voice; /* a signal has no context of its own */

static void chosen_at(struct instant now, double *value)
{
    value[0] = chosen_voice < VOICES ? voice_value(chosen_voice, now) : 0;
    for (int voice = 0; chosen_voice == VOICES && voice < VOICES; voice++)
        value[0] += voice_value(voice, now) / 5;
}

struct path material_voice(const struct bench *bench, int voice)
{
    char name[32];
    snprintf(name, sizeof name, "voice%d", voice + 1);
    chosen_voice = voice;
    return bench_signal(bench, &(struct signal){name, "", 48000, 1, 16, 0, chosen_at},
                        bench->seconds, 1);
}

static double smooth_noise(int stream, double x, double y)
{
    double across = x - floor(x), down = y - floor(y), sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        int right = corner % 2, below = corner / 2;
        sum += signal_random(stream, ((int64_t)y + below) * 4096 + (int64_t)x + right) *
               (right ? across : 1 - across) * (below ? down : 1 - down);
    }
    return sum - 0.5;
}

/* Detail of every size down to two pixels. The finer it is, the fainter by `roughness`. */
static double texture(int stream, int x, int y, double roughness)
{
    double sum = 0, weight = 1;
    for (int octave = 0; octave < 9; octave++, weight *= roughness)
        sum += weight * smooth_noise(stream + octave, ldexp(x, octave - 9), ldexp(y, octave - 9));
    return sum;
}

static void paint_landscape(uint8_t *pixels, int width, int height)
{
    static const double SKY[3] = {150, 130, 200}, LAND[3] = {120, 130, 70};
#pragma omp parallel for
    for (int x = 0; x < width; x++) {
        double horizon = height * (0.45 + 0.3 * texture(30, x, 0, 0.5));
        for (int y = 0; y < height; y++) {
            bool is_sky = y < horizon;
            double light = 1 + 0.6 * texture(is_sky ? 40 : 50, x, 2 * y, is_sky ? 0.6 : 0.88);
            double grain = 2 * signal_gaussian(60, y * width + x);
            for (int c = 0; c < 3; c++)
                pixels[3 * (y * width + x) + c] =
                    (uint8_t)fmin(fmax((is_sky ? SKY : LAND)[c] * light + grain, 0), 255);
        }
    }
}

struct path material_photo(const struct bench *bench)
{
    struct path path = bench_path(bench, "photo.png");
    if (access(path.text, F_OK) == 0)
        return path;
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = 1920,
                       .height = 1080,
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    uint8_t *pixels = malloc((size_t)image.width * image.height * 3);
    if (pixels)
        paint_landscape(pixels, (int)image.width, (int)image.height);
    if (!pixels || !png_image_write_to_file(&image, path.text, false, pixels, 0, NULL))
        errx(EXIT_FAILURE, "cannot write %s", path.text);
    free(pixels);
    return path;
}
