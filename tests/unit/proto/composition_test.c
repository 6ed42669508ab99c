#include "proto/composition/layout.h"
#include "proto/formula/formula.h"
#include "proto/settings/motion.h"
#include "tests/laws/compositions.h"
#include "tests/laws/laws.h"
#include "tests/laws/query.h"
#include "tests/unit/cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct warnings warnings;

static struct composition *made(const char *query, const char *files)
{
    struct problem problem = {0};
    warnings.count = 0;
    struct composition *composition = query_composition(query, files, &warnings, &problem);
    ck_assert_msg(composition, "%s: %s", query, problem.detail);
    return composition;
}

static void assert_box(struct rect box, struct rect right)
{
    ck_assert_msg(memcmp(&box, &right, sizeof box) == 0, "the box is %d,%d,%d,%d", box.left,
                  box.top, box.width, box.height);
}

static const struct {
    const char *query;
    bool is_needed;
} NEEDS[] = {
    {"preset=music&size=story&format=mp4", false},
    {"scene=isodynamic&title=a", false},
    {"format=png&fade_in=1", false},
    {"fade_out=1", true},
    {"title=a", true},
    {"box=0,0,1,0.5", true},
    {"opacity=0.5", true},
    {"rotate=0@0,90@1", true},
    {"preset=podcast", true},
};

START_TEST(a_plain_request_has_no_composition)
{
    struct settings settings;
    ck_assert(query_settings(NEEDS[_i].query, &settings, &(struct problem){0}));
    ck_assert(composition_is_needed(&settings, &(struct inventory){.result = {0, 60}}) ==
              NEEDS[_i].is_needed);
    settings_release(&settings);
}
END_TEST

static const struct {
    const char *query, *files, *origins;
} ORDERS[] = {
    {"title=a&subtitle=b", "audio|captions|image", "image audio title subtitle captions"},
    {"image=embedded&preset=podcast", "audio", "image image audio"},
    {"", "stem1|stem2", "stem1 stem2 labels labels"},
    {"split=1&labels=0", "audio", "split split"},
    {"scene=formula&formula=r=1&title=a", "", "formula title"},
    {"title=a&layers=[{\"type\":\"scope\"}]", "audio|image", "image layers[0] title"},
    {"layers=[{\"type\":\"captions\"},{\"type\":\"image\"}]", "audio|image|captions",
     "layers[0] layers[1]"},
    {"layers=[]", "audio", ""},
    {"image=embedded&layers=[{\"type\":\"image\"}]", "audio", "layers[0]"},
    {"image=embedded&layers=[{\"type\":\"image\",\"source\":\"embedded\"}]", "audio", "layers[0]"},
    {"scene=formula&formula=r=1&layout=card&title=a", "image", "image formula image title"},
};

START_TEST(shortcuts_go_under_and_over_the_subject)
{
    struct composition *composition = made(ORDERS[_i].query, ORDERS[_i].files);
    char origins[512] = "";
    for (int i = 0, used = 0; i < composition->layer_count; i++)
        used += snprintf(origins + used, sizeof origins - used, "%s%s", i ? " " : "",
                         composition->layers[i].origin);
    ck_assert_str_eq(origins, ORDERS[_i].origins);
    ck_assert_msg(warnings.count == 0, "%s", warnings.text[0]);
    composition_release(composition);
}
END_TEST

START_TEST(stems_are_waves_row_by_row_under_their_file_names)
{
    struct composition *composition =
        made("columns=2&sweep_ms=40",
             "audio|stem1=C:\\songs\\Lead 1.wav|stem2=out/v1.2 bass|stem3=.flac|stem4");
    const struct layer *layers = composition->layers;
    assert_box(layers[1].box, (struct rect){960, 0, 960, 540});
    assert_box(layers[2].box, (struct rect){0, 540, 960, 540});
    const char *const labels[] = {"Lead 1", "v1.2 bass", ".flac", "stem4"};
    for (int i = 0; i < 4; i++) {
        const struct drawing *drawing = &layers[i].drawing;
        ck_assert(layers[i].source == i + 1 && drawing->audio.rate == 48000 - (i + 1));
        ck_assert(drawing->settings.mode == MODE_WAVE && drawing->settings.tau_ms == 0);
        ck_assert(drawing->settings.mix && drawing->frame_side == 1080);
        ck_assert_str_eq(layers[4 + i].text.text, labels[i]);
    }
    ck_assert_int_eq(warnings.count, 0);
    composition_release(composition);
}
END_TEST

