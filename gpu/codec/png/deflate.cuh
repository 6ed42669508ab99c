/* PNG's filter and zlib stream, made on the device. */
#ifndef GPU_CODEC_PNG_DEFLATE_CUH
#define GPU_CODEC_PNG_DEFLATE_CUH

#include "gpu/cuda/kernels.cuh"

extern "C" {
#include "gpu/codec/png/stream.h"
#include "gpu/codec/png/tokens.h"
}

/* What is summed over a frame's rows. */
struct frame_tally {
    unsigned counts[DEFLATE_SYMBOLS];
    unsigned long long byte_sum, weighted_sum; /* of Adler-32, not yet reduced */
};

/* As deflate sends it: the first bit lowest. */
struct __align__(4) huffman_code
{
    uint16_t bits, length;
};

struct code_book {
    huffman_code codes[DEFLATE_SYMBOLS];
};

struct device_deflate {
    int frames, rows, row_bytes;
    device_pixels pixels; /* with a pitch that is a multiple of 4 */
    frame_tally *tallies;
    code_book *books;
    unsigned *row_bits;   /* for each frame, each row */
    unsigned *frame_bits; /* of all its tokens */
    unsigned room_before, room_after;
    uint32_t *output; /* the streams back to back, with that room around each */
};

/* The zlib header; the block's type and counts; 19 lengths of the code for code lengths. */
constexpr unsigned DEFLATE_PREFIX_BITS = 16 + 17 + 19 * 3;

/* Then four bits for the length of each symbol's code, and of two distance codes. */
constexpr unsigned DEFLATE_HEADER_BITS = DEFLATE_PREFIX_BITS + 4 * (DEFLATE_SYMBOLS + 2);

static __host__ __device__ inline unsigned deflate_stream_bytes(unsigned frame_bits)
{
    return (DEFLATE_HEADER_BITS + frame_bits + 7) / 8 + sizeof(uint32_t);
}

void launch_huffman(const frame_tally *tallies, code_book *books, int frames, cudaStream_t stream);
void launch_deflate(const device_deflate &job, cudaStream_t stream);

#endif
