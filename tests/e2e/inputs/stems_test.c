/* Several audio files in one request, and the sound of a video. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"
#include "tests/support/media.h"

#include <math.h>
#include <sndfile.h>

#define GRID "/v1/render?width=192&height=128&labels=false&fps=20"
#define TINY "width=64&height=64&fps=10&quality=draft"
#define MOV "/v1/render?format=mov&" TINY

#define FLOAT_WAV (SF_FORMAT_WAV | SF_FORMAT_FLOAT)
#define FLAC (SF_FORMAT_FLAC | SF_FORMAT_PCM_24)

/* Channel n has n times the pitch. */
static struct sound tone(int rate, int channels, double seconds, double hertz, double level)
{
    struct sound sound = sound_silence(rate, channels, seconds);
    for (size_t i = 0; i < sound.count; i++)
        for (int c = 0; c < channels; c++)
            sound.values[i * channels + c] =
                level * sin(2 * M_PI * hertz * (c + 1) * (double)i / rate);
    return sound;
}

/* The amplitude of one pitch over a twentieth of a second, of which it must be a harmonic. */
static double level_at(struct heard heard, int channel, double hertz, double middle_s)
{
    size_t count = HEARD_RATE / 20, first = (size_t)(middle_s * HEARD_RATE) - count / 2;
    ck_assert_uint_le(first + count, heard.count);
    double real = 0, imaginary = 0;
    for (size_t i = first; i < first + count; i++) {
        double value = heard.values[i * heard.channels + channel];
        real += value * cos(2 * M_PI * hertz * (double)i / HEARD_RATE);
        imaginary += value * sin(2 * M_PI * hertz * (double)i / HEARD_RATE);
    }
    return 2 * hypot(real, imaginary) / (double)count;
}

static struct heard sound_of(const struct answer *answer)
{
    ASSERT_STATUS(answer, 200);
    return media_sound(answer->body);
}

START_TEST(the_sound_is_the_sum_of_stems_of_any_rate_length_and_format)
{
    if (!media_installed("the sum of stems"))
        return;
    phosphord_start("");
    struct bytes converted = media_convert(sound_file(tone(8000, 1, 1, 3000, 0.1), FLAC), "-f au");
    struct answer *answer =
        HTTP(MOV, .files = FILES({"stem", "a.wav", sound_file(tone(48000, 2, 0.5, 400, 0.2), FLAC)},
                                 {"stem", "b.flac", sound_file(tone(44100, 1, 1, 9000, 0.3), FLAC)},
                                 {"stem", "c.au", converted}));
    ck_assert_str_eq(http_header(answer, "Phosphor-Frames"), "10");
    ck_assert_str_eq(http_header(answer, "Phosphor-Warning"), "");
    struct heard heard = sound_of(answer);
    ck_assert_int_eq(heard.channels, 2);
    ck_assert_uint_eq(heard.count, HEARD_RATE);

    double worst = 0;
    for (size_t i = 200; i < heard.count - 200; i++)
        for (int c = 0; c < 2; c++) {
            double turn = 2 * M_PI * (double)i / HEARD_RATE;
            double due = (i < 24000 ? 0.2 * sin(400 * (c + 1) * turn) : 0) +
                         0.3 * sin(9000 * turn) + 0.1 * sin(3000 * turn);
            worst = fmax(worst, fabs(heard.values[2 * i + c] - due));
        }
    ck_assert_double_lt(worst, 1e-4);
}
END_TEST

START_TEST(audio_is_the_sound_and_the_length_where_it_comes_with_stems)
{
    if (!media_installed("audio with stems"))
        return;
    phosphord_start("");
    struct heard heard = sound_of(HTTP(
        MOV, .files = FILES({"stem", "a.wav", sound_wav(tone(48000, 1, 2, 1000, 0.5), 1)},
                            {"audio", "mix.wav", sound_wav(tone(48000, 1, 0.5, 400, 0.25), 1)})));
    ck_assert_uint_eq(heard.count, HEARD_RATE / 2);
    ck_assert_double_eq_tol(level_at(heard, 0, 400, 0.25), 0.25, 1e-3);
    ck_assert_double_lt(level_at(heard, 0, 1000, 0.25), 1e-3);
}
END_TEST

