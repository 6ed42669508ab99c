/* What the files of the parser share. It makes one pass, straight into the graph, and reads
 * the tokens of a repeat once for each round. A function that gives a node gives NO_NODE after it
 * has set the problem. */
#ifndef PROTO_FORMULA_PARSER_H
#define PROTO_FORMULA_PARSER_H

#include "proto/formula/graph.h"

enum {
    NAMES_MAX = 1024,
    NESTING_MAX = 200,
};

struct variable {
    char name[NAME_MAX_LENGTH + 1];
    int node; /* NO_NODE while it is unset */
};

struct parser {
    const struct source *source;
    struct graph *graph;
    bool is_value;
    struct token *tokens, *next;
    const struct token *outer_repeat; /* the outermost that is being read, or NULL */
    int nesting;
    long tokens_repeated;
    int variable_count;
    struct variable variables[NAMES_MAX];
};

/* For a token's text in a message: "%.*s", SPELL(token). */
#define SPELL(token) (token)->length, (token)->text

/* Moves past the next token if it is `text`. */
static inline bool parser_take(struct parser *parser, const char *text)
{
    bool found = token_is(parser->next, text);
    parser->next += found;
    return found;
}

/* names.c */

/* Begins the graph with what is given, and sets the names for it. */
bool names_begin(struct parser *parser);

/* The variable of that name, which is made, unset, if there is none. NULL if there are too many. */
struct variable *names_variable(struct parser *parser, struct token *name);

/* What a name holds, which must be set. */
int names_read(struct parser *parser, struct token *name);

/* The operation that a name calls, or -1 after it has set the problem. */
int names_function(struct parser *parser, struct token *name);

/* nodes.c */

int node_add(struct parser *parser, struct node node);
int node_number(struct parser *parser, double number, const char *place);

/* Gives NO_NODE if an operand is that. */
int node_operation(struct parser *parser, enum formula_operation operation, const int *operands,
                   const char *place);

/* Refuses a formula that is too long with its repeats written out. Returns false. */
bool parser_refuse_length(const struct parser *parser, const char *place);

/* expression.c */

int parse_expression(struct parser *parser);

/* Counts one more level of nesting, which the caller takes off again. */
bool parser_descend(struct parser *parser);

/* Refuses the next token, which follows a whole value where `wanted` should. Returns false. */
bool parser_refuse_after_value(const struct parser *parser, const char *wanted);

#endif
