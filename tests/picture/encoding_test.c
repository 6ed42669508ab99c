/* The same pixels in every form. */
#include "gpu/look/look.h"
#include "gpu/look/palette.h"
#include "gpu/plan.h"
#include "tests/picture/measure.h"
#include "tests/picture/reference.h"

#include <math.h>
#include <stdlib.h>

static struct bytes encoded(const char *query, struct clip clip, enum frame_encoding encoding)
{
    struct drawing drawing = rig_drawing(query, clip);
    drawing.encoding = encoding;
    struct canvas *canvas = rig_canvas(&drawing);
    struct bytes frame = *rig_batch(canvas, &drawing, clip, BATCH_SHOW, (struct span){0, 1});
    canvas_close(canvas);
    if (encoding != FRAME_PNG)
        ck_assert_uint_eq(frame.size, plan_frame_bytes(&drawing));
    return frame;
}

/* Widths on both sides of what the encoders take at a step, and the longest runs there can be. */
static const char *const PICTURES[] = {
    "width=16&height=16",
    "width=127&height=65&background=transparent",
    "width=128&height=129&background=a0c0ff",
    "width=259&height=64&intensity=0",
    "width=261&height=33&intensity=0&graticule=1",
    "width=515&height=300&sigma=0&glow=0&scale=2&upsample=1",
    "width=8192&height=17&scale=200",
    "width=16&height=8192&scale=200",
    "width=131&height=77&map=yr&sweep_ms=1&z_min=-1",
    "width=64&height=77&map=yb&sweep_ms=1&background=transparent",
};

enum {
    PICTURE_COUNT = sizeof PICTURES / sizeof *PICTURES
};

START_TEST(every_kind_of_png_and_rgb_hold_the_same_pixels)
{
    rig_use(_i);
    struct clip noise = clip_of(&SIGNAL_NOISE, 0.02);
    for (int i = 0; i < PICTURE_COUNT; i++) {
        struct still fast = still_from_png(encoded(PICTURES[i], noise, FRAME_PNG));
        struct still small = rig_film(lasting_text("%s&png=small", PICTURES[i]), noise).frames[0];
        struct still full =
            rig_film(lasting_text("%s&png=truecolor", PICTURES[i]), noise).frames[0];
        struct film rgb = film_from_rgb(encoded(PICTURES[i], noise, FRAME_RGB), fast.width,
                                        fast.height, fast.channels);
        ck_assert(!full.has_palette);
        ck_assert_int_eq(still_difference(fast, small), 0);
        ck_assert_int_eq(still_difference(fast, full), 0);
        ck_assert_int_eq(still_difference(fast, rgb.frames[0]), 0);
    }
}
END_TEST

START_TEST(small_is_smaller_than_fast_and_fast_than_libpngs_rgb)
{
    static const struct signal *const signals[] = {&SIGNAL_FIGURE, &SIGNAL_MUSIC, &SIGNAL_NOISE};
    rig_use(_i);
    for (int i = 0; i < 3; i++) {
        struct clip clip = clip_of(signals[i], 0.02);
        size_t fast = encoded("width=960&height=540", clip, FRAME_PNG).size;
        ck_assert_uint_lt(encoded("width=960&height=540&png=small", clip, FRAME_PNG).size, fast);
        ck_assert_uint_lt(fast,
                          encoded("width=960&height=540&png=truecolor", clip, FRAME_PNG).size);
    }
}
END_TEST

static const char *const PNG_KINDS[] = {"fast", "small", "truecolor"};

START_TEST(a_png_says_that_it_is_srgb_before_its_palette_and_pixels)
{
    rig_use(_i);
    for (int i = 0; i < 3; i++) {
        const char *query = lasting_text("width=16&height=16&png=%s", PNG_KINDS[i]);
        struct bytes png = encoded(query, clip_resting(0, 0, 0.02), FRAME_PNG);
        const size_t header_end = 33;
        ck_assert_mem_eq(png.data + header_end, "\0\0\0\1sRGB\0\xae\xce\x1c\xe9", 13);
    }
}
END_TEST

enum {
    RUN_FRAMES = 6
};

static struct bytes encoded_run(const struct drawing *drawing, struct clip clip, int batch)
{
    struct bytes all = {0};
    struct canvas *canvas = rig_canvas(drawing);
    for (int first = 0; first < RUN_FRAMES; first += batch) {
        struct bytes *files =
            rig_batch(canvas, drawing, clip, BATCH_SHOW, (struct span){first, batch});
        for (int i = 0; i < batch; i++)
            bytes_add(&all, files[i].data, files[i].size);
    }
    canvas_close(canvas);
    return all;
}

START_TEST(no_byte_depends_on_batches_threads_or_earlier_work)
{
    struct clip clip = clip_of(&SIGNAL_MUSIC, 0.11);
    for (int i = 0; i < 3 + FRAME_YUV444_10; i++) {
        const char *query = lasting_text("width=300&height=200&png=%s", PNG_KINDS[i < 3 ? i : 0]);
        struct drawing drawing = rig_drawing(query, clip);
        drawing.encoding = i < 3 ? FRAME_PNG : FRAME_RGB + i - 3;
        rig_use_threads(_i, 1);
        struct bytes singly = encoded_run(&drawing, clip, 1);
        rig_use_threads(_i, 3);
        encoded("width=640&height=480&map=yr&sweep_ms=1", clip, FRAME_PNG); /* soils the scratch */
        struct bytes together = encoded_run(&drawing, clip, RUN_FRAMES);
        ck_assert_uint_eq(singly.size, together.size);
        ck_assert_mem_eq(singly.data, together.data, singly.size);
    }
}
END_TEST

