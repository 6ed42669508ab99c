/* Pictures as people save them, and what an image layer makes of them. */
#include "tests/support/media.h"
#include "tests/support/saved.h"
#include "tests/unit/artwork/rig.h"

#include <lcms2.h>
#include <math.h>
#include <stdlib.h>
#include <zlib.h>

#define SIZE "width=96&height=64&"

typedef struct bytes saver(struct still still, struct saving saving);
static saver *const SAVERS[] = {saved_as_jpeg, saved_as_png, saved_as_webp};

static struct painted *paint_file(struct bytes file, const char *members)
{
    return PAINT(lasting_text(SIZE "layers=[{\"type\":\"image\",\"source\":\"art\"%s}]", members),
                 .files = FILES({"art", "my cover.jpg", file}));
}

static struct still shown(struct bytes file, const char *members)
{
    return rig_frame(paint_file(file, members), 0);
}

static void assert_pixel(struct still still, int x, int y, const uint8_t due[4], int tolerance)
{
    for (int i = 0; i < 4; i++)
        ck_assert_msg(abs(pixel_at(still, x, y)[i] - due[i]) <= tolerance,
                      "channel %d at %d,%d is %d, not %d", i, x, y, pixel_at(still, x, y)[i],
                      due[i]);
}

/* `order` gives, for each quarter that is shown, the quarter of still_of_quarters(). */
static void assert_quarters(struct still still, const char *order)
{
    struct still quarters = still_of_quarters(2, 2);
    for (int i = 0; i < 4; i++)
        assert_pixel(still, 24 + i % 2 * 48, 16 + i / 2 * 32,
                     quarters.pixels + (size_t)4 * (order[i] - '0'), 3);
}

START_TEST(a_lossless_picture_of_the_box_s_size_keeps_every_pixel)
{
    static const struct saving KINDS[] = {{0},
                                          {.has_alpha = true},
                                          {.has_16_bits = true},
                                          {.has_palette = true},
                                          {.is_progressive = true}};
    struct still quarters = still_of_quarters(96, 64);
    for (int i = 0; i < COUNT(KINDS); i++)
        ck_assert_int_eq(still_difference(shown(saved_as_png(quarters, KINDS[i]), ""), quarters),
                         0);
    struct painted *webp = paint_file(saved_as_webp(quarters, KINDS[0]), "");
    ck_assert_int_eq(still_difference(rig_frame(webp, 0), quarters), 0);
    ck_assert(webp->request.composition->artwork.sprites[0].is_opaque);
    ck_assert_int_eq(webp->warnings.count, 0);
}
END_TEST

START_TEST(every_kind_of_jpeg_shows_its_colors_at_any_size)
{
    static const struct saving KINDS[] = {
        {0}, {.is_progressive = true}, {.is_cmyk = true}, {.is_cmyk = true, .is_ycck = true}};
    static const int WIDTHS[] = {48, 201, 450, 1500};
    for (int i = 0; i < COUNT(KINDS); i++)
        assert_quarters(
            shown(saved_as_jpeg(still_of_quarters(WIDTHS[i], WIDTHS[i] * 2 / 3), KINDS[i]), ""),
            "0123");
    struct bytes black_ink = saved_as_jpeg(still_of_color(8, 8, (uint8_t[]){255, 200, 100, 51}),
                                           (struct saving){.is_cmyk = true});
    assert_pixel(shown(black_ink, ""), 48, 32, (uint8_t[]){51, 40, 20, 255}, 1);
}
END_TEST

START_TEST(gray_stays_the_same_gray)
{
    static const uint8_t GRAY[] = {90, 90, 90, 255};
    struct saving saving = {.is_gray = true, .has_16_bits = true};
    for (int i = 0; i < COUNT(SAVERS); i++)
        assert_pixel(shown(SAVERS[i](still_of_color(7, 5, GRAY), saving), ""), 95, 63, GRAY, 0);
}
END_TEST

START_TEST(a_picture_stands_as_its_exif_says)
{
    static const char *const ORDERS[] = {"0123", "1032", "3210", "2301",
                                         "0213", "2031", "3120", "1302"};
    for (int orientation = 1; orientation <= 8; orientation++) {
        struct still lying =
            orientation >= 5 ? still_of_quarters(128, 192) : still_of_quarters(192, 128);
        struct saving saving = {.orientation = orientation, .is_big_endian = orientation % 2};
        for (int i = 0; i < (orientation == 6 ? COUNT(SAVERS) : 1); i++)
            assert_quarters(shown(SAVERS[i](lying, saving), ",\"fit\":\"contain\""),
                            ORDERS[orientation - 1]);
    }
}
END_TEST