START_TEST(each_cell_of_a_split_reads_one_channel)
{
    struct composition *composition = made("split=true", "audio");
    ck_assert_str_eq(composition->layers[0].drawing.settings.map.letters, "y");
    ck_assert_str_eq(composition->layers[1].drawing.settings.map.letters, "-y");
    assert_box(composition->layers[1].box, (struct rect){0, 540, 1920, 540});
    ck_assert_str_eq(composition->layers[3].text.text, "Right");
    composition_release(composition);
}
END_TEST

START_TEST(a_grid_suits_the_shape_of_the_frame)
{
    const struct rect wide = {0, 0, 1920, 1080}, upright = {0, 0, 1080, 1920};
    ck_assert_int_eq(layout_columns(wide, 3, 3.2), 1);
    ck_assert_int_eq(layout_columns(wide, 4, 3.2), 2);
    ck_assert_int_eq(layout_columns(wide, 8, 3.2), 2);
    ck_assert_int_eq(layout_columns(wide, 8, 1), 4);
    ck_assert_int_eq(layout_columns(upright, 5, 3.2), 1);
}
END_TEST

START_TEST(an_upright_grids_labels_keep_clear_of_an_apps_buttons)
{
    struct composition *composition =
        made("size=story", "stem1|stem2|stem3|stem4|stem5|stem6|stem7|stem8");
    ck_assert_int_eq(composition->layer_count, 16);
    for (int i = 8; i < 16; i++) {
        struct rect box = composition->layers[i].box;
        ck_assert(box.top >= 0.11 * 1920 && box.top + box.height <= 0.84 * 1920);
    }
    composition_release(composition);
}
END_TEST

START_TEST(a_figure_that_moves_makes_room_for_a_title_as_a_still_one_does)
{
    struct composition *still = made("title=a&scale=1.5&offset_x=0.2&offset_y=-0.1", "audio");
    struct composition *moving =
        made("title=a&scale=1@0,2@2&offset_x=0.4@0,0@2&offset_y=-0.1@0,-0.1@2", "audio");
    assert_box(moving->layers[0].box, (struct rect){0, 0, 1920, 1080});
    const struct settings *due = &still->layers[0].drawing.settings;
    const struct drawing *drawing = &moving->layers[0].drawing;
    struct moment got = motion_at(drawing->motion, &drawing->settings, 60);
    ck_assert(due->scale < 1.4 && due->offset_y > 0);
    ck_assert_double_eq_tol(got.scale, due->scale, 1e-9);
    ck_assert_double_eq_tol(got.offset_x, due->offset_x, 1e-9);
    ck_assert_double_eq_tol(got.offset_y, due->offset_y, 1e-9);
    composition_release(still);
    composition_release(moving);
}
END_TEST

START_TEST(a_layer_takes_the_requests_settings_as_defaults)
{
    struct composition *composition = made(
        "preset=music&intensity=3&opacity=0.5&size=720p&data=1,2,3&layers=["
        "{\"type\":\"scope\",\"source\":\"Bass\",\"trigger_source\":\"audio\",\"mode\":\"wave\","
        "\"box\":[0,0.5,\"50%\",0.25],\"from\":0.5,\"until\":\"1:00\"},"
        "{\"type\":\"text\",\"text\":\"<b>\",\"size\":90,\"color\":\"black\",\"align\":\"left\"},"
        "{\"type\":\"formula\",\"formula\":\"r = data(0)\"}]",
        "audio|bass");
    const struct layer *scope = &composition->layers[0], *text = scope + 1, *formula = scope + 2;
    const struct settings *settings = &scope->drawing.settings;
    ck_assert(settings->look == LOOK_TUBE && settings->intensity == 3 && settings->opacity == 0.5);
    ck_assert(settings->mode == MODE_WAVE && settings->tau_ms == 0);
    ck_assert(scope->source == 1 && scope->trigger_source == 0);
    ck_assert(scope->frames.first == 30 && span_end(scope->frames) == 3600);
    assert_box(scope->box, (struct rect){0, 360, 640, 180});
    ck_assert_str_eq(text->text.text, "<b>");
    ck_assert_double_eq_tol(text->text.size, 60, 1e-9);
    ck_assert(text->drawing.settings.opacity == 1 && text->text.align == ALIGN_START);
    ck_assert(formula->formula->data_count == 3);
    ck_assert(formula->drawing.settings.precision == PRECISION_FLOAT);
    ck_assert_msg(warnings.count == 0, "%s", warnings.text[0]);
    composition_release(composition);
}
END_TEST

