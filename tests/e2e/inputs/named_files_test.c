/* Files beside the audio and long settings, in every body; requests without audio; and the files
 * of a job. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"
#include "tests/support/media.h"

#include <sndfile.h>
#include <zlib.h>

#define RED "formula=r%3D1"
#define TWO_SOURCES                                                                                \
    "[{\"type\":\"scope\",\"source\":\"stem2\",\"box\":[0,0,0.5,1]},"                              \
    "{\"type\":\"scope\",\"source\":\"voice\",\"box\":[0.5,0,0.5,1]}]"

static struct bytes voice_wav(void)
{
    return sound_wav(sound_loop(8000, 2, 0.1), 1);
}

/* A picture of one colour, which the daemon draws itself. */
static struct bytes red_png(void)
{
    struct answer *answer = HTTP(SMALL "&scene=formula&" RED, .method = "POST");
    ASSERT_STATUS(answer, 200);
    return answer->body;
}

static const char *in_query(const char *text)
{
    struct bytes escaped = {0};
    for (; *text; text++)
        bytes_print(&escaped, "%%%02X", (unsigned char)*text);
    return escaped.data;
}

START_TEST(files_and_layers_give_the_same_frames_in_every_body)
{
    phosphord_start("");
    struct bytes stem = clip_wav(), voice = voice_wav();
    struct http_file files[] = {
        {"stem", "a.wav", voice}, {"stem", "b.wav", stem}, {"voice", "v.wav", voice}, {0}, {0}};
    struct film due = film_of(HTTP(SMALL, .files = files, .form = {"layers=" TWO_SOURCES}));
    ck_assert_int_lt(still_lit(due.frames[2], 100).left, 48);
    ck_assert_int_gt(still_lit(due.frames[2], 100).right, 48);

    struct answer *queried =
        HTTP(lasting_text(SMALL "&layers=%s", in_query(TWO_SOURCES)), .files = files);
    ck_assert_int_eq(film_difference(film_of(queried), due), 0);

    files[3] =
        (struct http_file){"layers", "layers.json", bytes_of("\xef\xbb\xbf" TWO_SOURCES "\r\n")};
    ck_assert_int_eq(film_difference(film_of(HTTP(SMALL, .files = files, .chunked = true)), due),
                     0);

    struct bytes json = {0};
    bytes_print(
        &json,
        "{\"settings\": {\"layers\": " TWO_SOURCES "}, \"files\": {\"stem\": [{\"data\": "
        "\"%s\"}, {\"name\": \"b.wav\", \"data\": \"%s\"}], \"Voice\": {\"data\": \"%s\"}}}",
        bytes_base64(voice).data, bytes_base64(stem).data, bytes_base64(voice).data);
    ck_assert_int_eq(film_difference(film_of(HTTP(SMALL, .body = json, .type = JSON)), due), 0);
}
END_TEST

static int red_of(const struct answer *answer)
{
    ASSERT_STATUS(answer, 200);
    return still_from_png(answer->body).pixels[0];
}

/* As Notepad saves it: a byte-order mark, and then two bytes a character. */
static struct bytes in_utf16(const char *latin1, bool is_big_endian)
{
    struct bytes text = bytes_of(is_big_endian ? "\xfe\xff" : "\xff\xfe");
    for (; *latin1; latin1++) {
        char unit[2] = {0};
        unit[is_big_endian] = *latin1;
        bytes_add(&text, unit, sizeof unit);
    }
    return text;
}

START_TEST(a_setting_may_come_from_a_file_of_utf16)
{
    phosphord_start("");
    struct http_file files[] = {{"formula", "f.txt", in_utf16("# caf\xe9\r\nr = data(1)\r\n", _i)},
                                {"data", "d.txt", in_utf16("1\r\n0.2\r\n", _i)},
                                {0}};
    ck_assert_int_eq(red_of(HTTP(SMALL "&scene=formula", .files = files)), 51);

    files[1].bytes.size--;
    ASSERT_PROBLEM(HTTP(SMALL "&scene=formula", .files = files), 400, "data", "save it as UTF-8");
    files[1].bytes = in_utf16("", _i);
    ck_assert_int_eq(red_of(HTTP(SMALL "&scene=formula", .files = files)), 0);
    bytes_add(&files[1].bytes, "\0\0", 2);
    ASSERT_PROBLEM(HTTP(SMALL "&scene=formula", .files = files), 400, "data", "save it as UTF-8");
}
END_TEST

