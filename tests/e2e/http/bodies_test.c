/* However the same audio and settings are sent, the frames are the same. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"

#include <sys/param.h>

static struct bytes json_with(const char *audio_members)
{
    return bytes_of(lasting_text("{\"audio\": {%s}}", audio_members));
}

static const char *data_member(struct bytes bytes)
{
    return lasting_text("\"data\": \"%s\"", bytes_base64(bytes).data);
}

START_TEST(every_body_gives_the_same_frames_by_post_and_put_with_a_length_or_chunked)
{
    phosphord_start("");
    const char *raw_member = data_member(sound_raw(clip(), "s24le"));
    const struct {
        const char *what;
        struct http_request request;
    } bodies[] = {
        {"a file", {SMALL, .body = clip_wav()}},
        {"a file with its type", {SMALL, .body = clip_wav(), .type = "audio/wav"}},
        {"a file by --data-binary", {SMALL, .body = clip_wav(), .type = URLENCODED}},
        {"a form", {SMALL, .body = clip_wav(), .form = {"audio=@a.wav"}}},
        {"a form with fields on both sides",
         {"/v1/render", .body = sound_raw(clip(), "f32be"),
          .form = {" Width =96", "encoding=f32be", "name=a", "AUDIO=@a.raw", "rate=48000",
                   "channels=2", "height= 64 "}}},
        {"a file in JSON", {SMALL, .body = json_with(data_member(clip_wav())), .type = JSON}},
        {"raw PCM in JSON",
         {SMALL, .type = "Application/JSON; charset=utf-8",
          .body = json_with(lasting_text(
              "%s, \"encoding\": \"s24le\", \"rate\": 48000.0, \"channels\": \"2\"", raw_member))}},
        {"raw PCM in JSON, with its format in the query",
         {SMALL "&encoding=s24le&rate=48000", .type = JSON, .body = json_with(raw_member)}},
        {"samples in JSON",
         {"/v1/render", .type = JSON,
          .body = bytes_of(lasting_text("{\"Settings\": {\"width\": 96, \"height\": \"64\"},\n"
                                        "\"audio\": {\"samples\": %s, \"rate\": 48000}}",
                                        sound_json(clip())))}},
    };
    EACH (body, bodies)
        for (int way = 0; way < 4; way++) {
            struct http_request request = body->request;
            request.method = way & 1 ? "PUT" : "POST";
            request.chunked = way & 2;
            ASSERT_IS_CLIP(http_whole(http_begin(request)), body->what);
        }
}
END_TEST

START_TEST(every_raw_encoding_gives_the_same_frames)
{
    static const char *const ENCODINGS[] = {"u8",    "s8",    "s16le", "s16be", "s24le", "s24be",
                                            "s32le", "s32be", "f32le", "f32be", "f64le", "f64be"};
    phosphord_start("");
    EACH (encoding, ENCODINGS)
        ASSERT_IS_CLIP(HTTP(lasting_text(SMALL "&rate=48000&encoding=%s", *encoding),
                            .body = sound_raw(clip(), *encoding), .type = URLENCODED),
                       *encoding);
}
END_TEST

START_TEST(the_query_wins_over_the_body)
{
    phosphord_start("");
    struct bytes raw = sound_raw(clip(), "s16le");
    const char *path = SMALL "&encoding=s16le&rate=48000&name=a%20song&&";
    ASSERT_IS_CLIP(
        HTTP(path, .body = raw, .form = {"width=200", "rate=8000", "encoding=u8", "audio=@a.raw"}),
        "a form");
    const char *json = lasting_text("{\"audio\": {%s, \"rate\": 8000, \"encoding\": \"u8\"}, "
                                    "\"settings\": {\"width\": 200}}",
                                    data_member(raw));
    ASSERT_IS_CLIP(HTTP(path, .body = bytes_of(json), .type = JSON), "JSON");
}
END_TEST

static const char *wrapped(struct bytes text, const char *line_end)
{
    struct bytes lines = {0};
    for (size_t at = 0; at < text.size; at += 76)
        bytes_print(&lines, "%.76s%s", text.data + at, line_end);
    return lines.data;
}

START_TEST(json_is_taken_as_common_tools_write_it)
{
    phosphord_start("");
    struct bytes base64 = bytes_base64(clip_wav());
    const struct {
        const char *what, *before, *data;
    } forms[] = {
        {"a byte-order mark", "\xEF\xBB\xBF", base64.data},
        {"wrapped lines", "", wrapped(base64, "\\r\\n")},
        {"wrapped lines pasted in by a shell", "", wrapped(base64, "\n")},
        {"a data URL", "", lasting_text("data:audio/wav;base64,%s", base64.data)},
    };
    EACH (form, forms) {
        const char *json = lasting_text("%s{\"audio\": {\"data\": \"%s\", \"encoding\": null},\r\n"
                                        "\"settings\": null}\r\n",
                                        form->before, form->data);
        ASSERT_IS_CLIP(HTTP(SMALL, .body = bytes_of(json), .type = JSON), form->what);
    }
}
END_TEST

START_TEST(bare_values_in_samples_are_mono_and_may_be_strings)
{
    phosphord_start("");
    struct bytes bare = json_with("\"samples\": [0, \"0.5\", -1], \"rate\": 100");
    struct bytes nested = json_with("\"samples\": [[0.0], [0.5], [-1.0]], \"rate\": 100");
    ck_assert_int_eq(film_difference(film_of(HTTP(SMALL, .body = bare, .type = JSON)),
                                     film_of(HTTP(SMALL, .body = nested, .type = JSON))),
                     0);
}
END_TEST

START_TEST(a_large_body_of_any_kind_arrives_whole_and_in_order)
{
    phosphord_start("");
    /* 64 channels make the body large and leave the drawing small. */
    struct sound sound = sound_loop(48000, 64, 1.5);
    struct bytes wav = sound_wav(sound, 1);
    for (size_t k = 0; k < sound.count; k++)
        memmove(sound.values + 2 * k, sound.values + 64 * k, 2 * sizeof *sound.values);
    sound.channels = 2;

    const char *path = SMALL "&map=xy";
    struct film due = film_of(HTTP(path, .body = sound_wav(sound, 1)));
    const struct http_request requests[] = {
        {path, .body = wav},
        {path, .body = wav, .chunked = true},
        {path, .body = wav, .form = {"audio=@a.wav"}},
        {path, .body = wav, .form = {"audio=@a.wav"}, .chunked = true},
        {path, .body = json_with(data_member(wav)), .type = JSON},
    };
    ck_assert_uint_gt(wav.size, 8 << 20);
    EACH (request, requests)
        ck_assert_int_eq(film_difference(film_of(http_whole(http_begin(*request))), due), 0);
}
END_TEST

