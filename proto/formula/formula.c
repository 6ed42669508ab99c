#include "proto/formula/formula.h"

#include "proto/formula/graph.h"

#include <stdlib.h>

static struct formula *compile(const struct source *source, bool is_value)
{
    struct formula *formula = calloc(1, sizeof *formula);
    if (!formula) {
        problem_no_memory(source->problem);
        return NULL;
    }
    struct graph graph = {0};
    bool compiled = graph_parse(&graph, source, is_value) &&
                    graph_assemble(&graph, source, formula) &&
                    (formula_is_sound(formula) ||
                     problem_set(source->problem, PROBLEM_INTERNAL, source->field,
                                 "%s was compiled to code that is not sound", source->field));
    free(graph.nodes);
    if (compiled)
        return formula;
    formula_free(formula);
    return NULL;
}

struct formula *formula_compile(const char *text, const char *field, struct problem *problem)
{
    return compile(&(struct source){text, field, problem}, false);
}

struct formula *formula_compile_value(const char *text, const char *field, struct problem *problem)
{
    return compile(&(struct source){text, field, problem}, true);
}

void formula_free(struct formula *formula)
{
    if (!formula)
        return;
    free(formula->numbers);
    free(formula->frame_code);
    free(formula->pixel_code);
    free(formula->data);
    free(formula);
}

/* What has been written at some point of the code. */
struct written {
    int values;
    bool registers[FORMULA_REGISTERS];
};

static bool can_read(const struct written *written, const formula_operand *operands, int count)
{
    for (int i = 0; i < count; i++)
        if (operands[i] < FORMULA_REGISTERS ? !written->registers[operands[i]]
                                            : operands[i] - FORMULA_REGISTERS >= written->values)
            return false;
    return true;
}

static bool can_run(const struct formula *formula, const struct written *written,
                    const struct formula_instruction *instruction)
{
    return instruction->operation < OPERATION_COUNT &&
           (instruction->operation != OPERATION_WAVE || formula->reads_wave) &&
           (!operation_reads_last_frame(instruction->operation) || formula->reads_last_frame) &&
           can_read(written, instruction->operands, 3);
}

bool formula_is_sound(const struct formula *formula)
{
    struct written written = {.values = FORMULA_INPUTS + formula->number_count};
    for (int i = 0; i < formula->frame_length; i++, written.values++)
        if (!can_run(formula, &written, &formula->frame_code[i]) ||
            operation_reads_last_frame(formula->frame_code[i].operation))
            return false;

    for (int i = 0; i < FORMULA_PLACES; i++)
        written.registers[i] = true;
    for (int i = 0; i < formula->pixel_length; i++) {
        const struct formula_instruction *instruction = &formula->pixel_code[i];
        if (!can_run(formula, &written, instruction) || instruction->target >= formula->registers)
            return false;
        written.registers[instruction->target] = true;
    }
    return formula->registers >= FORMULA_PLACES && formula->registers <= FORMULA_REGISTERS &&
           can_read(&written, formula->results, FORMULA_RESULTS);
}