/* Component 0 is Y, 1 is Cb and 2 is Cr, in 8-bit codes; 3 is alpha. */
static double bt709(struct still still, int x, int y, int component)
{
    static const double matrix[3][4] = {
        {46.559, 156.629, 15.812, 16}, {-25.664, -86.336, 112, 128}, {112, -101.730, -10.270, 128}};
    const uint8_t *rgb = pixel_at(still, x < still.width ? x : x - 1, y < still.height ? y : y - 1);
    if (component == 3)
        return rgb[3];
    const double *row = matrix[component];
    return (row[0] * rgb[0] + row[1] * rgb[1] + row[2] * rgb[2]) / 255 + row[3];
}

static double worst_420(struct still still, const uint8_t *codes)
{
    double worst = 0;
    for (int component = 0; component < still.channels; component++) {
        int step = component == 1 || component == 2 ? 2 : 1, last = step - 1;
        for (int y = 0; y < still.height; y += step)
            for (int x = 0; x < still.width; x += step) {
                double sum = bt709(still, x, y, component) + bt709(still, x + last, y, component) +
                             bt709(still, x, y + last, component) +
                             bt709(still, x + last, y + last, component);
                worst = fmax(worst, fabs(*codes++ - sum / 4));
            }
    }
    return worst;
}

static double worst_444(struct still still, const uint16_t *codes)
{
    double worst = 0;
    for (int component = 0; component < still.channels; component++)
        for (int y = 0; y < still.height; y++)
            for (int x = 0; x < still.width; x++)
                worst = fmax(worst, fabs(*codes++ - bt709(still, x, y, component) *
                                                        (component == 3 ? 1023 / 255.0 : 4)));
    return worst;
}

START_TEST(yuv_is_bt709_of_limited_range)
{
    rig_use(_i);
    struct clip noise = clip_of(&SIGNAL_NOISE, 0.02);
    for (int i = 0; i < PICTURE_COUNT; i++) {
        struct still still = still_from_png(encoded(PICTURES[i], noise, FRAME_PNG));
        ck_assert_double_lt(
            worst_420(still, (uint8_t *)encoded(PICTURES[i], noise, FRAME_YUV420).data), 0.52);
        ck_assert_double_lt(
            worst_444(still, (uint16_t *)encoded(PICTURES[i], noise, FRAME_YUV444_10).data), 1);
    }
}
END_TEST

START_TEST(the_same_pixels_give_the_same_yuv_on_each_back_end)
{
    rig_use(_i);
    struct clip noise = clip_of(&SIGNAL_NOISE, 0.02);
    for (int i = 0; i < PICTURE_COUNT; i++)
        ck_assert(is_the_hosts_yuv(still_from_png(encoded(PICTURES[i], noise, FRAME_PNG)),
                                   (uint8_t *)encoded(PICTURES[i], noise, FRAME_YUV420).data,
                                   (uint16_t *)encoded(PICTURES[i], noise, FRAME_YUV444_10).data));
}
END_TEST

START_TEST(the_palette_of_any_colour_is_within_one_code_of_the_curve)
{
    static const int corners[] = {0x0ffa28, 0xffffff, 0x000001, 0xff0000,
                                  0xff8000, 0xffb060, 0x80ff20};
    int rgb = _i < 7 ? corners[_i] : (int)(signal_random(3, _i) * 0xffffff) + 1;
    struct drawing drawing = rig_drawing(lasting_text("color=%06x", rgb), clip_resting(0, 0, 0));
    struct look look = look_make(&drawing);
    struct tone_table table;
    struct palette palette;
    palette_make(&look, &drawing, &table, &palette);

    for (int step = 0; step < 30000; step++) {
        float drive = step > 0 ? expf((float)step / 1000 - 14) : 0;
        struct rgba entry = palette.entry[table.code[tone_cell(drive)]];
        for (int c = 0; c < 3; c++) {
            double exact = reference_tone(reference_linear(drawing.settings.color.rgb[c]), drive);
            long off = labs(((uint8_t[]){entry.r, entry.g, entry.b})[c] - lrint(exact));
            if (off > (step > 0 && step < 29999))
                ck_abort_msg("%06x at a drive of %g is off by %ld", rgb, drive, off);
        }
    }
}
END_TEST

SUITE(encoding)
{
    ADD_ON_EACH_BACKEND(every_kind_of_png_and_rgb_hold_the_same_pixels);
    ADD_ON_EACH_BACKEND(small_is_smaller_than_fast_and_fast_than_libpngs_rgb);
    ADD_ON_EACH_BACKEND(a_png_says_that_it_is_srgb_before_its_palette_and_pixels);
    ADD_ON_EACH_BACKEND(no_byte_depends_on_batches_threads_or_earlier_work);
    ADD_ON_EACH_BACKEND(yuv_is_bt709_of_limited_range);
    ADD_ON_EACH_BACKEND(the_same_pixels_give_the_same_yuv_on_each_back_end);
    tcase_add_loop_test(tests, the_palette_of_any_colour_is_within_one_code_of_the_curve, 0, 60);
}
