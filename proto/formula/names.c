/* What is given is held by ordinary variables, which a formula may set. So a name that the
 * language gains later breaks no formula that uses it already. */
#include "proto/base/words.h"
#include "proto/formula/parser.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const GIVEN[GIVEN_NODES] = {
    [INPUT_LEVEL] = "level",
    [INPUT_BASS] = "bass",
    [INPUT_MID] = "mid",
    [INPUT_TREBLE] = "treble",
    [INPUT_T] = "t",
    [INPUT_FRAME] = "frame",
    [INPUT_WIDTH] = "width",
    [INPUT_HEIGHT] = "height",
    [INPUT_DATA_COUNT] = "count",
    [FIRST_PLACE_NODE + PLACE_X] = "x",
    [FIRST_PLACE_NODE + PLACE_Y] = "y",
    [FIRST_PLACE_NODE + PLACE_PX] = "px",
    [FIRST_PLACE_NODE + PLACE_PY] = "py",
};

/* Names from other languages that look like none of ours. */
static const struct {
    const char *name, *advice;
} FOREIGN[] = {
    {"time", "the time is t"},
    {"itime", "the time is t"},
    {"mod", "write a % b"},
    {"length", "write hypot(x, y)"},
    {"lerp", "write mix(a, b, share)"},
    {"ceil", "write -floor(-x)"},
    {"round", "write floor(x + 0.5)"},
    {"atan", "write atan2(y, x), or atan2(v, 1)"},
    {"asin", "write atan2(v, sqrt(1 - v * v))"},
    {"acos", "write atan2(sqrt(1 - v * v), v)"},
    {"tanh", "write 1 - 2 / (exp(2 * v) + 1)"},
    {"sinh", "write (exp(v) - exp(-v)) / 2"},
    {"cosh", "write (exp(v) + exp(-v)) / 2"},
    {"log2", "write log(x) / log(2)"},
    {"log10", "write log(x) / log(10)"},
    {"exp2", "write 2 ^ x"},
    {"ln", "write log(x)"},
    {"if", "write condition ? a : b"},
};

static bool give(struct parser *parser, const char *name, int node)
{
    struct variable *variable = &parser->variables[parser->variable_count++];
    snprintf(variable->name, sizeof variable->name, "%s", name);
    variable->node = node;
    return node != NO_NODE;
}

bool names_begin(struct parser *parser)
{
    for (int i = 0; i < GIVEN_NODES; i++) {
        struct node node = {.kind = NODE_GIVEN, .per_pixel = i >= FIRST_PLACE_NODE, .number = NAN};
        if (!give(parser, GIVEN[i], node_add(parser, node)))
            return false;
    }
    return give(parser, "pi", node_number(parser, M_PI, parser->source->text));
}

static int find_variable(const struct parser *parser, const struct token *name)
{
    for (int i = 0; i < parser->variable_count; i++)
        if (token_is(name, parser->variables[i].name))
            return i;
    return -1;
}

static int find_function(const struct token *name)
{
    for (int i = 0; i < OPERATION_COUNT; i++)
        if (OPERATION_TABLE[i].function && token_is(name, OPERATION_TABLE[i].function))
            return i;
    return -1;
}

struct variable *names_variable(struct parser *parser, struct token *name)
{
    if (name->meaning < 0)
        name->meaning = find_variable(parser, name);
    if (name->meaning >= 0)
        return &parser->variables[name->meaning];
    if (parser->variable_count == NAMES_MAX) {
        source_refuse(parser->source, name->text, "a formula may have %d names at most", NAMES_MAX);
        return NULL;
    }
    name->meaning = parser->variable_count++;
    struct variable *variable = &parser->variables[name->meaning];
    snprintf(variable->name, sizeof variable->name, "%.*s", SPELL(name));
    variable->node = NO_NODE;
    return variable;
}

struct nearest {
    struct word typed;
    const char *name;
    int distance;
};

static void consider(struct nearest *nearest, const char *name)
{
    /* Every letter is one slip from every other, and is a part of many names. */
    struct word known = word_from(name);
    bool is_letter = !known.text[1] || !nearest->typed.text[1];
    int distance = word_distance(&nearest->typed, known.text);
    if (distance < nearest->distance && (!is_letter || distance == 0)) {
        nearest->name = name;
        nearest->distance = distance;
    }
}

static bool can_be_read(const struct parser *parser, int node)
{
    return node != NO_NODE && !(parser->is_value && parser->graph->nodes[node].per_pixel);
}

static void refuse_unknown(const struct parser *parser, const struct token *name, bool is_call)
{
    const char *fault = is_call ? "is not a function" : "is read before it is set";
    char typed[NAME_MAX_LENGTH + 1];
    snprintf(typed, sizeof typed, "%.*s", SPELL(name));
    struct nearest nearest = {.typed = word_from(typed)};
    nearest.distance = word_near_distance(&nearest.typed) + 1;

    for (size_t i = 0; i < sizeof FOREIGN / sizeof *FOREIGN; i++)
        if (strcmp(nearest.typed.text, FOREIGN[i].name) == 0) {
            source_refuse(parser->source, name->text, "%s %s; %s", typed, fault, FOREIGN[i].advice);
            return;
        }
    for (int i = 0; is_call && i < OPERATION_COUNT; i++)
        if (OPERATION_TABLE[i].function)
            consider(&nearest, OPERATION_TABLE[i].function);
    for (int i = 0; !is_call && i < parser->variable_count; i++)
        if (can_be_read(parser, parser->variables[i].node))
            consider(&nearest, parser->variables[i].name);
    if (nearest.name)
        source_refuse(parser->source, name->text, "%s %s; did you mean %s?", typed, fault,
                      nearest.name);
    else
        source_refuse(parser->source, name->text, "%s %s", typed, fault);
}

static void refuse_pixel(const struct parser *parser, const struct token *name)
{
    source_refuse(parser->source, name->text,
                  "%.*s belongs to a pixel, and a setting has one value for the whole frame",
                  SPELL(name));
}

int names_read(struct parser *parser, struct token *name)
{
    const struct variable *variable = names_variable(parser, name);
    if (!variable)
        return NO_NODE;
    if (can_be_read(parser, variable->node))
        return variable->node;

    if (variable->node != NO_NODE)
        refuse_pixel(parser, name);
    else if (find_function(name) >= 0)
        source_refuse(parser->source, name->text, "%.*s is a function; write %.*s(...)",
                      SPELL(name), SPELL(name));
    else
        refuse_unknown(parser, name, false);
    return NO_NODE;
}

int names_function(struct parser *parser, struct token *name)
{
    if (name->meaning < 0)
        name->meaning = find_function(name);
    if (name->meaning >= 0 && !(parser->is_value && operation_reads_last_frame(name->meaning)))
        return name->meaning;

    if (name->meaning >= 0)
        refuse_pixel(parser, name);
    else if (find_variable(parser, name) < 0)
        refuse_unknown(parser, name, true);
    else if (name[1].after_space)
        source_refuse(parser->source, name[1].text,
                      "an operator is missing between %.*s and (; " LOST_PLUS, SPELL(name));
    else
        source_refuse(parser->source, name->text,
                      "%.*s is not a function; a product needs its *, as in 2 * x", SPELL(name));
    return -1;
}
