/* Audio as programs really save it. */
#include "tests/e2e/e2e.h"

#include <math.h>
#include <sndfile.h>

START_TEST(every_lossless_file_gives_the_same_frames)
{
    static const int FORMATS[] = {
        SF_FORMAT_WAV | SF_FORMAT_PCM_U8,   SF_FORMAT_WAV | SF_FORMAT_PCM_16,
        SF_FORMAT_WAV | SF_FORMAT_PCM_24,   SF_FORMAT_WAV | SF_FORMAT_PCM_32,
        SF_FORMAT_WAV | SF_FORMAT_FLOAT,    SF_FORMAT_WAV | SF_FORMAT_DOUBLE,
        SF_FORMAT_WAVEX | SF_FORMAT_PCM_24, SF_FORMAT_WAVEX | SF_FORMAT_FLOAT,
        SF_FORMAT_RF64 | SF_FORMAT_PCM_16,  SF_FORMAT_WAV | SF_FORMAT_PCM_24 | SF_ENDIAN_BIG,
        SF_FORMAT_AIFF | SF_FORMAT_PCM_16,  SF_FORMAT_AIFF | SF_FORMAT_PCM_24,
        SF_FORMAT_AIFF | SF_FORMAT_FLOAT,   SF_FORMAT_FLAC | SF_FORMAT_PCM_16,
        SF_FORMAT_FLAC | SF_FORMAT_PCM_24,
    };
    phosphord_start("");
    EACH (format, FORMATS)
        ASSERT_IS_CLIP(HTTP(SMALL, .body = sound_file(clip(), *format)),
                       lasting_text("format %#x", *format));
}
END_TEST

static void set_size(struct bytes wav, size_t at, uint32_t size)
{
    size = htole32(size);
    memcpy(wav.data + at, &size, sizeof size);
}

START_TEST(tags_before_and_after_the_samples_are_not_drawn)
{
    static const char TAGS[] = "LIST\x12\0\0\0INFOINAM\x05\0\0\0song\0\0"
                               "odd \x03\0\0\0abc"; /* and the NUL pads it */
    phosphord_start("");
    struct bytes plain = clip_wav(), tagged = {0};
    size_t data_at = WAV_HEADER_SIZE - 8;
    bytes_add(&tagged, plain.data, data_at);
    bytes_add(&tagged, TAGS, sizeof TAGS);
    bytes_add(&tagged, plain.data + data_at, plain.size - data_at);
    bytes_add(&tagged, TAGS, sizeof TAGS);
    set_size(tagged, WAV_RIFF_SIZE_AT, tagged.size - 8);
    ASSERT_IS_CLIP(HTTP(SMALL, .body = tagged), "a tagged WAV");
}
END_TEST

START_TEST(a_piped_wav_is_read_to_its_end_whatever_its_header_claims)
{
    static const uint32_t SIZES[][2] = {{0, 0}, {36, 0}, {UINT32_MAX, UINT32_MAX}};
    phosphord_start("");
    EACH (sizes, SIZES) {
        struct bytes wav = clip_wav();
        set_size(wav, WAV_RIFF_SIZE_AT, (*sizes)[0]);
        set_size(wav, WAV_DATA_SIZE_AT, (*sizes)[1]);
        ASSERT_IS_CLIP(HTTP(SMALL, .body = wav, .chunked = true),
                       lasting_text("sizes %u and %u", (*sizes)[0], (*sizes)[1]));
    }
}
END_TEST

START_TEST(a_file_that_is_cut_short_gives_what_it_holds_with_a_warning)
{
    static const int FORMATS[] = {SF_FORMAT_WAV, SF_FORMAT_AIFF, SF_FORMAT_FLAC};
    phosphord_start("");
    struct sound sound = sound_loop(48000, 2, 1);
    struct film whole = film_of(HTTP(SMALL, .body = sound_wav(sound, 1)));
    EACH (format, FORMATS) {
        struct bytes file = sound_file(sound, *format | SF_FORMAT_PCM_16);
        file.size = file.size / 2 + 1;
        struct answer *answer = HTTP(SMALL, .body = file);
        struct film part = film_of(answer);
        ASSERT_HOLDS(http_header(answer, "Phosphor-Warning"), "ends early");
        ck_assert(part.count >= 24 && part.count <= 31); /* FLAC loses its last block */
        whole.count = part.count = 22;
        ck_assert_int_eq(film_difference(part, whole), 0);
    }
}
END_TEST

