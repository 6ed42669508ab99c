#include "proto/settings/auto.h"
#include "proto/settings/presets.h"
#include "proto/settings/row.h"
#include "tests/laws/query.h"
#include "tests/unit/cases.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static struct settings accepted(const char *query)
{
    struct settings settings;
    struct problem problem = {0};
    ck_assert_msg(query_settings(query, &settings, &problem), "%s: %s", query, problem.detail);
    return settings;
}

START_TEST(the_defaults_are_those_of_the_manual)
{
    struct settings s = accepted("");
    ck_assert(s.width == 1920 && s.height == 1080);
    ck_assert(s.fps.numerator == 60 && s.fps.denominator == 1);
    ck_assert(s.start == 0 && isinf(s.duration));
    ck_assert_mem_eq(s.color.rgb, ((uint8_t[]){15, 250, 40}), 3);
    ck_assert(s.intensity == 1 && s.glow == 0.15 && s.sigma == 1.2 && s.tau_ms == 10);
    ck_assert(s.scale == 0.95 && s.z_min == 0 && s.z_max == 1 && s.sweep_ms == 20);
    ck_assert(s.format == FORMAT_TAR && s.png == PNG_FAST && s.quality == QUALITY_GOOD);
    ck_assert(s.triangle.corners[2][1] == -0.866025 && s.span == 5 && s.tolerance == 1e-9);
}
END_TEST

START_TEST(each_choice_gives_the_enum_of_its_name)
{
    struct settings s = accepted("upsample=8&mode=goniometer&format=mov&png=truecolor&quality=best&"
                                 "precision=float");
    ck_assert(s.upsample == UPSAMPLE_8 && s.mode == MODE_GONIOMETER && s.format == FORMAT_MOV);
    ck_assert(s.png == PNG_TRUECOLOR && s.quality == QUALITY_BEST);
    ck_assert(s.precision == PRECISION_FLOAT);
    s = accepted("upsample=2&mode=sweep&format=webm&png=small&quality=draft");
    ck_assert(s.upsample == UPSAMPLE_2 && s.mode == MODE_SWEEP && s.format == FORMAT_WEBM);
    ck_assert(s.png == PNG_SMALL && s.quality == QUALITY_DRAFT);
}
END_TEST

