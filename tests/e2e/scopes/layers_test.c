/* Compositions and formulas in a live scope, and patches to them. */
#include "tests/e2e/scopes/scope.h"

#include <stdlib.h>

static const char CAPTIONS[] = "1\n00:00:00,040 --> 00:00:00,090\nHello\n";

static struct bytes cover(void)
{
    struct answer *png = HTTP(SMALL "&format=png&background=48c&color=f80", .body = clip_wav());
    ASSERT_STATUS(png, 200);
    return png->body;
}

static const char *scope_of(struct answer *made)
{
    ASSERT_STATUS(made, 201);
    return http_header(made, "Location");
}

static struct film draw_in_thirds(const char *scope, struct bytes pcm)
{
    size_t third = pcm.size / 3 + 1;
    struct film film = scope_draw(scope, "", bytes_part(pcm, 0, third));
    film_add(&film, scope_draw(scope, "", bytes_part(pcm, third, third)));
    film_add(&film,
             scope_draw(scope, "?end=true", bytes_part(pcm, 2 * third, pcm.size - 2 * third)));
    return film;
}

static struct still next_frame(const char *scope)
{
    struct film film = scope_draw(scope, "", pcm_silence(1));
    ck_assert_int_eq(film.count, 1);
    return film.frames[0];
}

/* Is fed half a frame ahead, so that every further frame of samples completes exactly one. */
static const char *formula_scope(const char *json)
{
    const char *scope = scope_of(HTTP("/v1/scopes" LIVE "&scene=formula", .body = bytes_of(json)));
    scope_send(scope, "", bytes_part(pcm_silence(1), 0, STEREO_FRAME_BYTES / 2));
    return scope;
}

static const char *const COMPOSITIONS[] = {
    "box=0.1,0.2,0.5,0.6&tau_ms=40",
    "title=Night&subtitle=Drive",
    "split=true&labels=false",
    "rotate=0@0,90@0.1&color=red@0,blue@0.1",
    "intensity=(1%2B3*level)",
    "layers=%5B%7B%22type%22:%22scope%22%7D,%7B%22type%22:%22scope%22,%22mode%22:%22sweep%22%7D%5D",
    "scene=formula&format=tar&formula=r=level;g=abs(y-wave(px/width))%3C0.1;b=last_g(px-1,py)",
};

START_TEST(a_composition_has_the_frames_of_a_render)
{
    phosphord_start("");
    const char *query = lasting_text(LIVE "&%s", COMPOSITIONS[_i]);
    struct bytes pcm = pcm_loop(8);
    struct film due = render_of(query, pcm);
    ck_assert_int_gt(film_difference(due, render_of(LIVE, pcm)), 0);
    ck_assert_int_eq(film_difference(draw_in_thirds(scope_make(query), pcm), due), 0);
}
END_TEST

START_TEST(a_plain_scope_can_be_patched_into_each_composition_and_back)
{
    phosphord_start("");
    struct bytes pcm = pcm_loop(4);
    const char *scope = scope_make(LIVE);
    ASSERT_STATUS(scope_patch(lasting_text("%s?%s", scope, COMPOSITIONS[_i]), "{}"), 200);
    ck_assert_int_eq(film_difference(draw_in_thirds(scope, pcm),
                                     render_of(lasting_text(LIVE "&%s", COMPOSITIONS[_i]), pcm)),
                     0);

    scope = scope_make(lasting_text(LIVE "&%s", COMPOSITIONS[_i]));
    scope_send(scope, "", bytes_part(pcm, 0, pcm.size / 2));
    ASSERT_STATUS(
        scope_patch(scope, "{\"box\": null, \"title\": null, \"subtitle\": null, \"split\": null, "
                           "\"rotate\": null, \"color\": null, \"intensity\": null, \"tau_ms\": 0, "
                           "\"layers\": null, \"scene\": null, \"formula\": null}"),
        200);
    scope_send(scope, "?end=true", bytes_part(pcm, pcm.size / 2, pcm.size / 2));
    ck_assert_int_eq(
        still_difference(scope_still(scope), render_of(LIVE "&tau_ms=0", pcm).frames[3]), 0);
}
END_TEST

