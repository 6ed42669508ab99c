/* A file's time and sound are those that a player would play, and what is left out is named. */
#include "tests/e2e/e2e.h"
#include "tests/support/media.h"

#include <math.h>
#include <stdlib.h>

#define TINY "/v1/render?width=32&height=32&tau_ms=0&glow=0&intensity=20"
#define PICTURES "-f lavfi -i color=s=16x16:r=10:d=2"

/* A circle from `from_s` to `to_s`, in a second and a half of silence. */
static struct bytes beep(double from_s, double to_s)
{
    struct sound sound = sound_silence(48000, 2, 1.5);
    for (size_t k = (size_t)(from_s * 48000); k < (size_t)(to_s * 48000); k++) {
        sound.values[2 * k] = 0.7 * sin(k * 0.065);
        sound.values[2 * k + 1] = 0.7 * cos(k * 0.065);
    }
    return sound_wav(sound, 1);
}

static bool has_circle(struct still frame)
{
    struct lit lit = still_lit(frame, 60);
    return lit.count > 0 && lit.bottom - lit.top > 14 && lit.right - lit.left > 14;
}

static int first_circle(const struct answer *answer)
{
    struct film film = film_of(answer);
    int frame = 0;
    while (frame < film.count && !has_circle(film.frames[frame]))
        frame++;
    return frame;
}

static struct bytes joined(struct bytes first, struct bytes second)
{
    struct bytes both = {0};
    bytes_add(&both, first.data, first.size);
    bytes_add(&both, second.data, second.size);
    return both;
}

/* Time */

static struct bytes late_film(const char *how)
{
    struct bytes wav = beep(1.005, 1.1);
    return media_convert(
        wav, lasting_text(PICTURES " -itsoffset 0.5 -i %s -map 1 -map 2 %s", media_path(wav), how));
}

START_TEST(a_sound_track_that_starts_late_keeps_its_time)
{
    static const char *const KINDS[] = {"-f mp4", "-c:a flac -f matroska", "-f webm",
                                        "-c:a pcm_s16le -f mov", "-f mpegts"};
    phosphord_start("");
    EACH (kind, KINDS) {
        struct answer *answer = HTTP(TINY, .body = late_film(*kind));
        ck_assert_str_eq(warning_of(answer), "");
        ck_assert_msg(first_circle(answer) == 90, "%s: frame %d", *kind, first_circle(answer));
    }
    struct heard heard = media_sound(HTTP(TINY "&format=mov", .body = late_film(KINDS[1]))->body);
    size_t first = 0;
    while (first < heard.count && heard.values[2 * first + 1] == 0)
        first++;
    ck_assert_double_eq_tol((double)first / HEARD_RATE, 1.505, 0.001);
}
END_TEST

START_TEST(a_late_start_counts_towards_the_longest_audio)
{
    phosphord_start("--max-audio-seconds 10");
    struct bytes wav = clip_wav();
    const char *how =
        lasting_text(PICTURES " -itsoffset 11 -i %s -map 1 -map 2 -f matroska", media_path(wav));
    ASSERT_PROBLEM(HTTP(TINY, .body = media_convert(wav, how)), 413, NULL, "--max-audio-seconds");
}
END_TEST

START_TEST(a_gap_in_the_sound_is_silence)
{
    phosphord_start("");
    const char *how = "-af aselect=not(between(t\\,0.3\\,0.8)) -c:a pcm_s16le -f matroska";
    ck_assert_int_eq(first_circle(HTTP(TINY, .body = media_convert(beep(1.005, 1.1), how))), 60);
}
END_TEST

START_TEST(files_that_were_joined_keep_their_lengths_and_their_stereo)
{
    static const char *const PAIRS[][2] = {
        {"-ar 32000 -c:a libvorbis -f ogg", "-c:a libvorbis -f ogg"},
        {"-ac 1 -c:a libvorbis -f ogg", "-c:a libvorbis -f ogg"},
        {"-ac 1 -ar 32000 -f mp2", "-f mp2"},
    };
    phosphord_start("--max-ffmpeg 1");
    EACH (pair, PAIRS) {
        struct bytes file = joined(media_convert(beep(0, 0), (*pair)[0]),
                                   media_convert(beep(1.005, 1.4), (*pair)[1]));
        struct answer *answer = HTTP(TINY "&fps=10&map=xy", .body = file);
        ck_assert_msg(first_circle(answer) == 25, "%s: %d", (*pair)[0], first_circle(answer));
        ck_assert_int_le(film_of(answer).count, 31);
    }
    struct bytes mono = media_convert(clip_wav(), "-ac 1 -f opus");
    struct bytes both = joined(mono, media_convert(clip_wav(), "-f opus"));
    ASSERT_HOLDS(warning_of(HTTP(TINY, .body = both)), "gains channels");
    ck_assert_str_eq(warning_of(HTTP(TINY, .body = joined(mono, mono))), "");
}
END_TEST

/* Sound */