START_TEST(a_formula_layer_takes_the_requests_precision)
{
    struct composition *composition =
        made("precision=double&formula=r=x&layers=[{\"type\":\"formula\"},"
             "{\"type\":\"formula\",\"precision\":\"float\"}]",
             "");
    ck_assert(composition->layers[0].drawing.settings.precision == PRECISION_DOUBLE);
    ck_assert(composition->layers[1].drawing.settings.precision == PRECISION_FLOAT);
    composition_release(composition);
}
END_TEST

static const struct {
    const char *query, *files;
    bool is_dark, has_outline;
} GROUNDS[] = {
    {"title=a", "audio", false, false},
    {"title=a&background=white", "audio", true, false},
    {"title=a", "audio|image", false, false},
    {"title=a&background=white", "audio|image", false, true},
    {"title=a&image_dim=0", "audio|image", false, true},
    {"title=a&look=ink&color=black", "audio|image", true, true},
    {"title=a&look=ink&color=black&image_dim=0.8", "audio|image", false, false},
    {"title=a&look=ink&color=white", "audio|image", false, true},
    {"title=a&scene=formula&formula=r=1", "audio", false, true},
    {"title=a&background=transparent", "audio", false, true},
    {"", "stem1", false, true},
};

START_TEST(text_stands_out_from_whatever_may_lie_behind_it)
{
    struct composition *composition = made(GROUNDS[_i].query, GROUNDS[_i].files);
    const struct layer *text = &composition->layers[composition->layer_count - 1];
    ck_assert((text->drawing.settings.color.rgb[1] < 128) == GROUNDS[_i].is_dark);
    ck_assert((text->text.outline > 0) == GROUNDS[_i].has_outline);
    composition_release(composition);
}
END_TEST

START_TEST(fades_reach_the_background_at_both_ends)
{
    struct composition *composition = made("fade_in=1&fade_out=2", "audio");
    const int frames[] = {60, 90, 120, 539, 599, 659};
    const double right[] = {0, 0.5, 1, 1, 0.5, 0};
    for (int i = 0; i < 6; i++)
        ck_assert_double_eq(composition_fade(composition, frames[i]), right[i]);
    composition_release(composition);
}
END_TEST

#define LAYER(members) "layers=[{\"type\":\"scope\"},{" members "}]"

static const struct {
    const char *query, *files, *field, *detail;
} REFUSALS[] = {
    {"", "audio|cover", "cover", "the file sent as cover is not used"},
    {"scene=isodynamic", "image", "image", "takes no files"},
    {"image=embedded", "audio|image", "image", "both a file and embedded"},
    {"split=1", "stem1", "split", "each make a grid"},
    {"layers=[]", "audio|stem1", "stem1", "no layer has"},
    {"", "audio|subtitle", "subtitle", "captions=@talk.srt"},
    {"map=xyz", "stem1", "map", "stem1: map names 3 channels"},
    {LAYER("\"Type\":\"image\",\"DIM\":40"), "audio|image", "layers[1].dim", "from 0 to 1"},
    {LAYER("\"type\":\"text\",\"Type\":\"scope\""), "audio", "layers[1].type", "twice"},
    {"layers=[3]", "audio", "layers[0]", "must be an object"},
    {"layers=[{\"type\":\"scope\"}]", "", "layers[0].source", "a scope needs audio"},
    {LAYER(""), "audio", "layers[1].type", "layers[1].type is missing"},
    {LAYER("\"type\":\"video\""), "audio", "layers[1].type", "scope, image, text"},
    {LAYER("\"type\":\"scope\",\"color\":\"grean\""), "audio", "layers[1].color", "grean"},
    {LAYER("\"type\":\"scope\",\"colour\":\"red\""), "audio", "layers[1].colour", "mean color?"},
    {LAYER("\"type\":\"scope\",\"fps\":30"), "audio", "layers[1].fps", "not a member"},
    {LAYER("\"type\":\"scope\",\"map\":\"xyz\""), "audio", "layers[1].map", "the audio has 2"},
    {LAYER("\"type\":\"scope\",\"box\":[0,0,2,1]"), "audio", "layers[1].box", "shares"},
    {LAYER("\"type\":\"scope\",\"source\":\"bass\""), "audio", "layers[1].source", "-F bass=@"},
    {LAYER("\"type\":\"scope\",\"from\":9,\"until\":8"), "audio", "layers[1].until", "before from"},
    {LAYER("\"type\":\"scope\",\"from\":\"soon\""), "audio", "layers[1].from", "m:ss"},
    {LAYER("\"type\":\"image\",\"source\":\"stem1\""), "stem1", "layers[1].source", "as audio"},
    {LAYER("\"type\":\"image\",\"source\":\"audio\""), "audio", "layers[1].source", "embedded"},
    {LAYER("\"type\":\"image\",\"dim\":40"), "audio|image", "layers[1].dim", "from 0 to 1"},
    {LAYER("\"type\":\"image\",\"color\":\"red\""), "audio|image", "layers[1].color", "dim blur"},
    {LAYER("\"type\":\"text\""), "audio", "layers[1].text", "is missing"},
    {LAYER("\"type\":\"text\",\"text\":null"), "audio", "layers[1].text", "a string"},
    {LAYER("\"type\":\"text\",\"text\":\"a\",\"align\":\"top\""), "audio", "layers[1].align",
     "left"},
    {LAYER("\"type\":\"text\",\"color\":\"pitch\""), "audio", "layers[1].color", "no note"},
    {LAYER("\"type\":\"formula\""), "audio", "layers[1].formula", "is missing"},
    {LAYER("\"type\":\"formula\",\"formula\":\"r = q\""), "audio", "layers[1].formula", "column 5"},
};

