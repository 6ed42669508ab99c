/* What mp4, webm and mov hold, as ffprobe and ffmpeg see it. */
#include "tests/e2e/e2e.h"
#include "tests/support/media.h"

#include <math.h>
#include <stdlib.h>

static const struct kind {
    const char *name, *type, *picture, *pixels, *sound;
    const char *index; /* the mark that begins it */
} KINDS[] = {
    {"mp4&encoder=x264", "video/mp4", "h264", "yuv420p", "aac", "moov"},
    {"mp4&encoder=builtin", "video/mp4", "h264", "yuv420p", "aac", "moov"},
    {"mov", "video/quicktime", "prores", "yuv444p12le" /* as all 4444 decodes */, "pcm_s24le",
     "moov"},
    {"webm", "video/webm", "vp9", "yuv420p", "opus", "\x1c\x53\xbb\x6b"},
};

enum {
    MP4_KINDS = 2,
    KIND_COUNT = sizeof KINDS / sizeof *KINDS
};

#define SIZE "width=96&height=64"

static void assert_well_described(const struct kind *kind, struct bytes video)
{
    const char *const facts[][2] = {
        {"codec_name", kind->picture},  {"pix_fmt", kind->pixels},   {"nb_read_packets", "75"},
        {"r_frame_rate", "30000/1001"}, {"start_time", "0.000000"},  {"color_space", "bt709"},
        {"color_primaries", "bt709"},   {"color_transfer", "bt709"},
    };
    EACH (fact, facts)
        ck_assert_str_eq(media_probe(video, "v", lasting_text("stream=%s", (*fact)[0])),
                         (*fact)[1]);
    /* Asked of the frames, since a MOV's header has no field for it. */
    ck_assert_int_eq(strncmp(media_probe(video, "v", "frame=color_range"), "tv", 2), 0);
    ck_assert_str_eq(media_probe(video, "a", "stream=codec_name"), kind->sound);
    /* A finished WebM counts Opus's priming, 6.5 ms, as the format asks. */
    ck_assert_double_eq_tol(media_number(video, "v", "format=duration"), 75 * 1.001 / 30, 0.01);
}

START_TEST(ffprobe_finds_the_frames_duration_pixel_format_and_colour_tags)
{
    const struct kind *kind = &KINDS[_i];
    phosphord_start("");
    struct answer *answer =
        HTTP(lasting_text(SMALL "&fps=29.97&format=%s", kind->name), .body = sound_wav(clip(), 25));
    ASSERT_STATUS(answer, 200);
    ck_assert_str_eq(http_header(answer, "Content-Type"), kind->type);
    ck_assert_str_eq(http_header(answer, "Phosphor-Frames"), "75");
    assert_well_described(kind, answer->body);
}
END_TEST

static const char *find(struct bytes file, const char *mark)
{
    return memmem(file.data, file.size, mark, strlen(mark));
}

START_TEST(a_jobs_video_is_the_same_but_unfragmented_and_indexed)
{
    const struct kind *kind = &KINDS[_i];
    phosphord_start("");
    struct bytes video = media_from_job(kind->name, SIZE "&fps=29.97", sound_wav(clip(), 25));
    assert_well_described(kind, video);
    ck_assert_ptr_nonnull(find(video, kind->index));
    ck_assert_ptr_null(find(video, "moof"));
    if (_i < MP4_KINDS)
        ck_assert(find(video, kind->index) < find(video, "mdat"));
}
END_TEST

/* In codes, over the pixels that are lit, with colour weighted by alpha. */
static double mean_error(struct bytes got, struct bytes due, int channels)
{
    ck_assert_uint_eq(got.size, due.size);
    const uint8_t *a = (const uint8_t *)got.data, *b = (const uint8_t *)due.data;
    double sum = 0, count = 0;
    for (size_t at = 0; at < due.size; at += channels) {
        double cover_a = channels == 4 ? a[at + 3] / 255.0 : 1;
        double cover_b = channels == 4 ? b[at + 3] / 255.0 : 1;
        if (b[at + 1] * cover_b < 40)
            continue;
        double worst = 255 * fabs(cover_a - cover_b);
        for (int i = 0; i < 3; i++)
            worst = fmax(worst, fabs(a[at + i] * cover_a - b[at + i] * cover_b));
        sum += worst;
        count++;
    }
    ck_assert_double_gt(count, 1000);
    return sum / count;
}

