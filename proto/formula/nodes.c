#include "proto/formula/parser.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_FACTORS = 8
};

#define ROW(name, function, operands, cost) {function, operands, cost},
const struct operation_row OPERATION_TABLE[OPERATION_COUNT] = {FORMULA_OPERATIONS(ROW)};
#undef ROW

bool parser_refuse_length(const struct parser *parser, const char *place)
{
    source_refuse(parser->source, parser->outer_repeat ? parser->outer_repeat->text : place,
                  "with its repeats written out, a formula may have %d steps at most, whatever "
                  "--max-formula-work allows; repeat less",
                  FORMULA_MAX_STEPS);
    parser->source->problem->kind = PROBLEM_TOO_LARGE;
    return false;
}

int node_add(struct parser *parser, struct node node)
{
    struct graph *graph = parser->graph;
    if (graph->count == GIVEN_NODES + FORMULA_MAX_STEPS) {
        parser_refuse_length(parser, node.place);
        return NO_NODE;
    }
    if (graph->count == graph->room) {
        int room = 2 * graph->room + 64;
        struct node *nodes = realloc(graph->nodes, room * sizeof *nodes);
        if (!nodes) {
            problem_no_memory(parser->source->problem);
            return NO_NODE;
        }
        graph->nodes = nodes;
        graph->room = room;
    }
    graph->nodes[graph->count] = node;
    return graph->count++;
}

int node_number(struct parser *parser, double number, const char *place)
{
    return node_add(parser, (struct node){.kind = NODE_NUMBER, .number = number, .place = place});
}

/* Enough arithmetic for the count of a repeat. */
static double plain_number(enum formula_operation operation, double a, double b)
{
    switch (operation) {
    case OPERATION_ADD:
        return a + b;
    case OPERATION_SUBTRACT:
        return a - b;
    case OPERATION_MULTIPLY:
        return a * b;
    case OPERATION_DIVIDE:
        return a / b;
    case OPERATION_NEGATE:
        return -a;
    case OPERATION_POW:
        return isnan(a + b) ? NAN : pow(a, b);
    default:
        return NAN;
    }
}

/* Small whole powers are the commonest, and products give them many times sooner. */
static int add_product(struct parser *parser, struct node power, int factors)
{
    power.operation = OPERATION_MULTIPLY;
    power.operands[1] = power.operands[0];
    for (int i = 1; i < factors && power.operands[0] != NO_NODE; i++)
        power.operands[0] = node_add(parser, power);
    return power.operands[0];
}

int node_operation(struct parser *parser, enum formula_operation operation, const int *operands,
                   const char *place)
{
    const struct node *nodes = parser->graph->nodes;
    struct node node = {.kind = NODE_OPERATION,
                        .operation = operation,
                        .per_pixel = operation_reads_last_frame(operation),
                        .place = place};
    for (int i = 0; i < 3; i++) {
        node.operands[i] = operands[i < OPERATION_TABLE[operation].operands ? i : 0];
        if (node.operands[i] == NO_NODE)
            return NO_NODE;
        node.per_pixel |= nodes[node.operands[i]].per_pixel;
    }
    const struct node *second = &nodes[node.operands[1]];
    node.number = plain_number(operation, nodes[node.operands[0]].number, second->number);
    if (operation == OPERATION_POW && second->kind == NODE_NUMBER && second->number >= 2 &&
        second->number <= MOST_FACTORS && second->number == floor(second->number))
        return add_product(parser, node, (int)second->number);
    return node_add(parser, node);
}
