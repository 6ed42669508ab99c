/* Lets one text serve a warp of the GPU and a thread of the CPU.
 *
 * On the GPU all 32 lanes run a WARP_FN together. They agree on every value, except inside
 * FOR_LANES, where they share the items between them. On the CPU that is a plain loop. So:
 * - no item may read what another item of the same loop writes;
 * - memory is written only inside FOR_LANES, even if there is one item;
 * - a variable that the items add to holds a part on each lane, until warp_sum() or its like.
 * All arithmetic is on integers, so the order of the items cannot change a result.
 *
 * KEEP_LOOP stops a loop from being unrolled, which would crowd the GPU's instruction cache. */
#ifndef GPU_CODEC_H264_MODEL_WARP_H
#define GPU_CODEC_H264_MODEL_WARP_H

#include "gpu/model/maths.h"

#include <assert.h>
#include <limits.h>
#include <stdalign.h>
#include <stdlib.h>

enum {
    LANES = 32
};

#ifdef __CUDACC__

#define WARP_FN static __device__ __forceinline__
#define TABLE static __device__ const
#define UNROLL _Pragma("unroll")
#define KEEP_LOOP _Pragma("unroll 1")

#define FOR_LANES(item, count)                                                                     \
    for (bool synced = (__syncwarp(), true); synced; synced = false, __syncwarp())                 \
        KEEP_LOOP                                                                                  \
    for (int item = threadIdx.x % LANES; item < (count); item += LANES)

#if __CUDA_ARCH__ >= 800
#define WARP_REDUCE(value, instruction, combined) return instruction(~0u, value)
#else
#define WARP_REDUCE(value, instruction, combined)                                                  \
    for (int step = LANES / 2; step > 0; step /= 2) {                                              \
        auto other = __shfl_xor_sync(~0u, value, step);                                            \
        (value) = (combined);                                                                      \
    }                                                                                              \
    return value
#endif

WARP_FN int warp_sum(int value)
{
    WARP_REDUCE(value, __reduce_add_sync, value + other);
}

WARP_FN int warp_min(int value)
{
    WARP_REDUCE(value, __reduce_min_sync, min(value, other));
}

WARP_FN uint32_t warp_or(uint32_t value)
{
    WARP_REDUCE(value, __reduce_or_sync, value | other);
}

/* Sets bit `item` of an array, for a FOR_LANES whose count is a multiple of LANES. */
WARP_FN void warp_vote(uint32_t *bits, int item, bool vote)
{
    uint32_t votes = __ballot_sync(~0u, vote);
    if (item % LANES == 0)
        bits[item / LANES] = votes;
}

/* Waits for the other warps of the block. */
WARP_FN void warps_meet(void)
{
    __syncthreads();
}

/* An addition that other items may make to the same word. */
WARP_FN void warp_add(uint32_t *to, uint32_t value)
{
    atomicAdd(to, value);
}

WARP_FN int count_ones(uint64_t bits)
{
    return __popcll(bits);
}

/* -1 for no bits. */
WARP_FN int top_bit(uint32_t bits)
{
    return 31 - __clz((int)bits);
}

/* The sum of absolute differences between two runs of 8 bytes. */
WARP_FN int sad_8(const uint32_t *a, const uint32_t *b)
{
    return (int)(__vsadu4(a[0], b[0]) + __vsadu4(a[1], b[1]));
}

/* Four bytes that begin `offset` bytes, 0 to 3, into `low`. */
WARP_FN uint32_t word_at_offset(uint32_t low, uint32_t high, int offset)
{
    return __funnelshift_r(low, high, offset * 8);
}

typedef uint32_t any_word;
typedef uint4 any_chunk;

#else

#define WARP_FN static inline
#define TABLE static const
#define UNROLL
#define KEEP_LOOP

#define FOR_LANES(item, count) for (int(item) = 0; (item) < (count); (item)++)

WARP_FN int warp_sum(int value)
{
    return value;
}

WARP_FN int warp_min(int value)
{
    return value;
}

WARP_FN uint32_t warp_or(uint32_t value)
{
    return value;
}

WARP_FN void warp_vote(uint32_t *bits, int item, bool vote)
{
    uint32_t earlier = item % LANES ? bits[item / LANES] : 0;
    bits[item / LANES] = earlier | (uint32_t)vote << item % LANES;
}

WARP_FN void warps_meet(void)
{
}

WARP_FN void warp_add(uint32_t *to, uint32_t value)
{
    *to += value;
}

WARP_FN int count_ones(uint64_t bits)
{
    return __builtin_popcountll(bits);
}

WARP_FN int top_bit(uint32_t bits)
{
    return bits ? 31 - __builtin_clz(bits) : -1;
}

WARP_FN int sad_8(const uint32_t *a, const uint32_t *b)
{
    int sum = 0;
#pragma GCC unroll 1 /* as a loop, it becomes one SIMD instruction */
    for (int i = 0; i < 8; i++)
        sum += abs(((const uint8_t *)a)[i] - ((const uint8_t *)b)[i]);
    return sum;
}

WARP_FN uint32_t word_at_offset(uint32_t low, uint32_t high, int offset)
{
    return (uint32_t)(((uint64_t)high << 32 | low) >> offset * 8);
}

typedef uint32_t __attribute__((may_alias)) any_word;
typedef struct __attribute__((may_alias)) {
    alignas(16) uint32_t x;
    uint32_t y, z, w;
} any_chunk;

#endif

/* Words are little-endian, and lie at multiples of 4. */
WARP_FN uint32_t load_word(const void *from)
{
    return *(const any_word *)from;
}

WARP_FN void store_word(void *to, uint32_t word)
{
    *(any_word *)to = word;
}

WARP_FN int word_byte(uint32_t word, int index)
{
    return (int)(word >> 8 * index & 255);
}

/* The sum of the products of two words' bytes. */
WARP_FN int dot_4(uint32_t a, uint32_t b)
{
#if __CUDA_ARCH__ >= 610
    return (int)__dp4a(a, b, 0u);
#else
    int sum = 0;
    for (int i = 0; i < 32; i += 8)
        sum += (int)((a >> i & 255) * (b >> i & 255));
    return sum;
#endif
}

/* Chunks are 16 bytes, and lie at multiples of 16. One that is not there is all zero. */
WARP_FN any_chunk load_chunk(const void *from, int index, bool is_there)
{
    any_chunk chunk = {0, 0, 0, 0};
    if (is_there)
        chunk = ((const any_chunk *)from)[index];
    return chunk;
}

WARP_FN void store_chunk(void *to, int index, any_chunk chunk)
{
    ((any_chunk *)to)[index] = chunk;
}

#define CHUNKS(thing) ((int)(sizeof(thing) / 16))

WARP_FN void warp_copy(void *to, const void *from, int chunks)
{
    FOR_LANES (i, chunks)
        store_chunk(to, i, load_chunk(from, i, true));
}

WARP_FN void warp_clear(void *to, int chunks)
{
    FOR_LANES (i, chunks)
        store_chunk(to, i, load_chunk(to, i, false));
}

WARP_FN int clip(int value, int low, int high)
{
    return min_int(max_int(value, low), high);
}

WARP_FN int clip_pixel(int value)
{
    return clip(value, 0, 255);
}

WARP_FN int top_bit_64(uint64_t bits)
{
    return bits >> 32 ? 32 + top_bit((uint32_t)(bits >> 32)) : top_bit((uint32_t)bits);
}

#endif
