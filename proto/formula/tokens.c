#include "proto/formula/tokens.h"

#include "proto/formula/formula.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NO_BREAK_SPACE "\xc2\xa0" /* comes with text that is copied from a web page */

static bool begins(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

const char *source_start(const char *text)
{
    return begins(text, "\xef\xbb\xbf") ? text + 3 : text;
}

bool source_refuse(const struct source *source, const char *place, const char *format, ...)
{
    int line = 1, column = 1;
    for (const char *at = source_start(source->text); at < place; at++) {
        bool ends_line = *at == '\n' || (*at == '\r' && at[1] != '\n');
        line += ends_line;
        column = ends_line ? 1 : column + !continues_character(*at);
    }
    char cause[PROBLEM_DETAIL_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return problem_set(source->problem, PROBLEM_BAD_INPUT, source->field,
                       "%s, line %d, column %d: %s", source->field, line, column, cause);
}

bool token_is(const struct token *token, const char *text)
{
    return token->length > 0 && token->text[0] == text[0] &&
           strncmp(token->text, text, token->length) == 0 && !text[token->length];
}

/* Begins a token after any spaces and comments. */
static struct token skip_space(const char *at)
{
    struct token token = {.text = at, .meaning = -1};
    for (;; token.after_space = true) {
        token.starts_line |= *token.text == '\n' || *token.text == '\r';
        if (*token.text == '#')
            token.text += strcspn(token.text, "\r\n");
        else if (begins(token.text, NO_BREAK_SPACE))
            token.text += strlen(NO_BREAK_SPACE);
        else if (isspace((unsigned char)*token.text))
            token.text++;
        else
            return token;
    }
}

static int word_length(const char *text)
{
    int length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static bool read_name(const struct source *source, struct token *token)
{
    token->kind = TOKEN_NAME;
    token->length = word_length(token->text);
    return token->length <= NAME_MAX_LENGTH ||
           source_refuse(source, token->text, "a name may have %d letters at most",
                         NAME_MAX_LENGTH);
}

static bool read_number(const struct source *source, struct token *token)
{
    const char *text = token->text;
    char *end = (char *)text + 1; /* strtod() would read on after 0x */
    if (text[0] != '0' || tolower((unsigned char)text[1]) != 'x')
        token->number = strtod(text, &end);
    token->kind = TOKEN_NUMBER;
    token->length = (int)(end - text);

    int rest = *end == '.' ? (int)strspn(end, DIGITS ".") : word_length(end);
    int quoted = token->length + rest < NAME_MAX_LENGTH ? token->length + rest : NAME_MAX_LENGTH;
    if (tolower((unsigned char)*end) == 'e' && end[1] == ' ' && isdigit((unsigned char)end[2]))
        return source_refuse(source, end + 1, "%.*s lacks its exponent; " LOST_PLUS, quoted, text);
    if (rest > 0)
        return source_refuse(source, text, "%.*s is not a number%s", quoted, text,
                             *end == '.' ? "" : "; a product needs its *, as in 2 * x");
    return isfinite(token->number) ||
           source_refuse(source, text, "%.*s is too large a number", quoted, text);
}

/* What other languages and word processors write, and what to write here. */
static const struct {
    const char *sign, *advice;
} FOREIGN[] = {
    {"**", "a power is x ^ 2"},
    {"//", "a comment begins with #"},
    {"/*", "a comment begins with #"},
    {"+=", "write n = n + 1"},
    {"-=", "write n = n - 1"},
    {"*=", "write n = n * 2"},
    {"/=", "write n = n / 2"},
    {"[", "an item of the list is data(i)"},
    {"\"", "leave the quotes out"},
    {"'", "leave the quotes out"},
    {"\u2212", "write the keyboard's -"},
    {"\u2013", "write the keyboard's -"},
    {"\u00d7", "write *"},
    {"\u00b7", "write *"},
    {"\u03c0", "write pi"},
};

static bool read_sign(const struct source *source, struct token *token)
{
    const char *text = token->text;
    token->kind = TOKEN_SIGN;
    for (size_t i = 0; i < sizeof FOREIGN / sizeof *FOREIGN; i++)
        if (begins(text, FOREIGN[i].sign))
            return source_refuse(source, text, "%s is not part of the language; %s",
                                 FOREIGN[i].sign, FOREIGN[i].advice);

    bool is_pair =
        (strchr("<>=!", *text) && text[1] == '=') || begins(text, "&&") || begins(text, "||");
    token->length = is_pair ? 2 : 1;
    if (is_pair || strchr("+-*/%^<>=!?:(){},;", *text))
        return true;
    while (token->length < 4 && continues_character(text[token->length]))
        token->length++;
    return source_refuse(source, text, "%.*s is not part of the language%s", token->length, text,
                         strchr("&|", *text) ? "; write it twice" : "");
}

static bool read_token(const struct source *source, struct token *token)
{
    const unsigned char *text = (const unsigned char *)token->text;
    if (isdigit(text[0]) || (text[0] == '.' && isdigit(text[1])))
        return read_number(source, token);
    return word_length(token->text) > 0 ? read_name(source, token) : read_sign(source, token);
}

struct token *tokens_read(const struct source *source)
{
    size_t size = strlen(source->text);
    if (size > FORMULA_MAX_BYTES) {
        problem_set(source->problem, PROBLEM_TOO_LARGE, source->field,
                    "%s has %zu bytes; it may have %d at most", source->field, size,
                    FORMULA_MAX_BYTES);
        return NULL;
    }
    struct token *tokens = malloc((size + 1) * sizeof *tokens);
    if (!tokens) {
        problem_no_memory(source->problem);
        return NULL;
    }
    const char *at = source_start(source->text);
    for (struct token *token = tokens;; token++) {
        *token = skip_space(at);
        if (!*token->text) {
            /* What is missing at the end is missing straight after the last token. */
            token->text = token > tokens ? at : token->text;
            return tokens;
        }
        if (!read_token(source, token)) {
            free(tokens);
            return NULL;
        }
        at = token->text + token->length;
    }
}
