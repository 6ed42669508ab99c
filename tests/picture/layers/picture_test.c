/* What a composition looks like. */
#include "tests/picture/layers/reference_layers.h"
#include "tests/picture/measure.h"

#include <math.h>
#include <string.h>

#define SMALL "width=201&height=122&upsample=1&"
#define ART "{'type':'image','source':'art'}"

/* At most 8 frames. The second stem ends early, and the third outlasts the sound. */
static struct piece *with_stems(const char *query)
{
    struct clip circle = clip_circle(0.7, 110, 0.13), brief = clip_circle(0.4, 300, 0.05);
    struct clip music = clip_of(&SIGNAL_MUSIC, 0.04);
    circle.format.rate = 44100;
    music.format.rate = 8000;
    struct clip sound = clip_of(&SIGNAL_MUSIC, 0.02);
    sound.format.rate = 7500;
    return piece_make(query, sound, (struct clip[]){circle, brief, music, NO_MORE});
}

static const struct {
    bool has_palette;
    const char *query;
} CASES[] = {
    {true, "glow=0&layers=[{'type':'scope','box':[0.13,0.21,0.5,0.6],'sigma':7}]"},
    {true, "glow=0&background=406080&fade_in=0.05&fade_out=0.04&look=tube&opacity=0.7&"
           "layers=[{'type':'scope','box':[0,0,0.33,1]},{'type':'scope','source':'stem1',"
           "'box':[0.33,0,0.33,0.5]},{'type':'scope','source':'stem2','box':[0.7,0.5,0.3,0.5]}]"},
    {true, "look=ink&background=transparent&color=ff0000@0,0040ff@0.1&layers=[{'type':'scope',"
           "'sigma':9,'opacity':'0@0,1@0.1','from':0.03,'until':0.1}]"},
    {false, "glow=0&layers=[" ART ",{'type':'scope','sigma':8,'color':'gold'},"
            "{'type':'text','text':'a','box':[0.1,0.1,0.5,0.3],'color':'ff0000@0,00ffff@0.1'},"
            "{'type':'captions','box':[0.1,0.7,0.8,0.25],'opacity':0.6}]"},
    {false, "layers=[" ART ",{'type':'scope','source':'stem1','look':'tube','box':[0,0,0.5,1]},"
            "{'type':'scope','source':'stem2','color':'cyan','box':[0.3,0.1,0.7,0.8]}]"},
    {false, "glow=0&background=white&fade_out=0.1&layers=[{'type':'scope','source':'stem3',"
            "'look':'ink','color':'navy','sigma':9,'pen_width':30,'tau_ms':40,'from':0.05},"
            "{'type':'image','source':'art','radius':1,'box':[0.2,0.2,0.77,0.5],'until':0.1,"
            "'opacity':'1@0,0.2@0.1'}]"},
    {false, "glow=0&background=transparent&fade_in=0.07&layers=[{'type':'formula','formula':"
            "'" REFERENCE_FORMULA "','box':[0.05,0.3,0.6,0.5],'from':0.03,'until':0.09},"
            "{'type':'scope','map':'yg','mode':'xy','z_min':-1,'sigma':12,'opacity':0.8},"
            "{'type':'image','source':'art','radius':1,'box':[0.5,0,0.5,0.5]}]"},
    {false, "glow=0&format=png&duration=all&layers=[{'type':'formula','formula':"
            "'" REFERENCE_FORMULA "'},{'type':'scope','source':'stem1','from':0.1,'sigma':6},"
            "{'type':'scope','until':0.05},{'type':'captions','box':[0,0,1,0.5]},"
            "{'type':'text','text':'a','opacity':'0@0,1@0.2'}]"},
};

static struct film multiplied_by_alpha(struct film film)
{
    for (struct still *still = film.frames; still < film.frames + film.count; still++) {
        uint8_t *codes = (uint8_t *)still->pixels;
        for (int i = 0; still->channels == 4 && i < 4 * still->width * still->height; i++)
            codes[i] = (uint8_t)lrint(codes[i] * (i % 4 == 3 ? 1 : codes[i | 3] / 255.0));
    }
    return film;
}

START_TEST(every_back_end_is_within_the_bounds_of_the_reference)
{
    const char *query = lasting_text(SMALL "%s", CASES[_i].query);
    struct piece *piece = with_stems(query);
    struct film wanted = reference_layers(piece);
    ck_assert_int_gt(still_lit(wanted.frames[wanted.count / 2], 100).count, 100);
    for (int backend = ON_CPU; backend < rig_backends(); backend++) {
        rig_use(backend);
        struct film film = multiplied_by_alpha(piece_film(piece));
        ck_assert_int_eq(film.frames[0].has_palette, CASES[_i].has_palette);
        ck_assert_double_ge(film_psnr(film, wanted), 50);
        if (strstr(query, "glow=0") || strstr(query, "look=ink"))
            ck_assert_int_le(film_difference(film, wanted), 3);
    }
}
END_TEST

