/* gpu/model/maths.h against libm, on the host and on the device. */
#include "gpu/cuda/probe.h"
#include "tests/picture/rig.h"

enum {
    DOUBLE,
    FLOAT
};

static struct probed probe(int backend, double x)
{
    struct probed values = probe_maths(x);
    if (backend == ON_CUDA)
        ck_assert(probe_maths_on_device(x, &values));
    return values;
}

#define EXPECT_NEAR(got, wanted, share)                                                            \
    ck_assert_msg(fabs((got) - (wanted)) <= (share)*fabs(wanted), "%s at %g is %.17g, not %.17g",  \
                  #got, x, (double)(got), (double)(wanted))

START_TEST(ordinary_values_agree_with_libm)
{
    rig_use(_i);
    for (int i = 0; i < 600; i++) {
        double x = (float)(i % 2 ? 15 * signal_random(4, i) - 7.5 : exp(-20 * signal_random(4, i)));
        struct probed v = probe(_i, x);
        EXPECT_NEAR(v.exp[DOUBLE], exp(x), 1e-15);
        EXPECT_NEAR(v.exp[FLOAT], exp(x), 1e-6);
        EXPECT_NEAR(v.exp2, exp2(x), 3e-7);
        EXPECT_NEAR(v.saturation[DOUBLE], -expm1(-fmax(x, 0)), 1e-15);
        EXPECT_NEAR(v.saturation[FLOAT], -expm1(-fmax(x, 0)), 5e-6);
        EXPECT_NEAR(v.normal_tail[DOUBLE], erfc(fabs(x) / M_SQRT2) / 2, 1e-13);
        EXPECT_NEAR(v.normal_tail[FLOAT], erfc(fabs(x) / M_SQRT2) / 2, 3e-5);
        EXPECT_NEAR(v.clamp[DOUBLE], fmin(fmax(x, -1), 2), 0);
        EXPECT_NEAR(v.clamp[FLOAT], fmin(fmax(x, -1), 2), 0);
        EXPECT_NEAR(v.at_least, fmax(x, -1), 0);
        EXPECT_NEAR(v.at_most, fmin(x, 2), 0);
        EXPECT_NEAR(v.lerp, 3 + 2 * fmin(fmax(x, 0), 1), 1e-7);
    }
}
END_TEST

#define E_700 1.0142320547350045e304
#define E_88 1.6516362549940018e38

static const struct {
    double x, clamp, exp[2], exp2, saturation, normal_tail[2];
} EXTREMES[] = {
    {0, 0, {1, 1}, 1, 0, {0.5, 0.5}},
    {88, 2, {E_88, 0x1p125}, 0x1p88, 1, {0, 0x1p-125}},
    {-88, -1, {1 / E_88, 0x1p-125}, 0x1p-88, 0, {0, 0x1p-125}},
    {1e30, 2, {E_700, 0x1p125}, 0x1p125, 1, {0, 0x1p-125}},
    {-1e30, -1, {1 / E_700, 0x1p-125}, 0x1p-125, 0, {0, 0x1p-125}},
    {INFINITY, 2, {E_700, 0x1p125}, 0x1p125, 1, {0, 0x1p-125}},
    {-INFINITY, -1, {1 / E_700, 0x1p-125}, 0x1p-125, 0, {0, 0x1p-125}},
    {NAN, -1, {1 / E_700, 0x1p-125}, 0x1p-125, 0, {0, 0x1p-125}},
};

START_TEST(extreme_values_give_the_stated_results)
{
    rig_use(_i);
    for (size_t i = 0; i < sizeof EXTREMES / sizeof *EXTREMES; i++) {
        double x = EXTREMES[i].x;
        struct probed v = probe(_i, x);
        for (int type = DOUBLE; type <= FLOAT; type++) {
            EXPECT_NEAR(v.clamp[type], EXTREMES[i].clamp, 0);
            EXPECT_NEAR(v.exp[type], EXTREMES[i].exp[type], 1e-15);
            EXPECT_NEAR(v.saturation[type], EXTREMES[i].saturation, 0);
            EXPECT_NEAR(v.normal_tail[type], EXTREMES[i].normal_tail[type], 0);
        }
        EXPECT_NEAR(v.exp2, EXTREMES[i].exp2, 0);
        ck_assert(v.at_least == fmaxf((float)x, -1) && v.at_most == fminf((float)x, 2));
    }
}
END_TEST

SUITE(maths)
{
    ADD_ON_EACH_BACKEND(ordinary_values_agree_with_libm);
    ADD_ON_EACH_BACKEND(extreme_values_give_the_stated_results);
}
