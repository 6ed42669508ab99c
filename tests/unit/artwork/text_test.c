/* Text and captions layers, and the calls that make them. */
#include "tests/unit/artwork/rig.h"

#include "proto/composition/stamp.h"
#include "tests/unit/service_fixture.h"

#include <stdlib.h>
#include <sys/param.h>

/* A layer's lengths are those of a 1080-pixel screen, so here they are divided by 3. */
#define SIZE "width=640&height=360&fps=10&"
#define BOX ",\"box\":[0.25,0.25,0.5,0.5]"
#define BARE ",\"shadow\":0"

enum {
    LEFT = 160,
    TOP = 90,
    RIGHT = 479,
    BOTTOM = 269,
};

static struct painted *paint_text(const char *text, const char *members)
{
    return PAINT(
        lasting_text(SIZE "layers=[{\"type\":\"text\",\"text\":\"%s\"%s}]", text, members));
}

static struct lit ink_of(const char *text, const char *members)
{
    return still_lit(rig_frame(paint_text(text, members), 0), 127);
}

START_TEST(text_has_its_size_and_stands_where_it_is_aligned)
{
    struct lit middle = ink_of("HH", BOX BARE ",\"size\":180");
    ck_assert_double_eq_tol(middle.bottom + 1 - middle.top, 0.727 * 60, 1); /* Inter's capitals */
    ck_assert_double_eq_tol(middle.left + middle.right, LEFT + RIGHT, 2.5);
    ck_assert_double_eq_tol(middle.top + middle.bottom, TOP + BOTTOM, 2.5);

    struct lit first = ink_of("HH", BOX BARE ",\"size\":180,\"align\":\"left\",\"valign\":\"top\"");
    struct lit last =
        ink_of("HH", BOX BARE ",\"size\":180,\"align\":\"right\",\"valign\":\"bottom\"");
    ck_assert_double_eq_tol(first.left, LEFT + 5, 3);
    ck_assert_double_eq_tol(last.right, RIGHT - 5, 3);
    ck_assert_double_eq_tol(first.top, TOP + 14, 3);
    ck_assert_double_eq_tol(last.bottom, BOTTOM - 14, 3);
    ck_assert_int_gt(ink_of("HH", BOX BARE ",\"size\":180,\"bold\":true").count,
                     middle.count * 1.3);
}
END_TEST

static const char *repeated(const char *text, int times)
{
    struct bytes all = {0};
    while (times--)
        bytes_print(&all, "%s", text);
    return all.data;
}

START_TEST(any_text_is_made_to_fit_its_box)
{
    const char *texts[] = {repeated("Night Drive ", 3), repeated("Night Drive ", 100),
                           repeated("W", 12), repeated("W", 900), repeated("Hello there\\n", 9)};
    for (int i = 0; i < COUNT(texts); i++) {
        struct painted *painted = paint_text(texts[i], BOX BARE ",\"size\":180");
        struct lit lit = still_lit(rig_frame(painted, 0), 60);
        ck_assert_msg(lit.left >= LEFT && lit.right <= RIGHT && lit.top >= TOP &&
                          lit.bottom <= BOTTOM,
                      "text %d leaves its box", i);
        ck_assert_msg(lit.right - lit.left > 270 || lit.bottom - lit.top > 150, "text %d is small",
                      i);
        ck_assert_int_eq(painted->warnings.count, 0);
    }
    ck_assert_int_lt(ink_of(texts[2], BOX BARE ",\"size\":120").bottom, 200); /* on one line */

    struct painted *huge = PAINT(
        lasting_text("size=4k&layers=[{\"type\":\"text\",\"size\":1080" BARE ",\"text\":\"%s\"}]",
                     repeated("W", 2000)));
    ck_assert_int_gt(huge->request.composition->artwork.sprites[0].size,
                     1999 * sizeof(struct imprint));

    struct painted *cut = paint_text(repeated("word ", 300), ",\"box\":[0,0,0.1,0.05]" BARE);
    ASSERT_HOLDS(cut->warnings.text[0], "the text of layers[0] does not fit");
    ck_assert_int_lt(still_lit(rig_frame(cut, 0), 0).bottom, 19);
}
END_TEST

