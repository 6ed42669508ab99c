/* Raw PCM to floats. Every uploaded sample passes through here, so each encoding has a loop of its
 * own without branches, which the compiler vectorises. */
#include "proto/audio/audio.h"

#include <endian.h>
#include <float.h>
#include <math.h>
#include <string.h>

static inline uint16_t load16(const uint8_t *bytes)
{
    uint16_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return bits;
}

static inline uint32_t load32(const uint8_t *bytes)
{
    uint32_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return bits;
}

static inline uint64_t load64(const uint8_t *bytes)
{
    uint64_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return bits;
}

/* An integer of any width, moved up so that its sign is the top bit. */
static inline float from_top_bits(uint32_t bits)
{
    return (float)(int32_t)bits * 0x1p-31F;
}

static inline float from_f32(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float from_f64(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    bool too_large = fabs(value) > FLT_MAX && isfinite(value);
    return (float)(too_large ? copysign(FLT_MAX, value) : value);
}

/* name, bytes in a value, and the value at `at` */
#define ENCODINGS(X)                                                                               \
    X(U8, "u8", 1, from_top_bits((at[0] ^ 0x80U) << 24))                                           \
    X(S8, "s8", 1, from_top_bits((uint32_t)at[0] << 24))                                           \
    X(S16LE, "s16le", 2, from_top_bits((uint32_t)le16toh(load16(at)) << 16))                       \
    X(S16BE, "s16be", 2, from_top_bits((uint32_t)be16toh(load16(at)) << 16))                       \
    X(S24LE, "s24le", 3, from_top_bits((uint32_t)at[2] << 24 | at[1] << 16 | at[0] << 8))          \
    X(S24BE, "s24be", 3, from_top_bits((uint32_t)at[0] << 24 | at[1] << 16 | at[2] << 8))          \
    X(S32LE, "s32le", 4, from_top_bits(le32toh(load32(at))))                                       \
    X(S32BE, "s32be", 4, from_top_bits(be32toh(load32(at))))                                       \
    X(F32LE, "f32le", 4, from_f32(le32toh(load32(at))))                                            \
    X(F32BE, "f32be", 4, from_f32(be32toh(load32(at))))                                            \
    X(F64LE, "f64le", 8, from_f64(le64toh(load64(at))))                                            \
    X(F64BE, "f64be", 8, from_f64(be64toh(load64(at))))

/* Plain x86-64 cannot shuffle bytes, so the loops are built for AVX2 too, and chosen at start. */
#ifdef __x86_64__
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

#define DECODER(id, name, size, value)                                                             \
    VECTORISED static void decode_##id(const uint8_t *bytes, size_t count, float *values)          \
    {                                                                                              \
        _Pragma("omp simd") for (size_t i = 0; i < count; i++)                                     \
        {                                                                                          \
            const uint8_t *at = bytes + i * (size);                                                \
            values[i] = (value);                                                                   \
        }                                                                                          \
    }
ENCODINGS(DECODER)

#define ENTRY(id, name, size, value) [PCM_##id] = {name, size, decode_##id},
static const struct {
    const char *name;
    size_t size;
    void (*decode)(const uint8_t *bytes, size_t count, float *values);
} TABLE[] = {[PCM_NONE] = {"none", 0, NULL}, ENCODINGS(ENTRY)};

const char *pcm_encoding_name(enum pcm_encoding encoding)
{
    return TABLE[encoding].name;
}

size_t pcm_value_size(enum pcm_encoding encoding)
{
    return TABLE[encoding].size;
}

VECTORISED static size_t zero_non_finite(float *values, size_t count)
{
    const uint32_t exponent = 0x7f800000;
    size_t found = 0;
#pragma omp simd reduction(+ : found)
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = load32((const uint8_t *)&values[i]);
        uint32_t bad = (bits & exponent) == exponent;
        values[i] = from_f32(bits & (bad - 1));
        found += bad;
    }
    return found;
}

size_t pcm_decode(enum pcm_encoding encoding, const void *bytes, size_t count, float *values)
{
    TABLE[encoding].decode(bytes, count, values);
    return encoding >= PCM_F32LE ? zero_non_finite(values, count) : 0;
}
