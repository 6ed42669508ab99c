#include "tests/picture/measure.h"
#include "tests/picture/rig.h"

#include <complex.h>
#include <math.h>

static int blue_pixels(struct still still)
{
    int count = 0;
    for (int i = 0; i < still.width * still.height; i++) {
        const uint8_t *rgb = still.pixels + 3 * i;
        bool is_blue = rgb[0] == 0 && rgb[1] == 0 && rgb[2] == 255;
        if (!is_blue && !(rgb[0] == 230 && rgb[1] == 230 && rgb[2] == 230))
            ck_abort_msg("pixel %d is neither blue nor grey", i);
        count += is_blue;
    }
    return count;
}

static struct still scene(const char *query)
{
    return rig_last(lasting_text("scene=isodynamic&%s", query), (struct clip){0});
}

/* By another road than the engine's: the isodynamic points are those whose cross-ratio with the
 * corners is a primitive sixth root of 1, and the second lies outside the circumcircle. */
static double complex second_point(double complex a, double complex b, double complex c)
{
    double complex w = cexp(I * (cimag((c - a) * conj(b - a)) > 0 ? TURN / 3 : -TURN / 3));
    return -(b * c + w * c * a + w * w * a * b) / (a + w * b + w * w * c);
}

static bool comes_home(double complex m, const double complex home[3], double tolerance)
{
    double complex now[3] = {home[0], home[1], home[2]};
    for (int turn = 0; turn < 3; turn++) {
        double complex a = now[0], b = now[1], c = now[2];
        now[0] = second_point(m, b, c);
        now[1] = second_point(m, c, a);
        now[2] = second_point(m, a, b);
    }
    return pow(cabs(now[0] - home[0]), 2) + pow(cabs(now[1] - home[1]), 2) +
               pow(cabs(now[2] - home[2]), 2) <
           tolerance;
}

START_TEST(the_defaults_give_the_known_area)
{
    rig_use(_i);
    ck_assert_double_eq_tol(blue_pixels(scene("")), 121600, 1000);

    /* Float finds a speckled part of it, whose size depends on how the hardware rounds. */
    int speckles = blue_pixels(scene("precision=float"));
    ck_assert(speckles > 121600 / 10 && speckles < 121600 / 2);
}
END_TEST

START_TEST(another_triangle_span_and_tolerance_agree_with_the_geometry)
{
    const double complex home[3] = {(1.2 + I * 0.1), (-0.3 + I * 0.9), (-0.6 + I * -0.5)};
    rig_use(_i);
    struct still still =
        scene("width=301&height=200&triangle=1.2,0.1,-0.3,0.9,-0.6,-0.5&span=3&tolerance=0.5");
    int wrong = 0;
    for (int y = 0; y < 200; y++)
        for (int x = 0; x < 301; x++)
            wrong += comes_home((x - 150.0 + I * (99.0 - y)) * 3 / 200, home, 0.5) !=
                     (pixel_at(still, x, y)[2] == 255);
    ck_assert_int_gt(blue_pixels(still), 3000);
    ck_assert_int_le(wrong, 60);
}
END_TEST

START_TEST(degenerate_triangles_give_grey)
{
    rig_use(_i);
    ck_assert_int_eq(blue_pixels(scene("width=64&height=64&triangle=0,0,0,0,0,0")), 0);
    /* Every point but the origin overflows. */
    ck_assert_int_eq(blue_pixels(scene("width=64&height=64&span=1e300")), 1);
}
END_TEST

SUITE(isodynamic)
{
    ADD_ON_EACH_BACKEND(the_defaults_give_the_known_area);
    ADD_ON_EACH_BACKEND(another_triangle_span_and_tolerance_agree_with_the_geometry);
    ADD_ON_EACH_BACKEND(degenerate_triangles_give_grey);
}