static const struct {
    const char *query, *name, *json;
} VALUES[] = {
    {" WIDTH = 641\t", "width", "641"},
    {"width=1920.0", "width", "1920"},
    {"width=640&Width=640.0", "width", "640"},
    {"{\"width\": \" 640 \"}", "width", "640"},
    {"{\"Width\": 6.4e2}", "width", "640"},
    {"sigma=+.5", "sigma", "0.5"},
    {"sigma=2E1", "sigma", "20"},
    {"{\"sigma\": 0.30000000000000004}", "sigma", "0.30000000000000004"},
    {"seed=4294967295", "seed", "4294967295"},
    {"crf=0", "crf", "0"},
    {"crf=Auto", "crf", "\"auto\""},
    {"swap=TRUE", "swap", "true"},
    {"{\"swap\": true}", "swap", "true"},
    {"{\"swap\": 1}", "swap", "true"},
    {"preset=amber&graticule=0", "graticule", "false"},
    {"{\"upsample\": 4}", "upsample", "\"4\""},
    {"format= PNG ", "format", "\"png\""},
    {"fps=23.976", "fps", "\"24000/1001\""},
    {"fps=29.970", "fps", "\"30000/1001\""},
    {"{\"fps\": 59.94}", "fps", "\"60000/1001\""},
    {"fps=2997/100", "fps", "\"2997/100\""},
    {"fps=23.98", "fps", "\"1199/50\""},
    {"fps=62.5", "fps", "\"125/2\""},
    {"fps=120 / 4", "fps", "30"},
    {"fps=1e3", "fps", "1000"},
    {"fps=999.999999937", "fps", "\"999999999937/1000000000\""},
    {"{\"fps\": 29.97002997002997}", "fps", "\"30000/1001\""},
    {"fps=33.333333333333336", "fps", "\"100/3\""},
    {"start=83.5", "start", "83.5"},
    {"start=1:23.5", "start", "83.5"},
    {"start=90:00", "start", "5400"},
    {"start=1:02:03.25", "start", "3723.25"},
    {"duration=0:02", "duration", "2"},
    {"format=png", "duration", "0"},
    {"format=png&duration=All", "duration", "\"all\""},
    {"color=#0F2", "color", "\"00ff22\""},
    {"color=FFB000", "color", "\"ffb000\""},
    {"color=15, 250, 40", "color", "\"0ffa28\""},
    {"background=Transparent", "background", "\"transparent\""},
    {"map=-YX", "map", "\"-yx\""},
    {"map=xy-g", "map", "\"xy-g\""},
    {"map=Auto", "map", "\"auto\""},
    {"z_min=1&z_max=0", "z_min", "1"},
    {"triangle=1, 2,3,4,5,-6.1", "triangle", "\"1,2,3,4,5,-6.1\""},
    {"triangle=[[1,2],[3,4],[5,6]]", "triangle", "\"1,2,3,4,5,6\""},
    {"{\"triangle\": [[0.1, 2], [3, 4], [5, 6]]}", "triangle", "\"0.1,2,3,4,5,6\""},
    {"color=Gold", "color", "\"ffd700\""},
    {"background= rebeccapurple", "background", "\"663399\""},
    {"look=ink&color=black", "color", "\"000000\""},
    {"color=Pitch", "color", "\"pitch\""},
    {"preset=amber&mode=wave", "tau_ms", "0"},
    {"mode=wave&tau_ms=10", "tau_ms", "10"},
    {"look=tube", "sigma", "0.80000000000000004"},
    {"look=tube&preset=vector", "sigma", "1"},
    {"preset=Music, none ,amber", "preset", "\"music,amber\""},
    {"preset=music,amber", "tau_ms", "25"},
    {"preset=amber,music", "tau_ms", "5"},
    {"preset=amber,music", "color", "\"ffb000\""},
    {"preset=music,amber", "mode", "\"orbit\""},
    {"preset=music&mode=sweep", "mix", "true"},
    {"preset=music&mode=goniometer", "mix", "false"},
    {"preset=sharposci", "fps", "\"125/2\""},
    {"width=100&preset=sharposci", "width", "100"},
    {"width=100&preset=sharposci", "height", "600"},
    {"scene=isodynamic", "height", "1024"},
    {"scene=isodynamic", "format", "\"png\""},
    {"scene=isodynamic", "duration", "0"},
    {"scene=isodynamic&format=tar&width=64", "width", "64"},
    {"format=webm&width=641&background=transparent", "width", "641"},
};

START_TEST(values_are_read_as_users_type_them)
{
    struct settings settings = accepted(VALUES[_i].query);
    json_t *object = settings_to_json(&settings);
    char *json = json_dumps(json_object_get(object, VALUES[_i].name), JSON_ENCODE_ANY);
    ck_assert_str_eq(json, VALUES[_i].json);
    free(json);
    json_decref(object);
}
END_TEST

