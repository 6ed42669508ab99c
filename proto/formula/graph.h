/* A formula between the parser and the assembler: every value that it works out, each made once
 * from earlier ones. Names are gone, and repeats are written out. */
#ifndef PROTO_FORMULA_GRAPH_H
#define PROTO_FORMULA_GRAPH_H

#include "proto/formula/formula.h"
#include "proto/formula/tokens.h"

/* The graph begins with the inputs, and then the places. */
enum {
    FIRST_PLACE_NODE = FORMULA_INPUTS,
    GIVEN_NODES = FIRST_PLACE_NODE + FORMULA_PLACES,
    NO_NODE = -1,
};

enum node_kind {
    NODE_GIVEN,
    NODE_NUMBER,
    NODE_OPERATION,
};

struct node {
    enum node_kind kind;
    enum formula_operation operation;
    int operands[3];   /* earlier nodes; those that the operation lacks repeat the first */
    bool per_pixel;    /* or else it is the same for a whole frame */
    double number;     /* its value if that is plain from the text, or else NaN */
    const char *place; /* in the source */
};

struct graph {
    struct node *nodes;
    int count, room;
    int results[FORMULA_RESULTS];
    bool sets_result;
};

struct operation_row {
    const char *function;
    int operands, cost;
};

extern const struct operation_row OPERATION_TABLE[OPERATION_COUNT];

static inline bool operation_reads_last_frame(enum formula_operation operation)
{
    return operation >= OPERATION_LAST_R && operation <= OPERATION_LAST_B;
}

/* Fills an empty graph from assignments, or from one expression. The caller frees the nodes, also
 * after a failure. */
bool graph_parse(struct graph *graph, const struct source *source, bool is_value);

/* Fills a formula that is all zero. The caller frees it, also after a failure. */
bool graph_assemble(const struct graph *graph, const struct source *source,
                    struct formula *formula);

#endif
