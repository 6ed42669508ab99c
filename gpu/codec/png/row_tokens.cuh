/* How a warp turns a row of pixels into deflate's tokens, 128 bytes at a step.
 *
 * A byte that differs from the one before it is a break. The lane that holds a break owns the run
 * that the break ends, and the break's own literal. So a lane needs only the position of the last
 * break before it, which a ballot gives, and a step through darkness costs one load and one vote.
 */
#ifndef GPU_CODEC_PNG_ROW_TOKENS_CUH
#define GPU_CODEC_PNG_ROW_TOKENS_CUH

#include "gpu/codec/png/deflate.cuh"

/* A lane's four bytes of one step. */
struct lane_bytes {
    int position;    /* of the first in the row; the filter's byte is at -1 */
    unsigned word;   /* the bytes, filtered; 0 past the row's end */
    unsigned before; /* the byte before each */
    unsigned breaks; /* bit 8 * i for byte i; the row's end counts as one */
    int last_break;  /* the position of the one before these */
    int row_bytes;
    bool in_last_row;

    template <typename Take> __device__ void for_each_token(Take take) const
    {
        if (position == 0)
            take(deflate_literal(PNG_ROW_FILTER_UP));

        int last = last_break;
        for (unsigned left = breaks; left; left &= left - 1) {
            int bit = __ffs((int)left) - 1, at = position + bit / 8;
            int repeats = at - last - 1;
            while (repeats > 0) {
                int length = repeats < DEFLATE_MIN_RUN ? 1 : min(repeats, DEFLATE_MAX_RUN);
                take(length == 1 ? deflate_literal(before >> bit & 0xff) : deflate_run(length));
                repeats -= length;
            }
            if (at < row_bytes || in_last_row)
                take(deflate_literal(at < row_bytes ? word >> bit & 0xff : DEFLATE_END_OF_BLOCK));
            last = at;
        }
    }
};

static __device__ inline unsigned filtered_word(const device_deflate &job, int frame, int y,
                                                int position)
{
    if (position >= job.row_bytes)
        return 0;
    const uint8_t *at =
        job.pixels.bytes + ((size_t)frame * job.rows + y) * job.pixels.pitch + position;
    unsigned above = y > 0 ? *reinterpret_cast<const unsigned *>(at - job.pixels.pitch) : 0;
    return __vsub4(*reinterpret_cast<const unsigned *>(at), above);
}

/* All lanes of a warp call this. It calls `visit` with each step that holds a token or a byte that
 * is not 0, on all lanes together. */
template <typename Visit>
static __device__ void walk_row(const device_deflate &job, int frame, int y, Visit visit)
{
    int lane = threadIdx.x;
    unsigned last_word = PNG_ROW_FILTER_UP << 24;
    int last_break = -1;
    unsigned next_word = filtered_word(job, frame, y, 4 * lane);

    for (int step = 0; step <= job.row_bytes; step += 4 * WARP) {
        lane_bytes own = {step + 4 * lane, next_word, 0, 0, 0, job.row_bytes, y == job.rows - 1};
        next_word = filtered_word(job, frame, y, own.position + 4 * WARP);
        if (last_word == 0 && step + 4 * WARP <= job.row_bytes && !__any_sync(ALL_LANES, own.word))
            continue;

        int left_in_row = job.row_bytes - own.position;
        unsigned in_row = left_in_row >= 4 ? ~0U : (1U << 8 * max(left_in_row, 0)) - 1;
        own.word &= in_row;
        unsigned word_before = __shfl_up_sync(ALL_LANES, own.word, 1);
        own.before = own.word << 8 | (lane == 0 ? last_word : word_before) >> 24;
        own.breaks = __vsetne4(own.word, own.before) & in_row;
        if (left_in_row >= 0 && left_in_row < 4)
            own.breaks |= 1U << 8 * left_in_row;
        last_word = __shfl_sync(ALL_LANES, own.word, WARP - 1);

        int own_last = own.position + (31 - __clz((int)own.breaks)) / 8;
        unsigned holders = __ballot_sync(ALL_LANES, own.breaks);
        unsigned earlier_holders = holders & ((1U << lane) - 1);
        int nearest = __shfl_sync(ALL_LANES, own_last, 31 - __clz((int)(earlier_holders | 1)));
        own.last_break = earlier_holders ? nearest : last_break;
        if (holders)
            last_break = __shfl_sync(ALL_LANES, own_last, 31 - __clz((int)holders));
        visit(own);
    }
}

#endif
