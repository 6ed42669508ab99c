/* The last step: CABAC's arithmetic coding (9.3.4) of a slice's bins, a round of them at a time.
 * The standard's coder is serial, but three things let the lanes of a warp share the work:
 * - A context's state does not depend on the range, so the states of 32 bins are looked up at once.
 * - After a less probable symbol the range has one of four values, so coders that start from
 *   different ranges soon agree. Each lane guesses the range at the start of its run of bins, and
 *   the guesses are corrected until every run begins where the last one ends.
 * - The code is a sum, to which each run can add its part once it knows its position. */
#ifndef GPU_CODEC_H264_MODEL_CABAC_H
#define GPU_CODEC_H264_MODEL_CABAC_H

#include "gpu/codec/h264/model/batch.h"
#include "gpu/codec/h264/model/cabac_tables.h"

enum {
    STATES = 128, /* a state is pStateIdx times two, plus the more probable symbol */
    STATE_TERMINATE = 126,
    REPLAYED = 4,

    RUN_BINS = 64,
    ROUND_BINS = LANES * RUN_BINS,
    RANGE_BITS = 9,
    DIGIT_BITS = 16,
    ROUND_DIGITS = ROUND_BINS * 7 / DIGIT_BITS + 4, /* a bin adds 7 bits at most */
};

/* A bin that has met its state is an index into lps_ranges, with these flags. */
enum {
    NO_LPS_RANGE = STATES / 2,
    INDEX_MASK = 127,
    IS_LPS = 128,    /* the range becomes its upper part */
    IS_UPPER = 256,  /* the lower part is added to the code */
    IS_BYPASS = 512, /* the code is doubled first */
};

/* The bins of a round, padded against bank conflicts. */
struct bin_round {
    uint16_t runs[LANES][RUN_BINS + 2];
};

struct cabac_scratch {
    struct bin_round rounds[2];

    uint8_t state[CONTEXT_PADDING + 1];
    /* After up to REPLAYED bins: the first is the index's lowest bit, and a 1 follows the last. */
    uint8_t next_state[2 << REPLAYED][STATES];

    uint32_t lps_ranges[NO_LPS_RANGE + 1];
    uint32_t start_range[LANES], end_range[LANES];
    int run_bits[LANES];
    uint32_t digits[ROUND_DIGITS]; /* of the code, before carries */
};

/* On the GPU one warp looks up a round's states while another codes the round before. */
enum cabac_role {
    MEETS_STATES = 1,
    CODES_ROUNDS = 2,
};

/* Between rounds. The code so far is `bytes`, and then the first two of the scratch's digits. */
struct slice_coder {
    uint8_t *bytes;
    int size;
    int position; /* of the range's top bit, in the first digit */
    uint32_t range;
};

WARP_FN void cabac_start(struct cabac_scratch *work, bool is_key, int qp)
{
    FOR_LANES (i, CONTEXT_PADDING + 1) {
        int state = STATE_TERMINATE;
        if (i < CONTEXTS) {
            const int8_t *line = CONTEXT_START[!is_key][i];
            int start = clip((line[0] * qp >> 4) + line[1], 1, 126);
            state = start < 64 ? 2 * (63 - start) : 2 * (start - 64) + 1;
        }
        work->state[i] = state;
    }
    FOR_LANES (state, STATES) {
        int index = state / 2, likely = state % 2;
        work->next_state[2 + likely][state] = index < 62 ? state + 2 : state;
        work->next_state[2 + !likely][state] = 2 * STATE_AFTER_LPS[index] + (likely ^ (index == 0));
    }
    FOR_LANES (state, STATES) {
        for (int bins = 4; bins < 2 << REPLAYED; bins++) {
            int next = state;
            for (int rest = bins; rest > 1; rest /= 2)
                next = work->next_state[2 + rest % 2][next];
            work->next_state[bins][state] = next;
        }
    }
    FOR_LANES (i, NO_LPS_RANGE + 1)
        work->lps_ranges[i] = i < NO_LPS_RANGE ? LPS_RANGES[i] : 0;
    FOR_LANES (i, 2)
        work->digits[i] = 0;
}

/* Returns the state that a bin meets, and moves its context on. It is for a FOR_LANES over bins in
 * their order, whose count is a multiple of LANES. */