START_TEST(a_refusal_names_the_member_and_the_cause)
{
    struct problem problem = {0};
    ck_assert_ptr_null(
        query_composition(REFUSALS[_i].query, REFUSALS[_i].files, &warnings, &problem));
    ck_assert_int_eq(problem.kind, PROBLEM_BAD_INPUT);
    ck_assert_str_eq(problem.field, REFUSALS[_i].field);
    ck_assert_msg(strstr(problem.detail, REFUSALS[_i].detail), "%s", problem.detail);
}
END_TEST

START_TEST(layers_have_a_limit)
{
    char query[4096] = "title=a&subtitle=b&layout=card&layers=[";
    char *end = query + strlen(query);
    for (int i = 0; i < LAYERS_SENT_MAX; i++)
        end = stpcpy(end, "{\"type\":\"scope\"},");
    memcpy(end - 1, "]", 2);
    struct composition *composition = made(query, "audio|image|captions");
    ck_assert_int_eq(composition->layer_count, LAYERS_SENT_MAX + 5);
    composition_release(composition);

    struct problem problem;
    stpcpy(end - 1, ",{\"type\":\"scope\"}]");
    ck_assert_ptr_null(query_composition(query, "audio", &warnings, &problem));
    ck_assert_str_eq(problem.detail, "layers has 161 layers; it may have up to 160");
}
END_TEST

static const struct {
    const char *query, *warning;
} WARNINGS[] = {
    {"title=a&sweep_ms=5", "sweep_ms does not apply without mode=sweep"},
    {LAYER("\"type\":\"scope\",\"seed\":3"), "layers[1].seed does not apply while scatter is 0"},
    {"sweep_ms=5&" LAYER("\"type\":\"scope\",\"mode\":\"wave\""), NULL},
    {"scene=formula&formula=r=1&sigma=3", "sigma does not apply to scene=formula"},
    {"title=a&image_dim=0", "image_dim does not apply without image"},
    {"image=embedded&image_dim=0&image_fit=contain", NULL},
    {"title=a&columns=2", "columns does not apply without a grid of stems or channels"},
    {"split=true&columns=1&font=serif", NULL},
    {"split=true&labels=false&font=serif",
     "font does not apply without a title, captions or other text"},
    {"font=serif&" LAYER("\"type\":\"text\",\"text\":\"a\""), NULL},
    {"title=a&data=1", "data does not apply without a formula or an expression"},
    {"gain=(data(frame))&data=1", NULL},
    {"scene=formula&formula=r=data(0)&data=1", NULL},
    {"scene=formula&formula=r=1&" LAYER("\"type\":\"scope\""),
     "formula does not apply where no layer is a formula"},
    {"color=red&layers=[{\"type\":\"formula\",\"formula\":\"r=1\"}]",
     "color does not apply where no layer is a scope"},
    {"fade_in=4&fade_out=6", NULL},
    {"fade_in=5&fade_out=6",
     "the fades take 11 s and the result only 10 s, so it never comes up fully"},
};

START_TEST(a_setting_that_no_layer_uses_gets_a_warning)
{
    composition_release(made(WARNINGS[_i].query, "audio"));
    ck_assert_int_eq(warnings.count, WARNINGS[_i].warning != NULL);
    if (warnings.count > 0)
        ck_assert_str_eq(warnings.text[0], WARNINGS[_i].warning);
}
END_TEST

