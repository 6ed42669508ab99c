/* The faults for which other scope renderers are known, and samples that no one should send. */
#include "tests/picture/measure.h"
#include "tests/picture/rig.h"

#include <float.h>
#include <math.h>

/* Dim enough that the drive can be read back from the codes. */
#define PLAIN "color=00ff00&glow=0&scale=1&"

START_TEST(right_is_x_and_up_is_y)
{
    rig_use(_i);
    struct mass spot = mass_of(rig_last(PLAIN "width=300&height=200&intensity=0.001&sigma=10",
                                        clip_resting(0.5f, 0.25f, 0.05)));
    ck_assert_double_eq_tol(spot.x, 150 + 50, 0.02);
    ck_assert_double_eq_tol(spot.y, 100 - 25, 0.02);
}
END_TEST

START_TEST(joints_leave_no_beads)
{
    /* Strokes of ten pixels along a row, at an even speed. */
    rig_use(_i);
    struct clip clip = clip_silent(1860, 2, 1 / 60.0);
    for (int i = 0; i < clip.count; i++)
        clip_at(clip, i)[0] = -1.5f + 0.1f * (float)i;
    struct still line =
        rig_last(PLAIN "width=400&height=200&tau_ms=0&upsample=1&sigma=8&intensity=0.2", clip);
    ck_assert_int_gt(pixel_at(line, 200, 100)[1], 100);
    for (int x = 65; x < 335; x++)
        ck_assert_int_eq(pixel_at(line, x, 100)[1], pixel_at(line, 200, 100)[1]);
}
END_TEST

START_TEST(no_line_strays_from_the_origin_or_between_batches)
{
    rig_use(_i);
    struct film film = rig_film_in_batches(PLAIN "width=200&height=200&intensity=100",
                                           clip_circle(0.8, 47, 0.1), 1);
    for (int frame = 0; frame < film.count; frame++)
        for (int y = 0; y < 200; y++)
            for (int x = 0; x < 200; x++)
                if (fabs(hypot(x + 0.5 - 100, y + 0.5 - 100) - 80) > 3 &&
                    pixel_at(film.frames[frame], x, y)[1] > 0)
                    ck_abort_msg("light at %d, %d in frame %d", x, y, frame);
}
END_TEST

START_TEST(brightness_does_not_depend_on_frame_rate_persistence_or_upsampling)
{
    /* All of the beam's light: 0.08 * intensity * side^2. */
    static const char *const variants[] = {"fps=24",    "fps=60",     "fps=240",   "tau_ms=0",
                                           "tau_ms=20", "upsample=1", "upsample=8"};
    rig_use(_i);
    for (int i = 0; i < 7; i++) {
        const char *query =
            lasting_text(PLAIN "width=200&height=200&sigma=10&intensity=0.3&%s", variants[i]);
        double total = mass_of(rig_last(query, clip_circle(0.6, 240, 0.25))).total;
        ck_assert_msg(fabs(total / (0.08 * 0.3 * 200 * 200) - 1) < 0.01, "%s: %g", query, total);
    }
}
END_TEST

START_TEST(ringing_can_be_turned_off)
{
    rig_use(_i);
    struct clip square = clip_silent(48000, 2, 0.02);
    for (int i = 0; i < square.count; i++)
        clip_at(square, i)[0] = i / 50 % 2 ? 0.5f : -0.5f;
    ck_assert_int_le(still_lit(rig_last(PLAIN "width=400&height=400&upsample=1", square), 20).right,
                     303);
    ck_assert_int_gt(still_lit(rig_last(PLAIN "width=400&height=400", square), 20).right, 315);
}
END_TEST

START_TEST(a_click_is_seen_in_its_own_frame_after_a_day)
{
    /* Frame 2,580,000 of 29.97 a second begins at 86,086 s exactly. The clip stands for the audio
     * around it, so its samples are found by their numbers in the whole. */
    const int64_t frame = 2580000, click = 86086LL * 44100;
    rig_use(_i);
    struct clip near = clip_silent(44100, 2, 0.2);
    clip_at(near, near.count / 2)[1] = 0.9f;
    struct drawing drawing =
        rig_drawing(PLAIN "width=64&height=64&fps=29.97&upsample=1&tau_ms=0&intensity=50", near);
    struct canvas *canvas = rig_canvas(&drawing);
    near.first = click - near.count / 2;
    for (int64_t n = frame - 1; n <= frame + 1; n++) {
        struct bytes *png = rig_batch(canvas, &drawing, near, BATCH_SHOW, (struct span){n, 1});
        ck_assert_int_eq(pixel_at(still_from_png(*png), 32, 10)[1] > 0, n == frame);
    }
    canvas_close(canvas);
}
END_TEST

START_TEST(huge_samples_leave_the_screen_and_spoil_nothing)
{
    static const char *const variants[] = {"",
                                           "sigma=0&tau_ms=0",
                                           "scale=1000&intensity=1000",
                                           "auto_gain=1&mode=goniometer",
                                           "mode=sweep&auto_gain=1",
                                           "scatter=20&pen_width=100&sigma=20",
                                           "tau_ms=1e-300"};
    static const float values[] = {FLT_MAX, -FLT_MAX, 1e30f, FLT_MIN, -1e15f, 0, 1e-42f};
    rig_use(_i);
    struct clip calm = clip_circle(0.0005, 100, 3.5), wild = clip_circle(0.0005, 100, 3.5);
    calm.format.rate = wild.format.rate = 8000;
    for (int i = 0; i < 600; i++)
        wild.samples[i] = values[(int)(7 * signal_random(2, i))];

    for (int i = 0; i < 7; i++) {
        const char *query =
            lasting_text("width=48&height=40&fps=2&upsample=2&duration=4&%s", variants[i]);
        struct still after = rig_last(query, wild);
        ck_assert_int_gt(still_lit(after, 0).count, 0);
        ck_assert_int_le(still_difference(after, rig_last(query, calm)), 2);
    }
}
END_TEST

SUITE(faults)
{
    ADD_ON_EACH_BACKEND(right_is_x_and_up_is_y);
    ADD_ON_EACH_BACKEND(joints_leave_no_beads);
    ADD_ON_EACH_BACKEND(no_line_strays_from_the_origin_or_between_batches);
    ADD_ON_EACH_BACKEND(brightness_does_not_depend_on_frame_rate_persistence_or_upsampling);
    ADD_ON_EACH_BACKEND(ringing_can_be_turned_off);
    ADD_ON_EACH_BACKEND(a_click_is_seen_in_its_own_frame_after_a_day);
    ADD_ON_EACH_BACKEND(huge_samples_leave_the_screen_and_spoil_nothing);
}