START_TEST(a_form_may_be_cut_into_chunks_anywhere)
{
    phosphord_start("");
    static const char FORM[] =
        "--cut\r\nContent-Disposition: form-data; name=\"fps\"\r\n\r\n500\r\n"
        "--cut\r\nContent-Disposition: form-data; name=\"audio\"\r\n\r\n"
        "0123\r\n--a-56789abcde\r\n"
        "--cut\r\nContent-Disposition: form-data; name=\"rate\"\r\n\r\n100\r\n"
        "--cut--\r\n";
    for (size_t piece = 1; piece <= 24; piece++) {
        struct bytes body = {0};
        for (size_t at = 0; at < strlen(FORM); at += piece) {
            int size = MIN(piece, strlen(FORM) - at);
            bytes_print(&body, "%x\r\n%.*s\r\n", size, size, FORM + at);
        }
        int wire =
            wire_open(lasting_text("POST " SMALL "&encoding=u8 HTTP/1.1\r\nHost: localhost\r\n"
                                   "Content-Type: multipart/form-data; boundary=cut\r\n"
                                   "Transfer-Encoding: chunked\r\n\r\n%s0\r\n\r\n",
                                   body.data));
        const char *headers = wire_read(wire, "\r\n\r\n");
        ASSERT_HOLDS(headers, "Phosphor-Frames: 50\r\n");
        ck_assert_ptr_null(strstr(headers, "Phosphor-Warning"));
        close(wire);
    }
}
END_TEST

