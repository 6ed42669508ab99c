/* What a formula's instructions mean, and the one function that runs them over a block of pixels.
 * Every pixel takes the same path. Any number may be NaN, infinite or huge, so this must be built
 * with IEEE arithmetic, and without fused products if the back ends are to agree.
 *
 * A group is the pixels that are worked on side by side: a few SIMD vectors on the CPU, where a
 * block has many groups, and one thread's share on the GPU, where it has one.
 *
 * This file includes itself once for each precision, so that both come from one source. */
#ifdef NUMBER

#define LANES FORMULA_LANES(NUMBER)

/* Each index is compared as a real number first, which NaN fails. */

MODEL_FN NUMBER NAME(data)(const struct formula_memory *memory, NUMBER index)
{
    return index >= 0 && (double)index < memory->data_count ? (NUMBER)memory->data[(int)index] : 0;
}

MODEL_FN NUMBER NAME(wave)(const struct formula_memory *memory, NUMBER share)
{
    if (!(share >= 0 && share <= 1) || memory->wave_count == 0)
        return 0;
    int last = memory->wave_count - 1;
    NUMBER place = share * (NUMBER)last;
    int before = min_int((int)place, last);
    NUMBER from = memory->wave[before], to = memory->wave[min_int(before + 1, last)];
    return from + (to - from) * (place - (NUMBER)before);
}

MODEL_FN NUMBER NAME(last)(const struct formula_memory *memory, int plane, NUMBER px, NUMBER py)
{
    if (!(px >= 0 && px < (NUMBER)memory->width && py >= 0 && py < (NUMBER)memory->height))
        return 0;
    return (
        (const NUMBER *)memory->last)[(plane * memory->height + (int)py) * memory->width + (int)px];
}

/* Held from 0 to 1, with NaN as 0. */
MODEL_FN NUMBER NAME(held)(NUMBER value)
{
    value = value > 0 ? value : 0;
    return value < 1 ? value : 1;
}

/* A choice that the compiler cannot turn into a branch round the call that takes it. */
MODEL_FN NUMBER NAME(either)(bool takes_first, NUMBER first, NUMBER second)
{
    BITS mask = -(BITS)takes_first, bits[2];
    memcpy(&bits[0], &first, sizeof first);
    memcpy(&bits[1], &second, sizeof second);
    bits[0] = (bits[0] & mask) | (bits[1] & ~mask);
    memcpy(&first, &bits[0], sizeof first);
    return first;
}

MODEL_FN NUMBER NAME(smoothstep)(NUMBER low, NUMBER high, NUMBER value)
{
    NUMBER share = (value - low) / (high - low);
    share = share < 0 ? 0 : share;
    share = 1 < share ? 1 : share;
    return share * share * (3 - 2 * share);
}

/* The C library's SIMD functions are many times slower for an argument that is out of the usual
 * range, and such arguments fill most of some pictures. These give the library a usual one instead,
 * so that a formula's time stays near its cost. */

MODEL_FN NUMBER NAME(exp)(NUMBER power)
{
    const bool is_usual = MATH(fabs)(power) <= MOST_POWER;
    NUMBER result = MATH(exp)(NAME(either)(is_usual, power, 0));
    return is_usual ? result : power < 0 ? 0 : power * (NUMBER)INFINITY;
}

MODEL_FN NUMBER NAME(log)(NUMBER value)
{
    const bool is_usual = (value > 0) & (value < (NUMBER)INFINITY);
    NUMBER result = MATH(log)(NAME(either)(is_usual, value, 1));
    return is_usual ? result : value == 0 ? -(NUMBER)INFINITY : value > 0 ? value : (NUMBER)NAN;
}

MODEL_FN NUMBER NAME(pow)(NUMBER base, NUMBER power)
{
    const bool is_zero = (base == 0) & (MATH(copysign)((NUMBER)1, base) > 0) & (power > 0);
    return MATH(pow)(NAME(either)(is_zero, 1, base), power) * NAME(either)(is_zero, 0, 1);
}

