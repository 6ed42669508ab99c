/* The functions that the model is built from, for host and device. clamp() and all that follow it
 * take any argument, however large, small or non-finite, and return a finite number. To them NaN is
 * minus infinity.
 *
 * The float ones have no branch and call nothing, so that loops over them become SIMD. */
#ifndef GPU_MODEL_MATHS_H
#define GPU_MODEL_MATHS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define MODEL_FN static __host__ __device__ __forceinline__
#else
#define MODEL_FN static inline __attribute__((always_inline))
#endif

MODEL_FN int min_int(int a, int b)
{
    return a < b ? a : b;
}

MODEL_FN int max_int(int a, int b)
{
    return a > b ? a : b;
}

MODEL_FN uint32_t float_bits(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

MODEL_FN float float_from_bits(uint32_t bits)
{
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* The larger of the two, or `low` if x is NaN. x86 has this as one instruction, but not fmaxf(). */
MODEL_FN float at_least(float x, float low)
{
#ifdef __CUDA_ARCH__
    return fmaxf(x, low);
#else
    return x > low ? x : low;
#endif
}

/* The smaller of the two, or `high` if x is NaN. */
MODEL_FN float at_most(float x, float high)
{
#ifdef __CUDA_ARCH__
    return fminf(x, high);
#else
    return x < high ? x : high;
#endif
}

MODEL_FN float lerp(float from, float to, float share)
{
    return from + (to - from) * share;
}

MODEL_FN float clamp(float x, float low, float high)
{
    return at_most(at_least(x, low), high);
}

MODEL_FN double clamp_f64(double x, double low, double high)
{
    x = x > low ? x : low;
    return x < high ? x : high;
}

/* 2^x within 3e-7, with x held to ±125. */
MODEL_FN float exp2_safe(float x)
{
    x = clamp(x, -125.0f, 125.0f);
#ifdef __CUDA_ARCH__
    return exp2f(x);
#else
    /* Adding 1.5 * 2^23 leaves the nearest integer in the low bits. */
    const float rounder = 12582912.0f;
    float shifted = x + rounder;
    float f = x - (shifted - rounder);
    float power = 0.00132647387f;
    power = power * f + 0.00967151667f;
    power = power * f + 0.0555073375f;
    power = power * f + 0.24022242f;
    power = power * f + 0.693146978f;
    power = power * f + 1.0f;
    return float_from_bits(float_bits(power) + (float_bits(shifted) << 23));
#endif
}

/* The logarithm to base 2 within 1e-5, with x held to 2^±125. */
MODEL_FN float log2_safe(float x)
{
    /* x is 2^power times a number between √½ and √2, whose logarithm is a short series. */
    uint32_t bits = float_bits(clamp(x, 0x1p-125f, 0x1p125f));
    int32_t power = (int32_t)(bits - float_bits((float)M_SQRT1_2)) >> 23;
    float rest = float_from_bits(bits - ((uint32_t)power << 23));
    float z = (rest - 1) / (rest + 1), squared = z * z;
    return (float)power + (float)(2 * M_LOG2E) * z * (1 + squared * (1 / 3.0f + squared / 5));
}

/* e^x, with the result held to 2^±125. */
MODEL_FN float exp_safe(float x)
{
    return exp2_safe(x * (float)M_LOG2E);
}

/* e^x, with x held to ±700. */
MODEL_FN double exp_safe_f64(double x)
{
    return exp(clamp_f64(x, -700, 700));
}

/* 1 - e^-x, which keeps its digits near 0; 0 for x below 0. */
MODEL_FN float saturation(float x)
{
    x = at_least(x, 0.0f);
    float small = at_most(x, 0.125f);
    float series = small * (1 - small * (1 / 2.0f - small * (1 / 6.0f - small * (1 / 24.0f))));
    return x < 0.125f ? series : 1 - exp_safe(-x);
}

MODEL_FN double saturation_f64(double x)
{
    return -expm1(-clamp_f64(x, 0, 700));
}

/* The share of a normal distribution that lies beyond |x|, erfc(|x| / sqrt 2) / 2, and never under
 * 2^-125. Its logarithm is fitted, so it is within 3e-5 of itself even at 7.5 sigma, where
 * overdriven light can still be seen. */
MODEL_FN float normal_tail(float x)
{
    x = fabsf(x);
    float exponent = -1.43633377e-06f;
    exponent = exponent * x + 5.26271332e-05f;
    exponent = exponent * x - 0.000851436634f;
    exponent = exponent * x + 0.00816382086f;
    exponent = exponent * x - 0.05319792f;
    exponent = exponent * x - 0.459253832f;
    exponent = exponent * x - 1.15096451f;
    return exp2_safe(exponent * x - 1);
}

/* The same, falling to 0. */
MODEL_FN double normal_tail_f64(double x)
{
    return erfc(fabs(clamp_f64(x, -40, 40)) * M_SQRT1_2) / 2;
}

#endif
