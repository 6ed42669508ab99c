/* Interval arithmetic. An interval is either finite, and then holds no NaN, or ANYTHING. */
#include "proto/settings/motion/bounds.h"

#include <float.h>
#include <stdlib.h>

#define ANYTHING ((struct interval){-INFINITY, INFINITY})
#define SHARE ((struct interval){0, 1})
#define LAST_FRAME 0x1p60

static const struct interval INPUTS[FORMULA_INPUTS] = {
    [INPUT_LEVEL] = {0, 1},
    [INPUT_BASS] = {0, 1},
    [INPUT_MID] = {0, 1},
    [INPUT_TREBLE] = {0, 1},
    [INPUT_T] = {0, LAST_FRAME},
    [INPUT_FRAME] = {0, LAST_FRAME},
    [INPUT_WIDTH] = {1, INT32_MAX},
    [INPUT_HEIGHT] = {1, INT32_MAX},
    [INPUT_DATA_COUNT] = {0, INT32_MAX},
};

static bool is_finite(struct interval a)
{
    return isfinite(a.low) && isfinite(a.high);
}

static bool holds_zero(struct interval a)
{
    return a.low <= 0 && a.high >= 0;
}

static struct interval hull(struct interval a, struct interval b)
{
    return (struct interval){fmin(a.low, b.low), fmax(a.high, b.high)};
}

static struct interval magnitude(struct interval a)
{
    double least = holds_zero(a) ? 0 : fmin(fabs(a.low), fabs(a.high));
    return (struct interval){least, fmax(fabs(a.low), fabs(a.high))};
}

/* The operations that never turn round along one operand while the others stand still, so that
 * their extremes lie at the operands' ends. NaN for the others. */
static double monotonic(enum formula_operation operation, double a, double b, double c)
{
    /* clang-format off */
    switch (operation) {
    case OPERATION_ADD: return a + b;
    case OPERATION_SUBTRACT: return a - b;
    case OPERATION_MULTIPLY: return a * b;
    case OPERATION_DIVIDE: return a / b;
    case OPERATION_NEGATE: return -a;
    case OPERATION_MIN: return fmin(a, b);
    case OPERATION_MAX: return fmax(a, b);
    case OPERATION_CLAMP: return fmin(fmax(a, b), c);
    case OPERATION_MIX: return a * (1 - c) + b * c;
    case OPERATION_FLOOR: return floor(a);
    case OPERATION_SQRT: return sqrt(a);
    case OPERATION_EXP: return exp(a);
    case OPERATION_LOG: return log(a);
    case OPERATION_POW: return pow(a, b);
    case OPERATION_HYPOT: return hypot(a, b);
    default: return NAN;
    }
    /* clang-format on */
}

static struct interval at_corners(enum formula_operation operation, struct interval a,
                                  struct interval b, struct interval c)
{
    struct interval found = {INFINITY, -INFINITY};
    for (int corner = 0; corner < 8; corner++) {
        double value = monotonic(operation, corner & 1 ? a.high : a.low,
                                 corner & 2 ? b.high : b.low, corner & 4 ? c.high : c.low);
        if (!isfinite(value))
            return ANYTHING;
        found = hull(found, (struct interval){value, value});
    }
    return found;
}

static struct interval quotient(struct interval a, struct interval b)
{
    return holds_zero(b) ? ANYTHING : at_corners(OPERATION_DIVIDE, a, b, b);
}

static struct interval power(struct interval base, struct interval exponent)
{
    if (base.low >= 0)
        return at_corners(OPERATION_POW, base, exponent, exponent);
    if (exponent.low != exponent.high || exponent.low != floor(exponent.low))
        return ANYTHING;
    struct interval size = at_corners(OPERATION_POW, magnitude(base), exponent, exponent);
    return fmod(exponent.low, 2) == 0 ? size : (struct interval){-size.high, size.high};
}

static struct interval of_finite(enum formula_operation operation, struct interval a,
                                 struct interval b, struct interval c)
{
    switch (operation) {
    case OPERATION_DIVIDE:
        return quotient(a, b);
    case OPERATION_MODULO:
        return is_finite(quotient(a, b)) ? hull(b, (struct interval){0, 0}) : ANYTHING;
    case OPERATION_POW:
        return power(a, b);
    case OPERATION_ABS:
        return magnitude(a);
    case OPERATION_HYPOT:
        return at_corners(operation, magnitude(a), magnitude(b), c);
    case OPERATION_SMOOTHSTEP:
        return is_finite(quotient(at_corners(OPERATION_SUBTRACT, c, a, a),
                                  at_corners(OPERATION_SUBTRACT, b, a, a)))
                   ? SHARE
                   : ANYTHING;
    case OPERATION_FRACT:
        return SHARE;
    case OPERATION_SIN:
    case OPERATION_COS:
        return (struct interval){-1, 1};
    case OPERATION_ATAN2:
        return (struct interval){-M_PI, M_PI};
    default:
        return at_corners(operation, a, b, c);
    }
}

static struct interval of_any(enum formula_operation operation, struct interval a,
                              struct interval b, struct interval c)
{
    switch (operation) {
    case OPERATION_LESS:
    case OPERATION_AT_MOST:
    case OPERATION_EQUAL:
    case OPERATION_UNEQUAL:
    case OPERATION_AND:
    case OPERATION_OR:
    case OPERATION_NOT:
    case OPERATION_STEP:
        return SHARE;
    case OPERATION_SIGN:
        return (struct interval){-1, 1};
    case OPERATION_CHOOSE:
        return hull(b, c);
    case OPERATION_WAVE:
        return (struct interval){-FLT_MAX, FLT_MAX};
    case OPERATION_DATA:
        return (struct interval){-DBL_MAX, DBL_MAX};
    default:
        return is_finite(a) && is_finite(b) && is_finite(c) ? of_finite(operation, a, b, c)
                                                            : ANYTHING;
    }
}

bool bounds_find(const struct formula *expression, struct interval *bounds)
{
    struct interval *table = calloc(formula_value_count(expression), sizeof *table), *next = table;
    if (!table)
        return false;
    for (int i = 0; i < FORMULA_INPUTS; i++)
        *next++ = INPUTS[i];
    for (int i = 0; i < expression->number_count; i++) {
        double number = expression->numbers[i];
        *next++ = isfinite(number) ? (struct interval){number, number} : ANYTHING;
    }
    for (int i = 0; i < expression->frame_length; i++) {
        const formula_operand *from = expression->frame_code[i].operands;
        *next++ = of_any(expression->frame_code[i].operation, table[from[0] - FORMULA_REGISTERS],
                         table[from[1] - FORMULA_REGISTERS], table[from[2] - FORMULA_REGISTERS]);
    }
    *bounds = table[expression->results[0] - FORMULA_REGISTERS];
    free(table);
    return true;
}
