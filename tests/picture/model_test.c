/* Each back end against the reference, and against the other. */
#include "tests/picture/measure.h"
#include "tests/picture/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct clip figure(void)
{
    return clip_of(&SIGNAL_FIGURE, 0.04);
}

static struct clip one_frame_of_figure(void)
{
    return clip_of(&SIGNAL_FIGURE, 0.016);
}

static struct clip music(void)
{
    return clip_of(&SIGNAL_MUSIC, 0.06);
}

static struct clip noise(void)
{
    return clip_of(&SIGNAL_NOISE, 0.02);
}

/* Rests on places, two of them far off the screen, and jumps between them. */
static struct clip jumps(void)
{
    static const float places[][2] = {{0, 0},        {0.4f, 0.3f}, {-40, -9},    {55, 13},
                                      {-0.7f, 0.6f}, {1e30f, 0},   {0.2f, -0.8f}};
    struct clip clip = clip_silent(48000, 2, 0.04);
    for (int64_t i = 0; i < clip.count; i++)
        memcpy(clip_at(clip, i), places[i / 100 % 7], sizeof *places);
    return clip;
}

/* One 16-bit step of noise: strokes far shorter than the spot. */
static struct clip dither(void)
{
    struct clip clip = clip_silent(48000, 2, 0.035);
    for (int64_t i = 0; i < 2 * clip.count; i++)
        clip.samples[i] = (float)(floor(3 * signal_random(1, i)) - 1) / 32768;
    return clip;
}

/* Level and upright lines, along which any error in a halo's place adds up. */
static struct clip square(void)
{
    struct clip clip = clip_silent(48000, 2, 1 / 60.0);
    for (int i = 0; i < clip.count; i++) {
        double x = i % 200 / 100.0 - 1, y = -1;
        int quarters = i / 200;
        signal_rotate(&x, &y, TURN / 4 * quarters);
        clip_at(clip, i)[0] = (float)(0.5393 * x);
        clip_at(clip, i)[1] = (float)(0.5393 * y);
    }
    return clip;
}

static struct clip fewer_samples_than_frames(void)
{
    struct clip clip = clip_of(&SIGNAL_NOISE, 7.0 / 48000);
    clip.format.rate = 5;
    return clip;
}

/* A loop, with four more channels that each rise and fall at their own pace. */
static struct clip six_channels(void)
{
    struct clip clip = clip_silent(44100, 6, 0.05);
    for (int64_t i = 0; i < clip.count; i++)
        for (int c = 0; c < 6; c++)
            clip_at(clip, i)[c] =
                (float)((c < 2 ? 0.7 : 1.3) * sin((double)i * (0.013 + 0.007 * c) + c));
    return clip;
}

/* Long enough for the filters and the compressor to restart. */
static struct clip slow_song(void)
{
    struct clip clip = clip_of(&SIGNAL_SONG, 0.6);
    clip.format.rate = 5000;
    return clip;
}

#define MOVING "width=200&height=150&fps=100&"