WARP_FN int take_state(struct cabac_scratch *work, int context, int value)
{
    int state = work->state[context];
#ifdef __CUDACC__
    /* The lanes sort their bins by context, into the bits of one word. Each then replays the bins
     * before its own in its context, and the last of them stores the state. */
    uint32_t lane = threadIdx.x % LANES, peers = ~0u, lower = 0;
    UNROLL
    for (int bit = 8; bit >= 0; bit--) {
        bool is_set = context >> bit & 1;
        uint32_t set = __ballot_sync(~0u, is_set);
        lower |= is_set ? peers & ~set : 0;
        peers &= is_set ? set : ~set;
    }
    int first = __popc(lower), earlier = __popc(peers & ((1u << lane) - 1));
    uint32_t bins = warp_or((uint32_t)value << (first + earlier)) >> first;
    for (; context < CONTEXTS && earlier > 0; earlier -= REPLAYED, bins >>= REPLAYED) {
        uint32_t marker = 1u << min_int(earlier, REPLAYED);
        state = work->next_state[marker | (bins & (marker - 1))][state];
    }
    __syncwarp();
    if (peers >> lane == 1)
        work->state[context] = work->next_state[2 + value][state];
    __syncwarp();
#else
    work->state[context] = work->next_state[2 + value][state];
#endif
    return state;
}

WARP_FN int runs_for(int bins)
{
    return (bins + RUN_BINS - 1) / RUN_BINS;
}

/* Fills a round from 1 to ROUND_BINS bins. */
WARP_FN void meet_states(struct cabac_scratch *work, const uint16_t *bins, int count,
                         struct bin_round *round)
{
    FOR_LANES (lane, LANES) {
        UNROLL
        for (int i = lane; i < ROUND_BINS; i += LANES)
            round->runs[i / RUN_BINS][i % RUN_BINS] = i < count ? bins[i] : 2 * CONTEXT_PADDING;
    }
    FOR_LANES (i, runs_for(count) * RUN_BINS) {
        uint16_t *bin = &round->runs[i / RUN_BINS][i % RUN_BINS];
        int context = *bin / 2, value = *bin % 2, state = take_state(work, context, value);
        int upper = value != state % 2 ? IS_UPPER : 0;
        if (context < CONTEXT_BYPASS)
            *bin = state / 2 | upper | (upper ? IS_LPS : 0);
        else
            *bin = NO_LPS_RANGE | upper | (context == CONTEXT_BYPASS ? IS_BYPASS : 0);
    }
}

/* What one bin does to the coder. */
struct narrowing {
    uint32_t lower; /* the lower part of the range before it */
    int shift;      /* that brings the range back to RANGE_BITS */
};

WARP_FN struct narrowing narrow(const struct cabac_scratch *work, uint32_t *range, int bin)
{
    uint32_t upper = work->lps_ranges[bin & INDEX_MASK] >> (*range >> 3 & 24) & 255;
    uint32_t lower = *range - upper, part = bin & IS_LPS ? upper : lower;
    struct narrowing narrowing = {lower, RANGE_BITS - 1 - top_bit(part)};
    *range = part << narrowing.shift;
    return narrowing;
}

/* Finds the range at the start of each run, and the bits that each adds. */
WARP_FN void settle_ranges(struct cabac_scratch *work, const struct bin_round *round,
                           uint32_t first_range, int runs)
{
    FOR_LANES (run, runs)
        work->start_range[run] = first_range;
    for (uint32_t stale = ~0u; stale; stale = warp_or(stale)) {
        FOR_LANES (run, runs) {
            if (!(stale >> run % LANES & 1))
                continue;
            uint32_t range = work->start_range[run];
            int bits = 0;
            UNROLL
            for (int i = 0; i < RUN_BINS; i++) {
                int bin = round->runs[run][i];
                bits += narrow(work, &range, bin).shift + bin / IS_BYPASS;
            }
            work->end_range[run] = range;
            work->run_bits[run] = bits;
        }
        stale = 0;
        FOR_LANES (run, runs - 1) {
            stale |= (uint32_t)(work->start_range[run + 1] != work->end_range[run])
                     << (run + 1) % LANES;
            work->start_range[run + 1] = work->end_range[run];
        }
    }
}

/* Adds a run's part of the code to the digits. `low` has `pending` bits above the range's. */
WARP_FN void add_run(struct cabac_scratch *work, const uint16_t *bins, int run, int position)
{
    uint32_t *digit = work->digits + position / DIGIT_BITS, range = work->start_range[run];
    int pending = position % DIGIT_BITS;
    uint64_t low = 0;
    KEEP_LOOP
    for (int first = 0; first < RUN_BINS; first += 4) {
        UNROLL
        for (int i = first; i < first + 4; i++) {
            int bin = bins[i], doubles = bin / IS_BYPASS;
            struct narrowing step = narrow(work, &range, bin);
            low = ((low << doubles) + (bin & IS_UPPER ? step.lower : 0)) << step.shift;
            pending += doubles + step.shift;
        }
        while (pending >= DIGIT_BITS) {
            pending -= DIGIT_BITS;
            warp_add(digit++, (uint32_t)(low >> (RANGE_BITS + pending)));
            low &= (1ull << (RANGE_BITS + pending)) - 1;
        }
    }
    low <<= 2 * DIGIT_BITS - RANGE_BITS - pending;
    warp_add(digit, (uint32_t)(low >> DIGIT_BITS));
    warp_add(digit + 1, low & 0xffff);
}