/* Takes the whole turns out of a large angle, and gives 0 for one that is not finite. */
MODEL_FN NUMBER NAME(angle)(NUMBER angle)
{
    if (FORMULA_MAY_BRANCH && MATH(fabs)(angle) < MOST_ANGLE)
        return angle;
    double turns = angle * (0.5 / M_PI);
    NUMBER rest = (NUMBER)((turns - floor(turns + 0.5)) * (2 * M_PI));
    return NAME(either)(MATH(fabs)(angle) < MOST_ANGLE, angle,
                        NAME(either)(MATH(fabs)(rest) < 7, rest, 0));
}

/* `result`, or NaN if the angle is not finite. */
MODEL_FN NUMBER NAME(of_angle)(NUMBER angle, NUMBER result)
{
    return result - angle * 0 * (angle * 0);
}

MODEL_FN NUMBER NAME(apply)(int operation, NUMBER a, NUMBER b, NUMBER c,
                            const struct formula_memory *memory)
{
    const NUMBER yes = 1, no = 0;
    /* clang-format off */
    switch (operation) {
    case OPERATION_ADD: return a + b;
    case OPERATION_SUBTRACT: return a - b;
    case OPERATION_MULTIPLY: return a * b;
    case OPERATION_DIVIDE: return a / b;
    case OPERATION_MODULO: return a - b * MATH(floor)(a / b);
    case OPERATION_NEGATE: return -a;
    case OPERATION_LESS: return a < b ? yes : no;
    case OPERATION_AT_MOST: return a <= b ? yes : no;
    case OPERATION_EQUAL: return a == b ? yes : no;
    case OPERATION_UNEQUAL: return a != b ? yes : no;
    case OPERATION_AND: return a != 0 && b != 0 ? yes : no;
    case OPERATION_OR: return a != 0 || b != 0 ? yes : no;
    case OPERATION_NOT: return a == 0 ? yes : no;
    case OPERATION_CHOOSE: return a != 0 ? b : c;
    case OPERATION_ABS: return MATH(fabs)(a);
    case OPERATION_SIGN: return (a > 0 ? yes : no) - (a < 0 ? yes : no);
    case OPERATION_MIN: return b < a ? b : a;
    case OPERATION_MAX: return a < b ? b : a;
    case OPERATION_CLAMP: a = a < b ? b : a; return c < a ? c : a;
    case OPERATION_MIX: return a * (1 - c) + b * c;
    case OPERATION_STEP: return b < a ? no : yes;
    case OPERATION_SMOOTHSTEP: return NAME(smoothstep)(a, b, c);
    case OPERATION_FLOOR: return MATH(floor)(a);
    case OPERATION_FRACT: return a - MATH(floor)(a);
    case OPERATION_SQRT: return MATH(sqrt)(a);
    case OPERATION_EXP: return NAME(exp)(a);
    case OPERATION_LOG: return NAME(log)(a);
    case OPERATION_POW: return NAME(pow)(a, b);
    case OPERATION_SIN: return NAME(of_angle)(a, MATH(sin)(NAME(angle)(a)));
    case OPERATION_COS: return NAME(of_angle)(a, MATH(cos)(NAME(angle)(a)));
    case OPERATION_TAN: return NAME(of_angle)(a, MATH(tan)(NAME(angle)(a)));
    case OPERATION_ATAN2: return MATH(atan2)(a, b);
    case OPERATION_HYPOT: return MATH(sqrt)(a * a + b * b);
    case OPERATION_WAVE: return NAME(wave)(memory, a);
    case OPERATION_DATA: return NAME(data)(memory, a);
    case OPERATION_LAST_R: return NAME(last)(memory, 0, a, b);
    case OPERATION_LAST_G: return NAME(last)(memory, 1, a, b);
    case OPERATION_LAST_B: return NAME(last)(memory, 2, a, b);
    default: return 0;
    }
    /* clang-format on */
}

MODEL_FN NUMBER *NAME(register)(const struct formula_block *block, int index)
{
    return (NUMBER *)__builtin_assume_aligned(
        (NUMBER *)block->registers + index * block->register_step, FORMULA_GROUP_ALIGNMENT);
}

