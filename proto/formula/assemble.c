/* Drops the values that no result needs, parts the rest into the frame's code and the pixels', and
 * gives each pixel's value a register until it has been read for the last time. */
#include "proto/formula/graph.h"

#include <stdlib.h>

_Static_assert(FORMULA_REGISTERS + GIVEN_NODES + FORMULA_MAX_STEPS <= UINT16_MAX,
               "an operand can name every value");

/* What is known of one node. */
struct use {
    int last_reader; /* a node; the graph's count for a result, and 0 if nothing reads it */
    formula_operand operand;
};

struct assembler {
    const struct graph *graph;
    struct formula *formula;
    struct use *uses;
    bool is_taken[FORMULA_REGISTERS];
};

/* Also counts the numbers and the instructions that are left. */
static void find_readers(struct assembler *assembler)
{
    const struct graph *graph = assembler->graph;
    struct formula *formula = assembler->formula;
    struct use *uses = assembler->uses;
    for (int i = 0; i < FORMULA_RESULTS; i++)
        uses[graph->results[i]].last_reader = graph->count;
    for (int i = graph->count - 1; i >= GIVEN_NODES; i--) {
        const struct node *node = &graph->nodes[i];
        if (!uses[i].last_reader)
            continue;
        if (node->kind == NODE_NUMBER) {
            formula->number_count++;
            continue;
        }
        ++*(node->per_pixel ? &formula->pixel_length : &formula->frame_length);
        for (int k = 0; k < 3; k++)
            if (!uses[node->operands[k]].last_reader)
                uses[node->operands[k]].last_reader = i;
    }
}

static void place_given(struct assembler *assembler)
{
    for (int i = 0; i < FORMULA_INPUTS; i++) {
        assembler->uses[i].operand = FORMULA_REGISTERS + i;
        assembler->formula->reads_input[i] = assembler->uses[i].last_reader > 0;
    }
    for (int i = 0; i < FORMULA_PLACES; i++) {
        assembler->uses[FIRST_PLACE_NODE + i].operand = i;
        assembler->is_taken[i] = assembler->uses[FIRST_PLACE_NODE + i].last_reader > 0;
    }
    assembler->formula->registers = FORMULA_PLACES;
}

/* The lowest that is free once the node has read its operands, or -1. */
static int take_register(struct assembler *assembler, int index)
{
    for (int k = 0; k < 3; k++) {
        const struct use *use = &assembler->uses[assembler->graph->nodes[index].operands[k]];
        if (use->last_reader == index && use->operand < FORMULA_REGISTERS)
            assembler->is_taken[use->operand] = false;
    }
    for (int i = 0; i < FORMULA_REGISTERS; i++)
        if (!assembler->is_taken[i]) {
            assembler->is_taken[i] = true;
            assembler->formula->registers += i == assembler->formula->registers;
            return i;
        }
    return -1;
}

static bool write_code(struct assembler *assembler, const struct source *source)
{
    const struct graph *graph = assembler->graph;
    struct formula *formula = assembler->formula;
    struct use *uses = assembler->uses;
    const int first_number = FORMULA_REGISTERS + FORMULA_INPUTS;
    int numbers = 0, frame_length = 0, pixel_length = 0;
    for (int i = GIVEN_NODES; i < graph->count; i++) {
        const struct node *node = &graph->nodes[i];
        if (!uses[i].last_reader)
            continue;
        if (node->kind == NODE_NUMBER) {
            uses[i].operand = first_number + numbers;
            formula->numbers[numbers++] = node->number;
            continue;
        }
        struct formula_instruction instruction = {.operation = node->operation};
        for (int k = 0; k < 3; k++)
            instruction.operands[k] = uses[node->operands[k]].operand;
        formula->reads_wave |= node->operation == OPERATION_WAVE;
        formula->reads_last_frame |= operation_reads_last_frame(node->operation);
        if (!node->per_pixel) {
            uses[i].operand = first_number + formula->number_count + frame_length;
            formula->frame_code[frame_length++] = instruction;
            continue;
        }
        int target = take_register(assembler, i);
        if (target < 0)
            return source_refuse(source, node->place,
                                 "a pixel may hold %d values at once; use some up before this one",
                                 FORMULA_REGISTERS);
        uses[i].operand = instruction.target = target;
        formula->pixel_code[pixel_length++] = instruction;
        formula->pixel_cost += OPERATION_TABLE[node->operation].cost;
    }
    for (int i = 0; i < FORMULA_RESULTS; i++)
        formula->results[i] = uses[graph->results[i]].operand;
    return true;
}

bool graph_assemble(const struct graph *graph, const struct source *source, struct formula *formula)
{
    struct assembler assembler = {graph, formula, calloc(graph->count, sizeof(struct use)), {0}};
    if (!assembler.uses)
        return problem_no_memory(source->problem);
    find_readers(&assembler);
    place_given(&assembler);

    formula->sets_result = graph->sets_result;
    formula->numbers = calloc(formula->number_count + 1, sizeof *formula->numbers);
    formula->frame_code = calloc(formula->frame_length + 1, sizeof *formula->frame_code);
    formula->pixel_code = calloc(formula->pixel_length + 1, sizeof *formula->pixel_code);
    bool written = formula->numbers && formula->frame_code && formula->pixel_code
                       ? write_code(&assembler, source)
                       : problem_no_memory(source->problem);
    free(assembler.uses);
    return written;
}