START_TEST(a_png_s_exif_may_follow_its_pixels)
{
    enum {
        FRAME = 12 /* a chunk's size, name and checksum, and so all of IEND */
    };
    struct bytes file = saved_as_png(still_of_quarters(96, 64), (struct saving){.orientation = 3});
    const char *chunk = (char *)memmem(file.data, file.size, "eXIf", 4) - 4;
    const char *after = chunk + FRAME + chunk[3], *last = file.data + file.size - FRAME;
    struct bytes moved = {0};
    bytes_add(&moved, file.data, chunk - file.data);
    bytes_add(&moved, after, last - after);
    bytes_add(&moved, chunk, after - chunk);
    bytes_add(&moved, last, FRAME);
    assert_quarters(shown(moved, ""), "3210");
}
END_TEST

/* Takes both over. */
static struct bytes saved_profile(cmsHPROFILE profile, cmsToneCurve *curve)
{
    cmsUInt32Number size = 0;
    cmsSaveProfileToMem(profile, NULL, &size);
    struct bytes bytes = {.data = lasting_alloc(size), .size = size};
    ck_assert(cmsSaveProfileToMem(profile, bytes.data, &size));
    cmsCloseProfile(profile);
    cmsFreeToneCurve(curve);
    return bytes;
}

static struct bytes display_p3(void)
{
    cmsToneCurve *curve = cmsBuildParametricToneCurve(
        NULL, 4, (double[]){2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045});
    cmsHPROFILE profile =
        cmsCreateRGBProfile(&(cmsCIExyY){0.3127, 0.329, 1},
                            &(cmsCIExyYTRIPLE){{0.68, 0.32, 1}, {0.265, 0.69, 1}, {0.15, 0.06, 1}},
                            (cmsToneCurve *[]){curve, curve, curve});
    return saved_profile(profile, curve);
}

START_TEST(a_gray_profile_applies_to_a_gray_picture)
{
    static const uint8_t LINEAR[] = {100, 100, 100, 255}, IN_SRGB[] = {168, 168, 168, 255};
    cmsToneCurve *curve = cmsBuildGamma(NULL, 1);
    struct saving saving = {.is_gray = true,
                            .profile =
                                saved_profile(cmsCreateGrayProfile(cmsD50_xyY(), curve), curve)};
    struct still gray = still_of_color(16, 16, LINEAR);
    assert_pixel(shown(saved_as_jpeg(gray, saving), ""), 90, 60, IN_SRGB, 1);
    assert_pixel(shown(saved_as_png(gray, saving), ""), 90, 60, IN_SRGB, 1);
    saving.is_gray = false;
    assert_quarters(shown(saved_as_jpeg(still_of_quarters(96, 64), saving), ""), "0123");
}
END_TEST

START_TEST(a_phone_s_wide_colors_become_srgb)
{
    /* By the matrix from linear P3 to linear sRGB, whose first row is 1.2249, -0.2249, 0. */
    static const uint8_t IN_P3[] = {200, 100, 50, 255}, IN_SRGB[] = {215, 93, 31, 255};
    struct still still = still_of_color(16, 16, IN_P3);
    for (int i = 0; i < COUNT(SAVERS); i++)
        assert_pixel(shown(SAVERS[i](still, (struct saving){.profile = display_p3()}), ""), 9, 9,
                     IN_SRGB, 2);
    struct saving broken = {.profile = bytes_of("no profile at all")};
    assert_pixel(shown(saved_as_jpeg(still, broken), ""), 9, 9, IN_P3, 1);
}
END_TEST

START_TEST(the_color_of_transparent_pixels_never_shows)
{
    struct still logo = still_of_color(31, 20, (uint8_t[]){0, 255, 0, 0});
    for (int i = 0; i < 31 * 10; i++)
        memcpy((uint8_t *)logo.pixels + (size_t)4 * i, (uint8_t[]){200, 0, 0, 128}, 4);
    struct bytes files[] = {
        saved_as_png(logo, (struct saving){.has_alpha = true}),
        saved_as_png(logo, (struct saving){.has_alpha = true, .has_palette = true}),
        saved_as_webp(logo, (struct saving){0})};
    for (int i = 0; i < COUNT(files); i++) {
        struct still still = shown(files[i], "");
        assert_pixel(still, 48, 8, (uint8_t[]){100, 0, 0, 128}, 0);
        assert_pixel(still, 48, 56, (uint8_t[]){0, 0, 0, 0}, 0);
        for (int y = 0; y < still.height; y++)
            ck_assert_int_eq(pixel_at(still, 48, y)[1], 0);
    }
}
END_TEST

