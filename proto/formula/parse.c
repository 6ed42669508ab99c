/* Statements. parser_descend() bounds the recursion. */
// NOLINTBEGIN(misc-no-recursion)
#include "proto/formula/parser.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Bounds the time of repeats that add nothing to the graph. */
#define MOST_TOKENS_REPEATED (8L * FORMULA_MAX_STEPS)

static bool parse_statements(struct parser *parser);

static bool parse_assignment(struct parser *parser)
{
    struct token *name = parser->next;
    if (name->kind != TOKEN_NAME || !token_is(name + 1, "=")) {
        bool is_declaration = name->kind == TOKEN_NAME && name[1].kind == TOKEN_NAME;
        bool is_branch = token_is(name, "if"), is_loop = token_is(name, "for");
        return source_refuse(parser->source, name->text,
                             "an assignment such as r = x should begin here, not %.*s%s",
                             SPELL(name),
                             is_branch        ? "; write r = condition ? a : b"
                             : is_loop        ? "; write repeat 3 { ... }"
                             : is_declaration ? "; a name needs no type or declaration"
                                              : "");
    }
    parser->next += 2;
    int node = parse_expression(parser);
    struct variable *variable = node == NO_NODE ? NULL : names_variable(parser, name);
    if (!variable)
        return false;
    variable->node = node;

    const struct token *next = parser->next;
    return next->kind == TOKEN_END || token_is(next, ";") || token_is(next, "}") ||
           (next->starts_line && next->kind == TOKEN_NAME) ||
           parser_refuse_after_value(parser, "a ; or a new line");
}

/* Reads a block from its {. */
static bool parse_round(struct parser *parser, struct token *opening)
{
    parser->next = opening + 1;
    if (!parse_statements(parser))
        return false;
    if (!parser_take(parser, "}"))
        return source_refuse(parser->source, opening->text, "this { is never closed");
    parser->tokens_repeated += parser->next - opening;
    return parser->tokens_repeated <= MOST_TOKENS_REPEATED ||
           parser_refuse_length(parser, opening->text);
}

/* A block that is repeated 0 times is checked like any other, and then sets nothing. */
static bool skip_block(struct parser *parser, struct token *opening)
{
    int count = parser->variable_count, *nodes = malloc(count * sizeof *nodes);
    if (!nodes)
        return problem_no_memory(parser->source->problem);
    for (int i = 0; i < count; i++)
        nodes[i] = parser->variables[i].node;
    parser->tokens_repeated += count / 16;
    bool parsed = parse_round(parser, opening);
    for (int i = 0; i < parser->variable_count; i++)
        parser->variables[i].node = i < count ? nodes[i] : NO_NODE;
    free(nodes);
    return parsed;
}

static bool parse_repeat(struct parser *parser)
{
    const struct token *word = parser->next++;
    int node = parser_descend(parser) ? parse_expression(parser) : NO_NODE;
    if (node == NO_NODE)
        return false;
    double count = parser->graph->nodes[node].number;
    if (!(count >= 0 && count == floor(count)))
        return source_refuse(parser->source, word[1].text,
                             "the count of a repeat must be a constant whole number, such as 3");
    struct token *opening = parser->next;
    if (!token_is(opening, "{"))
        return parser_refuse_after_value(parser, "a {");

    const struct token *outer = parser->outer_repeat;
    parser->outer_repeat = outer ? outer : word;
    bool parsed = count > 0 || skip_block(parser, opening);
    for (long round = 0; parsed && (double)round < count; round++)
        parsed = parse_round(parser, opening);
    parser->outer_repeat = outer;
    parser->nesting--;
    return parsed;
}

/* Up to a } or the end. */
static bool parse_statements(struct parser *parser)
{
    while (parser->next->kind != TOKEN_END && !token_is(parser->next, "}")) {
        if (parser_take(parser, ";"))
            continue;
        if (!(token_is(parser->next, "repeat") ? parse_repeat(parser) : parse_assignment(parser)))
            return false;
    }
    return true;
}

static int variable_node(const struct parser *parser, const char *name)
{
    for (int i = 0; i < parser->variable_count; i++)
        if (strcmp(parser->variables[i].name, name) == 0)
            return parser->variables[i].node;
    return NO_NODE;
}

static bool parse_picture(struct parser *parser)
{
    static const char *const RESULTS[FORMULA_RESULTS] = {"r", "g", "b", "a"};
    if (!parse_statements(parser))
        return false;
    if (parser->next->kind != TOKEN_END)
        return source_refuse(parser->source, parser->next->text, "this } closes no repeat");

    struct graph *graph = parser->graph;
    for (int i = 0; i < FORMULA_RESULTS; i++) {
        graph->results[i] = variable_node(parser, RESULTS[i]);
        graph->sets_result |= graph->results[i] != NO_NODE;
        if (graph->results[i] == NO_NODE)
            graph->results[i] = node_number(parser, *RESULTS[i] == 'a', parser->next->text);
        if (graph->results[i] == NO_NODE)
            return false;
    }
    return true;
}

static bool parse_value(struct parser *parser)
{
    int node = parse_expression(parser);
    for (int i = 0; i < FORMULA_RESULTS; i++)
        parser->graph->results[i] = node;
    return node != NO_NODE && (parser->next->kind == TOKEN_END ||
                               parser_refuse_after_value(parser, "the expression's end"));
}

bool graph_parse(struct graph *graph, const struct source *source, bool is_value)
{
    struct token *tokens = tokens_read(source);
    if (!tokens)
        return false;
    struct parser *parser = calloc(1, sizeof *parser);
    bool parsed = false;
    if (!parser) {
        problem_no_memory(source->problem);
    } else if (tokens->kind == TOKEN_END) {
        source_refuse(source, tokens->text,
                      "there is nothing to work out; write something like %s (a # ends a URL: "
                      "write it as %%23)",
                      is_value ? "(6 * t)" : "r = x; g = y");
    } else {
        parser->source = source;
        parser->graph = graph;
        parser->is_value = is_value;
        parser->tokens = parser->next = tokens;
        parsed = names_begin(parser) && (is_value ? parse_value(parser) : parse_picture(parser));
    }
    free(parser);
    free(tokens);
    return parsed;
}
// NOLINTEND(misc-no-recursion)