START_TEST(wrapped_lines_are_about_as_long_as_each_other)
{
    struct lit one = ink_of("so so so so so so so so", BARE ",\"size\":102");
    struct lit two = ink_of("so so so so so so so so", BOX BARE ",\"size\":102");
    ck_assert_int_gt(one.right - one.left, RIGHT - LEFT);
    ck_assert_double_eq_tol(two.right - two.left, (one.right - one.left) / 2.0, 8);
}
END_TEST

/* The bands of rows that hold ink, and the width of the narrowest. */
struct lines {
    int count, narrowest;
};

static struct lines lines_of(struct still still)
{
    struct lines lines = {0, still.width};
    int left = still.width, right = -1;
    for (int y = 0; y < still.height; y++) {
        bool has_ink = false;
        for (int x = 0; x < still.width; x++)
            if (pixel_at(still, x, y)[3] > 60) {
                has_ink = true;
                left = MIN(left, x);
                right = MAX(right, x);
            }
        if (!has_ink && right >= 0) {
            lines = (struct lines){lines.count + 1, MIN(lines.narrowest, right - left)};
            left = still.width;
            right = -1;
        }
    }
    return lines;
}

START_TEST(no_line_is_left_out_without_a_warning)
{
    for (int count = 1; count <= 12; count++) {
        struct painted *painted = paint_text(repeated("HH\\n", count), BOX BARE ",\"size\":180");
        ck_assert_int_eq(lines_of(rig_frame(painted, 0)).count, count);
        ck_assert_int_eq(painted->warnings.count, 0);
    }
    ASSERT_HOLDS(paint_text(repeated("HH\\n", 100), BOX BARE)->warnings.text[0], "does not fit");

    static const char FILE[] = "0:00 --> 0:02\nHE\nHE\n\n0:00 --> 0:02\nEH\nEH\n";
    struct painted *stacked =
        PAINT(SIZE "layers=[{\"type\":\"captions\",\"size\":180" BOX BARE "}]",
              .files = FILES({"captions", "", bytes_of(FILE)}));
    ck_assert_int_eq(lines_of(rig_frame(stacked, 0)).count, 4);
}
END_TEST

START_TEST(a_long_line_does_not_keep_another_from_being_balanced)
{
    struct lines lines = lines_of(rig_frame(
        paint_text("so so so so so so so so\\nsosososososososo", BOX BARE ",\"size\":102"), 0));
    ck_assert_int_eq(lines.count, 3);
    struct lit half = ink_of("so so so so", BARE ",\"size\":102");
    ck_assert_double_eq_tol(lines.narrowest, half.right - half.left, 3);
}
END_TEST

START_TEST(a_line_without_letters_runs_as_the_one_before)
{
#define LEFTWARD "\\u200f"
#define WRAPPED LEFTWARD "so so so so so so so so\\n"
    struct still told = rig_frame(paint_text(WRAPPED LEFTWARD "1 - 2!", BOX ",\"size\":102"), 0);
    struct still untold = rig_frame(paint_text(WRAPPED "1 - 2!", BOX ",\"size\":102"), 0);
    ck_assert_int_eq(still_difference(untold, told), 0);
}
END_TEST

START_TEST(text_is_never_markup)
{
    struct lit plain = ink_of("x", BARE), tagged = ink_of("<b>x</b>", BARE);
    ck_assert_int_gt(tagged.right - tagged.left, 7 * (plain.right - plain.left));
    ck_assert_int_gt(ink_of("<span %s%n", BARE).count, 0);
    ck_assert_int_eq(ink_of("\\u200b", "").count, 0);
}
END_TEST

/* Of pixels that are at least `alpha` opaque, and of that grey. */
static int count_pixels(struct still still, int gray, int alpha)
{
    int count = 0;
    for (const uint8_t *at = still.pixels; at < pixel_at(still, 0, still.height); at += 4)
        count += at[3] >= alpha && at[0] == gray && at[1] == gray && at[2] == gray;
    return count;
}