START_TEST(a_curve_may_come_from_a_file)
{
    phosphord_start("");
    struct bytes curve = bytes_of("0.2@0\r\n1@9\r\n");
    ck_assert_int_eq(
        red_of(HTTP(SMALL "&scene=formula&formula=r%3D1",
                    .files = FILES({"opacity", "o.txt", curve}, {"gain", "g.txt", curve}))),
        51);
}
END_TEST

START_TEST(a_long_formula_and_long_data_arrive_whole)
{
    phosphord_start("");
    struct bytes data = {0}, formula = {0}, json = {0};
    for (int i = 0; i < 100000; i++)
        bytes_print(&data, "0.5, ");
    bytes_print(&data, "0.2");
    bytes_print(&formula, "#%060000d\r\nr = data(count - 1) * (count == 100001)", 0);
    ck_assert_int_eq(
        red_of(HTTP(SMALL "&scene=formula", .form = {lasting_text("data=%s", data.data),
                                                     lasting_text("formula=%s", formula.data)})),
        51);
    ck_assert_int_eq(
        red_of(HTTP(SMALL "&scene=formula",
                    .files = FILES({"data", "d.txt", data}, {"formula", "f.txt", formula}))),
        51);
    bytes_print(&json, "{\"settings\": {\"formula\": \"r = data(100000)\", \"data\": [%s]}}",
                data.data);
    ck_assert_int_eq(red_of(HTTP(SMALL "&scene=formula", .body = json, .type = JSON)), 51);
    ck_assert_int_eq(
        red_of(HTTP(lasting_text(SMALL "&scene=formula&formula=r%%3Ddata(2000)&data=%s",
                                 in_query(data.data + data.size - 10003)),
                    .method = "POST")),
        51);
}
END_TEST

START_TEST(the_cover_of_audio_is_found_whether_or_not_that_is_converted)
{
    if (!media_installed("embedded covers"))
        return;
    phosphord_start("");
    static const char *const FORMATS[] = {"flac", "mp3"};
    EACH (format, FORMATS) {
        struct bytes song = media_convert(
            clip_wav(),
            lasting_text("-i %s -map 0 -map 1 -c:v copy -disposition:v attached_pic -f %s",
                         media_path(red_png()), *format));
        const char *query = "&format=png&image=embedded&image_dim=0";
        ck_assert_int_eq(red_of(HTTP(lasting_text(SMALL "%s", query), .body = song)), 255);
        const char *id = POST_JOB(lasting_text(SMALL_JOB "%s", query), .body = song);
        ck_assert_int_eq(red_of(job_result(id)), 255);
        job_discard(id);
    }
    WAIT_UNTIL(stored_files() == 0);
}
END_TEST

START_TEST(a_file_that_nothing_uses_is_refused_by_its_name)
{
    phosphord_start("");
    static const char *const PATHS[] = {SMALL, SMALL_JOB, SMALL "&scene=isodynamic"};
    EACH (path, PATHS)
        ASSERT_PROBLEM(HTTP(*path, .files = FILES({"audio", "a.wav", clip_wav()},
                                                  {"cover", "b.png", bytes_of("never read")})),
                       400, "cover", "cover");
    ASSERT_PROBLEM(HTTP(SMALL, .files = FILES({"file", "a.wav", clip_wav()})), 400, "file",
                   "audio");
    ASSERT_PROBLEM(HTTP(SMALL, .files = FILES({"image", "a.png", red_png()})), 400, NULL,
                   "-F audio=@song.wav");
    WAIT_UNTIL(stored_files() == 0);
}
END_TEST

START_TEST(mistakes_with_curl_get_a_hint)
{
    static const char *const CASES[][3] = {
        {"stem=lead.wav", "stem", "-F stem=@lead.wav"},
        {"image=cover.jpg", "image", "-F image=@cover.jpg"},
        {"captions=talk.srt", "captions", "-F captions=@talk.srt"},
        {"layers=layers.json", "layers", "-F layers=@layers.json"},
        {"formula=rings.txt", "formula", "-F formula=@rings.txt"},
        {"data=values.csv", "data", "-F data=@values.csv"},
        {"title=@title.txt", "title", "-F 'title=<FILE'"},
    };
    phosphord_start("");
    EACH (given, CASES)
        ASSERT_PROBLEM(HTTP(SMALL, .body = clip_wav(), .form = {"audio=@a.wav", (*given)[0]}), 400,
                       (*given)[1], (*given)[2]);
    ASSERT_PROBLEM(HTTP(SMALL, .files = FILES({"stem", NULL, clip_wav()})), 400, "stem",
                   "-F stem=@lead.wav -F stem=@bass.wav");
    ASSERT_PROBLEM(HTTP(SMALL, .files = FILES({"stem", "Bass.wav", clip_wav()}),
                        .form = {"layers=[{\"type\": \"scope\", \"source\": \"Bass.wav\"}]"}),
                   400, "layers[0].source", "which is stem1");
    ASSERT_PROBLEM(HTTP(SMALL "&image=@cover.jpg", .body = clip_wav()), 400, "image",
                   "-F image=@cover.jpg");
    ASSERT_PROBLEM(
        HTTP(SMALL, .files = FILES({"audio", "a", clip_wav()}, {"audio", "b", clip_wav()})), 400,
        "audio", "-F stem=@");
    ASSERT_PROBLEM(
        HTTP(SMALL, .files = FILES({"image", "a", red_png()}, {"Image", "b", red_png()})), 400,
        "image", "two files");
    ASSERT_PROBLEM(HTTP(SMALL, .files = FILES({"stem", "a.wav", bytes_of("")})), 400, "stem",
                   "empty");
}
END_TEST