START_TEST(the_default_track_is_used_and_the_others_are_named)
{
    phosphord_start("");
    for (int chosen = 0; chosen < 2; chosen++) {
        const char *how = lasting_text("-i %s -map 0 -map 1 -c:a flac -disposition:a:%d default "
                                       "-disposition:a:%d 0 -f matroska",
                                       media_path(beep(1.005, 1.1)), chosen, !chosen);
        struct answer *answer = HTTP(TINY, .body = media_convert(beep(0.505, 0.6), how));
        ck_assert_int_eq(first_circle(answer), chosen ? 60 : 30);
        ASSERT_HOLDS(warning_of(answer),
                     lasting_text("2 sound tracks, and only number %d", chosen + 1));
    }
}
END_TEST

/* Each channel is a tone of its own level, in one phase: 1/4, 1/8, 1/16 and so on. */
static struct bytes with_layout(int channels, const char *layout, const char *how)
{
    struct sound sound = sound_silence(48000, channels, 0.2);
    for (size_t i = 0; i < sound.count * channels; i++)
        sound.values[i] =
            ldexp(sin((double)(int)(i / channels) * M_PI / 240), -2 - (int)(i % channels));
    const char *label = layout ? lasting_text("-af channelmap=channel_layout=%s ", layout) : "";
    struct bytes wav = sound_wav(sound, 1);
    return how ? media_convert(wav, lasting_text("%s%s", label, how)) : wav;
}

static void assert_levels(struct bytes file, const char *query, double left, double right)
{
    struct heard heard = media_sound(
        media_from_render("mov", lasting_text("width=96&height=64&fps=5%s", query), file));
    ck_assert_int_eq(heard.channels, 2);
    ck_assert_double_eq_tol(heard.values[2 * 120], left, 1e-3);
    ck_assert_double_eq_tol(heard.values[2 * 120 + 1], right, 1e-3);
}

START_TEST(surround_sound_is_mixed_to_stereo_unless_a_map_is_given)
{
    static const char *const KINDS[] = {"-f wav", "-f flac", "-f wv", "-f aiff", "-f w64"};
    phosphord_start("");
    double centre = M_SQRT1_2 / 16;
    EACH (kind, KINDS) {
        struct bytes file = with_layout(6, "5.1", *kind);
        assert_levels(file, "", 0.25 + centre + M_SQRT1_2 / 64, 0.125 + centre + M_SQRT1_2 / 128);
        ASSERT_HOLDS(warning_of(HTTP(TINY, .body = file)), "mixed to stereo");
    }
    assert_levels(with_layout(4, "4.0", "-f flac"), "", 0.25 + centre + 0.5 / 32,
                  0.125 + centre + 0.5 / 32);
    assert_levels(with_layout(6, "5.1", "-f wav"), "&map=xyz", 0.25, 0.125);
}
END_TEST

START_TEST(a_split_or_a_layers_map_draws_the_channels_of_surround_sound_as_they_are)
{
    phosphord_start("");
    struct bytes file = with_layout(6, "5.1", "-f wav");
    double centre = M_SQRT1_2 / 16;
    static const char *const PICKS[] = {
        "&split=true", "&trigger_channel=3",
        "&layers=%5B%7B%22type%22:%22scope%22,%22map%22:%22--y%22%7D%5D"};
    EACH (pick, PICKS)
        assert_levels(file, *pick, 0.25 + centre + M_SQRT1_2 / 64,
                      0.125 + centre + M_SQRT1_2 / 128);
    ck_assert_str_eq(warning_of(HTTP(SMALL "&split=true&labels=false", .body = file)), "");

    const char *warnings = warning_of(
        HTTP(SMALL, .files = FILES({"stem", "a", file}, {"stem", "b", file}),
             .form = {"layers=[{\"type\": \"scope\", \"source\": \"stem1\", \"map\": \"----xy\"},"
                      "{\"type\": \"scope\", \"source\": \"stem2\"}]"}));
    ASSERT_HOLDS(warnings, "stem2 (b): the audio has 6 channels for surround speakers");
    ck_assert_ptr_null(strstr(warnings, "stem1"));
}
END_TEST

START_TEST(a_z_or_colour_channel_is_never_heard)
{
    const struct bytes files[] = {
        with_layout(3, "3.0", "-f wav"), with_layout(3, "3.0", "-f flac"),
        with_layout(3, "3.0", "-f wv"),  with_layout(5, "5.0(side)", "-f flac"),
        with_layout(6, NULL, NULL),      with_layout(6, NULL, "-c:a copy -f matroska"),
    };
    phosphord_start("");
    EACH (file, files)
        assert_levels(*file, "", 0.25, 0.125);
}
END_TEST

