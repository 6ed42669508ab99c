/* Audio that ffmpeg reads for the daemon. */
#include "tests/e2e/e2e.h"
#include "tests/support/media.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>

#define PICTURES "-f lavfi -i color=s=16x16:r=5:d=3 "

static struct bytes seconds_of_wav(int seconds)
{
    return sound_wav(clip(), 10 * seconds);
}

static int frames_in(const struct answer *answer)
{
    ASSERT_STATUS(answer, 200);
    return (int)strtol(http_header(answer, "Phosphor-Frames"), NULL, 10);
}

START_TEST(every_lossy_file_and_video_gives_its_whole_length_and_the_same_figure)
{
    static const char *const KINDS[] = {
        "-c:a libvorbis -q:a 8 -f ogg",
        "-b:a 256k -f opus",
        "-b:a 256k -f mp3",
        "-q:a 0 -write_xing 0 -f mp3", /* VBR without a header */
        "-b:a 256k -f ipod",           /* an M4A with its index last */
        "-b:a 256k -c:a libmp3lame -f wav",
        PICTURES "-b:a 256k -f mp4",
        PICTURES "-b:a 256k -f webm",
        PICTURES "-b:a 256k -f avi",
        PICTURES "-b:a 256k -c:v libx264 -f mpegts",
    };
    phosphord_start("");
    /* An ellipse, after silence that makes a bit rate vary widely. */
    struct sound sound = sound_silence(48000, 2, 3);
    for (size_t k = sound.count / 2; k < sound.count; k++) {
        sound.values[2 * k] = 0.8 * sin(k * 0.05);
        sound.values[2 * k + 1] = 0.4 * cos(k * 0.05);
    }
    struct bytes wav = sound_wav(sound, 1);
    const char *path = SMALL "&fps=2&glow=0";
    struct lit due = still_lit(film_of(HTTP(path, .body = wav)).frames[4], 20);

    EACH (kind, KINDS) {
        struct answer *answer = HTTP(path, .body = media_convert(wav, *kind));
        ck_assert_str_eq(http_header(answer, "Phosphor-Warning"), "");
        ck_assert(frames_in(answer) == 6 || frames_in(answer) == 7); /* the codec may pad it */
        struct lit got = still_lit(film_of(answer).frames[4], 20);
        int off = abs(got.left - due.left) + abs(got.right - due.right) + abs(got.top - due.top) +
                  abs(got.bottom - due.bottom);
        ck_assert_msg(off <= 4, "%s: off by %d pixels", *kind, off);
    }
}
END_TEST

START_TEST(lossless_files_that_libsndfile_cannot_read_give_the_same_frames)
{
    static const char *const KINDS[] = {"-seekable 0 -f flac" /* of unknown length */,
                                        "-c:a alac -f ipod", "-c:a flac -f matroska", "-f caf"};
    phosphord_start("");
    EACH (kind, KINDS)
        ASSERT_IS_CLIP(HTTP(SMALL, .body = media_convert(clip_wav(), *kind)), *kind);
}
END_TEST

/* Appends a number of `count` bits. `used` counts those of the last byte. */
static void put_bits(struct bytes *bytes, int *used, int64_t value, int count)
{
    while (count-- > 0) {
        if (*used == 0)
            bytes_add(bytes, "", 1);
        ((uint8_t *)bytes->data)[bytes->size - 1] |= (value >> count & 1) << (7 - *used);
        *used = (*used + 1) % 8;
    }
}

static void put_checksum(struct bytes *frame, int width, unsigned polynomial)
{
    unsigned sum = 0;
    for (size_t bit = 0; bit < frame->size * 8; bit++) {
        bool carry = ((sum >> (width - 1)) ^ ((uint8_t)frame->data[bit / 8] >> (7 - bit % 8))) & 1;
        sum = (sum << 1) ^ (carry ? polynomial : 0);
    }
    put_bits(frame, &(int){0}, sum, width);
}

/* The clip as one uncompressed FLAC frame, since neither ffmpeg nor libsndfile writes such depths.
 */
static struct bytes clip_flac(int depth)
{
    struct sound sound = clip();
    int64_t count = (int64_t)sound.count;
    struct bytes file = bytes_of("fLaC"), frame = {0};
    int used = 0;
    const int64_t stream_info[][2] = {{0x80000022, 32}, {count, 16}, {count, 16},    {0, 48},
                                      {sound.rate, 20}, {1, 3},      {depth - 1, 5}, {count, 36},
                                      {0, 64},          {0, 64}};
    EACH (field, stream_info)
        put_bits(&file, &used, (*field)[0], (int)(*field)[1]);

    put_bits(&frame, &used,
             0xfff87a1000 | (depth == 12   ? 2
                             : depth == 20 ? 5
                                           : 7)
                                << 9,
             40); /* 48 kHz stereo */
    put_bits(&frame, &used, count - 1, 16);
    put_checksum(&frame, 8, 0x07);
    for (int channel = 0; channel < 2; channel++) {
        put_bits(&frame, &used, 2, 8); /* verbatim */
        for (int64_t k = 0; k < count; k++)
            put_bits(&frame, &used,
                     (int64_t)(sound.values[2 * k + channel] * (double)(INT64_C(1) << (depth - 1))),
                     depth);
    }
    put_checksum(&frame, 16, 0x8005);
    bytes_add(&file, frame.data, frame.size);
    return file;
}

START_TEST(flac_of_12_or_20_bits_gives_the_same_frames)
{
    phosphord_start("");
    ASSERT_IS_CLIP(HTTP(SMALL, .body = clip_flac(12)), "12 bits");
    ASSERT_IS_CLIP(HTTP(SMALL, .body = clip_flac(20)), "20 bits");
}
END_TEST