START_TEST(the_limits_count_all_files_together)
{
    phosphord_start("--max-body 50000");
    struct bytes wav = clip_wav();
    ASSERT_STATUS(HTTP(SMALL, .files = FILES({"stem", "a", wav}, {"stem", "b", wav})), 200);
    for (int chunked = 0; chunked < 2; chunked++)
        ASSERT_PROBLEM(
            HTTP(SMALL, .chunked = chunked,
                 .files = FILES({"audio", "m", wav}, {"stem", "a", wav}, {"stem", "b", wav})),
            413, NULL, "--max-body");
    phosphord_stop(SIGTERM);

    phosphord_start("--max-state 8M");
    struct bytes large = sound_wav(clip(), 160);
    job_result(POST_JOB(SMALL_JOB "&format=png", .files = FILES({"stem", "a", large})));
    ASSERT_STATUS(
        HTTP(SMALL_JOB "&format=png", .chunked = true,
             .files = FILES({"stem", "a", large}, {"stem", "b", large}, {"stem", "c", large})),
        507);
    WAIT_UNTIL(stored_files() == 1);
}
END_TEST

START_TEST(without_audio_a_formula_or_layers_make_one_png_or_the_duration_asked_for)
{
    phosphord_start("--max-audio-seconds 100");
    const char *layers = "layers=[{\"type\": \"formula\", \"formula\": \"r = frame / 255\"}]";
    ck_assert_int_eq(red_of(HTTP(SMALL "&start=1", .form = {layers})), 60);
    ck_assert_int_eq(film_of(HTTP(SMALL "&format=tar", .form = {layers})).count, 1);
    struct film film = film_of(HTTP(SMALL "&format=tar&start=1&duration=0.1", .form = {layers}));
    ck_assert_int_eq(film.count, 6);
    ck_assert_int_eq(film.frames[5].pixels[0], 65);

    const char *id = POST_JOB(SMALL_JOB "&scene=formula&" RED, .method = "POST");
    ck_assert_int_eq(red_of(job_result(id)), 255);
    ck_assert(json_is_null(json_object_get(job_json(id), "audio")));

    ASSERT_PROBLEM(HTTP(SMALL "&format=tar&duration=101", .form = {layers}), 413, "duration",
                   "--max-audio-seconds");
    ASSERT_STATUS(HTTP(SMALL, .form = {"layers=[{\"type\": \"scope\"}]"}), 400);
}
END_TEST

START_TEST(a_video_without_audio_is_silent)
{
    static const char *const FORMATS[] = {"mov", "mp4", "webm"};
    if (!media_installed("silent videos") || (_i == 2 && !media_daemon_has_opus("a silent webm")))
        return;
    phosphord_start("");
    const char *query = lasting_text("&scene=formula&%s&fps=10&format=%s", RED, FORMATS[_i]);
    ASSERT_PROBLEM(HTTP(lasting_text(SMALL "%s", query), .method = "POST"), 400, "duration",
                   "needs a duration");
    struct bytes video =
        job_result(POST_JOB(lasting_text(SMALL_JOB "%s&duration=0.5", query), .method = "POST"))
            ->body;
    ck_assert_uint_eq(media_pixels(video, "rgb24").size, (size_t)5 * 96 * 64 * 3);
    struct heard heard = media_sound(video);
    ck_assert_double_eq_tol((double)heard.count / HEARD_RATE, 0.5, 0.025);
    for (size_t i = 0; i < heard.count * heard.channels; i++)
        if (heard.values[i] > 1e-6 || heard.values[i] < -1e-6)
            ck_abort_msg("value %zu is %g", i, heard.values[i]);
}
END_TEST

