/* Formulas. Unlike the other kernels this one meets NaN and infinity, so the build gives it IEEE
 * arithmetic. */
#include <math.h>

/* glibc has these for whole vectors, but says so only under -ffast-math. */
#if defined __x86_64__ && __GLIBC_PREREQ(2, 35) && !defined __clang__
#define HAS_VECTORS(function) __attribute__((simd("notinbranch"))) __typeof__(function) function;
#define BOTH_HAVE_VECTORS(function) HAS_VECTORS(function) HAS_VECTORS(function##f)
BOTH_HAVE_VECTORS(exp)
BOTH_HAVE_VECTORS(log)
BOTH_HAVE_VECTORS(pow)
BOTH_HAVE_VECTORS(sin)
BOTH_HAVE_VECTORS(cos)
BOTH_HAVE_VECTORS(tan)
BOTH_HAVE_VECTORS(atan2)
#endif

#include "gpu/cpu/simd/level.h"
#include "gpu/formula/pass.h"

enum {
    GROUP_BYTES = FORMULA_LANES(float) * sizeof(float),

    /* Enough to pay for choosing each instruction, and few enough for the first cache. An odd
     * number keeps the registers out of each other's sets. */
    MOST_GROUPS = 15,
    ROOM_GROUPS = 2 * FORMULA_REGISTERS,
};

void SIMD(formula_row)(const struct formula_pass *pass, int frame, int y, uint32_t *row)
{
    _Alignas(GROUP_BYTES) union {
        float floats[ROOM_GROUPS * FORMULA_LANES(float)];
        double doubles[ROOM_GROUPS * FORMULA_LANES(double)];
    } room;
    const bool is_double = pass->values.is_double;
    const int lanes = is_double ? FORMULA_LANES(double) : FORMULA_LANES(float);
    const int groups = min_int(ROOM_GROUPS / pass->registers, MOST_GROUPS);

    struct formula_block block = formula_block_of(pass, frame);
    block.registers = &room;
    block.register_step = groups * lanes;
    for (int x = 0; x < pass->width; x += groups * lanes) {
        block.groups = min_int(groups, (pass->width - x + lanes - 1) / lanes);
        formula_run_block(pass, &block, is_double, frame, x, y, row);
    }
}