static const struct {
    struct clip (*clip)(void);
    const char *query;
} CASES[] = {
    {one_frame_of_figure, "glow=0"},
    {one_frame_of_figure, ""},
    {figure, "width=320&height=240"},
    {square, "width=462&height=260&upsample=1&tau_ms=0"},
    {figure, "width=17&height=16"},
    {music, "width=641&height=479&fps=29.97&glow=0&tau_ms=80"},
    {music, "width=540&height=700&fps=30&color=ffb000&intensity=3&scale=3"},
    {music, "width=200&height=150&glow=0&tau_ms=10000&intensity=1000&fps=240&upsample=8"},
    {noise, "width=160&height=120&glow=0&upsample=1&tau_ms=0"},
    {jumps, "width=400&height=300&glow=0&sigma=8&color=4080ff&upsample=1"},
    {jumps, "width=400&height=300&glow=0&sigma=0&upsample=1&intensity=1000"},
    {dither, "width=800&height=600&glow=0&sigma=6"},
    {dither, "width=800&height=600"},
    {fewer_samples_than_frames, "width=90&height=70&glow=0&upsample=2&intensity=0.1"},
    {figure, "width=480&height=360&glow=0&sigma=9&pen_width=12"},
    {figure, "width=120&height=90&glow=0&sigma=9&pen_width=1e-60"},
    {music, "width=240&height=180&glow=0&mode=goniometer&swap=1&flip_x=1&rotate=33&offset_y=0.2"},
    {music, "width=240&height=180&glow=0&delay_ms=3.3&flip_y=1&offset_x=-0.4&scale=2"},
    {six_channels, "width=240&height=180&glow=0&map=xy-z&z_min=0.9&z_max=-0.4"},
    {six_channels, "width=241&height=180&glow=0&map=yxbzrg&z_min=-1&intensity=20"},
    {six_channels, "width=240&height=180&map=xyrb"},
    {figure, "width=240&height=180&glow=0&format=png&duration=all"},
    {six_channels, "width=240&height=180&map=xyrgb&format=png&duration=all"},
    {one_frame_of_figure, "look=tube&width=870&height=866"},
    {figure, "look=tube&width=590&height=578&color=ffb000"},
    {music, "look=tube&width=320&height=240&glow=0&fps=144&intensity=4&scale=2"},
    {jumps, "look=tube&width=400&height=300&glow=0&color=204080&upsample=1&tau_ms=0"},
    {dither, "look=tube&width=400&height=300"},
    {six_channels, "look=tube&width=240&height=180&glow=0&map=xyrgb&intensity=9"},
    {figure, "look=tube&width=240&height=180&format=png&duration=all"},
    {figure, "look=ink&width=320&height=240&glow=0&color=black&background=ivory"},
    {six_channels, "look=ink&width=240&height=180&glow=0&map=xyrgb&background=gray"},
    {music, "preset=music&width=480&height=360"},
    {slow_song, "preset=music&width=90&height=70&glow=0&fps=3&lowpass=50&highpass=4&intensity=0.5"},
    {slow_song, "width=90&height=70&glow=0&fps=3&lowpass=300&highpass=20&gain=2&upsample=1"},
    {slow_song, "width=90&height=70&glow=0&fps=3&compress=20&delay_ms=3&upsample=1"},
    {six_channels, "width=240&height=180&glow=0&mix=1&mode=orbit"},
    {six_channels, "width=240&height=180&glow=0&mix=1&mode=orbit&map=zy-x"},
    {music, MOVING "glow=0&rotate=0@0,1000@0.06&scale=0@0,2@0.04&offset_x=-0.5@0.02,0.5@0.02"},
    {music, MOVING "glow=0&intensity=0@0,40@0.03,0.1@0.03&sigma=20@0,0@0.05&tau_ms=60"},
    {music, MOVING "glow=0&color=00ff00@0,ff0040@0.03,000000@0.03,2040ff@0.05&intensity=9"},
    {music, MOVING "glow=0&look=tube&color=ffb000@0,0030ff@0.05&gain=4@0,0.5@0.06&delay_ms=3"},
    {music, MOVING "glow=0&look=ink&background=ivory&color=000000@0,ff00ff@0.05&pen_width=15&"
                   "sigma=1@0,12@0.05&mode=goniometer&gain=1@0,3@0.05"},
    {music, MOVING "glow=0&rotate=(20000 * t)&intensity=(2 + 3 * sin(120 * t))&"
                   "scale=(frame % 2 ? 0.4 : 1.1)&offset_y=(wave(0) / 2)"},
    {music, MOVING "glow=0&look=tube&sigma=(30 - 12 * frame)&gain=(sqrt(frame - 1.5))"},
    {figure, "width=320&height=240&glow=0.6@0,0@0.016,0.3@0.033&intensity=1@0,2@0.03"},
    {figure, "width=240&height=180&look=tube&format=png&duration=all&intensity=3@0,0.2@0.03&"
             "glow=1@0,0.1@0.03&color=ff0000@0,00ffff@0.04&rotate=0@0,90@0.04"},
    {six_channels, MOVING "glow=0&map=xyrgb&intensity=30@0,1@0.05&sigma=(30 - 12 * frame)"},
    {six_channels, MOVING "glow=0&mix=1&mode=orbit&compress=12&gain=0.2@0,1@0.05"},
};

enum {
    CASE_COUNT = sizeof CASES / sizeof *CASES
};

static void expect_close(const char *query, struct film got, struct film wanted, int codes, int db)
{
    if (strstr(lasting_text("%s&", query), "glow=0&")) {
        int difference = film_difference(got, wanted);
        ck_assert_msg(difference <= codes, "%s: off by %d codes", query, difference);
    } else {
        double psnr = film_psnr(got, wanted);
        ck_assert_msg(psnr >= db, "%s: %.1f dB", query, psnr);
    }
}

START_TEST(every_back_end_is_within_the_bounds_of_the_reference)
{
    const char *query = CASES[_i].query;
    struct clip clip = CASES[_i].clip();
    struct film wanted = reference_film(query, clip);
    ck_assert_int_gt(still_lit(wanted.frames[wanted.count - 1], 20).count, 0);

    static const char *const levels[] = {"baseline", "avx2", "avx512"};
    for (int level = 0; level < 3; level++) {
        setenv("PHOSPHORD_SIMD", levels[level], true);
        rig_use(ON_CPU);
        expect_close(query, rig_film(query, clip), wanted, 2, 50);
    }
    if (rig_backends() > ON_CUDA) {
        rig_use(ON_CUDA);
        expect_close(query, rig_film(query, clip), wanted, 2, 50);
    }
}
END_TEST

static const struct {
    double pitch;
    const char *query;
} WAVES[] = {
    {220, "glow=0&sigma=4"},
    {41.2, "glow=0&sweep_ms=60&look=ink&color=navy&background=white&rotate=20&scale=0.7"},
    {1480, "glow=0&sweep_ms=2&color=pitch&intensity=0.5&sigma=9"},
    {311, "glow=0&look=tube&color=pitch&intensity=6&sigma=9"},
    {130.8, "glow=0&color=pitch&intensity=100&sigma=9"},
    {98, "look=tube&tau_ms=5&fps=25"},
    {220, "glow=0&sigma=1@0,9@0.4&gain=3@0,0.5@0.2&rotate=(20000 * t)&color=ff0000@0,ffff00@0.3"},
};

