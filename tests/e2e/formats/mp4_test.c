/* What is particular to mp4: its two encoders, its sound in pieces, and its own boxes. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"
#include "tests/support/media.h"

#include <math.h>
#include <stdlib.h>

#define SIZE "width=96&height=64"

static const char *const ENCODERS[] = {"x264", "builtin"};

static const char *with_encoder(const char *query, int encoder)
{
    return lasting_text("%s&encoder=%s", query, ENCODERS[encoder]);
}

static const char *encoder_for(const char *query)
{
    struct answer *answer =
        HTTP(lasting_text("/v1/render?duration=0&%s", query), .body = clip_wav());
    ASSERT_STATUS(answer, 200);
    return http_header(answer, "Phosphor-Encoder");
}

START_TEST(auto_is_builtin_on_a_gpu_for_draft_and_good_and_else_x264)
{
    phosphord_start("");
    bool on_gpu = strcmp(text_of(http_json(HTTP("/v1/info")), "backend"), "cuda") == 0;
    const char *usual = on_gpu ? "builtin" : "x264";
    ck_assert_str_eq(encoder_for(SIZE "&format=mp4"), usual);
    ck_assert_str_eq(encoder_for(SIZE "&format=mp4&quality=draft"), usual);
    ck_assert_str_eq(encoder_for(SIZE "&format=mp4&quality=best"), "x264");
    ck_assert_str_eq(encoder_for(SIZE "&format=mp4&fps=1000"), "x264");
    ck_assert_str_eq(encoder_for(SIZE "&format=mp4&quality=best&encoder=builtin"), "builtin");
    ck_assert_str_eq(encoder_for(SIZE "&format=mp4&encoder=x264"), "x264");
    ASSERT_PROBLEM(HTTP(SMALL "&format=mp4&fps=1000&encoder=builtin", .body = clip_wav()), 400,
                   "encoder", "no level of H.264");

    struct answer *tar = HTTP(SMALL "&encoder=x264", .body = clip_wav());
    ck_assert(!*http_header(tar, "Phosphor-Encoder"));
    ASSERT_HOLDS(http_header(tar, "Phosphor-Warning"), "unless format is mp4");
    const char *id = POST_JOB(SMALL_JOB "&encoder=x264", .body = clip_wav());
    ck_assert(json_is_null(json_object_get(job_json(id), "encoder")));
}
END_TEST

START_TEST(a_job_names_its_encoder_for_good_and_keeps_the_setting_as_it_was_given)
{
    phosphord_start("");
    const char *id = POST_JOB(SMALL_JOB "&format=mp4&quality=best", .body = clip_wav());
    ck_assert_str_eq(text_of(job_await(id, "done"), "encoder"), "x264");
    phosphord_stop(SIGTERM);
    phosphord_start("");
    ck_assert_str_eq(text_of(json_object_get(job_json(id), "settings"), "encoder"), "auto");
    ck_assert_str_eq(http_header(job_result(id), "Phosphor-Encoder"), "x264");
}
END_TEST

START_TEST(a_higher_crf_gives_a_smaller_file)
{
    static const char *const QUERIES[] = {"format=mp4&encoder=x264", "format=mp4&encoder=builtin",
                                          "format=webm"};
    phosphord_start("");
    size_t before = SIZE_MAX;
    for (int crf = 5; crf <= 45; crf += 20) {
        const char *path =
            lasting_text("/v1/render?width=320&height=180&%s&crf=%d", QUERIES[_i], crf);
        struct answer *answer = HTTP(path, .body = clip_wav());
        ASSERT_STATUS(answer, 200);
        ck_assert_uint_lt(answer->body.size, before * 0.95);
        before = answer->body.size;
    }
}
END_TEST

/* As a reader sees the video that ignores edit lists. */
static struct bytes without_edits(struct bytes video)
{
    for (char *edits; (edits = memmem(video.data, video.size, "edts", 4));)
        edits[0] = 'x';
    return video;
}

static struct bytes blind_render(const char *format, const char *query, struct bytes audio)
{
    return without_edits(media_from_render(format, query, audio));
}

static struct bytes blind_job(const char *format, const char *query, struct bytes audio)
{
    return without_edits(media_from_job(format, query, audio));
}

START_TEST(picture_and_sound_are_in_step_with_or_without_edit_lists)
{
    phosphord_start("");
    const char *format = with_encoder("mp4", _i);
    media_assert_in_step(media_from_job, format, 44100, "24000/1001", 1.5, 2.04);
    media_assert_in_step(blind_job, format, 48000, "60", 0.3, 1.202);
    media_assert_in_step(blind_render, format, 48000, "30", 0, 1.202);
}
END_TEST

/* The index, or the fragments' flags, against the frames themselves. */
START_TEST(a_player_can_seek_to_key_frames_at_most_two_seconds_apart)
{
    phosphord_start("");
    struct bytes wav = sound_wav(sound_loop(8000, 2, 6), 1);
    const char *query = with_encoder(SIZE "&fps=25&start=0.28", _i % 2);
    struct bytes video = (_i / 2 ? media_from_job : media_from_render)("mp4", query, wav);
    struct film whole = film_from_rgb(media_pixels(video, "rgb24"), 96, 64, 3);
    ck_assert_int_eq(whole.count, 143);

    const char *listed = media_probe_all(video, "v", "packet=flags", "-fflags +noparse+nofillin");
    const char *real = media_probe_all(video, "v", "frame=key_frame", "-fflags +noparse+nofillin");
    for (int frame = 0, last_key = 0; frame < whole.count; frame++) {
        ck_assert_int_eq(*listed == 'K', *real == '1');
        last_key = *listed == 'K' ? frame : last_key;
        ck_assert_int_lt(frame - last_key, 50);
        listed = strchr(listed, '\n') + 1;
        real = strchr(real, '\n') + 1;
    }
}
END_TEST