START_TEST(a_wave_in_a_box_is_within_the_bounds_of_the_reference)
{
    struct piece *piece =
        piece_make("width=300&height=200&mode=wave&glow=0&sigma=5&color=pitch&layers=[" ART
                   ",{'type':'scope','source':'stem1','box':[0.1,0.6,0.7,0.3]}]",
                   clip_tone(0.5, 100, 0.2), (struct clip[]){clip_tone(0.7, 311, 0.5), NO_MORE});
    rig_use(_i);
    struct film wanted = reference_layers(piece);
    ck_assert_int_le(still_difference(piece_film(piece).frames[11], wanted.frames[11]), 3);
}
END_TEST

START_TEST(one_scope_over_the_frame_has_the_pixels_of_a_plain_request)
{
    static const char *const QUERIES[] = {"look=tube&background=203040", "background=transparent",
                                          "color=pitch&mode=wave", "map=yr&sweep_ms=1&z_min=-1"};
    rig_use(_i);
    struct clip clip = clip_of(&SIGNAL_MUSIC, 0.05);
    for (size_t i = 0; i < sizeof QUERIES / sizeof *QUERIES; i++) {
        const char *plain = lasting_text(SMALL "%s", QUERIES[i]);
        struct piece *piece = piece_make(lasting_text("%s&box=0,0,1,1", plain), clip, NULL);
        ck_assert_int_eq(film_difference(piece_film(piece), rig_film(plain, clip)), 0);
    }
}
END_TEST

START_TEST(a_stem_that_has_ended_is_a_flat_line)
{
    rig_use(_i);
    struct piece *piece =
        piece_make(SMALL "mode=wave&glow=0&fps=20&layers=[{'type':'scope','source':'stem1'}]",
                   clip_tone(0.5, 100, 0.6), (struct clip[]){clip_tone(0.7, 220, 0.1), NO_MORE});
    struct film film = piece_film(piece);
    struct lit sounding = still_lit(film.frames[1], 60), ended = still_lit(film.frames[11], 60);
    ck_assert_int_gt(sounding.bottom - sounding.top, 70);
    ck_assert_int_le(ended.bottom - ended.top, 3);
    ck_assert_int_gt(ended.right - ended.left, 185);
}
END_TEST

/* The tone that is drawn is a fifth above the one that holds it, so it flips from frame to frame
 * unless that is heard. */
START_TEST(a_wave_stands_on_its_trigger_source_as_on_a_channel)
{
    struct clip both = clip_silent(48000, 2, 0.3), drawn = clip_tone(0.6, 165, 0.3);
    struct clip held = clip_silent(32000, 1, 0.3);
    for (int64_t i = 0; i < both.count; i++) {
        clip_at(both, i)[0] = (float)sin(TURN * 110 * (double)i / 48000);
        clip_at(both, i)[1] = drawn.samples[i];
    }
    for (int64_t i = 0; i < held.count; i++)
        held.samples[i] = (float)sin(TURN * 110 * (double)i / 32000);

    rig_use(_i);
    const char *query = SMALL "mode=wave&sigma=12&start=0.15";
    struct film wanted = rig_film(lasting_text("%s&trigger_channel=1", query), both);
    struct piece *piece =
        piece_make(lasting_text("%s&layers=[{'type':'scope','trigger_source':'stem1'}]", query),
                   drawn, (struct clip[]){held, NO_MORE});
    ck_assert_double_ge(film_psnr(piece_film(piece), wanted), 44);
    ck_assert_double_le(film_psnr(rig_film(query, drawn), wanted), 25);
}
END_TEST

START_TEST(each_of_64_stems_is_drawn_in_its_own_cell)
{
    struct clip stems[STEMS_MAX + 1] = {0};
    for (int i = 0; i < STEMS_MAX; i++)
        stems[i] = clip_tone(0.1 + 0.8 * i / STEMS_MAX, 200, 0.1);
    rig_use_threads(_i, 2);
    struct piece *piece =
        piece_make("width=640&height=640&glow=0&start=0.08&labels=0&color=0f0", stems[0], stems);
    const struct composition *composition = piece->drawing.composition;
    ck_assert_int_eq(composition->layer_count, STEMS_MAX);
    struct still still = piece_film(piece).frames[0];
    ck_assert(still.has_palette);
    for (int i = 0; i < STEMS_MAX; i++) {
        struct rect box = composition->layers[i].box;
        int top = box.height;
        for (int at = box.width * box.height - 1; at >= 0; at--)
            if (pixel_at(still, box.left + at % box.width, box.top + at / box.width)[1] > 128)
                top = at / box.width;
        double reach = composition->layers[i].drawing.settings.scale * (0.1 + 0.8 * i / STEMS_MAX);
        ck_assert_double_eq_tol(top, box.height * (1 - reach) / 2, 2.5);
    }
}
END_TEST

SUITE(layers)
{
    tcase_add_loop_test(tests, every_back_end_is_within_the_bounds_of_the_reference, 0,
                        sizeof CASES / sizeof *CASES);
    ADD_ON_EACH_BACKEND(a_wave_in_a_box_is_within_the_bounds_of_the_reference);
    ADD_ON_EACH_BACKEND(one_scope_over_the_frame_has_the_pixels_of_a_plain_request);
    ADD_ON_EACH_BACKEND(a_stem_that_has_ended_is_a_flat_line);
    ADD_ON_EACH_BACKEND(a_wave_stands_on_its_trigger_source_as_on_a_channel);
    ADD_ON_EACH_BACKEND(each_of_64_stems_is_drawn_in_its_own_cell);
}
