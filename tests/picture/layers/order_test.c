/* A composition's frames under any batching, start and codec, and through changes. */
#include "gpu/plan.h"
#include "tests/picture/h264/video.h"
#include "tests/picture/layers/piece.h"
#include "tests/picture/measure.h"

#include <string.h>

#define SMALL "width=150&height=100&fps=29.97&upsample=1&"
#define ART "{'type':'image','source':'art'}"
#define TRAIL "'r = 0.9 * last_r(px - 1, py) + (px == 0) * level; g = r; a = 0.5'"

static const char *const VARIANTS[] = {
    SMALL "layers=[" ART ",{'type':'scope','look':'tube','tau_ms':30,'lowpass':300},"
          "{'type':'captions','box':[0.1,0.6,0.8,0.3]},{'type':'captions','box':[0,0,0.6,0.2],"
          "'from':0.3,'opacity':'(level)'}]",
    SMALL "color=pitch&auto_gain=1&background=transparent",
    SMALL "labels=0&graticule=1&color=red@0,blue@1&opacity=1@0.5,0@1.3",
    SMALL "layers=[{'type':'scope','source':'stem2','from':0.9,'until':1.2,'graticule':true},"
          "{'type':'scope','mode':'wave','source':'stem1','trigger_source':'stem2','map':'yg'},"
          "{'type':'scope','mode':'wave','source':'stem2','trigger_source':'audio','until':1.1}]",
    SMALL "layers=[{'type':'scope','box':[0.1,0.1,0.5,0.5],'graticule':true,'until':0.4}]",
    SMALL "layers=[{'type':'formula','formula':" TRAIL ",'from':0.5,'source':'stem1'},"
          "{'type':'formula','formula':'b = bass; a = 0.5','box':[0.5,0,0.5,1],'until':1.1}]",
};

enum {
    VARIANT_COUNT = sizeof VARIANTS / sizeof *VARIANTS,
    FRAMES = 40,
};

/* The first stem ends at 0.6 s. */
static struct piece *make(const char *query)
{
    struct clip sound = clip_of(&SIGNAL_MUSIC, 0.11), brief = clip_circle(0.6, 900, 0.1);
    struct clip tune = clip_of(&SIGNAL_CHIP, 0.4);
    sound.format.rate = 4000;
    brief.format.rate = 8000;
    tune.format.rate = 11025;
    return piece_make(query, sound, (struct clip[]){brief, tune, NO_MORE});
}

static void assert_same_bytes(struct bytes a, struct bytes b)
{
    ck_assert_uint_eq(a.size, b.size);
    ck_assert(a.data && b.data && memcmp(a.data, b.data, a.size) == 0);
}

START_TEST(batches_and_threads_change_no_byte)
{
    for (int i = 0; i < VARIANT_COUNT; i++) {
        struct piece *piece = make(VARIANTS[i]);
        rig_use(_i);
        struct bytes whole = piece_packets(piece, FRAME_PNG, FRAMES, FRAMES);
        assert_same_bytes(whole, piece_packets(piece, FRAME_PNG, FRAMES, 1));
        rig_use_threads(_i, 3);
        assert_same_bytes(whole, piece_packets(piece, FRAME_PNG, FRAMES, 7));
    }
}
END_TEST

START_TEST(an_exposure_does_not_depend_on_its_batches)
{
    rig_use(_i);
    for (int i = 0; i < VARIANT_COUNT; i++) {
        struct piece *piece =
            make(lasting_text("%s&format=png&start=0.4&duration=0.6", VARIANTS[i]));
        ck_assert_int_eq(
            film_difference(piece_film(piece), rig_film_of(&piece->drawing, piece->sources, 5)), 0);
    }
}
END_TEST