START_TEST(an_outline_and_a_shadow_contrast_with_the_letters)
{
#define LARGE ",\"size\":300"
    struct still bare = rig_frame(paint_text("Ho", LARGE BARE ",\"color\":\"white\""), 0);
    struct still light =
        rig_frame(paint_text("Ho", LARGE BARE ",\"outline\":12,\"color\":\"white\""), 0);
    struct still dark =
        rig_frame(paint_text("Ho", LARGE BARE ",\"outline\":12,\"color\":\"black\""), 0);
    struct still shaded = rig_frame(paint_text("Ho", LARGE ",\"color\":\"white\""), 0);
    int letters = count_pixels(bare, 255, 255);
    ck_assert_int_gt(letters, 1000);
    ck_assert_int_eq(count_pixels(bare, 0, 1), 0);
    ck_assert_int_eq(count_pixels(light, 255, 255), letters);
    ck_assert_int_eq(count_pixels(dark, 0, 255), letters);
    ck_assert_int_gt(count_pixels(light, 0, 255), letters / 2);
    ck_assert_double_eq_tol(still_lit(bare, 127).left - still_lit(dark, 127).left, 4, 1.1);
    ck_assert_int_eq(count_pixels(shaded, 255, 255), letters);
    ck_assert_int_gt(count_pixels(shaded, 0, 32), letters);
}
END_TEST

START_TEST(a_color_that_moves_is_left_to_the_engine)
{
    struct still still = rig_frame(paint_text("H", BARE ",\"size\":300,\"color\":\"red\""), 0);
    struct lit lit = still_lit(still, 254);
    ck_assert_mem_eq(pixel_at(still, lit.left, lit.top + 9), "\xff\0\0\xff", 4);
    still = rig_frame(paint_text("H", BARE ",\"size\":300,\"color\":\"red@0,blue@5\""), 0);
    ck_assert_mem_eq(pixel_at(still, lit.left, lit.top + 9), "\xff\xff\xff\xff", 4);
}
END_TEST

START_TEST(a_font_is_found_by_name_or_refused_with_those_there_are)
{
    struct still standard = rig_frame(paint_text("Night", ""), 0);
    ck_assert_int_eq(
        still_difference(rig_frame(paint_text("Night", ",\"font\":\"inter\""), 0), standard), 0);
    ck_assert_int_eq(paint_text("Night", ",\"font\":\"monospace\"")->problem.kind, PROBLEM_NONE);
    ASSERT_REFUSED(paint_text("Night", ",\"font\":\"Nonesuch Sans\""), PROBLEM_BAD_INPUT,
                   "layers[0].font", "\"Nonesuch Sans\"; it has serif");
    ASSERT_REFUSED(PAINT("title=Night&font=Inter,Nonesuch"), PROBLEM_BAD_INPUT, "font", "no font");
}
END_TEST

START_TEST(a_character_that_no_font_has_gets_a_warning)
{
    ck_assert_int_eq(paint_text("Étude — Ночь, Νύχτα\\tĐêm\\u0007", "")->warnings.count, 0);
    struct painted *painted = paint_text("a\\u0378", ""); /* which is unassigned */
    ASSERT_HOLDS(painted->warnings.text[0], "U+0378; install fonts-noto");
    ck_assert_int_gt(still_lit(rig_frame(painted, 0), 127).count, 0);
}
END_TEST

static struct painted *paint_captions(const char *file, struct span frames)
{
    return PAINT(SIZE "layers=[{\"type\":\"captions\",\"size\":90,\"valign\":\"top\"" BOX "}]",
                 .files = FILES({"captions", "talk.srt", bytes_of(file)}), .frames = frames);
}