/* An operand's values for the first group, and in `step` the way to the next group's. `spare` is
 * room for one group. */
MODEL_FN const NUMBER *NAME(operand)(const struct formula_block *block, int operand, NUMBER *spare,
                                     int *step)
{
    *step = operand < FORMULA_REGISTERS ? LANES : 0;
    if (operand >= FORMULA_REGISTERS) {
        NUMBER value = ((const NUMBER *)block->values)[operand - FORMULA_REGISTERS];
        for (int i = 0; i < LANES; i++)
            spare[i] = value;
        return spare;
    }
#ifdef __CUDA_ARCH__
    /* One wide load, after which either kind of operand is in the thread's own registers. */
    for (int i = 0; i < LANES; i++)
        spare[i] = NAME(register)(block, operand)[i];
    return spare;
#else
    return NAME(register)(block, operand);
#endif
}

/* `operation` and `operands` are constants, so each call becomes a loop of its own. */
MODEL_FN void NAME(step)(const struct formula_block *block, struct formula_instruction instruction,
                         int operation, int operands)
{
    NUMBER spare[3][LANES], *target = NAME(register)(block, instruction.target);
    const NUMBER *a, *b, *c;
    int steps[3] = {0, 0, 0};
    a = NAME(operand)(block, instruction.operands[0], spare[0], &steps[0]);
    b = operands < 2 ? a : NAME(operand)(block, instruction.operands[1], spare[1], &steps[1]);
    c = operands < 3 ? a : NAME(operand)(block, instruction.operands[2], spare[2], &steps[2]);
    const struct formula_memory memory = block->memory;
    for (int group = 0; group < block->groups; group++) {
        FORMULA_SIDE_BY_SIDE
        for (int i = 0; i < LANES; i++)
            target[group * LANES + i] =
                NAME(apply)(operation, a[group * steps[0] + i], b[group * steps[1] + i],
                            c[group * steps[2] + i], &memory);
    }
}