START_TEST(stems_that_add_up_past_full_scale_get_a_warning)
{
    if (!media_installed("clipped stems"))
        return;
    phosphord_start("");
    struct bytes loud = sound_wav(tone(48000, 1, 0.2, 400, 0.75), 1);
    struct answer *answer = HTTP(MOV, .files = FILES({"stem", "a", loud}, {"stem", "b", loud}));
    ASSERT_STATUS(answer, 200);
    ASSERT_HOLDS(http_header(answer, "Phosphor-Warning"), "3.5 dB over full scale");
}
END_TEST

START_TEST(every_channel_of_a_split_is_heard)
{
    if (!media_installed("the sound of a split"))
        return;
    phosphord_start("");
    struct heard heard =
        sound_of(HTTP(MOV "&split=true", .body = sound_wav(tone(48000, 3, 0.2, 400, 0.9), 1)));
    for (int channel = 1; channel <= 3; channel++)
        ck_assert_double_eq_tol(level_at(heard, 0, 400 * channel, 0.1), 0.3, 1e-3);
}
END_TEST

/* How many rows the trace spans in one of two cells that lie above each other. */
static int height_in_cell(struct still frame, int cell)
{
    frame.height /= 2;
    frame.pixels += (size_t)cell * frame.height * frame.width * frame.channels;
    struct lit lit = still_lit(frame, 100);
    return lit.count > 0 ? lit.bottom - lit.top + 1 : 0;
}

START_TEST(each_stem_is_drawn_in_its_own_time_and_is_flat_after_its_end)
{
    phosphord_start("");
    struct film film = film_of(HTTP(
        GRID "&columns=1",
        .files = FILES({"stem", "short.wav", sound_wav(tone(96000, 1, 0.25, 100, 0.8), 1)},
                       {"stem", "long.flac", sound_file(tone(8000, 2, 0.5, 100, 0.8), FLAC)})));
    ck_assert_int_eq(film.count, 10);
    for (int frame = 1; frame < 9; frame++) {
        if (frame < 4)
            ck_assert_int_gt(height_in_cell(film.frames[frame], 0), 25);
        if (frame > 5)
            ck_assert_int_lt(height_in_cell(film.frames[frame], 0), 6);
        ck_assert_int_gt(height_in_cell(film.frames[frame], 1), 25);
    }
}
END_TEST

START_TEST(more_stems_are_converted_than_ffmpeg_has_turns)
{
    if (!media_installed("converted stems"))
        return;
    phosphord_start("--max-ffmpeg 1");
    struct http_file plain[5] = {0}, foreign[5] = {0};
    for (int i = 0; i < 4; i++) {
        plain[i] =
            (struct http_file){"stem", "a", sound_wav(tone(8000, 1, 0.2, 90 + 70 * i, 0.5), 1)};
        foreign[i] = (struct http_file){"stem", "a", media_convert(plain[i].bytes, "-f au")};
    }
    struct film due = film_of(HTTP(GRID, .files = plain));
    ck_assert_int_eq(film_difference(film_of(HTTP(GRID, .files = foreign)), due), 0);

    foreign[2].bytes = bytes_of("no sound\n");
    ASSERT_PROBLEM(HTTP(GRID, .files = foreign), 415, "stem3", "stem3 (a): the file is not audio");
    WAIT_UNTIL(stored_files() == 0);
}
END_TEST

START_TEST(sixty_four_stems_are_taken_and_no_more)
{
    phosphord_start("");
    struct http_file stems[66] = {0};
    for (int i = 0; i < 64; i++)
        stems[i] = (struct http_file){"stem", "a.wav", clip_wav()};
    ck_assert_int_eq(film_of(HTTP("/v1/render?size=640x360&labels=false", .files = stems)).count,
                     6);
    stems[64] = stems[0];
    ASSERT_PROBLEM(HTTP(GRID, .files = stems), 413, "stem", "more than 64 stems");
}
END_TEST

