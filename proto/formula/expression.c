/* Expressions, by precedence climbing. A line's end means nothing here, so a long one may go on
 * over several lines. parser_descend() bounds the recursion. */
// NOLINTBEGIN(misc-no-recursion)
#include "proto/formula/parser.h"

static const struct binary {
    const char *sign;
    int precedence;
    enum formula_operation operation;
    bool is_mirrored;
} BINARY[] = {
    {"||", 1, OPERATION_OR, false},      {"&&", 2, OPERATION_AND, false},
    {"==", 3, OPERATION_EQUAL, false},   {"!=", 3, OPERATION_UNEQUAL, false},
    {"<", 4, OPERATION_LESS, false},     {">", 4, OPERATION_LESS, true},
    {"<=", 4, OPERATION_AT_MOST, false}, {">=", 4, OPERATION_AT_MOST, true},
    {"+", 5, OPERATION_ADD, false},      {"-", 5, OPERATION_SUBTRACT, false},
    {"*", 6, OPERATION_MULTIPLY, false}, {"/", 6, OPERATION_DIVIDE, false},
    {"%", 6, OPERATION_MODULO, false},
};

bool parser_descend(struct parser *parser)
{
    return ++parser->nesting <= NESTING_MAX ||
           source_refuse(parser->source, parser->next->text, "this is nested more than %d deep",
                         NESTING_MAX);
}

static bool begins_statement(const struct token *token)
{
    return token->kind == TOKEN_NAME && (token_is(token + 1, "=") || token_is(token, "repeat"));
}

/* Whether nothing more of the statement is to come. */
static bool is_past_statement(const struct token *token)
{
    return token->kind == TOKEN_END || (token->starts_line && begins_statement(token));
}

bool parser_refuse_after_value(const struct parser *parser, const char *wanted)
{
    const struct source *source = parser->source;
    const struct token *token = parser->next, *last = token - 1;
    if (is_past_statement(token))
        return source_refuse(source, last->text + last->length, "%s is missing after %.*s", wanted,
                             SPELL(last));
    if (begins_statement(token))
        return source_refuse(source, token->text, "%s is missing before %.*s", wanted,
                             SPELL(token));

    bool is_value = token->kind != TOKEN_SIGN || token_is(token, "(") || token_is(token, "!");
    if (is_value && token->after_space && !token->starts_line)
        return source_refuse(source, token->text,
                             "an operator is missing between %.*s and %.*s; " LOST_PLUS,
                             SPELL(last), SPELL(token));
    if (is_value)
        return source_refuse(source, token->text, "an operator is missing between %.*s and %.*s",
                             SPELL(last), SPELL(token));
    const char *hint = token_is(token, "=") ? "; a comparison is =="
                       : token_is(token, ",") && last->kind == TOKEN_NUMBER
                           ? "; decimals follow a point"
                           : "";
    return source_refuse(source, token->text, "%s should come here, not %.*s%s", wanted,
                         SPELL(token), hint);
}

static bool expect(struct parser *parser, const char *sign, const char *wanted)
{
    return parser_take(parser, sign) || parser_refuse_after_value(parser, wanted);
}

static int parse_call(struct parser *parser)
{
    struct token *name = parser->next;
    int operation = names_function(parser, name);
    if (operation < 0)
        return NO_NODE;
    parser->next += 2;

    int operands[3] = {NO_NODE, NO_NODE, NO_NODE}, count = 0;
    for (bool more = !token_is(parser->next, ")"); more; more = parser_take(parser, ",")) {
        int operand = parse_expression(parser);
        if (operand == NO_NODE)
            return NO_NODE;
        operands[count++ % 3] = operand;
    }
    if (!expect(parser, ")", "a )"))
        return NO_NODE;
    int wanted = OPERATION_TABLE[operation].operands;
    if (count == wanted)
        return node_operation(parser, operation, operands, name->text);
    source_refuse(parser->source, name->text, "%.*s takes %d argument%s, not %d", SPELL(name),
                  wanted, wanted == 1 ? "" : "s", count);
    return NO_NODE;
}

static int parse_primary(struct parser *parser)
{
    struct token *token = parser->next;
    if (token->kind == TOKEN_NUMBER) {
        parser->next++;
        if (token->meaning == NO_NODE)
            token->meaning = node_number(parser, token->number, token->text);
        return token->meaning;
    }
    if (parser_take(parser, "(")) {
        int inner = parse_expression(parser);
        return inner != NO_NODE && expect(parser, ")", "a )") ? inner : NO_NODE;
    }
    if (is_past_statement(token) && token > parser->tokens)
        source_refuse(parser->source, token[-1].text + token[-1].length,
                      "a value is missing after %.*s", SPELL(token - 1));
    else if (token->kind != TOKEN_NAME)
        source_refuse(parser->source, token->text, "a value should come here, not %.*s",
                      SPELL(token));
    else
        return token_is(token + 1, "(") ? parse_call(parser) : names_read(parser, parser->next++);
    return NO_NODE;
}

static int parse_signed(struct parser *parser);

static int parse_power(struct parser *parser)
{
    int base = parse_primary(parser);
    const char *place = parser->next->text;
    if (base == NO_NODE || !parser_take(parser, "^"))
        return base;
    return node_operation(parser, OPERATION_POW, (int[]){base, parse_signed(parser)}, place);
}

static int parse_signed(struct parser *parser)
{
    if (!parser_descend(parser))
        return NO_NODE;
    const char *place = parser->next->text;
    int node;
    if (parser_take(parser, "-"))
        node = node_operation(parser, OPERATION_NEGATE, (int[]){parse_signed(parser)}, place);
    else if (parser_take(parser, "!"))
        node = node_operation(parser, OPERATION_NOT, (int[]){parse_signed(parser)}, place);
    else
        node = parser_take(parser, "+") ? parse_signed(parser) : parse_power(parser);
    parser->nesting--;
    return node;
}

static const struct binary *binary_of(const struct token *token)
{
    for (size_t i = 0; i < sizeof BINARY / sizeof *BINARY; i++)
        if (token_is(token, BINARY[i].sign))
            return &BINARY[i];
    return NULL;
}

/* Takes the operators that bind tighter than `precedence`. */
static int parse_binary(struct parser *parser, int precedence)
{
    int left = parse_signed(parser);
    while (left != NO_NODE) {
        const struct binary *binary = binary_of(parser->next);
        if (!binary || binary->precedence <= precedence)
            break;
        const char *place = parser->next++->text;
        int operands[2];
        operands[binary->is_mirrored] = left;
        operands[!binary->is_mirrored] = parse_binary(parser, binary->precedence);
        left = node_operation(parser, binary->operation, operands, place);
    }
    return left;
}

int parse_expression(struct parser *parser)
{
    int condition = parse_binary(parser, 0);
    const char *place = parser->next->text;
    if (condition == NO_NODE || !parser_take(parser, "?"))
        return condition;
    if (!parser_descend(parser))
        return NO_NODE;
    int chosen = parse_expression(parser);
    if (chosen == NO_NODE || !expect(parser, ":", "the : of a ? b : c"))
        return NO_NODE;
    int other = parse_expression(parser);
    parser->nesting--;
    return node_operation(parser, OPERATION_CHOOSE, (int[]){condition, chosen, other}, place);
}
// NOLINTEND(misc-no-recursion)