/* Broad and soft, so that halved chroma loses little. */
#define SOFT "width=384&height=256&sigma=20&glow=2&intensity=4&quality=best"

START_TEST(decoded_colours_are_those_of_the_rgb_render)
{
    phosphord_start("");
    struct bytes video = media_from_render(KINDS[_i].name, SOFT, clip_wav());
    struct bytes due = media_from_render("rgb", SOFT, clip_wav());
    double error = mean_error(media_pixels(video, "rgb24"), due, 3);
    ck_assert_double_lt(error, 5);

    struct bytes wrong = media_convert(
        video, "-vf scale=in_color_matrix=bt601:flags=accurate_rnd -pix_fmt rgb24 -f rawvideo");
    ck_assert_double_gt(mean_error(wrong, due, 3), 2 * error);
}
END_TEST

START_TEST(webm_and_mov_carry_transparency_at_an_odd_size)
{
    const char *query = "width=191&height=127&sigma=20&glow=2&intensity=4&background=transparent";
    phosphord_start("");
    struct bytes pixels =
        media_pixels(media_from_render(KINDS[_i].name, query, clip_wav()), "rgba");
    ck_assert_double_lt(mean_error(pixels, media_from_render("rgb", query, clip_wav()), 4), 5);
    ck_assert_uint_le((uint8_t)pixels.data[3], 2); /* the corner is clear */
}
END_TEST

START_TEST(a_better_quality_is_closer_to_the_picture)
{
    const char *query = "width=320&height=180&sigma=6&glow=1";
    phosphord_start("");
    struct bytes wav = sound_wav(sound_loop(48000, 2, 0.4), 1),
                 due = media_from_render("rgb", query, wav);
    double before = INFINITY;
    const char *const qualities[] = {"draft", "good", "best"};
    EACH (quality, qualities) {
        const char *asked = lasting_text("%s&quality=%s", query, *quality);
        double error = mean_error(
            media_pixels(media_from_render(KINDS[_i].name, asked, wav), "rgb24"), due, 3);
        ck_assert_double_lt(error, before);
        before = error;
    }
}
END_TEST

START_TEST(a_click_is_seen_in_the_frame_in_which_it_is_heard)
{
    phosphord_start("");
    media_assert_in_step(media_from_job, KINDS[_i].name, 48000, "60", 0, 1.202);
    media_assert_in_step(media_from_render, KINDS[_i].name, 48000, "60", 0, 1.202);
    media_assert_in_step(media_from_render, KINDS[_i].name, 44100, "24000/1001", 1.5, 2.04);
}
END_TEST

/* Channel c holds a tone of loudness (c + 1) / 10. */
static struct sound tones(int rate, int channels, double seconds)
{
    struct sound sound = sound_silence(rate, channels, seconds);
    for (size_t k = 0; k < sound.count; k++)
        for (int c = 0; c < channels; c++)
            sound.values[k * channels + c] = (c + 1) * 0.1 * sin(2 * M_PI * 400 * k / rate);
    return sound;
}

/* The amplitude of a tone in the middle half of the sound. */
static double loudness(struct heard heard, int channel)
{
    double sum = 0, count = 0;
    for (size_t k = heard.count / 4; k < heard.count * 3 / 4; k++, count++)
        sum += pow(heard.values[k * heard.channels + channel], 2);
    return sqrt(2 * sum / count);
}

START_TEST(the_sound_is_that_of_the_x_and_y_channels_alone)
{
    phosphord_start("");
    struct bytes wav = sound_wav(tones(48000, 4, 0.5), 1);
    struct heard both = media_sound(media_from_render(KINDS[_i].name, SIZE "&map=zy-x", wav));
    ck_assert_int_eq(both.channels, 2);
    ck_assert_double_eq_tol(loudness(both, 0), 0.4, 0.01);
    ck_assert_double_eq_tol(loudness(both, 1), 0.2, 0.01);

    struct heard one = media_sound(media_from_render(KINDS[_i].name, SIZE "&map=z-y", wav));
    ck_assert_int_eq(one.channels, 1);
    ck_assert_double_eq_tol(loudness(one, 0), 0.3, 0.01);
    ck_assert_double_lt(
        loudness(media_sound(media_from_render(KINDS[_i].name, SIZE "&map=z", wav)), 0), 1e-4);
}
END_TEST