static const struct {
    const char *query, *field, *says;
} REFUSALS[] = {
    {"sigma=-1", "sigma", "sigma is -1; it must be from 0 to 20"},
    {"sigma=nan", "sigma", "from 0 to 20"},
    {"tolerance=inf", "tolerance", "from 0 to"},
    {"sigma=0x1p1", "sigma", "is 0x1p1"},
    {"sigma=1e-999", "sigma", "is 1e-999 (too near 0"},
    {"z_max=5e-324", "z_max", "is 5e-324 (too near 0"},
    {"{\"z_min\": -1e-310}", "z_min", "too near 0"},
    {"start=1e-400", "start", "too near 0"},
    {"sigma=1e999", "sigma", "is 1e999; it must be from 0 to 20"},
    {"sigma=1 2", "sigma", "is 1 2"},
    {"sigma=1,5", "sigma", "comma"},
    {"sigma=\xff\n!", "sigma", "is ?\?!;"},
    {"sigma", "sigma", "sigma=VALUE"},
    {"{\"sigma\": null}", "sigma", "is null"},
    {"{\"sigma\": true}", "sigma", "is true"},
    {"{\"sigma\": \"1\\u0000\"}", "sigma", "\\u0000"},
    {"[]", "settings", "JSON object"},
    {"width=15", "width", "from 16 to 8192"},
    {"width=640.5", "width", "whole"},
    {"width=640&width=800", "width", "twice"},
    {"crf=52", "crf", "0 to 51"},
    {"crf=-1", "crf", "0 to 51"},
    {"seed=4294967296", "seed", "4294967295"},
    {"scale=0", "scale", "above 0"},
    {"swap=yes", "swap", "true, false"},
    {"upsample=3", "upsample", "auto, 1, 2, 4 or 8"},
    {"fps=29,97", "fps", "comma"},
    {"fps=0.5", "fps", "1 to 1000"},
    {"fps=1001/1", "fps", "1 to 1000"},
    {"fps=30/0", "fps", "fraction"},
    {"fps=60.00000000000001", "fps", "nine decimals"},
    {"start=-1", "start", "0 or more"},
    {"start=-0:30", "start", "0 or more"},
    {"start=1:60", "start", "1:23.5"},
    {"start=1.5:00", "start", "1:23.5"},
    {"start=1:1:1:1", "start", "1:23.5"},
    {"start=all", "start", "seconds"},
    {"color=", "color", "# ends a URL"},
    {"color=#000", "color", "black"},
    {"color=transparent", "color", "0ffa28"},
    {"color=12345", "color", "0ffa28"},
    {"color=256,0,0", "color", "15,250,40"},
    {"background=1,2", "background", "transparent"},
    {"map=xx", "map", "once"},
    {"map=--", "map", "skip every channel"},
    {"map=xw", "map", "x, y, z, r, g, b"},
    {"z_min=1", "z_min", "differ"},
    {"z_max=0", "z_max", "differ"},
    {"triangle=1,2,3,4,5", "triangle", "six numbers"},
    {"{\"triangle\": [[1, 2], [3, 4], [5, 6, 7]]}", "triangle", "three JSON pairs"},
    {"format=mp4&width=641", "width", "642"},
    {"format=mp4&height=479", "height", "480"},
    {"format=mp4&background=transparent", "background", "format=webm"},
    {"scene=isodynamic&format=mov", "format", "one picture"},
    {"background=pitch", "background", "transparent"},
    {"color=golden", "color", "or gold"},
    {"lowpass=0.4", "lowpass", "1 or more"},
    {"preset=music,ambre", "preset", "is music,ambre; it must be none, music"},
    {"preset=music,", "preset", "none, music"},
    {"preset=amber,amber,amber,amber,amber,amber,amber,amber,amber", "preset", "8 presets"},
    {"volume=1", "volume", "is not a setting; GET /v1/info lists them"},
    {"style=1", "style", "is not a setting; GET /v1/info lists them"},
    {"colour=fff", "colour", "did you mean color?"},
    {"widht=1", "widht", "did you mean width?"},
    {"tau=1", "tau", "did you mean tau_ms?"},
    {"pen-width=1", "pen-width", "did you mean pen_width?"},
    {"sample_rate=1", "sample_rate", "did you mean rate?"},
    {"{\"rate\": 1}", "rate", "query"},
    {"=1", "", "no name"},
};

START_TEST(a_refusal_names_the_field_and_the_cause)
{
    struct settings settings;
    struct problem problem;
    ck_assert_msg(!query_settings(REFUSALS[_i].query, &settings, &problem), "%s",
                  REFUSALS[_i].query);
    ck_assert_int_eq(problem.kind, PROBLEM_BAD_INPUT);
    ck_assert_str_eq(problem.field, REFUSALS[_i].field);
    ck_assert_msg(strstr(problem.detail, REFUSALS[_i].says), "%s", problem.detail);
}
END_TEST

START_TEST(an_overlong_value_is_not_taken_for_its_beginning)
{
    char query[1000];
    snprintf(query, sizeof query, "sigma=%0900d", 5);
    struct settings settings;
    struct problem problem;
    ck_assert(!query_settings(query, &settings, &problem));
    ck_assert_ptr_nonnull(strstr(problem.detail, "...; it must be from 0 to 20"));
}
END_TEST

START_TEST(an_overlay_wins_only_where_it_names_a_setting)
{
    struct settings_draft body, query;
    struct settings settings;
    struct problem problem;
    ck_assert(query_draft("width=100&height=200", &body, &problem));
    ck_assert(query_draft("width=300&glow=1", &query, &problem));
    settings_draft_overlay(&body, &query);
    ck_assert(settings_resolve(&body, &settings, &problem));
    ck_assert(settings.width == 300 && settings.height == 200 && settings.glow == 1);
}
END_TEST

