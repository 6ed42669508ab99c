/* Formulas through the API: in renders, jobs and live scopes. */
#include "tests/e2e/scopes/scope.h"
#include "tests/support/job.h"

#define SCENE "scene=formula&width=96&height=64"

/* One stripe for each number. */
#define STRIPES "r = data(px * count / width) / 255; g = count / 255; b = data(count)"

#define SUMS "g = (frame == 0 ? 1/255 : last_g(px, py)) + 1/255; r = last_r(px, py) + g"
#define FOUR_FRAMES "&format=tar&fps=4&duration=1"

static const int SUMS_RED[] = {2, 5, 9, 14};

static const struct list {
    const char *text;
    int count, numbers[6];
} LISTS[] = {
    {"10,20,30,40,50", 5, {10, 20, 30, 40, 50}},
    {"[61, 52, 43, 34, 25, 16]", 6, {61, 52, 43, 34, 25, 16}},
    {"200,100", 2, {200, 100}},
};

static struct answer *render(const char *query, const char *formula)
{
    return HTTP(lasting_text("/v1/render?" SCENE "%s", query),
                .form = {lasting_text("formula=%s", formula)});
}

static struct still still_of(const struct answer *answer)
{
    ASSERT_STATUS(answer, 200);
    return still_from_png(answer->body);
}

static void assert_red(struct still still, int due)
{
    for (size_t i = 0; i < (size_t)still.width * still.height; i++)
        if (still.pixels[i * still.channels] != due)
            ck_abort_msg("red is %d and not %d", still.pixels[i * still.channels], due);
}

static void assert_sums(struct film film)
{
    ck_assert_int_eq(film.count, 4);
    for (int i = 0; i < 4; i++)
        assert_red(film.frames[i], SUMS_RED[i]);
}

static void assert_stripes(struct still still, const struct list *list)
{
    for (size_t i = 0; i < (size_t)still.width * still.height; i++) {
        const uint8_t due[3] = {list->numbers[i % 96 * list->count / 96], list->count, 0};
        if (memcmp(still.pixels + i * still.channels, due, 3) != 0)
            ck_abort_msg("pixel %zu is wrong for %s", i, list->text);
    }
}

/* Makes a live scope of a formula. */
static const char *live(const char *formula)
{
    struct answer *answer = HTTP("/v1/scopes" LIVE "&scene=formula", .type = JSON,
                                 .body = bytes_of(lasting_text("{\"formula\": \"%s\"}", formula)));
    ASSERT_STATUS(answer, 201);
    return http_header(answer, "Location");
}

static struct still next_frame(const char *scope)
{
    struct film film = scope_draw(scope, "", pcm_silence(1));
    ck_assert_int_eq(film.count, 1);
    return film.frames[0];
}

static void patch(const char *scope, const char *name, const char *value)
{
    ASSERT_STATUS(scope_patch(scope, lasting_text("{\"%s\": \"%s\"}", name, value)), 200);
}

START_TEST(data_of_each_length_gives_its_own_picture)
{
    phosphord_start("");
    const char *scope = live(STRIPES);
    EACH (list, LISTS) {
        assert_stripes(
            still_of(HTTP("/v1/render?" SCENE,
                          .form = {"formula=" STRIPES, lasting_text("data=%s", list->text)})),
            list);
        patch(scope, "data", list->text);
        assert_stripes(next_frame(scope), list);
    }
}
END_TEST

START_TEST(the_sums_are_right_ten_times_over_with_other_formulas_between)
{
    phosphord_start("");
    const char *neighbour = live("r = 1; g = last_r(px, py)");
    for (int round = 0; round < 10; round++) {
        assert_sums(film_of(render(FOUR_FRAMES, SUMS)));
        const char *scope = live(SUMS);
        for (int i = 0; i < 4; i++) {
            assert_red(next_frame(scope), SUMS_RED[i]);
            assert_red(next_frame(neighbour), 255);
            assert_red(still_of(render("", "r = 0.2 + last_r(px, py); g = 1")), 51);
        }
        ASSERT_STATUS(HTTP(scope, .method = "DELETE"), 204);
    }
    assert_red(still_of(render("&fps=4&start=0.75", SUMS)), 14);
}
END_TEST