START_TEST(flac_of_32_bits_gives_the_same_frames_or_is_refused_by_its_depth)
{
    phosphord_start("");
    struct answer *answer = HTTP(SMALL, .body = clip_flac(32));
    if (answer->status == 200)
        ASSERT_IS_CLIP(answer, "32 bits");
    else
        ASSERT_PROBLEM(answer, 415, NULL, "32 bits, which needs ffmpeg 6");
}
END_TEST

START_TEST(a_cut_file_gives_what_it_holds_with_a_warning)
{
    static const char *const KINDS[] = {
        "-c:a libvorbis -f ogg", "-f opus", "-f mp3", "-f webm", "-movflags faststart -f ipod",
        "-seekable 0 -f flac"};
    phosphord_start("");
    EACH (kind, KINDS) {
        struct bytes file = media_convert(seconds_of_wav(5), *kind);
        file.size = file.size * 97 / 100;
        struct answer *answer = HTTP(SMALL "&fps=10", .body = file);
        ASSERT_HOLDS(http_header(answer, "Phosphor-Warning"), "ends early");
        ck_assert_msg(frames_in(answer) >= 39 && frames_in(answer) <= 50, "%s", *kind);
    }
}
END_TEST

START_TEST(a_file_without_readable_sound_is_refused_with_the_cause)
{
    phosphord_start("");
    struct bytes mute = media_convert(clip_wav(), PICTURES "-an -f mp4");
    ASSERT_PROBLEM(HTTP(SMALL, .body = mute), 415, NULL, "no sound track");
    struct bytes cut = media_convert(seconds_of_wav(1), "-f ipod");
    cut.size /= 2;
    ASSERT_PROBLEM(HTTP(SMALL, .body = cut), 415, NULL, "lost its index");
}
END_TEST

START_TEST(a_playlist_opens_no_file)
{
    phosphord_start("");
    const char *song = lasting_text("%s/song.mp3", phosphord_state_dir());
    struct bytes mp3 = media_convert(clip_wav(), "-f mp3");
    bytes_to_file(mp3, song);
    int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    ck_assert_int_ge(inotify_add_watch(watch, song, IN_OPEN), 0);

    const char *const playlists[] = {
        lasting_text("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n%s\n#EXT-X-ENDLIST\n", song),
        lasting_text("ffconcat version 1.0\nfile '%s'\n", song),
    };
    EACH (playlist, playlists)
        ASSERT_PROBLEM(HTTP(SMALL, .body = bytes_of(*playlist)), 415, NULL, "not audio");
    ASSERT_PROBLEM(HTTP(SMALL, .body = bytes_of(playlists[1])), 415, NULL, "playlist");

    struct inotify_event event;
    ck_assert_int_eq(read(watch, &event, sizeof event), -1);
    bytes_of_file(song);
    ck_assert_int_gt(read(watch, &event, sizeof event), 0); /* it would have been seen */
}
END_TEST

START_TEST(converted_audio_is_held_to_the_limits)
{
    phosphord_start("--max-audio-seconds 40 --max-channels 2 --max-state 20M");
    const char *path = SMALL "&format=png", *packed = "-c:a flac -f matroska";
    struct bytes at_limit = media_convert(seconds_of_wav(40), packed);
    ASSERT_STATUS(HTTP(path, .body = at_limit), 200);
    struct bytes slow = sound_wav(sound_loop(8000, 2, 1), 41);
    ASSERT_PROBLEM(HTTP(path, .body = media_convert(slow, packed)), 413, NULL,
                   "--max-audio-seconds");
    struct bytes wide = sound_wav(sound_loop(8000, 6, 1), 1);
    ASSERT_PROBLEM(HTTP(path, .body = media_convert(wide, packed)), 413, NULL, "--max-channels");
    struct bytes large = sound_wav(sound_silence(192000, 2, 1), 20);
    ASSERT_PROBLEM(HTTP(path, .body = media_convert(large, packed)), 507, NULL, "--max-state");
    WAIT_UNTIL(HTTP(path, .body = at_limit)->status == 200);
}
END_TEST

START_TEST(converted_audio_is_heard_in_the_video)
{
    phosphord_start("--max-ffmpeg 1");
    struct bytes m4a = media_convert(clip_wav(), "-c:a alac -f ipod");
    struct answer *answer = HTTP(SMALL "&format=mov", .body = m4a);
    ASSERT_STATUS(answer, 200);
    struct heard got = media_sound(answer->body), due = media_sound(clip_wav());
    ck_assert_uint_eq(got.count, due.count);
    ck_assert_int_eq(memcmp(got.values, due.values, 2 * due.count * sizeof(float)), 0);
}
END_TEST

SUITE(converted)
{
    if (!media_installed("the tests of compressed audio"))
        return;
    phosphord_look_after(tests);
    tcase_add_test(tests, every_lossy_file_and_video_gives_its_whole_length_and_the_same_figure);
    tcase_add_test(tests, lossless_files_that_libsndfile_cannot_read_give_the_same_frames);
    tcase_add_test(tests, flac_of_12_or_20_bits_gives_the_same_frames);
    tcase_add_test(tests, flac_of_32_bits_gives_the_same_frames_or_is_refused_by_its_depth);
    tcase_add_test(tests, a_cut_file_gives_what_it_holds_with_a_warning);
    tcase_add_test(tests, a_file_without_readable_sound_is_refused_with_the_cause);
    tcase_add_test(tests, a_playlist_opens_no_file);
    tcase_add_test(tests, converted_audio_is_held_to_the_limits);
    tcase_add_test(tests, converted_audio_is_heard_in_the_video);
}