START_TEST(a_later_start_gives_the_frames_of_the_whole)
{
    rig_use(_i);
    for (int i = 0; i < VARIANT_COUNT; i++) {
        struct film whole = piece_film(make(VARIANTS[i]));
        struct film part = piece_film(make(lasting_text("%s&start=1.001", VARIANTS[i])));
        ck_assert_int_le(film_difference(part, (struct film){whole.count - 30, whole.frames + 30}),
                         3);
    }
}
END_TEST

START_TEST(the_back_ends_agree)
{
    struct piece *piece = make(VARIANTS[_i]);
    rig_use(ON_CPU);
    struct film on_cpu = piece_film(piece);
    rig_use(ON_CUDA);
    ck_assert_double_ge(film_psnr(on_cpu, piece_film(piece)), 44);
}
END_TEST

START_TEST(every_codec_holds_the_same_pixels)
{
    static const char *const FRAMES_OF[] = {"width=301&height=77", "width=512&height=32",
                                            "width=67&height=51&background=transparent"};
    rig_use(_i);
    for (size_t i = 0; i < sizeof FRAMES_OF / sizeof *FRAMES_OF; i++) {
        const char *query =
            lasting_text("%s&layers=[{'type':'image','source':'art','radius':1},{'type':'scope'}]",
                         FRAMES_OF[i]);
        struct piece *piece = make(query);
        struct still still = still_from_png(piece_packets(piece, FRAME_PNG, 1, 1));
        struct piece *small = make(lasting_text("%s&png=small", query));
        ck_assert_int_eq(
            still_difference(still, still_from_png(piece_packets(small, FRAME_PNG, 1, 1))), 0);
        struct film rgb = film_from_rgb(piece_packets(piece, FRAME_RGB, 1, 1), still.width,
                                        still.height, still.channels);
        ck_assert_int_eq(still_difference(still, rgb.frames[0]), 0);
        ck_assert(is_the_hosts_yuv(still, (uint8_t *)piece_packets(piece, FRAME_YUV420, 1, 1).data,
                                   (uint16_t *)piece_packets(piece, FRAME_YUV444_10, 1, 1).data));
    }
}
END_TEST

START_TEST(h264_is_what_the_cpu_makes_of_the_frames)
{
    rig_use(_i);
    for (int variant = 0; variant < 3; variant += 2) {
        struct piece *piece = make(VARIANTS[variant]);
        struct video wanted =
            video_encode(ON_CPU, &piece->drawing, piece_packets(piece, FRAME_YUV420, 9, 4), 0, 9);
        struct bytes all = {0};
        for (int i = 0; i < wanted.frames; i++)
            bytes_add(&all, wanted.packets[i].data, wanted.packets[i].size);
        assert_same_bytes(all, piece_packets(piece, FRAME_H264, 9, 5));
    }
}
END_TEST

static struct still next_frame(struct canvas *canvas, const struct drawing *drawing,
                               const struct clip *sources, int64_t frame)
{
    return still_from_png(
        *rig_batch_of(canvas, drawing, sources, BATCH_SHOW, (struct span){frame, 1}));
}