static bool overlap(struct rect a, struct rect b)
{
    return a.left < b.left + b.width && b.left < a.left + a.width && a.top < b.top + b.height &&
           b.top < a.top + a.height;
}

/* The bits of _i choose what there is. */
START_TEST(nothing_that_a_shortcut_places_overlaps)
{
    static const char *const SIZES[] = {"1080p",     "square",    "story",
                                        "1080x1350", "1440x1080", "640x360"};
    const char *subtitle = "&subtitle=With two guests, whose names and whose many good works and "
                           "titles take up three lines";
    for (size_t size = 0; size < sizeof SIZES / sizeof *SIZES; size++) {
        char query[256], files[64];
        snprintf(query, sizeof query, "size=%s&mode=wave%s%s%s", SIZES[size],
                 _i & 1 ? "&layout=card" : "", _i & 2 ? subtitle : "",
                 _i & 4 ? "&title=A title that is too long for one line of any of these" : "");
        snprintf(files, sizeof files, "audio%s%s", _i & 8 ? "|image" : "",
                 _i & 16 ? "|captions" : "");
        struct composition *composition = made(query, files);
        const struct layer *layers = composition->layers;
        for (int a = _i & 8 ? 1 : 0; a < composition->layer_count; a++)
            for (int b = a + 1; b < composition->layer_count; b++)
                ck_assert_msg(!overlap(layers[a].box, layers[b].box), "%s %s: %s and %s", query,
                              files, layers[a].origin, layers[b].origin);
        const struct layer *last = &layers[composition->layer_count - 1];
        if (_i & 16)
            ck_assert_double_ge(last->box.height, 2.5 * last->text.size);
        composition_release(composition);
    }
}
END_TEST

START_TEST(random_requests_give_layers_within_the_frame)
{
    static const char *const PIECES[] = {"&title=a\nb\nc\nd",
                                         "&subtitle=b",
                                         "&layout=card",
                                         "&split=1",
                                         "&columns=64",
                                         "&mode=wave",
                                         "&box=1,1,0.001,0.001",
                                         "&labels=0",
                                         "&image=embedded",
                                         "&scale=0@0,1@1",
                                         "&layers=[{\"type\":\"text\",\"text\":\"a\"}]"};
    srand48(1);
    for (int round = 0; round < 300; round++) {
        char input[512];
        int size = snprintf(input, sizeof input, "%dwidth=%ld&height=%ld", round % 5,
                            16 + lrand48() % (round % 2 ? 40 : 8000),
                            16 + lrand48() % (round % 3 ? 40 : 8000));
        for (size_t i = 0; i < sizeof PIECES / sizeof *PIECES; i++)
            if (drand48() < 0.3)
                size += snprintf(input + size, sizeof input - size, "%s", PIECES[i]);
        const char *law = composition_law_broken((const uint8_t *)input, size);
        ck_assert_msg(!law, "%s: %s", input, law);
    }
}
END_TEST

SUITE(composition)
{
    ADD_CASES(a_plain_request_has_no_composition, NEEDS);
    ADD_CASES(shortcuts_go_under_and_over_the_subject, ORDERS);
    tcase_add_test(tests, stems_are_waves_row_by_row_under_their_file_names);
    tcase_add_test(tests, each_cell_of_a_split_reads_one_channel);
    tcase_add_test(tests, a_grid_suits_the_shape_of_the_frame);
    tcase_add_test(tests, an_upright_grids_labels_keep_clear_of_an_apps_buttons);
    tcase_add_test(tests, a_figure_that_moves_makes_room_for_a_title_as_a_still_one_does);
    tcase_add_test(tests, a_layer_takes_the_requests_settings_as_defaults);
    tcase_add_test(tests, a_formula_layer_takes_the_requests_precision);
    tcase_add_test(tests, fades_reach_the_background_at_both_ends);
    ADD_CASES(a_refusal_names_the_member_and_the_cause, REFUSALS);
    tcase_add_test(tests, layers_have_a_limit);
    ADD_CASES(a_setting_that_no_layer_uses_gets_a_warning, WARNINGS);
    ADD_CASES(text_stands_out_from_whatever_may_lie_behind_it, GROUNDS);
    tcase_add_loop_test(tests, nothing_that_a_shortcut_places_overlaps, 0, 32);
    tcase_add_test(tests, random_requests_give_layers_within_the_frame);
}
