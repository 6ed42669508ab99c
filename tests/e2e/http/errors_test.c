/* Bad requests get a problem that names the cause, and the daemon carries on. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"

#include <sndfile.h>

/* What is sent, and the status, field and words of the problem. */
struct refusal {
    const char *sent;
    int status;
    const char *field, *words;
};

START_TEST(a_bad_query_names_its_setting)
{
    static const struct refusal QUERIES[] = {
        {"sigma=-1", 400, "sigma", "from 0 to 20"},
        {"sigam=1", 400, "sigam", "sigma"},
        {"fps=29,97", 400, "fps", "comma"},
        {"color=", 400, "color", "#"},
        {"color=000000", 400, "color", "black"},
        {"width", 400, "width", "width"},
        {"width=64&WIDTH=65", 400, "width", "twice"},
        {"width=64%001", 400, "width", "%00"},
        {"format=avi", 400, "format", "tar"},
        {"start=5", 400, "start", "0.1"},
        {"map=xyz", 400, "map", "2"},
        {"encoding=s17le&rate=48000", 400, "encoding", "s16le"},
        {"encoding=s16le", 400, "rate", "missing"},
        {"rate=48000", 400, "encoding", "without encoding"},
    };
    phosphord_start("");
    EACH (query, QUERIES)
        ASSERT_PROBLEM(HTTP(lasting_text("/v1/render?%s", query->sent), .body = clip_wav()),
                       query->status, query->field, query->words);
    ASSERT_PROBLEM(HTTP(lasting_text("/v1/render?name=%0256d", 0), .body = clip_wav()), 400, "name",
                   "255");
    assert_carries_on();
}
END_TEST

START_TEST(a_setting_in_the_query_of_a_job_that_exists_is_not_ignored)
{
    phosphord_start("");
    const char *id = POST_JOB(SMALL_JOB, .body = clip_wav());
    job_await(id, "done");
    const char *rests[] = {"?format=mp4", "/result?format=mp4", "/frames/0.png?format=mp4",
                           "/events?format=mp4"};
    EACH (rest, rests)
        ASSERT_PROBLEM(HTTP(job_path(id, *rest)), 400, "format", "post a new one");
    ASSERT_IS_CLIP(HTTP(job_path(id, "/result?name=again")), "the result");
}
END_TEST

START_TEST(quoted_input_stays_text_in_the_body_the_header_and_the_log)
{
    phosphord_start("");
    struct answer *answer =
        HTTP("/v1/render?sigma=a%0D%0AX-Made-Up:%201%FF%22", .body = clip_wav());
    ASSERT_PROBLEM(answer, 400, "sigma", "1?\"");
    ck_assert_str_eq(http_header(answer, "X-Made-Up"), "");
    ASSERT_PROBLEM(HTTP("/a%0Ab%25s"), 404, NULL, "/a?b%s");
    WAIT_UNTIL(phosphord_has_logged("GET /a?b%s 404"));
    ASSERT_PROBLEM(HTTP("/metrics%00.txt"), 400, NULL, "%00");
}
END_TEST

#define SAMPLES(list, more) "{\"audio\": {\"samples\": " list more "}}"
#define RATE ", \"rate\": 8000"