START_TEST(a_patch_keeps_the_last_frame)
{
    phosphord_start("");
    const char *scope = live(SUMS);
    for (int i = 0; i < 4; i++) {
        assert_red(next_frame(scope), SUMS_RED[i]);
        patch(scope, "formula", lasting_text(SUMS "; b = %d / 9 + x * %d", i, i));
        ASSERT_PROBLEM(scope_patch(scope, "{\"formula\": \"r = (\"}"), 400, "formula", "column 6");
    }

    /* Even that of a formula that does not read it. */
    patch(scope, "formula", "r = 0.4");
    assert_red(next_frame(scope), 102);
    patch(scope, "formula", "r = last_r(px, py) / 2");
    assert_red(next_frame(scope), 51);

    patch(scope, "precision", "double");
    assert_red(next_frame(scope), 0);
}
END_TEST

START_TEST(a_job_that_resumes_has_its_last_frame)
{
    phosphord_use_faulty();
    phosphord_start(
        lasting_text("FAULT=crash FAULT_FRAME=2 FAULT_ONCE=%s/struck", phosphord_state_dir()));
    pid_t first_worker = phosphord_worker();
    const char *id = POST_JOB("/v1/jobs?" SCENE FOUR_FRAMES, .form = {"formula=" SUMS});
    assert_sums(film_of(job_result(id)));
    ck_assert_int_ne(phosphord_worker(), first_worker);
}
END_TEST

START_TEST(a_job_has_its_last_frame_after_a_restart_of_the_daemon)
{
    /* Each frame's red is its number over 1000, summed from frame 0, and green travels. */
    const char *formula = "formula=r = last_r(px, py) + 0.001; g = px ? last_g(px - 1, py) : r";
    const char *query = SCENE "&format=tar&fps=100&start=1&duration=7";
    phosphord_use_faulty();
    phosphord_start("FAULT=hang FAULT_FRAME=600");
    const char *id = POST_JOB(lasting_text("/v1/jobs?%s", query), .form = {formula});
    job_crash_once_hung();

    phosphord_start("");
    struct film film = film_of(job_result(id));
    ck_assert_int_eq(film.count, 700);
    assert_red(film.frames[699], 204);
    struct answer *whole = HTTP(lasting_text("/v1/render?%s", query), .form = {formula});
    ck_assert_int_eq(film_difference(film, film_of(whole)), 0);
}
END_TEST

START_TEST(a_formula_hears_the_same_sound_live_and_in_a_render)
{
    phosphord_start("");
    const char *formula = "r = level; g = bass + mid * y; b = abs(wave(px / width))";
    struct bytes pcm = pcm_loop(50);
    struct film due = film_of(HTTP("/v1/render" LIVE "&scene=formula&format=tar", .body = pcm,
                                   .form = {"audio=@a.raw", lasting_text("formula=%s", formula)}));
    ck_assert_int_gt(due.frames[49].pixels[0], 100);

    const char *scope = live(formula);
    struct film got = {0};
    for (size_t size = pcm.size / 10, at = 0; at < pcm.size; at += size)
        film_add(&got, scope_draw(scope, "", bytes_part(pcm, at, size)));
    ck_assert_int_eq(film_difference(got, due), 0);
    assert_red(still_of(render("", "r = level + wave(0.5) + 0.2")), 51);
}
END_TEST

