/* The deflate block (RFC 1951) that fast PNGs use: after the Up filter, a row is literals and runs
 * of the byte before, under a Huffman code fitted to the picture. These pictures hold next to no
 * other repeats, so a search for matches would find little. */
#ifndef GPU_CODEC_PNG_TOKENS_H
#define GPU_CODEC_PNG_TOKENS_H

#include "gpu/model/maths.h"

enum {
    DEFLATE_END_OF_BLOCK = 256,
    DEFLATE_SYMBOLS = 286,
    DEFLATE_MIN_RUN = 3,
    DEFLATE_MAX_RUN = 258,
    DEFLATE_MAX_CODE_BITS = 15,
};

struct deflate_token {
    int symbol;
    unsigned extra;
    int extra_bits; /* for a run they end with the distance's code, a single 0 */
};

MODEL_FN struct deflate_token deflate_literal(int symbol)
{
    struct deflate_token token = {symbol, 0, 0};
    return token;
}

MODEL_FN struct deflate_token deflate_run(int length)
{
    if (length == DEFLATE_MAX_RUN) {
        struct deflate_token longest = {DEFLATE_SYMBOLS - 1, 0, 1};
        return longest;
    }
    /* Four symbols share each doubling of the length. */
    unsigned beyond = length - DEFLATE_MIN_RUN;
    int bits = (beyond >= 8) + (beyond >= 16) + (beyond >= 32) + (beyond >= 64) + (beyond >= 128);
    struct deflate_token token = {DEFLATE_END_OF_BLOCK + 1 + 4 * bits + (int)(beyond >> bits),
                                  beyond & ((1U << bits) - 1), bits + 1};
    return token;
}

#endif