enum {
    PACKET = 1024,
    PIECE = 80 * PACKET, /* at the beginning of a video from the builtin encoder */
    SEAMS = 4,
};

/* Pure tones, which show an encoder that has not settled. They never repeat, so a packet out of
 * place shows too. */
static double chord(double time_s, int channel)
{
    return 0.6 * sin(2 * M_PI * (220.3 + 110.4 * channel) * time_s) +
           0.2 * sin(2 * M_PI * 701.7 * time_s);
}

static struct bytes chord_wav(int rate)
{
    struct sound sound = sound_silence(rate, 2, (SEAMS + 0.3) * PIECE / HEARD_RATE + 1);
    for (size_t i = 0; i < 2 * sound.count; i++) {
        size_t sample = i / 2;
        sound.values[i] = chord((double)sample / rate, (int)(i % 2));
    }
    return sound_wav(sound, 1);
}

/* In dB of full scale. The video starts at 1 s. */
static double error_of_packet(struct heard heard, size_t packet)
{
    double sum = 0;
    for (size_t k = packet * PACKET; k < (packet + 1) * PACKET; k++)
        for (int c = 0; c < 2; c++)
            sum += pow(heard.values[2 * k + c] - chord(1 + (double)k / HEARD_RATE, c), 2);
    return 10 * log10(sum / (2 * PACKET));
}

START_TEST(no_seam_can_be_found_in_the_sound)
{
    static const int RATES[] = {48000, 96000, 22051};
    phosphord_start("--threads 4");
    struct heard heard = media_sound(media_from_job(
        "mp4", SIZE "&fps=2&start=1&upsample=1&encoder=builtin", chord_wav(RATES[_i])));
    ck_assert_uint_gt(heard.count, SEAMS * PIECE + 20 * PACKET);

    double at_seams = -INFINITY, elsewhere = -INFINITY;
    for (size_t packet = 20; packet < SEAMS * PIECE / PACKET + 16; packet++) {
        double *worst = (packet + 2) % (PIECE / PACKET) < 16 ? &at_seams : &elsewhere;
        *worst = fmax(*worst, error_of_packet(heard, packet));
    }
    ck_assert_double_lt(elsewhere, -40);
    ck_assert_double_lt(at_seams, elsewhere + 1);
}
END_TEST

/* Oscilloscope music is full of these, and ffmpeg's quicker AAC coder distorts them. */
START_TEST(a_loud_pure_tone_keeps_its_shape)
{
    struct sound sound = sound_silence(HEARD_RATE, 2, 1);
    for (size_t k = 0; k < sound.count; k++)
        sound.values[2 * k] = sound.values[2 * k + 1] = 0.9 * sin(2 * M_PI * 440 * k / HEARD_RATE);
    phosphord_start("");
    struct heard heard = media_sound(media_from_job("mp4", SIZE "&fps=2", sound_wav(sound, 1)));
    double error = 0;
    for (size_t i = 2 * sound.count / 4; i < 2 * sound.count * 3 / 4; i++)
        error += pow(heard.values[i] - sound.values[i], 2) / (double)sound.count;
    ck_assert_double_lt(sqrt(error), 0.02);
}
END_TEST

START_TEST(no_byte_depends_on_how_many_children_encode_the_sound)
{
    const char *query = SIZE "&fps=5&encoder=builtin";
    struct bytes wav = sound_wav(sound_loop(8000, 2, 6), 1);
    phosphord_start("--threads 1 --max-ffmpeg 1");
    struct bytes alone = media_from_render("mp4", query, wav);
    phosphord_stop(SIGTERM);
    phosphord_start("--threads 8 --max-ffmpeg 1");
    struct bytes together = media_from_render("mp4", query, wav);
    ck_assert_uint_eq(alone.size, together.size);
    ck_assert_mem_eq(alone.data, together.data, alone.size);
}
END_TEST

SUITE(mp4)
{
    if (!media_installed("the tests of mp4"))
        return;
    phosphord_look_after(tests);
    tcase_add_test(tests, auto_is_builtin_on_a_gpu_for_draft_and_good_and_else_x264);
    tcase_add_test(tests, a_job_names_its_encoder_for_good_and_keeps_the_setting_as_it_was_given);
    tcase_add_loop_test(tests, a_higher_crf_gives_a_smaller_file, 0,
                        2 + media_daemon_has_opus("crf in webm"));
    tcase_add_loop_test(tests, picture_and_sound_are_in_step_with_or_without_edit_lists, 0, 2);
    tcase_add_loop_test(tests, a_player_can_seek_to_key_frames_at_most_two_seconds_apart, 0, 4);
    tcase_add_loop_test(tests, no_seam_can_be_found_in_the_sound, 0, 3);
    tcase_add_test(tests, a_loud_pure_tone_keeps_its_shape);
    tcase_add_test(tests, no_byte_depends_on_how_many_children_encode_the_sound);
}