START_TEST(bad_json_names_its_member)
{
    static const struct refusal BODIES[] = {
        {"{\"audio\": {\"data\": \"AA", 400, NULL, "cut short"},
        {"{\n\"settings\": {},\n}", 400, NULL, "line 3"},
        {"\xFF\xFE{", 400, NULL, "UTF-8"},
        {"[1]", 400, NULL, "object"},
        {"{\"settings\": {\"glow\": 1, \"glow\": 2}}", 400, NULL, "only once"},
        {"{\"settings\": {}, \"Settings\": {}}", 400, "settings", "only once"},
        {"{}", 400, NULL, "no audio"},
        {"{\"width\": 64}", 400, "width", "settings"},
        {"{\"settings\": 1}", 400, "settings", "object"},
        {"{\"settings\": {\"sigma\": -1}}", 400, "sigma", "from 0 to 20"},
        {"{\"audio\": \"AAAA\"}", 400, "audio", "data"},
        {"{\"audio\": {\"url\": \"song.wav\"}}", 400, "url", "data or samples"},
        {"{\"audio\": {\"data\": [1]}}", 400, "data", "string"},
        {"{\"audio\": {\"data\": \"AA*A\"}}", 400, "data", "character 3"},
        {"{\"audio\": {\"data\": \"AAAAAA\"}}", 400, "data", "cut short"},
        {"{\"audio\": {\"data\": \"\"}}", 400, NULL, "no samples"},
        {"{\"audio\": {\"data\": \"AAAAAAAA\"}}", 415, NULL, "not audio"},
        {SAMPLES("[[0, 0]]", RATE ", \"data\": \"\""), 400, "audio", "either"},
        {SAMPLES("[]", RATE), 400, "samples", "no samples"},
        {SAMPLES("[[]]", RATE), 400, "samples", "samples[0]"},
        {SAMPLES("[[0, 0], [0]]", RATE), 400, "samples", "samples[1]"},
        {SAMPLES("[[0, 0], [0, null]]", RATE), 400, "samples", "samples[1]"},
        {SAMPLES("[[0, \"0,5\"]]", RATE), 400, "samples", "samples[0]"},
        {SAMPLES("[[0, NaN]]", RATE), 400, NULL, "NaN"},
        {SAMPLES("[[0, 0]]", ""), 400, "rate", "48000"},
        {SAMPLES("[[0, 0]]", ", \"rate\": 44.1"), 400, "rate", "whole"},
        {SAMPLES("[[0, 0]]", ", \"rate\": true"), 400, "rate", "number"},
        {SAMPLES("[0, 0]", RATE ", \"channels\": 2"), 400, "channels", "[x, y]"},
        {SAMPLES("[[0, 0]]", RATE ", \"encoding\": \"u8\""), 400, "encoding", "data"},
    };
    phosphord_start("");
    EACH (body, BODIES)
        ASSERT_PROBLEM(HTTP(SMALL, .body = bytes_of(body->sent), .type = JSON), body->status,
                       body->field, body->words);
    assert_carries_on();
}
END_TEST

#define PART(header) "--cut\r\nContent-Disposition: form-data" header "\r\n\r\n1\r\n"

START_TEST(a_bad_form_names_its_part)
{
    static const struct refusal FORMS[] = {
        {PART("; name=\"audio\""), 400, NULL, "cut short"},
        {"no boundary in here", 400, NULL, "boundary"},
        {PART("") "--cut--\r\n", 400, NULL, "no name"},
        {PART("; name=\"audio\"\r\nContent-Transfer-Encoding: base64") "--cut--\r\n", 415, "audio",
         "base64"},
        {PART("; name=\"title\"\r\nContent-Type: multipart/mixed; boundary=in") "--cut--\r\n", 400,
         "title", "--form-string 'title=(...)'"},
    };
    phosphord_start("");
    EACH (form, FORMS)
        ASSERT_PROBLEM(
            HTTP(SMALL, .body = bytes_of(form->sent), .type = "multipart/form-data; boundary=cut"),
            form->status, form->field, form->words);

    struct bytes wav = clip_wav();
    ASSERT_PROBLEM(HTTP(SMALL, .body = wav, .type = "multipart/form-data"), 400, NULL, "boundary");
    ASSERT_PROBLEM(HTTP(SMALL, .body = wav, .form = {"file=@a.wav"}), 400, "file", "named audio");
    ASSERT_PROBLEM(HTTP(SMALL, .body = wav, .form = {"audio=@a.wav", "audio=@b.wav"}), 400, "audio",
                   "two parts");
    ASSERT_PROBLEM(HTTP(SMALL, .body = wav, .form = {"audio=@a.wav", "glow=11"}), 400, "glow",
                   "10");
    ASSERT_PROBLEM(HTTP(SMALL, .body = wav, .form = {"glow=", "audio=@a.wav"}), 400, "glow",
                   "glow");
    ASSERT_PROBLEM(HTTP(SMALL, .form = {"audio=song.wav"}), 415, "audio", "audio=@");
    ASSERT_PROBLEM(HTTP(SMALL, .form = {"glow=1"}), 400, NULL, "no audio");
    assert_carries_on();
}
END_TEST