START_TEST(captions_are_their_texts_at_their_times_and_only_in_the_frames_asked_for)
{
    static const char FILE[] = "1\n00:00:01,000 --> 00:00:03,000\n<i>One</i>\n\n"
                               "2\n00:00:02,000 --> 00:00:04,000\nTwo\n\n"
                               "3\n01:00:00,000 --> 01:00:01,000\nLate\n";
    struct painted *whole = paint_captions(FILE, (struct span){0});
    ck_assert_int_eq(whole->request.composition->artwork.sprite_count, 4);
    ck_assert_int_eq(still_lit(rig_frame(whole, 9), 0).count, 0);
    struct still both =
        rig_frame(paint_text("One\\nTwo", ",\"size\":90,\"valign\":\"top\"" BOX), 0);
    ck_assert_int_eq(still_difference(rig_frame(whole, 20), both), 0);

    struct painted *part = paint_captions(FILE, (struct span){29, 2});
    ck_assert_int_eq(part->request.composition->artwork.sprite_count, 2);
    for (int frame = 29; frame <= 30; frame++)
        ck_assert_int_eq(still_difference(rig_frame(part, frame), rig_frame(whole, frame)), 0);
    ck_assert_int_eq(part->warnings.count, 0);
    ASSERT_HOLDS(paint_captions(FILE, (struct span){40, 100})->warnings.text[0],
                 "the caption file \"talk.srt\" has no caption for the frames");
    ASSERT_REFUSED(paint_captions("Hello", (struct span){0}), PROBLEM_BAD_INPUT, "captions",
                   "the caption file \"talk.srt\" has no line of times");
}
END_TEST

START_TEST(the_captions_of_a_long_talk_take_little_memory)
{
    struct bytes file = {0};
    for (int i = 0; i < 1200; i++)
        bytes_print(&file, "%d:%02d.0 --> %d:%02d.9\nThis is what was said in the %dth place\n\n",
                    i / 20, i % 20 * 3, i / 20, i % 20 * 3 + 2, i);
    struct painted *painted = PAINT("size=1080p", .files = FILES({"captions", "", file}));
    ck_assert_int_eq(painted->request.composition->artwork.sprite_count, 1200);
    ck_assert_int_lt(painted->request.composition->artwork.size, 2 << 20);
}
END_TEST

START_TEST(artwork_that_memory_has_no_room_for_is_refused)
{
    fixture.limits.max_memory = 10000;
    ASSERT_REFUSED(PAINT("title=Night Drive"), PROBLEM_TOO_LARGE, "", "--max-memory");
}
END_TEST

START_TEST(calls_take_turns_and_can_be_cancelled_at_any_step)
{
    enum {
        CALLS = 14
    };
    struct painted *calls[CALLS];
    for (int i = 0; i < CALLS; i++)
        calls[i] = PAINT_BEGIN(SIZE "title=Night");
    for (int i = 0; i < CALLS / 2; i++) {
        struct painted *victim = calls[i % 2 ? i : CALLS - 1 - i];
        if (victim->call) {
            artwork_cancel(victim->call);
            ck_assert_ptr_nonnull(victim->call);
            ck_assert_int_eq(rig_finish(victim)->problem.kind, PROBLEM_TRANSIENT);
        }
    }
    for (int i = 0; i <= 6; i += 2)
        ck_assert_int_gt(still_lit(rig_frame(rig_finish(calls[i]), 0), 127).count, 0);
    for (int i = 0; i < CALLS; i++)
        rig_finish(calls[i]);
    ck_assert(LIST_EMPTY(&fixture.artwork_calls));
}
END_TEST

SUITE(artwork_text)
{
    rig_look_after(tests);
    tcase_add_test(tests, text_has_its_size_and_stands_where_it_is_aligned);
    tcase_add_test(tests, any_text_is_made_to_fit_its_box);
    tcase_add_test(tests, wrapped_lines_are_about_as_long_as_each_other);
    tcase_add_test(tests, no_line_is_left_out_without_a_warning);
    tcase_add_test(tests, a_long_line_does_not_keep_another_from_being_balanced);
    tcase_add_test(tests, a_line_without_letters_runs_as_the_one_before);
    tcase_add_test(tests, text_is_never_markup);
    tcase_add_test(tests, an_outline_and_a_shadow_contrast_with_the_letters);
    tcase_add_test(tests, a_color_that_moves_is_left_to_the_engine);
    tcase_add_test(tests, a_font_is_found_by_name_or_refused_with_those_there_are);
    tcase_add_test(tests, a_character_that_no_font_has_gets_a_warning);
    tcase_add_test(tests, captions_are_their_texts_at_their_times_and_only_in_the_frames_asked_for);
    tcase_add_test(tests, the_captions_of_a_long_talk_take_little_memory);
    tcase_add_test(tests, artwork_that_memory_has_no_room_for_is_refused);
    tcase_add_test(tests, calls_take_turns_and_can_be_cancelled_at_any_step);
}