START_TEST(a_wave_is_within_the_bounds_of_the_reference)
{
    const char *query = lasting_text("mode=wave&width=300&height=140&%s", WAVES[_i].query);
    struct clip clip = clip_tone(0.7, WAVES[_i].pitch, strstr(query, "tau_ms") ? 0.8 : 0.2);
    struct film wanted = reference_film(query, clip);
    ck_assert_int_gt(still_lit(wanted.frames[wanted.count - 1], 100).count, 300);
    for (int backend = ON_CPU; backend < rig_backends(); backend++) {
        rig_use(backend);
        struct still last = rig_last(query, clip);
        expect_close(query, (struct film){1, &last},
                     (struct film){1, wanted.frames + wanted.count - 1}, 2, 50);
    }
}
END_TEST

static double draw_between(int seed, int *drawn, double low, double high)
{
    return low + (high - low) * signal_random(100 + seed, (*drawn)++);
}

/* With `beyond_reference`, also of the settings that the reference leaves out. */
static const char *random_query(int seed, bool beyond_reference)
{
    int drawn = 0;
#define REAL(low, high) draw_between(seed, &drawn, low, high)
#define PICK(...)                                                                                  \
    ((const char *[]){__VA_ARGS__})[(int)REAL(0, sizeof((const char *[]){__VA_ARGS__}) / 8.0)]
    struct bytes query = {0};
    bytes_print(&query, "width=%d", (int)REAL(16, beyond_reference ? 1400 : 220));
    bytes_print(&query, "&height=%d", (int)REAL(16, beyond_reference ? 1200 : 220));
    bytes_print(&query, "&fps=%s", PICK("24", "59.94", "60", "144"));
    bytes_print(&query, "&color=%06x", (int)REAL(1, 0xffffff));
    bytes_print(&query, "&intensity=%f", exp(REAL(-2, 4)));
    bytes_print(&query, "&sigma=%f", REAL(0, 12));
    bytes_print(&query, "&tau_ms=%f", exp(REAL(-2, 6)));
    bytes_print(&query, "&scale=%f", exp(REAL(-1, 1)));
    bytes_print(&query, "&rotate=%f", REAL(-360, 360));
    bytes_print(&query, "&offset_x=%f", REAL(-0.5, 0.5));
    bytes_print(&query, "&upsample=%s", PICK("1", "2", "4", "8"));
    bytes_print(&query, "&map=%s", PICK("xy", "yx", "xyz", "xyrgb", "-xyzg"));
    bytes_print(&query, "%s", PICK("", "&glow=0"));
    bytes_print(&query, "%s", PICK("", "", "&pen_width=20", "&delay_ms=1.5", "&swap=1&flip_y=1"));
    bytes_print(&query, "&look=%s", PICK("neon", "neon", "tube", "ink"));
    bytes_print(&query, "%s", PICK("", "", "&lowpass=90&gain=3", "&highpass=200", "&compress=12"));
    if (beyond_reference) {
        bytes_print(&query, "&mode=%s", PICK("xy", "goniometer", "sweep", "orbit", "wave"));
        bytes_print(&query, "&background=%s", PICK("000000", "203040", "ffffff"));
        bytes_print(&query, "%s", PICK("", "&graticule=1", "&scatter=4&seed=9", "&auto_gain=1"));
        bytes_print(&query, "%s", PICK("", "", "&format=png&duration=all", "&start=0.03"));
        bytes_print(&query, "%s",
                    PICK("", "", "&offset_y=-0.4@0,0.4@0.05", "&offset_y=(mid - 0.5)"));
    }
    return query.data;
}

START_TEST(random_settings_are_within_the_bounds_of_the_reference)
{
    const char *query = random_query(_i, false);
    struct film wanted = reference_film(query, six_channels());
    for (int backend = ON_CPU; backend < rig_backends(); backend++) {
        rig_use(backend);
        expect_close(query, rig_film(query, six_channels()), wanted, 2, 50);
    }
}
END_TEST

START_TEST(the_back_ends_agree_on_random_settings)
{
    const char *query = random_query(_i, true);
    rig_use(ON_CPU);
    struct film on_cpu = rig_film(query, six_channels());
    rig_use(ON_CUDA);
    expect_close(query, rig_film(query, six_channels()), on_cpu, 4, 44);
}
END_TEST

SUITE(model)
{
    tcase_add_loop_test(tests, every_back_end_is_within_the_bounds_of_the_reference, 0, CASE_COUNT);
    tcase_add_loop_test(tests, a_wave_is_within_the_bounds_of_the_reference, 0,
                        sizeof WAVES / sizeof *WAVES);
    tcase_add_loop_test(tests, random_settings_are_within_the_bounds_of_the_reference, 0, 16);
    if (rig_backends() > ON_CUDA)
        tcase_add_loop_test(tests, the_back_ends_agree_on_random_settings, 0, 40);
}
