/* Formulas, compiled to register code without jumps. docs/formulas.md describes the language, and
 * gpu/formula/ runs the code. Any thread.
 *
 *     text ─ tokens.c ─▶ tokens ─ parse.c ─▶ a graph of values ─ assemble.c ─▶ struct formula
 *
 * What is the same for a whole frame is split off, and fills a table of that frame's values:
 *
 *     the inputs │ the numbers of the text │ one result for each instruction of the frame's code
 *
 * The pixels' code reads that table and its own registers. */
#ifndef PROTO_FORMULA_FORMULA_H
#define PROTO_FORMULA_FORMULA_H

#include "proto/base/problem.h"
#include "proto/formula/operations.h"

#include <stddef.h>
#include <stdint.h>

enum {
    FORMULA_MAX_BYTES = 65536,
    FORMULA_MAX_STEPS = 65000, /* numbers and operations, with each repeat written out */
    FORMULA_REGISTERS = 256,
    FORMULA_RESULTS = 4, /* r, g, b and a */
};

/* The first values of a frame's table. */
enum formula_input {
    INPUT_LEVEL,
    INPUT_BASS,
    INPUT_MID,
    INPUT_TREBLE,
    INPUT_T,
    INPUT_FRAME,
    INPUT_WIDTH,
    INPUT_HEIGHT,
    INPUT_DATA_COUNT,
    FORMULA_INPUTS,
    FORMULA_BANDS = INPUT_TREBLE + 1,
};

/* What the first registers hold when the pixels' code begins. */
enum formula_place {
    PLACE_X,
    PLACE_Y,
    PLACE_PX,
    PLACE_PY,
    FORMULA_PLACES
};

/* Under FORMULA_REGISTERS it is a register, and from there on a value of the frame's table. */
typedef uint16_t formula_operand;

struct __attribute__((aligned(8))) formula_instruction {
    uint8_t operation;           /* of enum formula_operation */
    uint8_t target;              /* a register; unused in the frame's code */
    formula_operand operands[3]; /* those that the operation lacks repeat the first */
};

struct formula {
    double *numbers;
    struct formula_instruction *frame_code, *pixel_code;
    int number_count, frame_length, pixel_length;
    int registers;                            /* that the pixels' code needs */
    formula_operand results[FORMULA_RESULTS]; /* a setting's value is the first */

    double *data;
    size_t data_count;

    /* What the results depend on. */
    bool reads_input[FORMULA_INPUTS], reads_wave, reads_last_frame;
    bool sets_result;  /* any of r, g, b and a */
    double pixel_cost; /* of the pixels' code, in additions */
};

/* A formula for each pixel. `field` is the name to blame; a mistake gives NULL, and its line,
 * column and cause. */
struct formula *formula_compile(const char *text, const char *field, struct problem *problem);

/* One expression, such as "(6 * t)", that has a value for each frame and knows of no pixel. */
struct formula *formula_compile_value(const char *text, const char *field, struct problem *problem);

/* Takes what data() reads: numbers parted by commas or line ends, or a JSON array of them. */
bool formula_set_data(struct formula *formula, const char *text, const char *field,
                      struct problem *problem);

/* Takes NULL too. */
void formula_free(struct formula *formula);

/* Whether every operand and target lies within the registers and the table, and is written before
 * it is read. The compiler gives no other code, so the evaluators check nothing. */
bool formula_is_sound(const struct formula *formula);

static inline int formula_value_count(const struct formula *formula)
{
    return FORMULA_INPUTS + formula->number_count + formula->frame_length;
}

static inline bool formula_reads_bands(const struct formula *formula)
{
    const bool *reads = formula->reads_input;
    return reads[INPUT_LEVEL] || reads[INPUT_BASS] || reads[INPUT_MID] || reads[INPUT_TREBLE];
}

static inline bool formula_reads_sound(const struct formula *formula)
{
    return formula_reads_bands(formula) || formula->reads_wave;
}

#endif