START_TEST(files_come_in_a_form_or_in_json_and_serve_later_patches)
{
    phosphord_start("");
    struct bytes pcm = pcm_loop(8), png = cover(), srt = bytes_of(CAPTIONS);
    const struct http_file *all =
        FILES({"audio", "a.raw", pcm}, {"image", "c.png", png}, {"captions", "t.srt", srt});
    const char *scope = scope_of(HTTP("/v1/scopes" LIVE, .files = all + 1));
    struct film due = film_of(HTTP("/v1/render" LIVE, .files = all));
    ck_assert_int_eq(film_difference(draw_in_thirds(scope, pcm), due), 0);

    const char *json = lasting_text(
        "{\"files\": {\"image\": {\"data\": \"%s\"}, \"captions\": {\"data\": \"%s\"}}}",
        bytes_base64(png).data, bytes_base64(srt).data);
    static const char *const PATCHES[] = {"color=red", "image_dim=0.1", "title=New",
                                          "background=fff&look=ink",
                                          "fps=60&image_fit=contain&image_blur=30"};
    EACH (patch, PATCHES) {
        scope = scope_of(HTTP("/v1/scopes" LIVE, .body = bytes_of(json)));
        ASSERT_STATUS(scope_patch(lasting_text("%s?%s", scope, *patch), "{}"), 200);
        due = film_of(HTTP(lasting_text("/v1/render" LIVE "&%s", *patch), .files = all));
        ck_assert_int_eq(film_difference(draw_in_thirds(scope, pcm), due), 0);
    }
}
END_TEST

START_TEST(a_warning_about_text_lasts_as_long_as_the_text)
{
    phosphord_start("");
    struct answer *made = HTTP("/v1/scopes" LIVE, .body = bytes_of("{\"title\": \"a\\u0378\"}"));
    const char *scope = scope_of(made);
    ASSERT_HOLDS(http_header(made, "Phosphor-Warning"), "U+0378");
    ASSERT_HOLDS(http_header(scope_patch(scope, "{\"glow\": 1}"), "Phosphor-Warning"), "U+0378");
    ASSERT_HOLDS(HTTP(scope)->body.data, "U+0378");
    ck_assert_ptr_null(strstr(scope_patch(scope, "{\"title\": \"a\"}")->body.data, "U+0378"));
}
END_TEST

START_TEST(a_patch_of_the_title_keeps_the_afterglow)
{
    phosphord_start("");
    struct bytes pcm = pcm_loop(8);
    const char *query = LIVE "&tau_ms=300&box=0,0,1,1";
    const char *scope = scope_make(lasting_text("%s&title=One", query));
    scope_send(scope, "", bytes_part(pcm, 0, pcm.size / 2));
    ASSERT_STATUS(scope_patch(scope, "{\"title\": \"Two\"}"), 200);
    scope_send(scope, "?end=true", bytes_part(pcm, pcm.size / 2, pcm.size / 2));
    ck_assert_int_eq(
        still_difference(scope_still(scope),
                         render_of(lasting_text("%s&title=Two", query), pcm).frames[7]),
        0);
}
END_TEST