START_TEST(cover_crops_and_contain_leaves_margins)
{
    struct still tall = still_of_color(96, 192, (uint8_t[]){255, 255, 255, 255});
    struct still middle = still_of_quarters(96, 64);
    memcpy((uint8_t *)pixel_at(tall, 0, 64), middle.pixels, (size_t)96 * 64 * 4);
    struct bytes file = saved_as_png(tall, (struct saving){0});
    ck_assert_int_eq(still_difference(shown(file, ""), middle), 0);
    struct lit lit = still_lit(shown(file, ",\"fit\":\"contain\""), 0);
    ck_assert_int_eq(lit.count, 32 * 64);
    ck_assert_int_eq(lit.left, 32);

    struct bytes thread = saved_as_png(still_of_quarters(3000, 1), (struct saving){0});
    ck_assert_int_eq(still_lit(shown(thread, ",\"fit\":\"contain\""), 0).count, 96);
    ck_assert_int_eq(still_lit(shown(thread, ",\"blur\":200"), 0).count, 96 * 64);
}
END_TEST

START_TEST(fine_stripes_shrink_to_gray_without_moire)
{
    struct still stripes = still_of_color(501, 334, (uint8_t[]){0, 0, 0, 255});
    for (int i = 0; i < 501 * 334; i += 2)
        memset((uint8_t *)stripes.pixels + (size_t)4 * i, 255, 3);
    struct still gray = still_of_color(96, 64, (uint8_t[]){128, 128, 128, 255});
    ck_assert_int_le(still_difference(shown(saved_as_png(stripes, (struct saving){0}), ""), gray),
                     2);
}
END_TEST

START_TEST(dim_blur_and_radius_have_their_stated_sizes)
{
    struct bytes file = saved_as_png(still_of_quarters(96, 64), (struct saving){0});
    assert_pixel(shown(file, ",\"dim\":0.75"), 0, 0, (uint8_t[]){50, 10, 10, 255}, 0);

    /* Lengths are those of a 1080-pixel screen. Red falls from 200 to 40 at x = 48. */
    for (int blur = 27; blur <= 108; blur *= 2) {
        struct still blurred = shown(file, lasting_text(",\"blur\":%d", blur));
        double sigma = blur * 64.0 / 1080;
        for (int x = 0; x < 96; x++)
            ck_assert_double_eq_tol(pixel_at(blurred, x, 0)[0],
                                    40 + 80 * erfc((x - 47.5) / (sigma * M_SQRT2)), 2);
    }

    struct still rounded = shown(file, ",\"radius\":270");
    double area = 0;
    for (int i = 0; i < 96 * 64; i++)
        area += rounded.pixels[4 * i + 3] / 255.0;
    ck_assert_double_eq_tol(area, 96 * 64 - (4 - M_PI) * 16 * 16, 2);
}
END_TEST

START_TEST(layers_may_share_a_file_or_have_their_own)
{
    static const uint8_t WHITE[] = {255, 255, 255, 255};
    struct still still = rig_frame(
        PAINT(SIZE "layers=[{\"type\":\"image\",\"source\":\"a\",\"dim\":1},"
                   "{\"type\":\"image\",\"source\":\"b\",\"box\":[0,0,0.1,0.1]},"
                   "{\"type\":\"image\",\"source\":\"a\",\"box\":[0.2,0.2,0.6,0.6]}]",
              .files =
                  FILES({"b", "", saved_as_png(still_of_color(1, 1, WHITE), (struct saving){0})},
                        {"a", "", saved_as_png(still_of_quarters(96, 64), (struct saving){0})})),
        0);
    assert_quarters(still, "0123");
    assert_pixel(still, 1, 1, WHITE, 0);
    assert_pixel(still, 95, 1, (uint8_t[]){0, 0, 0, 255}, 0);
}
END_TEST

START_TEST(another_kind_of_file_is_refused_as_what_it_is)
{
    static const char *const FILES_AND_WORDS[][2] = {
        {"    ftypheic    mif1", "a HEIC"}, {"    ftypavif", "an AVIF"},       {"GIF89a", "a GIF"},
        {"<!DOCTYPE html>", "a web page"},  {"cover.jpg", "of no known kind"}, {"", "empty"}};
    for (int i = 0; i < COUNT(FILES_AND_WORDS); i++)
        ASSERT_REFUSED(paint_file(bytes_of(FILES_AND_WORDS[i][0]), ""), PROBLEM_BAD_INPUT, "art",
                       lasting_text("the picture \"my cover.jpg\" is %s", FILES_AND_WORDS[i][1]));
}
END_TEST