START_TEST(a_stems_faults_are_told_under_its_name)
{
    phosphord_start("--max-rate 48000");
    struct bytes cut = clip_wav();
    cut.size -= 400;
    struct sound spoilt = clip();
    spoilt.values[100] = NAN;
    struct answer *answer =
        HTTP(GRID, .files = FILES({"stem", "cut.wav", cut},
                                  {"stem", "nan.wav", sound_file(spoilt, FLOAT_WAV)}));
    ASSERT_STATUS(answer, 200);
    ASSERT_HOLDS(http_header(answer, "Phosphor-Warning"), "stem1 (cut.wav): the audio file ends");
    ASSERT_HOLDS(http_header(answer, "Phosphor-Warning"), "stem2 (nan.wav): the audio has samples");

    struct bytes fast = sound_wav(sound_loop(96000, 1, 0.1), 1);
    ASSERT_PROBLEM(
        HTTP(GRID, .files = FILES({"stem", "a.wav", clip_wav()}, {"stem", "b.wav", fast})), 413,
        "stem2", "stem2 (b.wav): the audio's rate is 96000 Hz");
    ASSERT_PROBLEM(HTTP(GRID "&encoding=s16le&rate=8000", .files = FILES({"stem", "a.raw", fast})),
                   400, "encoding", "a stem must be an audio file");
}
END_TEST

static const char *warning_with_stem_of(double seconds, const char *query)
{
    struct bytes second = sound_wav(tone(8000, 1, 1, 200, 0.5), 1);
    struct bytes stem = sound_wav(tone(16000, 1, seconds, 200, 0.5), 1);
    struct answer *answer =
        HTTP(lasting_text(GRID "%s", query),
             .files = FILES({"audio", "mix.wav", second}, {"stem", "a.wav", second},
                            {"stem", "b.wav", stem}));
    return warning_of(answer);
}

START_TEST(a_stem_that_audio_cuts_short_gets_a_warning)
{
    phosphord_start("");
    ASSERT_HOLDS(warning_with_stem_of(2.5, ""), "stem2 (b.wav): it is longer than audio");
    ck_assert_str_eq(warning_with_stem_of(1.9, ""), "");
    ck_assert_str_eq(warning_with_stem_of(2.5, "&duration=0.5"), "");
}
END_TEST

START_TEST(the_sound_fades_at_the_ends_of_the_result)
{
    static const char *const FORMATS[] = {"mov", "mp4", "webm"};
    const char *format = FORMATS[_i];
    if (!media_installed("fades") || (_i == 2 && !media_daemon_has_opus("fades in a webm")))
        return;
    phosphord_start("");
    struct heard heard = media_sound((_i == 1 ? media_from_job : media_from_render)(
        format, TINY "&start=1&duration=2&fade_in=0.4&fade_out=1",
        sound_wav(tone(44100, 2, 4, 400, 0.5), 1)));
    static const double GAINS[][2] = {{0.1, 0.25}, {0.3, 0.75}, {0.7, 1}, {1.5, 0.5}, {1.9, 0.1}};
    EACH (gain, GAINS)
        for (int c = 0; c < 2; c++)
            ck_assert_double_eq_tol(level_at(heard, c, 400 * (c + 1), (*gain)[0]), 0.5 * (*gain)[1],
                                    0.015);
}
END_TEST

SUITE(stems)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, the_sound_is_the_sum_of_stems_of_any_rate_length_and_format);
    tcase_add_test(tests, audio_is_the_sound_and_the_length_where_it_comes_with_stems);
    tcase_add_test(tests, stems_that_add_up_past_full_scale_get_a_warning);
    tcase_add_test(tests, every_channel_of_a_split_is_heard);
    tcase_add_test(tests, each_stem_is_drawn_in_its_own_time_and_is_flat_after_its_end);
    tcase_add_test(tests, more_stems_are_converted_than_ffmpeg_has_turns);
    tcase_add_test(tests, sixty_four_stems_are_taken_and_no_more);
    tcase_add_test(tests, a_stems_faults_are_told_under_its_name);
    tcase_add_test(tests, a_stem_that_audio_cuts_short_gets_a_warning);
    tcase_add_loop_test(tests, the_sound_fades_at_the_ends_of_the_result, 0, 3);
}