START_TEST(a_flac_that_is_damaged_in_the_middle_gives_true_frames_or_an_error)
{
    phosphord_start("");
    struct sound sound = sound_loop(48000, 2, 1);
    struct bytes flac = sound_file(sound, SF_FORMAT_FLAC | SF_FORMAT_PCM_16);
    flac.data[flac.size / 2] ^= 1;
    bytes_print(&flac, "TAG%125s", "an ID3v1 tag at the end is no damage");
    int refused = 0;
    for (int frame = 0; frame < 60; frame++) {
        const char *path = lasting_text(SMALL "&format=png&start=%f", frame / 60.0);
        struct answer *answer = HTTP(path, .body = flac);
        if (answer->status == 200) {
            struct answer *due = HTTP(path, .body = sound_wav(sound, 1));
            ck_assert_int_eq(
                still_difference(still_from_png(answer->body), still_from_png(due->body)), 0);
        } else {
            ASSERT_PROBLEM(answer, 415, NULL, "damaged");
            ck_assert(frame > 20 && frame < 50);
            refused++;
        }
    }
    ck_assert_int_gt(refused, 0);
}
END_TEST

START_TEST(raw_pcm_that_ends_inside_a_sample_gets_a_warning)
{
    phosphord_start("");
    struct bytes raw = sound_raw(clip(), "s16le");
    raw.size--;
    struct answer *answer = HTTP(SMALL "&encoding=s16le&rate=48000", .body = raw);
    ck_assert_int_eq(film_of(answer).count, 6);
    ASSERT_HOLDS(http_header(answer, "Phosphor-Warning"), "partial sample");
}
END_TEST

START_TEST(the_first_channel_goes_right_and_the_second_up)
{
    phosphord_start("");
    struct sound sound = sound_silence(48000, 2, 0.05);
    for (size_t k = 0; k < sound.count; k++)
        memcpy(sound.values + 2 * k, (double[]){0.75, 0.25}, 2 * sizeof(double));
    struct film film = film_of(HTTP(SMALL "&scale=1&glow=0&tau_ms=0", .body = sound_wav(sound, 1)));
    struct lit dot = still_lit(film.frames[1], 128);
    ck_assert_int_eq(dot.left + dot.right + 1, 2 * (48 + 24));
    ck_assert_int_eq(dot.top + dot.bottom + 1, 2 * (32 - 8));
}
END_TEST

START_TEST(mono_is_not_drawn_as_a_diagonal)
{
    phosphord_start("");
    struct bytes wav = sound_wav(sound_loop(48000, 1, 0.1), 1);
    struct lit upright =
        still_lit(film_of(HTTP(SMALL "&mode=xy&glow=0", .body = wav)).frames[3], 50);
    ck_assert(upright.right - upright.left < 6 && upright.bottom - upright.top > 40);
    struct lit swept = still_lit(film_of(HTTP(SMALL "&glow=0", .body = wav)).frames[3], 20);
    ck_assert_int_gt(swept.right - swept.left, 64); /* wider than any XY picture here */
}
END_TEST

START_TEST(channels_past_the_second_are_skipped_with_a_warning)
{
    phosphord_start("");
    struct answer *answer = HTTP(SMALL, .body = sound_wav(sound_loop(48000, 5, 0.1), 1));
    ASSERT_HOLDS(http_header(answer, "Phosphor-Warning"), "map=xyz");
    ck_assert_int_eq(film_difference(film_of(answer), film_of(HTTP(SMALL, .body = clip_wav()))), 0);
}
END_TEST