START_TEST(mov_holds_exactly_the_samples_of_its_frames_and_silence_past_the_end)
{
    phosphord_start("");
    struct sound sound = sound_loop(48000, 2, 0.99);
    struct bytes wav = sound_wav(sound, 1);
    const struct {
        const char *query;
        size_t first, count;
    } spans[] = {{SIZE "&start=0.25&duration=0.5", 12000, 24000}, {SIZE "&start=0.9", 43200, 4800}};
    EACH (span, spans) {
        struct heard heard = media_sound(media_from_render("mov", span->query, wav));
        ck_assert_uint_eq(heard.count, span->count);
        size_t wrong = 0;
        for (size_t i = 0, at = 2 * span->first; i < 2 * heard.count; i++, at++)
            wrong += heard.values[i] != (at < 2 * sound.count ? sound.values[at] : 0);
        ck_assert_uint_eq(wrong, 0);
    }
}
END_TEST

START_TEST(any_sample_rate_gives_sound_for_the_whole_span)
{
    phosphord_start("");
    const int rates[] = {1, 7, 1001, 192000, 9999991};
    EACH (rate, rates) {
        double seconds = *rate < 10 ? 3 : 0.1;
        struct bytes wav = sound_wav(sound_loop(*rate, 2, seconds), 1);
        struct heard heard =
            media_sound(media_from_render(KINDS[_i].name, SIZE "&fps=10&upsample=1", wav));
        /* AAC decodes to whole blocks of 1024. */
        ck_assert_double_eq_tol(heard.count, seconds * HEARD_RATE + 510, 515);
    }
}
END_TEST

START_TEST(one_sample_at_any_frame_rate_makes_a_video_of_one_frame)
{
    phosphord_start("");
    struct sound sound = clip();
    sound.count = 1;
    const char *fastest = strstr(KINDS[_i].name, "builtin") ? "300" : "1000"; /* by its levels */
    const char *const frame_rates[] = {"1", fastest, "59.9999999", "59.999999999"};
    EACH (fps, frame_rates) {
        struct bytes video = media_from_render(KINDS[_i].name, lasting_text(SIZE "&fps=%s", *fps),
                                               sound_wav(sound, 1));
        ck_assert_str_eq(media_probe(video, "v", "stream=nb_read_packets"), "1");
    }
}
END_TEST

START_TEST(huge_samples_are_heard_at_full_scale)
{
    phosphord_start("");
    struct sound sound = tones(48000, 2, 0.3);
    for (size_t i = 0; i < 2 * sound.count; i++)
        sound.values[i] = i == 100 ? NAN : sound.values[i] * 1e38;
    struct bytes video = media_from_render(KINDS[_i].name, SIZE "&encoding=f32le&rate=48000",
                                           sound_raw(sound, "f32le"));
    /* A square wave, which AAC turns down a little to keep it from clipping. */
    ck_assert_double_eq_tol(loudness(media_sound(video), 0), M_SQRT2, _i < MP4_KINDS ? 0.15 : 0.05);
}
END_TEST

SUITE(video)
{
    if (!media_installed("the tests of what videos hold"))
        return;
    phosphord_look_after(tests);
    int kinds = KIND_COUNT - !media_daemon_has_opus("the tests of webm");
    const TTest *const for_each_kind[] = {
        ffprobe_finds_the_frames_duration_pixel_format_and_colour_tags,
        a_jobs_video_is_the_same_but_unfragmented_and_indexed,
        decoded_colours_are_those_of_the_rgb_render,
        a_better_quality_is_closer_to_the_picture,
        a_click_is_seen_in_the_frame_in_which_it_is_heard,
        the_sound_is_that_of_the_x_and_y_channels_alone,
        any_sample_rate_gives_sound_for_the_whole_span,
        one_sample_at_any_frame_rate_makes_a_video_of_one_frame,
        huge_samples_are_heard_at_full_scale,
        NULL,
    };
    for (const TTest *const *test = for_each_kind; *test; test++)
        tcase_add_loop_test(tests, *test, 0, kinds);
    tcase_add_loop_test(tests, webm_and_mov_carry_transparency_at_an_odd_size, MP4_KINDS, kinds);
    tcase_add_test(tests, mov_holds_exactly_the_samples_of_its_frames_and_silence_past_the_end);
}