/* Runs the pixels' code on row `py` from `px` on. Pixels past the row's end do no harm. */
MODEL_FN void NAME(run)(const struct formula_block *block, const struct formula_instruction *code,
                        int length, int px, int py)
{
    int width = block->memory.width, height = block->memory.height;
    NUMBER side = (NUMBER)min_int(width, height), y = (NUMBER)(height - 1 - 2 * py) / side;
    NUMBER *xs = NAME(register)(block, PLACE_X), *ys = NAME(register)(block, PLACE_Y);
    NUMBER *pxs = NAME(register)(block, PLACE_PX), *pys = NAME(register)(block, PLACE_PY);
    const int count = block->groups * LANES;
    FORMULA_SIDE_BY_SIDE
    for (int i = 0; i < count; i++) {
        xs[i] = (NUMBER)(2 * (px + i) + 1 - width) / side;
        ys[i] = y;
        pxs[i] = (NUMBER)(px + i);
        pys[i] = (NUMBER)py;
    }

    for (int next = 0; next < length; next++) {
        const struct formula_instruction instruction = code[next];
        switch (instruction.operation) {
#define ROW(name, function, operands, cost)                                                        \
    case OPERATION_##name:                                                                         \
        NAME(step)(block, instruction, OPERATION_##name, operands);                                \
        break;
            FORMULA_OPERATIONS(ROW)
#undef ROW
        }
    }
}

/* Premultiplied, with r in the lowest byte. */
MODEL_FN uint32_t NAME(pixel)(NUMBER r, NUMBER g, NUMBER b, NUMBER a)
{
    const NUMBER half = 0.5f, full = 255 * NAME(held)(a);
    return (uint32_t)(int)(NAME(held)(r) * full + half) |
           (uint32_t)(int)(NAME(held)(g) * full + half) << 8 |
           (uint32_t)(int)(NAME(held)(b) * full + half) << 16 | (uint32_t)(int)(full + half) << 24;
}

/* Writes the results of run() to the pixels of that row, and to the planes that the next frame
 * reads. Either may be NULL. */
MODEL_FN void NAME(finish)(const struct formula_block *block, const formula_operand *results,
                           int px, int py, uint32_t *row, void *planes)
{
    NUMBER spare[FORMULA_RESULTS][LANES];
    const NUMBER *from[FORMULA_RESULTS];
    const int width = block->memory.width, height = block->memory.height;
    int steps[FORMULA_RESULTS];
    for (int k = 0; k < FORMULA_RESULTS; k++)
        from[k] = NAME(operand)(block, results[k], spare[k], &steps[k]);

    for (int group = 0; group < block->groups; group++, px += LANES) {
        const int inside = min_int(width - px, LANES);
        if (row) {
            uint32_t pixels[LANES];
            FORMULA_SIDE_BY_SIDE
            for (int i = 0; i < LANES; i++)
                pixels[i] = NAME(pixel)(from[0][i], from[1][i], from[2][i], from[3][i]);
            FORMULA_STORE(row + px, pixels, inside);
        }
        for (int k = 0; planes && k < FORMULA_KEPT_PLANES; k++) {
            NUMBER kept[LANES], *to = (NUMBER *)planes + (size_t)(k * height + py) * width + px;
            FORMULA_SIDE_BY_SIDE
            for (int i = 0; i < LANES; i++)
                kept[i] = NAME(held)(from[k][i]);
            FORMULA_STORE(to, kept, inside);
        }
        for (int k = 0; k < FORMULA_RESULTS; k++)
            from[k] += steps[k];
    }
}

#undef LANES
#undef BITS
#undef MOST_ANGLE
#undef MOST_POWER
#undef NUMBER
#undef MATH
#undef NAME

#elif !defined GPU_MODEL_FORMULA_H
#define GPU_MODEL_FORMULA_H

#include "gpu/model/maths.h"
#include "proto/formula/formula.h"

#define FORMULA_GROUP_ALIGNMENT 16
#ifdef __CUDACC__
#define FORMULA_LANES(real) (FORMULA_GROUP_ALIGNMENT / (int)sizeof(real))
#ifdef __CUDA_ARCH__
#define FORMULA_SIDE_BY_SIDE _Pragma("unroll")
#else
#define FORMULA_SIDE_BY_SIDE
#endif
#define FORMULA_MAY_BRANCH true
#else
#define FORMULA_LANES(real) (128 / (int)sizeof(real))
#define FORMULA_SIDE_BY_SIDE _Pragma("omp simd")
#define FORMULA_MAY_BRANCH false
#endif

/* Copies the first `count` of a group. Constant indices keep it in a GPU's registers, and give the
 * CPU whole vectors for all but a row's last group. */
#define FORMULA_STORE(to, group, count)                                                            \
    do {                                                                                           \
        const int lanes = (int)(sizeof(group) / sizeof *(group));                                  \
        if ((count) == lanes)                                                                      \
            for (int lane = 0; lane < lanes; lane++)                                               \
                (to)[lane] = (group)[lane];                                                        \
        else                                                                                       \
            for (int lane = 0; lane < lanes; lane++)                                               \
                if (lane < (count))                                                                \
                    (to)[lane] = (group)[lane];                                                    \
    } while (0)

enum {
    FORMULA_KEPT_PLANES = 3 /* of the last frame: r, g and b */
};

/* All that a formula can look up. */
struct formula_memory {
    const double *data;
    const float *wave; /* this frame's samples */
    const void *last;  /* the last frame's planes, in the formula's precision */
    int data_count, wave_count;
    int width, height;
};

/* The numbers here are of the formula's precision. */
struct formula_block {
    struct formula_memory memory;
    const void *values; /* the frame's table */
    void *registers;    /* each holds the block's groups, one after another */
    int register_step, groups;
};

#define NUMBER float
#define BITS uint32_t
#define MOST_ANGLE 8192
#define MOST_POWER 87 /* of e, within the normal numbers */
#define MATH(name) name##f
#define NAME(name) formula_##name##_f32
#include "gpu/model/formula.h"

#define NUMBER double
#define BITS uint64_t
#define MOST_ANGLE 262144
#define MOST_POWER 708
#define MATH(name) name
#define NAME(name) formula_##name##_f64
#include "gpu/model/formula.h"

#endif