START_TEST(a_mistake_is_named_by_its_field_line_and_column)
{
    phosphord_start("");
    ASSERT_PROBLEM(render("", "r = 1\ng = sine(x)"), 400, "formula",
                   "line 2, column 5: sine is not a function; did you mean sin?");
    ASSERT_PROBLEM(HTTP("/v1/render?" SCENE "&formula=r=x+1", .method = "POST"), 400, "formula",
                   "%2B");
    ASSERT_PROBLEM(HTTP(SMALL, .form = {"formula=r = x"}), 400, NULL, "scene=formula");
    ASSERT_HOLDS(http_header(render("", "d = x"), "Phosphor-Warning"), "sets none of r, g and b");
    ck_assert_str_eq(http_header(render("", "b = x"), "Phosphor-Warning"), "");
    ASSERT_PROBLEM(render("&data=1,two", "r = 1"), 400, "data", "column 3: two is not a number");
    ASSERT_PROBLEM(HTTP("/v1/jobs?" SCENE, .form = {"formula=r = bas"}), 400, "formula", "bass");
    ASSERT_PROBLEM(
        HTTP(SMALL, .body = clip_wav(),
             .form = {"audio=@a.wav", "layers=[{\"type\": \"formula\", \"formula\": \"r = 2x\"}]"}),
        400, "layers[0].formula", "column 5");
}
END_TEST

START_TEST(work_is_counted_before_it_runs_and_unseen_frames_count)
{
    /* Ten frames of r = x are 96 * 64 * 12 * 10. */
    phosphord_start("--max-formula-work 737280 --max-frame-work 1e8");
    ASSERT_STATUS(render("&format=tar&fps=10&duration=1", "r = x"), 200);
    ASSERT_PROBLEM(render("&format=tar&fps=11&duration=1", "r = x"), 413, NULL,
                   "--max-formula-work");
    ASSERT_PROBLEM(render("&format=tar&fps=10&duration=1&precision=double", "r = x"), 413, NULL,
                   "--max-formula-work");

    ASSERT_STATUS(render("&start=1", "r = x"), 200);
    ASSERT_STATUS(render("", "r = last_r(px, py)"), 200);
    ASSERT_PROBLEM(render("&start=1", "r = last_r(px, py)"), 413, NULL, "from frame 0");

    const char *heavy = "r = x; repeat 9000 { r = sin(r) }";
    ASSERT_PROBLEM(render("", heavy), 413, NULL, "--max-formula-work");
    const char *scope = live("r = 1");
    ASSERT_PROBLEM(scope_patch(scope, lasting_text("{\"formula\": \"%s\"}", heavy)), 413, NULL,
                   "--max-formula-work");
    assert_red(next_frame(scope), 255);
}
END_TEST

/* The gallery's Julia set has 4,400 steps a pixel. The layer is never shown, so nothing is drawn.
 */
START_TEST(a_long_formula_fits_a_4k_frame_under_the_default_limits)
{
    phosphord_start("");
    const char *layers = "layers=[{\"type\": \"formula\", \"until\": 0, \"formula\": "
                         "\"r = x; repeat %d { r = r * y + x }\"}]";
    const char *route = "/v1/render?size=4k&format=png";
    ASSERT_STATUS(HTTP(route, .form = {lasting_text(layers, 4500)}), 200);
    ASSERT_PROBLEM(HTTP(route, .form = {lasting_text(layers, 10000)}), 413, NULL,
                   "--max-frame-work");
}
END_TEST

SUITE(formula)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, data_of_each_length_gives_its_own_picture);
    tcase_add_test(tests, the_sums_are_right_ten_times_over_with_other_formulas_between);
    tcase_add_test(tests, a_patch_keeps_the_last_frame);
    tcase_add_test(tests, a_job_that_resumes_has_its_last_frame);
    tcase_add_test(tests, a_job_has_its_last_frame_after_a_restart_of_the_daemon);
    tcase_add_test(tests, a_formula_hears_the_same_sound_live_and_in_a_render);
    tcase_add_test(tests, a_mistake_is_named_by_its_field_line_and_column);
    tcase_add_test(tests, work_is_counted_before_it_runs_and_unseen_frames_count);
    tcase_add_test(tests, a_long_formula_fits_a_4k_frame_under_the_default_limits);
}