START_TEST(a_file_that_is_cut_short_is_refused_and_one_with_a_tail_is_not)
{
    for (int i = 0; i < COUNT(SAVERS); i++) {
        struct bytes file = SAVERS[i](still_of_quarters(300, 200), (struct saving){0}), half = file;
        half.size /= 2;
        ASSERT_REFUSED(paint_file(half, ""), PROBLEM_BAD_INPUT, "art", "cut short");
        bytes_print(&file, "the film that a phone appends");
        assert_quarters(shown(file, ""), "0123");
    }
    struct bytes one_scan =
        saved_as_jpeg(still_of_quarters(300, 200), (struct saving){.is_progressive = true});
    char *scan = memmem(one_scan.data, one_scan.size, "\xff\xda", 2);
    char *table = memmem(scan, one_scan.data + one_scan.size - scan, "\xff\xc4", 2);
    one_scan.size = table - one_scan.data;
    ASSERT_REFUSED(paint_file(one_scan, ""), PROBLEM_BAD_INPUT, "art", "cut short");
}
END_TEST

START_TEST(too_many_pixels_are_refused_by_the_header)
{
    struct bytes png = saved_as_png(still_of_quarters(2, 2), (struct saving){0});
    memcpy(png.data + 16, (uint32_t[]){htobe32(9000), htobe32(8000)}, 8);
    memcpy(png.data + 29, &(uint32_t){htobe32(crc32(0, (uint8_t *)png.data + 12, 17))}, 4);
    ASSERT_REFUSED(paint_file(png, ""), PROBLEM_TOO_LARGE, "art", "9000x8000 pixels");

    struct bytes jpeg = saved_as_jpeg(still_of_quarters(2, 2), (struct saving){0});
    memset((char *)memmem(jpeg.data, jpeg.size, "\xff\xc0", 2) + 5, 0x70, 4);
    ASSERT_REFUSED(paint_file(jpeg, ""), PROBLEM_TOO_LARGE, "art", "256 megapixels");
}
END_TEST

/* Stream 1 is a blank PNG, and stream 2 the quarters as a JPEG. */
static struct bytes song_with(const char *words)
{
    struct bytes blank = saved_as_png(still_of_color(8, 8, (uint8_t[4]){0}), (struct saving){0});
    struct bytes quarters = saved_as_jpeg(still_of_quarters(96, 64), (struct saving){0});
    const char *path = media_path(bytes_of(""));
    media_output(lasting_text("ffmpeg -v error -f lavfi -i sine=d=0.1 -i %s -i %s -map 0 -c:v copy "
                              "-disposition:v attached_pic %s -y %s",
                              media_path(blank), media_path(quarters), words, path));
    return bytes_of_file(path);
}

START_TEST(embedded_takes_the_front_cover_of_the_audio_file)
{
    enum {
        ID3_FRONT_COVER = 3
    };
    struct bytes songs[] = {song_with("-map 1 -map 2 -f mp3"), song_with("-map 2 -f flac"),
                            song_with("-map 2 -map 1 -f ipod")};
    char *type = memmem(songs[0].data, songs[0].size, "image/jpeg", sizeof "image/jpeg");
    type[sizeof "image/jpeg"] = ID3_FRONT_COVER;
    for (int i = 0; i < COUNT(songs); i++)
        assert_quarters(rig_frame(PAINT(SIZE "image=embedded&image_dim=0", .audio = songs[i]), 0),
                        "0123");
    struct bytes video = song_with("-map 2 -disposition:v 0 -f mov");
    ASSERT_REFUSED(PAINT("image=embedded", .audio = video), PROBLEM_BAD_INPUT, "image", "has none");
    ASSERT_REFUSED(PAINT("image=embedded"), PROBLEM_BAD_INPUT, "image", "no audio file");
}
END_TEST

SUITE(artwork_pictures)
{
    rig_look_after(tests);
    tcase_add_test(tests, a_lossless_picture_of_the_box_s_size_keeps_every_pixel);
    tcase_add_test(tests, every_kind_of_jpeg_shows_its_colors_at_any_size);
    tcase_add_test(tests, gray_stays_the_same_gray);
    tcase_add_test(tests, a_picture_stands_as_its_exif_says);
    tcase_add_test(tests, a_png_s_exif_may_follow_its_pixels);
    tcase_add_test(tests, a_gray_profile_applies_to_a_gray_picture);
    tcase_add_test(tests, a_phone_s_wide_colors_become_srgb);
    tcase_add_test(tests, the_color_of_transparent_pixels_never_shows);
    tcase_add_test(tests, cover_crops_and_contain_leaves_margins);
    tcase_add_test(tests, fine_stripes_shrink_to_gray_without_moire);
    tcase_add_test(tests, dim_blur_and_radius_have_their_stated_sizes);
    tcase_add_test(tests, layers_may_share_a_file_or_have_their_own);
    tcase_add_test(tests, another_kind_of_file_is_refused_as_what_it_is);
    tcase_add_test(tests, a_file_that_is_cut_short_is_refused_and_one_with_a_tail_is_not);
    tcase_add_test(tests, too_many_pixels_are_refused_by_the_header);
    if (media_installed("embedded covers"))
        tcase_add_test(tests, embedded_takes_the_front_cover_of_the_audio_file);
}