static const struct {
    const char *query;
    int channels;     /* 0 for no audio */
    const char *says; /* NULL for no warning */
} WARNINGS[] = {
    {"", 2, NULL},
    {"", 3, "map=xyz or map=xyrgb"},
    {"map=xy", 3, NULL},
    {"sweep_ms=5", 2, "sweep_ms does not apply"},
    {"sweep_ms=20", 2, NULL},
    {"sweep_ms=5", 1, NULL},
    {"trigger_level=0.1&delay_ms=1", 1, "trigger_level does not apply"},
    {"delay_ms=1&mode=sweep", 2, "delay_ms does not apply"},
    {"preset=voice&mode=sweep", 1, NULL},
    {"preset=voice&mode=sweep&delay_ms=0", 1, NULL},
    {"mode=wave&sweep_ms=5&trigger_channel=1&color=pitch", 2, NULL},
    {"mode=wave&trigger_level=0.5", 2, "trigger_level does not apply"},
    {"trigger_channel=1", 2, "trigger_channel does not apply"},
    {"mix=1", 6, NULL},
    {"mix=1&map=x", 2, NULL},
    {"mode=orbit&delay_ms=1", 2, "delay_ms does not apply"},
    {"lowpass=24000", 2, "half the audio's rate"},
    {"look=ink&glow=1", 2, "glow does not apply"},
    {"color=202020&background=white", 2, "look=ink"},
    {"look=tube&color=navy&background=white", 2, "look=ink"},
    {"color=202020&background=white&look=ink", 2, NULL},
    {"color=black&look=ink", 2, "can hardly be seen"},
    {"color=black&look=ink&background=transparent", 2, NULL},
    {"color=red&background=white", 2, NULL},
    {"z_min=-1", 2, "z_min does not apply"},
    {"z_min=-1&map=xyz", 3, NULL},
    {"z_min=-1&map=xyg", 3, NULL},
    {"seed=1", 2, "seed does not apply"},
    {"seed=1&scatter=1", 2, NULL},
    {"color=fff&map=xyrgb", 5, "color does not apply"},
    {"color=fff&map=xyrgb&graticule=1", 5, NULL},
    {"png=small&format=rgb", 2, "png does not apply"},
    {"png=small&format=png", 2, NULL},
    {"quality=best", 2, "quality does not apply"},
    {"quality=best&format=mp4", 2, NULL},
    {"crf=30&format=mov", 2, "crf does not apply"},
    {"crf=30&format=mp4", 2, NULL},
    {"span=2", 2, "span does not apply"},
    {"font=serif", 2, "font does not apply without a title"},
    {"image_blur=5", 2, "image_blur does not apply without image"},
    {"data=1,2", 2, "data does not apply without a formula"},
    {"scene=isodynamic&columns=2", 0, "columns does not apply to scene=isodynamic"},
    {"map=z", 1, "no y"},
    {"scene=isodynamic&span=2&width=64&png=small", 0, NULL},
    {"scene=isodynamic&sweep_ms=5", 0, "sweep_ms does not apply to scene=isodynamic"},
    {"scene=isodynamic", 2, "takes no audio"},
};

START_TEST(what_does_not_apply_gets_one_warning)
{
    struct settings settings = accepted(WARNINGS[_i].query);
    struct audio_format audio = {48000, WARNINGS[_i].channels};
    struct warnings warnings = {0};
    struct problem problem;
    ck_assert(settings_check_audio(&settings, audio.channels ? &audio : NULL, &warnings, &problem));
    ck_assert_int_eq(warnings.count, WARNINGS[_i].says ? 1 : 0);
    if (WARNINGS[_i].says)
        ck_assert_msg(strstr(warnings.text[0], WARNINGS[_i].says), "%s", warnings.text[0]);
    settings_release(&settings);
}
END_TEST

START_TEST(a_channel_that_the_audio_lacks_is_refused)
{
    struct settings settings = accepted("map=xyz");
    struct warnings warnings = {0};
    struct problem problem;
    ck_assert(
        !settings_check_audio(&settings, &(struct audio_format){48000, 2}, &warnings, &problem));
    ck_assert_str_eq(problem.field, "map");
    ck_assert_str_eq(problem.detail, "map names 3 channels; the audio has 2");

    settings = accepted("mode=wave&trigger_channel=3");
    ck_assert(
        !settings_check_audio(&settings, &(struct audio_format){48000, 2}, &warnings, &problem));
    ck_assert_str_eq(problem.detail, "trigger_channel is 3; the audio has 2 channels");
}
END_TEST