START_TEST(a_picture_of_silence_from_a_file_with_sound_gets_a_warning)
{
    struct sound left = clip(), opposed = clip(), unlit = sound_loop(48000, 3, 0.1);
    for (size_t k = 0; k < left.count; k++) {
        left.values[2 * k + 1] = unlit.values[3 * k + 2] = 0;
        opposed.values[2 * k + 1] = -opposed.values[2 * k];
    }
    const struct {
        const char *query;
        struct bytes file;
        const char *words;
    } cases[] = {
        {"&mode=sweep", sound_wav(left, 1), "but channel 1 is not"},
        {"&map=-y", sound_wav(left, 1), "but channel 1 is not"},
        {"&mix=true", sound_wav(opposed, 1), "silent from 0 to 0.1 s"},
        {"&map=xyz", sound_wav(unlit, 1), "the trace is dark"},
        {"&format=png", beep(1, 1.1), "there is sound at 1 s"},
        {"&start=1.2", beep(1, 1.1), "there is sound at 1 s"},
        {"", beep(1, 1.1), NULL},
        {"", beep(0, 0), NULL},
        {"", sound_wav(left, 1), NULL},
    };
    phosphord_start("");
    EACH (c, cases) {
        const char *warning = warning_of(HTTP(lasting_text(TINY "%s", c->query), .body = c->file));
        if (c->words)
            ASSERT_HOLDS(warning, c->words);
        else
            ck_assert_str_eq(warning, "");
    }
}
END_TEST

/* Files */

static struct bytes raw_bytes(const char *bytes, size_t size, size_t zeros)
{
    struct bytes all = {0};
    bytes_add(&all, bytes, size);
    bytes_add(&all, lasting_alloc(zeros + 1), zeros);
    return all;
}

#define RAW(text, zeros) raw_bytes(text, sizeof(text) - 1, zeros)

START_TEST(sloppy_tags_are_no_damage)
{
    struct bytes mp3 = media_convert(beep(0, 1), "-id3v2_version 0 -f mp3");
    struct bytes empty_field = RAW("ID3\3\0\0\0\0\0\13TCOM\0\0\0\1\0\0\1", 0);
    const struct bytes files[] = {
        joined(empty_field, mp3),
        joined(RAW("ID3\3\0\0\0\0\0\60APIC\0\0\0\46\0\0\0image/png\0\3\0\xff\xd8\xff\xe0", 21),
               mp3),
        joined(mp3, RAW("LYRICSBEGININD0000211000021LYRICS200TAG", 125)),
        joined(mp3, empty_field),
        joined(mp3, RAW("", 3000)),
    };
    phosphord_start("");
    EACH (file, files) {
        const char *warning = warning_of(HTTP(TINY "&fps=2", .body = *file));
        ck_assert_msg(!*warning, "file %d: %s", (int)(file - files), warning);
    }
}
END_TEST

START_TEST(an_unfinished_download_gives_what_has_come_with_a_warning)
{
    static const char *const KINDS[] = {
        "-movflags faststart -f ipod", "-f mp3", "-f flac", "-f opus", "-f webm", "-f wv"};
    phosphord_start("");
    EACH (kind, KINDS) {
        struct bytes file = media_convert(sound_wav(clip(), 80), *kind);
        memset(file.data + file.size / 4, 0, file.size - file.size / 4);
        struct answer *answer = HTTP(TINY "&fps=10", .body = file);
        ck_assert_msg(strstr(warning_of(answer), "ends early"), "%s", *kind);
        ck_assert_msg(film_of(answer).count >= 9, "%s", *kind);
    }
}
END_TEST

START_TEST(more_containers_are_read)
{
    static const char *const LOSSLESS[] = {
        "-f tta",
        "-c:a pcm_s16le -f nut",
        "-c:a pcm_s16le -f voc",
        "-f sox",
        "-f ircam",
        "-f lavfi -i color=s=32x32:r=30:d=0.1 -c:a pcm_s16le -f mxf"};
    phosphord_start("");
    EACH (kind, LOSSLESS)
        ASSERT_IS_CLIP(HTTP(SMALL, .body = media_convert(clip_wav(), *kind)), *kind);
    ck_assert_int_eq(first_circle(HTTP(TINY "&fps=10", .body = media_convert(beep(1.03, 1.1),
                                                                             "-strict -2 -f dts"))),
                     10);
}
END_TEST

SUITE(playback)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, a_picture_of_silence_from_a_file_with_sound_gets_a_warning);
    if (!media_installed("the tests of files as a player reads them"))
        return;
    tcase_add_test(tests, a_sound_track_that_starts_late_keeps_its_time);
    tcase_add_test(tests, a_late_start_counts_towards_the_longest_audio);
    tcase_add_test(tests, a_gap_in_the_sound_is_silence);
    tcase_add_test(tests, files_that_were_joined_keep_their_lengths_and_their_stereo);
    tcase_add_test(tests, the_default_track_is_used_and_the_others_are_named);
    tcase_add_test(tests, surround_sound_is_mixed_to_stereo_unless_a_map_is_given);
    tcase_add_test(tests, a_split_or_a_layers_map_draws_the_channels_of_surround_sound_as_they_are);
    tcase_add_test(tests, a_z_or_colour_channel_is_never_heard);
    tcase_add_test(tests, sloppy_tags_are_no_damage);
    tcase_add_test(tests, an_unfinished_download_gives_what_has_come_with_a_warning);
    tcase_add_test(tests, more_containers_are_read);
}