START_TEST(data_of_five_then_six_then_two_numbers_gives_the_right_picture_each_time)
{
    static const struct {
        const char *patch;
        int count, codes[6];
    } STEPS[] = {
        {"{\"data\": [10, 20, 30, 40, 50]}", 5, {10, 20, 30, 40, 50}},
        {"{\"data\": \"6,5,4,3,2,1\"}", 6, {6, 5, 4, 3, 2, 1}},
        {"{\"data\": [200, 100]}", 2, {200, 100}},
        {"{\"data\": null}", 0, {0}},
    };
    phosphord_start("");
    const char *scope = formula_scope("{\"formula\": \"r = data(px) / 255; g = count / 255\"}");
    EACH (step, STEPS) {
        struct answer *answer = scope_patch(scope, step->patch);
        ASSERT_STATUS(answer, 200);
        ck_assert_str_eq(http_header(answer, "Phosphor-Warning"), "");
        struct still still = next_frame(scope);
        int wrong = 0;
        for (int i = 0; i < still.width * still.height; i++) {
            const uint8_t *pixel = still.pixels + (size_t)i * still.channels;
            int x = i % still.width;
            wrong += pixel[0] != (x < step->count ? step->codes[x] : 0) || pixel[1] != step->count;
        }
        ck_assert_int_eq(wrong, 0);
    }

    struct bytes many = bytes_of("{\"formula\": \"r = data(count - 1) / 255\", \"data\": [");
    for (int i = 0; i < 50000; i++)
        bytes_print(&many, "1, ");
    bytes_print(&many, "77]}");
    ASSERT_STATUS(scope_patch(scope, many.data), 200);
    ck_assert_int_eq(next_frame(scope).pixels[0], 77);
}
END_TEST

START_TEST(patching_the_formula_between_frames_keeps_its_sums)
{
    static const char SUMS[] =
        "g = (frame == 0 ? 1/255 : last_g(px, py)) + 1/255; r = last_r(px, py) + g";
    static const int REDS[] = {2, 5, 9, 14};
    phosphord_start("");
    for (int round = 0; round < 10; round++) {
        const char *scope = formula_scope(lasting_text("{\"formula\": \"%s\"}", SUMS));
        for (int frame = 0; frame < 4; frame++) {
            struct still still = next_frame(scope);
            const uint8_t *last =
                still.pixels + (size_t)(still.width * still.height - 1) * still.channels;
            ck_assert(still.pixels[0] == REDS[frame] && last[0] == REDS[frame]);
            ck_assert_int_eq(last[2], 10 * frame);
            ASSERT_STATUS(
                HTTP(SMALL "&scene=formula&formula=r=1;g=last_r(px,py)", .method = "POST"), 200);
            ASSERT_STATUS(scope_patch(scope, lasting_text("{\"formula\": \"%s; b = %d / 255\"}",
                                                          SUMS, 10 * (frame + 1))),
                          200);
        }
    }
}
END_TEST

START_TEST(tars_hold_each_frame_once_though_a_trace_looks_ahead_and_a_formula_does_not)
{
    phosphord_start("");
    const char *scope = scope_make(LIVE);
    int count = 0;
    for (int i = 0; i < 6; i++) {
        struct answer *tar = HTTP(AT(scope, "/pcm"), .body = pcm_loop(1), .headers = {WANTS_TAR});
        ck_assert_int_eq(strtol(http_header(tar, "Phosphor-First-Frame"), NULL, 10), count);
        count += film_of(tar).count;
        ASSERT_STATUS(scope_patch(scope, i % 2
                                             ? "{\"scene\": null}"
                                             : "{\"scene\": \"formula\", \"formula\": \"r = 1\"}"),
                      200);
    }
    ck_assert_int_eq(count + scope_draw(scope, "?end=true", bytes_of("")).count, 6);
}
END_TEST

START_TEST(what_a_live_scope_cannot_take_is_refused_and_alters_nothing)
{
    phosphord_start("");
    ASSERT_PROBLEM(HTTP("/v1/scopes" LIVE, .files = FILES({"stem", "a.wav", clip_wav()})), 400,
                   "stem1", "split=true");
    ASSERT_PROBLEM(HTTP("/v1/scopes" LIVE, .files = FILES({"audio", "a.wav", clip_wav()})), 400,
                   "audio", "/pcm");
    ASSERT_PROBLEM(HTTP("/v1/scopes" LIVE "&image=embedded", .method = "POST"), 400, "image",
                   "no cover");
    ASSERT_PROBLEM(HTTP("/v1/scopes" LIVE, .files = FILES({"image", "c.png", bytes_of("text")})),
                   400, "image", "c.png");
    ASSERT_HOLDS(
        http_header(HTTP("/v1/scopes" LIVE "&fade_in=1", .method = "POST"), "Phosphor-Warning"),
        "fade_in");

    const char *scope = formula_scope("{\"formula\": \"r = 9 / 255\"}");
    ASSERT_PROBLEM(scope_patch(scope, "{\"formula\": \"r = levl\"}"), 400, "formula", "level");
    ASSERT_PROBLEM(scope_patch(scope, "{\"scene\": \"isodynamic\"}"), 400, "scene", "live");
    ASSERT_PROBLEM(HTTP(scope, .method = "PATCH", .files = FILES({"image", "c.png", cover()})), 400,
                   "image", "when it is made");
    ck_assert_int_eq(next_frame(scope).pixels[0], 9);
}
END_TEST