START_TEST(what_is_not_audio_or_has_no_samples_is_refused)
{
    phosphord_start("");
    struct bytes header = clip_wav();
    header.size = 30;
    ASSERT_PROBLEM(HTTP(SMALL, .body = header), 415, NULL, "not audio");
    ASSERT_PROBLEM(HTTP(SMALL, .body = bytes_of("<html>\n</html>\n")), 415, NULL, "not audio");
    ASSERT_PROBLEM(HTTP(SMALL, .body = sound_raw(clip(), "s16le")), 415, NULL, "encoding");
    ASSERT_PROBLEM(HTTP(SMALL, .method = "POST"), 400, NULL, "no samples");
    ASSERT_PROBLEM(HTTP(SMALL, .body = sound_wav(clip(), 0)), 400, NULL, "no samples");
    ASSERT_PROBLEM(HTTP(SMALL, .body = clip_wav(), .headers = {"Content-Encoding: gzip"}), 415,
                   NULL, "uncompressed");
    assert_carries_on();
}
END_TEST

static struct bytes as_curl_d_sends(struct bytes file)
{
    struct bytes sent = {0};
    for (size_t i = 0; i < file.size; i++)
        if (!strchr("\r\n", file.data[i])) /* which matches NUL too */
            bytes_add(&sent, file.data + i, 1);
    return sent;
}

START_TEST(audio_mangled_by_curl_d_gets_a_hint)
{
    phosphord_start("");
    struct bytes wav = as_curl_d_sends(clip_wav());
    struct bytes flac = as_curl_d_sends(sound_file(clip(), SF_FORMAT_FLAC | SF_FORMAT_PCM_16));
    ASSERT_PROBLEM(HTTP(SMALL, .body = wav, .type = URLENCODED), 415, NULL, "-d @file");
    ASSERT_PROBLEM(HTTP(SMALL, .body = wav, .type = "audio/wav"), 415, NULL, "-d @file");
    ASSERT_PROBLEM(HTTP(SMALL, .body = flac, .type = URLENCODED), 415, NULL, "-d @file");

    struct answer *raw = HTTP(SMALL "&encoding=s16le&rate=48000", .type = URLENCODED,
                              .body = as_curl_d_sends(sound_raw(clip(), "s16le")));
    ASSERT_HOLDS(http_header(raw, "Phosphor-Warning"), "-d @file");
}
END_TEST

START_TEST(a_file_that_is_sent_as_raw_pcm_gets_a_warning)
{
    phosphord_start("");
    const char *raw = SMALL "&encoding=s16le&rate=48000";
    struct bytes files[] = {clip_wav(), sound_file(clip(), SF_FORMAT_FLAC | SF_FORMAT_PCM_16),
                            sound_file(clip(), SF_FORMAT_AIFF | SF_FORMAT_PCM_16)};
    EACH (file, files)
        ASSERT_HOLDS(http_header(HTTP(raw, .body = *file), "Phosphor-Warning"), "audio file");
    ASSERT_IS_CLIP(HTTP(raw, .body = sound_raw(clip(), "s16le")), "raw PCM");
}
END_TEST

START_TEST(json_without_its_type_gets_a_hint_but_raw_pcm_may_begin_with_a_brace)
{
    phosphord_start("");
    struct bytes json = bytes_of("\xEF\xBB\xBF\n" SAMPLES("[[0, 0]]", RATE));
    const char *raw = SMALL "&encoding=u8&rate=60";
    ASSERT_PROBLEM(HTTP(SMALL, .body = json, .type = URLENCODED), 415, NULL, JSON);
    ASSERT_PROBLEM(HTTP(raw, .body = json, .type = "text/plain"), 415, NULL, JSON);
    ck_assert_int_eq(film_of(HTTP(raw, .body = bytes_of("{\"ab\":1}"), .type = URLENCODED)).count,
                     4);
}
END_TEST