START_TEST(every_preset_has_values_and_suits_mono_and_stereo)
{
    int preset = 1;
    for (; row_choice(&ROWS[ROW_preset], preset).text[0]; preset++) {
        struct word name = row_choice(&ROWS[ROW_preset], preset);
        ck_assert_str_ne(preset_values(name.text), "");
        char query[sizeof name.text + sizeof "preset="];
        snprintf(query, sizeof query, "preset=%s", name.text);
        struct settings settings = accepted(query);
        struct warnings warnings = {0};
        struct problem problem;
        for (struct audio_format audio = {48000, 1}; audio.channels <= 2; audio.channels++)
            ck_assert(settings_check_audio(&settings, &audio, &warnings, &problem));
        ck_assert_int_eq(warnings.count, 0);
    }
    ck_assert_int_gt(preset, 4);
}
END_TEST

static const struct {
    const char *query;
    int channels, x, y;
    enum mode_choice mode;
} MODES[] = {
    {"", 1, -1, 0, MODE_SWEEP},        {"", 5, 0, 1, MODE_XY},
    {"delay_ms=1", 1, -1, 0, MODE_XY}, {"map=-y", 2, -1, 1, MODE_SWEEP},
    {"map=y-x", 3, 2, 0, MODE_XY},     {"mode=goniometer", 1, -1, 0, MODE_GONIOMETER},
};

START_TEST(map_and_mode_follow_the_channels)
{
    struct settings settings = accepted(MODES[_i].query);
    ck_assert_int_eq(settings_channel(&settings, MODES[_i].channels, 'x'), MODES[_i].x);
    ck_assert_int_eq(settings_channel(&settings, MODES[_i].channels, 'y'), MODES[_i].y);
    ck_assert_int_eq(settings_mode(&settings, MODES[_i].channels), MODES[_i].mode);
}
END_TEST

static const struct {
    const char *query;
    int rate, factor;
} FACTORS[] = {{"", 176400, 1},         {"", 176399, 2},          {"", 88200, 2},
               {"", 44100, 4},          {"", 44099, 8},           {"", 1, 8},
               {"upsample=1", 8000, 1}, {"upsample=8", 192000, 8}};

START_TEST(upsampling_reaches_176400)
{
    struct settings settings = accepted(FACTORS[_i].query);
    ck_assert_int_eq(settings_upsample(&settings, FACTORS[_i].rate), FACTORS[_i].factor);
}
END_TEST

START_TEST(the_description_gives_default_range_and_help)
{
    json_t *all = settings_describe();
    ck_assert_int_eq(json_object_size(all), ROW_COUNT);
    json_t *png = json_loads("{\"type\": \"choice\", \"default\": \"fast\","
                             " \"range\": \"fast, small or truecolor\","
                             " \"choices\": [\"fast\", \"small\", \"truecolor\"], \"implies\": {}}",
                             0, NULL);
    json_object_set_new(png, "help", json_string(ROWS[ROW_png].help));
    ck_assert(json_equal(json_object_get(all, "png"), png));
    double standard = 0, low = -1, high = 0;
    json_unpack(all, "{s:{s:F, s:F, s:F}}", "sigma", "default", &standard, "minimum", &low,
                "maximum", &high);
    ck_assert(standard == 1.2 && low == 0 && high == 20);
    json_decref(png);
    json_decref(all);
}
END_TEST

SUITE(settings)
{
    tcase_add_test(tests, the_defaults_are_those_of_the_manual);
    tcase_add_test(tests, each_choice_gives_the_enum_of_its_name);
    ADD_CASES(values_are_read_as_users_type_them, VALUES);
    ADD_CASES(a_refusal_names_the_field_and_the_cause, REFUSALS);
    tcase_add_test(tests, an_overlong_value_is_not_taken_for_its_beginning);
    tcase_add_test(tests, an_overlay_wins_only_where_it_names_a_setting);
    ADD_CASES(what_does_not_apply_gets_one_warning, WARNINGS);
    tcase_add_test(tests, a_channel_that_the_audio_lacks_is_refused);
    tcase_add_test(tests, every_preset_has_values_and_suits_mono_and_stereo);
    ADD_CASES(map_and_mode_follow_the_channels, MODES);
    ADD_CASES(upsampling_reaches_176400, FACTORS);
    tcase_add_test(tests, the_description_gives_default_range_and_help);
}