START_TEST(patches_at_once_all_count_and_may_outlive_their_client_or_their_scope)
{
    static const char *const PATCHES[] = {"title=Night", "subtitle=Drive", "color=red", "glow=1"};
    phosphord_start("");
    const char *scope = scope_make(LIVE), *doomed = scope_make(LIVE), *query = LIVE;
    struct answer *kept[4], *lost[4];
    for (int i = 0; i < 4; i++) {
        http_send_all(kept[i] = HTTP_BEGIN(lasting_text("%s?%s", scope, PATCHES[i]),
                                           .method = "PATCH", .body = bytes_of("{}")));
        http_send_all(lost[i] = HTTP_BEGIN(lasting_text("%s?%s", doomed, PATCHES[i]),
                                           .method = "PATCH", .body = bytes_of("{}")));
        query = lasting_text("%s&%s", query, PATCHES[i]);
    }
    http_hang_up(lost[0]);
    http_hang_up(lost[2]);
    ASSERT_STATUS(HTTP(doomed, .method = "DELETE"), 204);
    for (int i = 0; i < 4; i++) {
        ASSERT_STATUS(http_whole(kept[i]), 200);
        int status = i % 2 ? http_whole(lost[i])->status : 404;
        ck_assert(status == 404 || status == 200);
    }
    ck_assert_int_eq(
        film_difference(draw_in_thirds(scope, pcm_loop(3)), render_of(query, pcm_loop(3))), 0);
}
END_TEST

START_TEST(a_patch_counts_though_its_client_does_not_wait_for_the_answer)
{
    phosphord_start("");
    const char *scope = scope_make(LIVE);
    for (int i = 10; i < 20; i++) {
        const char *name = i % 2 ? "name" : "title";
        const char *body = lasting_text("{\"sigma\": %d, \"%s\": \"%d\"}", i, name, i);
        close(wire_open(
            lasting_text("PATCH %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %zu\r\n\r\n%s",
                         scope, strlen(body), body)));
        WAIT_UNTIL(json_number_value(json_object_get(scope_member(scope, "settings"), "sigma")) ==
                   i);
    }
}
END_TEST

SUITE(scope_layers)
{
    enum {
        COUNT = sizeof COMPOSITIONS / sizeof *COMPOSITIONS
    };
    phosphord_look_after(tests);
    tcase_add_loop_test(tests, a_composition_has_the_frames_of_a_render, 0, COUNT);
    tcase_add_loop_test(tests, a_plain_scope_can_be_patched_into_each_composition_and_back, 0,
                        COUNT);
    tcase_add_test(tests, files_come_in_a_form_or_in_json_and_serve_later_patches);
    tcase_add_test(tests, a_warning_about_text_lasts_as_long_as_the_text);
    tcase_add_test(tests, a_patch_of_the_title_keeps_the_afterglow);
    tcase_add_test(tests, data_of_five_then_six_then_two_numbers_gives_the_right_picture_each_time);
    tcase_add_test(tests, patching_the_formula_between_frames_keeps_its_sums);
    tcase_add_test(tests,
                   tars_hold_each_frame_once_though_a_trace_looks_ahead_and_a_formula_does_not);
    tcase_add_test(tests, a_patch_counts_though_its_client_does_not_wait_for_the_answer);
    tcase_add_test(tests, what_a_live_scope_cannot_take_is_refused_and_alters_nothing);
    tcase_add_test(tests, patches_at_once_all_count_and_may_outlive_their_client_or_their_scope);
}
