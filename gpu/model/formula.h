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

MODEL_FN NUMBER NAME(smoothstep)(NUMBER low, NUMBER high, NUMBER value)
{
    NUMBER share = (value - low) / (high - low);
    share = share < 0 ? 0 : share;
    share = 1 < share ? 1 : share;
    return share * share * (3 - 2 * share);
}

/* The C library's SIMD functions fall back on slow code for an underflow or a base of 0, both of
 * which fill most of some pictures. These two go round that. */

MODEL_FN NUMBER NAME(exp)(NUMBER power)
{
    NUMBER counts = power < LEAST_POWER ? 0 : 1;
    return MATH(exp)(counts * (power < -1000 ? -1000 : power)) * counts;
}

MODEL_FN NUMBER NAME(pow)(NUMBER base, NUMBER power)
{
    NUMBER is_zero = base == 0 && power > 0 ? 1 : 0;
    return MATH(pow)(base + is_zero, power) * (1 - is_zero);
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
    case OPERATION_LOG: return MATH(log)(a);
    case OPERATION_POW: return NAME(pow)(a, b);
    case OPERATION_SIN: return MATH(sin)(a);
    case OPERATION_COS: return MATH(cos)(a);
    case OPERATION_TAN: return MATH(tan)(a);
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

#undef LANES
#undef LEAST_POWER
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
#define FORMULA_SIDE_BY_SIDE
#else
#define FORMULA_LANES(real) (128 / (int)sizeof(real))
#define FORMULA_SIDE_BY_SIDE _Pragma("omp simd")
#endif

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
#define LEAST_POWER (-87) /* of e, that is not an underflow */
#define MATH(name) name##f
#define NAME(name) formula_##name##_f32
#include "gpu/model/formula.h"

#define NUMBER double
#define LEAST_POWER (-708)
#define MATH(name) name
#define NAME(name) formula_##name##_f64
#include "gpu/model/formula.h"

#endif