START_TEST(a_scene_without_audio_takes_an_empty_body_or_settings_alone)
{
    phosphord_start("");
    const char *path = "/v1/render?scene=isodynamic&width=64&height=64";
    const struct http_request requests[] = {
        {path, .method = "POST"},
        {path, .body = bytes_of(""), .type = JSON},
        {"/v1/render", .form = {"scene=isodynamic", "width=64", "height=64"}},
        {"/v1/render", .type = JSON,
         .body = bytes_of("{\"settings\": {\"scene\": \"isodynamic\", \"width\": 64, "
                          "\"height\": 64}}")},
    };
    struct still first = still_from_png(http_whole(http_begin(requests[0]))->body);
    int grey = 64 * 64 - still_lit(first, 240).count;
    ck_assert(grey > 0 && grey < 64 * 64);
    EACH (request, requests) {
        struct answer *answer = http_whole(http_begin(*request));
        ASSERT_STATUS(answer, 200);
        ck_assert_str_eq(http_header(answer, "Phosphor-Warning"), "");
        ck_assert_int_eq(still_difference(still_from_png(answer->body), first), 0);
    }
}
END_TEST

START_TEST(a_form_is_read_however_its_client_spells_it)
{
    static const struct {
        const char *type, *before, *after, *name;
    } FORMS[] = {
        {"boundary=\"X\"",
         "--X\r\nContent-Disposition: form-data; name=audio; filename=\"=?utf-8?B?w6kud2F2?=\"; "
         "filename*=utf-8''%C3%A9.wav\r\n\r\n",
         "\r\n--X--\r\n", "\xc3\xa9.wav"},
        {"Boundary=X; charset=UTF-8",
         "a preamble\r\n--X \r\ncontent-type: audio/wav\r\ncontent-disposition:form-data;"
         "filename=\"a; name=\\\"b\\\".wav\";NAME=\"audio\"\r\n\r\n",
         "\r\n--X--\r\nan epilogue", "a; name=\"b\".wav"},
        {"charset=utf-8;boundary=\"a b;c\"",
         "\r\n--a b;c\r\nContent-Disposition: form-data;\r\n name=audio; filename=\"C:\\a.wav\"\r\n"
         "Content-Length: 19244\r\nContent-Transfer-Encoding: binary\r\n\r\n",
         "\r\n--a b;c--", "C:\\a.wav"},
        {"boundary=X",
         "--X\nContent-Disposition: form-data; name=name; filename=name\n\nmine\n"
         "--X\nContent-Disposition: form-data; name=audio; filename=a.wav\n\n",
         "\n--X--\n", "mine"},
    };
    phosphord_start("");
    EACH (form, FORMS) {
        struct bytes body = bytes_of(form->before), wav = clip_wav();
        bytes_add(&body, wav.data, wav.size);
        bytes_print(&body, "%s", form->after);
        const char *id = POST_JOB(SMALL_JOB, .body = body,
                                  .type = lasting_text("multipart/form-data; %s", form->type));
        ASSERT_IS_CLIP(job_result(id), form->type);
        ck_assert_str_eq(text_of(job_json(id), "name"), form->name);
    }
}
END_TEST

SUITE(bodies)
{
    phosphord_look_after(tests);
    tcase_add_test(tests,
                   every_body_gives_the_same_frames_by_post_and_put_with_a_length_or_chunked);
    tcase_add_test(tests, every_raw_encoding_gives_the_same_frames);
    tcase_add_test(tests, the_query_wins_over_the_body);
    tcase_add_test(tests, json_is_taken_as_common_tools_write_it);
    tcase_add_test(tests, bare_values_in_samples_are_mono_and_may_be_strings);
    tcase_add_test(tests, a_large_body_of_any_kind_arrives_whole_and_in_order);
    tcase_add_test(tests, a_form_may_be_cut_into_chunks_anywhere);
    tcase_add_test(tests, a_scene_without_audio_takes_an_empty_body_or_settings_alone);
    tcase_add_test(tests, a_form_is_read_however_its_client_spells_it);
}