START_TEST(a_job_shows_its_files_and_resumes_with_them_after_a_kill)
{
    phosphord_use_faulty();
    phosphord_start("FAULT=hang FAULT_FRAME=500");
    const char *query = "&fps=100&title=Night&fade_out=2";
    struct sound lead = sound_loop(8000, 1, 8), bass = sound_loop(11025, 2, 6);
    const struct http_file *files = FILES(
        {"image", "cover.png", red_png()}, {"stem", "lead.wav", sound_wav(lead, 1)},
        {"stem", "C:\\takes\\bäss.flac", sound_file(bass, SF_FORMAT_FLAC | SF_FORMAT_PCM_16)});
    const char *id = POST_JOB(lasting_text(SMALL_JOB "%s", query), .files = files);
    job_crash_once_hung();

    phosphord_start("");
    struct film film = film_of(job_result(id));
    ck_assert_int_eq(film.count, 800);
    ck_assert_int_le(
        film_difference(film, film_of(HTTP(lasting_text(SMALL "%s", query), .files = files))),
        RESUMED_CODES);

    json_t *job = job_json(id), *last = json_array_get(json_object_get(job, "files"), 2);
    ck_assert_uint_eq(json_array_size(json_object_get(job, "files")), 3);
    ck_assert_str_eq(text_of(last, "name"), "stem2");
    ck_assert_str_eq(text_of(last, "label"), "bäss.flac");
    ck_assert_int_eq(json_integer_value(json_object_get(last, "bytes")), files[2].bytes.size);
    ck_assert_int_eq(json_integer_value(json_object_get(json_object_get(job, "audio"), "samples")),
                     8 * 11025);
    ck_assert_int_ne(access(job_file_path(id, "files"), F_OK), 0);
}
END_TEST

START_TEST(a_repeated_key_gives_the_first_job_and_warns_of_other_files)
{
    phosphord_start("");
    const char *key = "Idempotency-Key: stems";
    struct http_file files[] = {{"stem", "a.wav", clip_wav()}, {"stem", "b.wav", clip_wav()}, {0}};
    const char *id = POST_JOB(SMALL_JOB, .files = files, .headers = {key});
    struct answer *same = HTTP(SMALL_JOB, .files = files, .headers = {key});
    ck_assert_str_eq(accepted_id(same), id);
    ck_assert_str_eq(http_header(same, "Phosphor-Warning"), "");

    struct bytes retaken = {0};
    bytes_add(&retaken, files[1].bytes.data, files[1].bytes.size);
    retaken.data[retaken.size / 2] ^= 1;
    const struct http_file changes[] = {
        {"stem", "b.wav", voice_wav()}, {"stem", "b.wav", retaken}, {0}};
    EACH (change, changes) {
        files[1] = *change;
        struct answer *other = HTTP(SMALL_JOB, .files = files, .headers = {key});
        ck_assert_str_eq(accepted_id(other), id);
        ASSERT_HOLDS(http_header(other, "Phosphor-Warning"), "other files (stem2 differs)");
    }
    job_discard(id);

    /* The checksum is gzip's, whichever body brought the file. */
    struct bytes png = red_png(), json = {0};
    bytes_print(&json, "{\"files\": {\"image\": {\"data\": \"%s\"}}}", bytes_base64(png).data);
    id = POST_JOB(SMALL_JOB "&layers=%5B%5D", .body = json, .type = JSON);
    ck_assert_str_eq(text_of(json_array_get(json_object_get(job_json(id), "files"), 0), "crc32"),
                     lasting_text("%08lx", crc32(0, (uint8_t *)png.data, png.size)));
    job_discard(id);
    WAIT_UNTIL(stored_files() == 0);
}
END_TEST

SUITE(named_files)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, files_and_layers_give_the_same_frames_in_every_body);
    tcase_add_loop_test(tests, a_setting_may_come_from_a_file_of_utf16, 0, 2);
    tcase_add_test(tests, a_curve_may_come_from_a_file);
    tcase_add_test(tests, a_long_formula_and_long_data_arrive_whole);
    tcase_add_test(tests, the_cover_of_audio_is_found_whether_or_not_that_is_converted);
    tcase_add_test(tests, a_file_that_nothing_uses_is_refused_by_its_name);
    tcase_add_test(tests, mistakes_with_curl_get_a_hint);
    tcase_add_test(tests, the_limits_count_all_files_together);
    tcase_add_test(tests, without_audio_a_formula_or_layers_make_one_png_or_the_duration_asked_for);
    tcase_add_loop_test(tests, a_video_without_audio_is_silent, 0, 3);
    tcase_add_test(tests, a_job_shows_its_files_and_resumes_with_them_after_a_kill);
    tcase_add_test(tests, a_repeated_key_gives_the_first_job_and_warns_of_other_files);
}