START_TEST(samples_that_are_not_finite_count_as_zero_with_a_warning)
{
    phosphord_start("");
    struct sound bad = clip(), zeroed = clip();
    const double values[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < bad.count * 2; i += 97) {
        bad.values[i] = values[i % 3];
        zeroed.values[i] = 0;
    }
    struct film due = film_of(HTTP(SMALL, .body = sound_wav(zeroed, 1)));
    const struct answer *answers[] = {
        HTTP(SMALL, .body = sound_file(bad, SF_FORMAT_WAV | SF_FORMAT_FLOAT)),
        HTTP(SMALL "&encoding=f64be&rate=48000", .body = sound_raw(bad, "f64be")),
    };
    for (int i = 0; i < 2; i++) {
        ASSERT_HOLDS(http_header(answers[i], "Phosphor-Warning"), "not finite");
        ck_assert_int_eq(film_difference(film_of(answers[i]), due), 0);
    }
}
END_TEST

START_TEST(huge_samples_leave_the_screen_and_spoil_no_later_frame)
{
    static const double HUGE_VALUES[] = {1e9, 1e30, 3.4e38, 1e300};
    phosphord_start("");
    const char *path = SMALL "&encoding=f64le&rate=48000&tau_ms=1";
    struct film due = film_of(HTTP(path, .body = sound_raw(clip(), "f64le")));
    EACH (huge, HUGE_VALUES) {
        struct sound sound = clip();
        for (int i = 0; i < 1000; i++)
            sound.values[i] = i % 3 ? *huge : -*huge;
        struct film film = film_of(HTTP(path, .body = sound_raw(sound, "f64le")));
        ck_assert_int_le(still_difference(film.frames[5], due.frames[5]), 1);
    }
}
END_TEST

/* An hour of GSM in a WAV, in which libsndfile cannot seek. */
static struct bytes long_unseekable_wav(void)
{
    struct bytes wav = sound_file(sound_loop(8000, 1, 0.08), SF_FORMAT_WAV | SF_FORMAT_GSM610);
    char *length = (char *)memmem(wav.data, wav.size, "data", 4) + 4;
    memset(length, 0, 4); /* as if it were piped */
    size_t header_size = length + 4 - wav.data;
    struct bytes blocks = {0};
    bytes_add(&blocks, length + 4, 130);
    wav.size = header_size;
    for (int i = 0; i < 3600 * 25 / 2; i++)
        bytes_add(&wav, blocks.data, blocks.size);
    return wav;
}

START_TEST(a_long_way_to_a_late_start_ends_when_its_client_hangs_up)
{
    phosphord_start("");
    struct answer *answer = HTTP_BEGIN(SMALL "&start=3590", .body = long_unseekable_wav());
    http_send_all(answer);
    WAIT_UNTIL(strstr(HTTP("/metrics")->body.data, "\nphosphord_queue_depth 1\n"));
    kill(phosphord_pid(), SIGSTOP);
    WAIT_UNTIL(proc_is_stopped(phosphord_pid()));
    double whole_way = proc_cpu_seconds(phosphord_pid()); /* the check has gone it once */
    http_hang_up(answer);
    kill(phosphord_pid(), SIGCONT);
    proc_wait_for_rest(phosphord_pid());
    ck_assert_double_lt(proc_cpu_seconds(phosphord_pid()) - whole_way, whole_way / 4);
}
END_TEST

SUITE(files)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, a_long_way_to_a_late_start_ends_when_its_client_hangs_up);
    tcase_add_test(tests, every_lossless_file_gives_the_same_frames);
    tcase_add_test(tests, tags_before_and_after_the_samples_are_not_drawn);
    tcase_add_test(tests, a_piped_wav_is_read_to_its_end_whatever_its_header_claims);
    tcase_add_test(tests, a_file_that_is_cut_short_gives_what_it_holds_with_a_warning);
    tcase_add_test(tests, a_flac_that_is_damaged_in_the_middle_gives_true_frames_or_an_error);
    tcase_add_test(tests, raw_pcm_that_ends_inside_a_sample_gets_a_warning);
    tcase_add_test(tests, the_first_channel_goes_right_and_the_second_up);
    tcase_add_test(tests, mono_is_not_drawn_as_a_diagonal);
    tcase_add_test(tests, channels_past_the_second_are_skipped_with_a_warning);
    tcase_add_test(tests, samples_that_are_not_finite_count_as_zero_with_a_warning);
    tcase_add_test(tests, huge_samples_leave_the_screen_and_spoil_no_later_frame);
}