/* Adds a carry to the code that ends at `end`. The whole code is under 1, so it stops in time. */
WARP_FN void carry_back(uint8_t *end, uint32_t carry)
{
    for (; carry; carry >>= 8) {
        carry += *--end;
        *end = carry;
    }
}

WARP_FN uint32_t carried_digit(const uint32_t *digits, int index)
{
    return (digits[index] & 0xffff) + (digits[index + 1] >> DIGIT_BITS);
}

/* Moves the first `count` digits to the bytes, and the two after them to the front. */
WARP_FN void store_digits(struct cabac_scratch *work, struct slice_coder *coder, int count)
{
    uint8_t *bytes = coder->bytes + coder->size;
    uint32_t *digits = work->digits, overflows = 0;
    FOR_LANES (i, count) {
        uint32_t digit = carried_digit(digits, i);
        bytes[2 * i] = digit >> 8;
        bytes[2 * i + 1] = digit;
        overflows |= digit >> DIGIT_BITS;
    }
    overflows = warp_or(overflows);
    FOR_LANES (once, 1) {
        carry_back(bytes, digits[0] >> DIGIT_BITS);
        for (int i = 0; i < count && overflows; i++)
            carry_back(bytes + 2 * i, carried_digit(digits, i) >> DIGIT_BITS);
        digits[0] = digits[count] & 0xffff;
        digits[1] = digits[count + 1];
    }
    coder->size += 2 * count;
}

WARP_FN void code_round(struct cabac_scratch *work, struct slice_coder *coder,
                        const struct bin_round *round, int runs)
{
    int bits = 0;
    settle_ranges(work, round, coder->range, runs);
    FOR_LANES (run, runs)
        bits += work->run_bits[run];
    int end = coder->position + warp_sum(bits);
    FOR_LANES (i, end / DIGIT_BITS)
        work->digits[2 + i] = 0;
    FOR_LANES (run, runs) {
        int position = coder->position;
        for (int earlier = 0; earlier < run; earlier++)
            position += work->run_bits[earlier];
        add_run(work, round->runs[run], run, position);
    }
    store_digits(work, coder, end / DIGIT_BITS);
    coder->position = end % DIGIT_BITS;
    coder->range = work->end_range[runs - 1];
}

/* 9.3.4.5. Two more bits of the code follow the last bin, and the second is the stop bit. */
WARP_FN void finish_slice(const struct cabac_scratch *work, struct slice_coder *coder)
{
    int bits = coder->position + 2, size = (bits + 7) / 8;
    FOR_LANES (once, 1) {
        uint8_t *bytes = coder->bytes + coder->size;
        uint64_t code = ((uint64_t)work->digits[0] << DIGIT_BITS) + work->digits[1];
        carry_back(bytes, (uint32_t)(code >> 32));
        code = (code >> (32 - bits) | 1) << (32 - bits);
        for (int i = 0; i < size; i++)
            bytes[i] = (uint8_t)(code >> (24 - 8 * i));
    }
    coder->size += size;
}

WARP_FN void code_slice(const struct h264_batch *batch, int frame, int slice, int roles,
                        struct cabac_scratch *work)
{
    const struct h264_shape *shape = &batch->shape;
    int index = frame * shape->slices + slice, first = slice * shape->slice_rows;
    struct slice_coder coder = {batch->slice_bytes + index * slice_bytes_max(shape), 0, 0, 510};
    struct slice_size size = {0, 0};
    if (roles & MEETS_STATES)
        cabac_start(work, is_key_frame(batch, frame), shape->flat_qp);

    int turn = 0;
    for (int y = first; y < min_int(first + shape->slice_rows, shape->rows); y++) {
        int row = frame * shape->rows + y, total = batch->row_bins[row];
        const uint16_t *bins = batch->bins + (size_t)row * row_bins_max(shape);
        for (int done = 0; done < total; done += ROUND_BINS, turn ^= 1) {
            int count = min_int(total - done, ROUND_BINS);
            if (roles & MEETS_STATES)
                meet_states(work, bins + done, count, &work->rounds[turn]);
            warps_meet();
            if (roles & CODES_ROUNDS)
                code_round(work, &coder, &work->rounds[turn], runs_for(count));
        }
        size.bins += total;
    }
    if (!(roles & CODES_ROUNDS))
        return;
    finish_slice(work, &coder);
    size.bytes = coder.size;
    FOR_LANES (once, 1)
        batch->slice_sizes[index] = size;
}

#endif