START_TEST(each_limit_lets_its_own_size_through_and_refuses_more)
{
    phosphord_start("--max-body 19244 --max-json 64 --max-json-values 7 --max-audio-seconds 1 "
                    "--max-channels 3 --max-rate 48000 --max-result-pixels 36864");
    struct bytes wav = clip_wav(), longer = clip_wav();
    bytes_add(&longer, "", 1);
    struct bytes json = bytes_of(lasting_text("%-64s", SAMPLES("[[0, 0]]", RATE)));
    struct bytes longer_json = bytes_of(lasting_text("%s ", json.data));
    for (int chunked = 0; chunked < 2; chunked++) {
        ASSERT_STATUS(HTTP(SMALL, .body = wav, .chunked = chunked), 200);
        ASSERT_PROBLEM(HTTP(SMALL, .body = longer, .chunked = chunked), 413, NULL, "--max-body");
        ASSERT_STATUS(HTTP(SMALL, .body = json, .type = JSON, .chunked = chunked), 200);
        ASSERT_PROBLEM(HTTP(SMALL, .body = longer_json, .type = JSON, .chunked = chunked), 413,
                       NULL, "as a file");
    }
    ASSERT_PROBLEM(HTTP(SMALL, .body = bytes_of(SAMPLES("[[0, 0, 0]]", RATE)), .type = JSON), 413,
                   NULL, "8 values");

    static const struct refusal QUERIES[] = {
        {"&encoding=u8&rate=9621", 413, NULL, "--max-audio-seconds"},
        {"&encoding=u8&rate=48000&channels=4", 413, NULL, "--max-channels"},
        {"&encoding=u8&rate=48001", 413, NULL, "--max-rate"},
        {"&fps=61", 413, NULL, "--max-result-pixels"},
    };
    EACH (query, QUERIES)
        ASSERT_PROBLEM(HTTP(lasting_text(SMALL "%s", query->sent), .body = wav), query->status,
                       query->field, query->words);
    assert_carries_on();
}
END_TEST

START_TEST(the_default_limits_refuse_what_would_never_end)
{
    phosphord_start("");
    ASSERT_PROBLEM(
        HTTP("/v1/render?width=8192&height=8192&fps=1&sigma=20", .body = sound_wav(clip(), 10)),
        413, NULL, "one frame's work");
    ASSERT_PROBLEM(HTTP("/v1/render?fps=1000", .body = day_long_wav()), 413, NULL, "pixels");
    struct bytes zeros = bytes_of("{\"audio\": {\"samples\": [0");
    for (int i = 0; i < 1000000; i++)
        bytes_add(&zeros, ",0", 2);
    ASSERT_PROBLEM(HTTP(SMALL, .body = zeros, .type = JSON), 413, NULL, "as a file");
    assert_carries_on();
}
END_TEST

START_TEST(a_full_state_folder_or_a_picture_that_never_fits_is_refused)
{
    phosphord_start("--max-state 12M --max-memory 200M");
    ASSERT_PROBLEM(HTTP(SMALL, .body = large_wav()), 507, NULL, "--max-state");
    ASSERT_PROBLEM(HTTP(SMALL, .body = large_wav(), .chunked = true), 507, NULL, "--max-state");
    ASSERT_PROBLEM(HTTP("/v1/render?width=8192&height=8192&format=rgb", .body = clip_wav()), 413,
                   NULL, "--max-memory");
    ASSERT_IS_CLIP(HTTP(SMALL, .body = clip_wav()), "in memory");
    ASSERT_STATUS(HTTP(SMALL "&format=png", .body = sound_wav(clip(), 550)), 200);
}
END_TEST

SUITE(errors)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, a_bad_query_names_its_setting);
    tcase_add_test(tests, a_setting_in_the_query_of_a_job_that_exists_is_not_ignored);
    tcase_add_test(tests, quoted_input_stays_text_in_the_body_the_header_and_the_log);
    tcase_add_test(tests, bad_json_names_its_member);
    tcase_add_test(tests, a_bad_form_names_its_part);
    tcase_add_test(tests, what_is_not_audio_or_has_no_samples_is_refused);
    tcase_add_test(tests, audio_mangled_by_curl_d_gets_a_hint);
    tcase_add_test(tests, a_file_that_is_sent_as_raw_pcm_gets_a_warning);
    tcase_add_test(tests, json_without_its_type_gets_a_hint_but_raw_pcm_may_begin_with_a_brace);
    tcase_add_test(tests, each_limit_lets_its_own_size_through_and_refuses_more);
    tcase_add_test(tests, the_default_limits_refuse_what_would_never_end);
    tcase_add_test(tests, a_full_state_folder_or_a_picture_that_never_fits_is_refused);
}
