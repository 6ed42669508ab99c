/* The instructions of a compiled formula, one row each:
 *
 *     ROW(NAME, function, operands, cost)
 *
 * `function` is what a formula calls it, or NULL for an operator. `cost` is its time on the CPU
 * beside an addition's. gpu/model/formula.h has their meanings. */
#ifndef PROTO_FORMULA_OPERATIONS_H
#define PROTO_FORMULA_OPERATIONS_H

#define FORMULA_OPERATIONS(ROW)                                                                    \
    ROW(ADD, NULL, 2, 1)                                                                           \
    ROW(SUBTRACT, NULL, 2, 1)                                                                      \
    ROW(MULTIPLY, NULL, 2, 1)                                                                      \
    ROW(DIVIDE, NULL, 2, 3)                                                                        \
    ROW(MODULO, NULL, 2, 4)                                                                        \
    ROW(NEGATE, NULL, 1, 1)                                                                        \
    ROW(LESS, NULL, 2, 1)                                                                          \
    ROW(AT_MOST, NULL, 2, 1)                                                                       \
    ROW(EQUAL, NULL, 2, 1)                                                                         \
    ROW(UNEQUAL, NULL, 2, 1)                                                                       \
    ROW(AND, NULL, 2, 1)                                                                           \
    ROW(OR, NULL, 2, 1)                                                                            \
    ROW(NOT, NULL, 1, 1)                                                                           \
    ROW(CHOOSE, NULL, 3, 1)                                                                        \
    ROW(ABS, "abs", 1, 1)                                                                          \
    ROW(SIGN, "sign", 1, 1)                                                                        \
    ROW(MIN, "min", 2, 1)                                                                          \
    ROW(MAX, "max", 2, 1)                                                                          \
    ROW(CLAMP, "clamp", 3, 1)                                                                      \
    ROW(MIX, "mix", 3, 2)                                                                          \
    ROW(STEP, "step", 2, 1)                                                                        \
    ROW(SMOOTHSTEP, "smoothstep", 3, 4)                                                            \
    ROW(FLOOR, "floor", 1, 1)                                                                      \
    ROW(FRACT, "fract", 1, 1)                                                                      \
    ROW(SQRT, "sqrt", 1, 4)                                                                        \
    ROW(EXP, "exp", 1, 10)                                                                         \
    ROW(LOG, "log", 1, 10)                                                                         \
    ROW(POW, "pow", 2, 60)                                                                         \
    ROW(SIN, "sin", 1, 10)                                                                         \
    ROW(COS, "cos", 1, 10)                                                                         \
    ROW(TAN, "tan", 1, 20)                                                                         \
    ROW(ATAN2, "atan2", 2, 20)                                                                     \
    ROW(HYPOT, "hypot", 2, 4)                                                                      \
    ROW(WAVE, "wave", 1, 20)                                                                       \
    ROW(DATA, "data", 1, 10)                                                                       \
    ROW(LAST_R, "last_r", 2, 15)                                                                   \
    ROW(LAST_G, "last_g", 2, 15)                                                                   \
    ROW(LAST_B, "last_b", 2, 15)

#define ROW(name, ...) OPERATION_##name,
enum formula_operation {
    FORMULA_OPERATIONS(ROW) OPERATION_COUNT
};
#undef ROW

#endif