/* The beam rests on the right until frame 1, and then leaves the screen. */
START_TEST(a_change_keeps_each_scopes_afterglow)
{
    struct clip clip = clip_resting(0.5f, 0, 0.2);
    for (int64_t i = 800; i < clip.count; i++)
        clip_at(clip, i)[0] = 50;
#define GLOWING                                                                                    \
    "width=200&height=100&upsample=1&glow=0&tau_ms=100&sigma=20&intensity=0.05&color=0f0"
#define HALVES                                                                                     \
    "{'type':'scope','box':[0,0,0.5,1]},{'type':'scope','box':[0.5,0,0.5,1],'flip_x':true}"
    struct drawing plain = rig_drawing(GLOWING, clip);
    struct piece *two = piece_make(GLOWING "&layers=[" HALVES "]", clip, NULL);
    struct piece *titled = piece_make(
        GLOWING "&layers=[{'type':'text','text':'a','box':[0,0,0.3,0.2]}," HALVES "]", clip, NULL);

    rig_use(_i);
    struct film unchanged = piece_film(titled);
    ck_assert_int_gt(pixel_at(unchanged.frames[2], 126, 50)[1], 100);
    struct canvas *canvas = rig_canvas(&two->drawing);
    struct problem problem;
    next_frame(canvas, &two->drawing, &clip, 0);
    ck_assert(canvas_change(canvas, &titled->drawing, &problem));
    ck_assert_int_eq(
        still_difference(next_frame(canvas, &titled->drawing, &clip, 1), unchanged.frames[1]), 0);
    ck_assert(canvas_change(canvas, &plain, &problem));
    ck_assert_int_le(
        still_difference(next_frame(canvas, &plain, &clip, 2), rig_film(GLOWING, clip).frames[2]),
        1);
    ck_assert(canvas_change(canvas, &two->drawing, &problem));
    struct still back = next_frame(canvas, &two->drawing, &clip, 3);
    ck_assert_int_gt(pixel_at(back, 73, 50)[1], 100);
    ck_assert_int_eq(pixel_at(back, 126, 50)[1], 0);
    canvas_close(canvas);
}
END_TEST

START_TEST(the_plan_counts_every_layer)
{
#define SCOPE "{'type':'scope','tau_ms':%d}"
    struct clip clip = clip_circle(0.5, 100, 0.1);
    const struct drawing *one =
        &piece_make(lasting_text("layers=[" SCOPE "]", 10), clip, NULL)->drawing;
    const struct drawing *three =
        &piece_make(lasting_text("layers=[" SCOPE "," SCOPE "," SCOPE "]", 10, 500, 10), clip, NULL)
             ->drawing;
    const struct drawing *pictured =
        &piece_make(lasting_text("layers=[" ART "," SCOPE "]", 10), clip, NULL)->drawing;
    struct drawing slow = rig_drawing("tau_ms=500", clip);
    const double pixels = 1920 * 1080;

    ck_assert_double_eq_tol(plan_frame_work(three) / plan_frame_work(one), 3, 1e-9);
    ck_assert_int_eq(plan_preroll(three, 10000).count, plan_preroll(&slow, 10000).count);
    ck_assert_uint_eq(plan_frame_bytes(one), plan_frame_bytes(&slow));
    ck_assert_double_gt(plan_frame_bytes(pictured), 3 * pixels);

    struct engine_info cpu = {.backend = BACKEND_CPU, .threads = 2};
    struct engine_info gpu = {.backend = BACKEND_CUDA, .threads = 2, .device_memory = 8ULL << 30};
    ck_assert_double_gt(plan_memory(three, &cpu).host, plan_memory(one, &cpu).host + 16 * pixels);
    ck_assert_double_gt(plan_memory(three, &gpu).device,
                        plan_memory(one, &gpu).device + 24 * pixels);
    ck_assert_double_gt(plan_memory(pictured, &cpu).host, plan_memory(one, &cpu).host + 8 * pixels);
    ck_assert_int_lt(plan_max_batch(three, &gpu), plan_max_batch(one, &gpu) / 2);
}
END_TEST

SUITE(layer_order)
{
    ADD_ON_EACH_BACKEND(batches_and_threads_change_no_byte);
    ADD_ON_EACH_BACKEND(an_exposure_does_not_depend_on_its_batches);
    ADD_ON_EACH_BACKEND(a_later_start_gives_the_frames_of_the_whole);
    if (rig_backends() > ON_CUDA)
        tcase_add_loop_test(tests, the_back_ends_agree, 0, VARIANT_COUNT);
    ADD_ON_EACH_BACKEND(every_codec_holds_the_same_pixels);
    ADD_ON_EACH_BACKEND(h264_is_what_the_cpu_makes_of_the_frames);
    ADD_ON_EACH_BACKEND(a_change_keeps_each_scopes_afterglow);
    tcase_add_test(tests, the_plan_counts_every_layer);
}
