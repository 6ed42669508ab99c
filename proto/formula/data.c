/* The list that data() reads. */
#include "proto/formula/formula.h"
#include "proto/formula/tokens.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

enum {
    QUOTED_MAX = 40
};

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, SPACES);
}

/* Reads one number and the separator after it. Returns what follows them, or NULL. */
static const char *read_item(const struct source *source, const char *at, double *number)
{
    int length = (int)strcspn(at, SPACES ",]");
    char *end;
    *number = strtod(at, &end);
    if (length == 0) {
        source_refuse(source, at, "a number is missing");
        return NULL;
    }
    /* strtod() alone would take nan, inf and hexadecimal. */
    if (end != at + length || (int)strspn(at, "0123456789+-.eE") != length || !isfinite(*number)) {
        source_refuse(source, at, "%.*s is not a number; write a flat list such as 1,0.5,-2",
                      length < QUOTED_MAX ? length : QUOTED_MAX, at);
        return NULL;
    }
    const char *next = skip_spaces(end);
    if (*next == ',')
        return skip_spaces(next + 1);
    if (!*next || *next == ']' || strchr("\r\n", end[strspn(end, " \t")]))
        return next;
    source_refuse(source, next, "a comma is missing");
    return NULL;
}

static bool read_list(const struct source *source, double *numbers, size_t *count)
{
    const char *opening = skip_spaces(source_start(source->text));
    bool is_array = *opening == '[';
    const char *at = skip_spaces(opening + is_array);
    while (*at && !(is_array && *at == ']'))
        if (!(at = read_item(source, at, &numbers[(*count)++])))
            return false;
    if (is_array && !*at)
        return source_refuse(source, opening, "this [ is never closed");
    at = skip_spaces(at + is_array);
    return !*at || source_refuse(source, at, "nothing may follow the ]");
}

bool formula_set_data(struct formula *formula, const char *text, const char *field,
                      struct problem *problem)
{
    size_t most = 2, count = 0;
    for (const char *at = text; *at; at++)
        most += *at == ',' || *at == '\n' || *at == '\r';
    double *numbers = malloc(most * sizeof *numbers);
    if (!numbers)
        return problem_no_memory(problem);
    if (!read_list(&(struct source){text, field, problem}, numbers, &count)) {
        free(numbers);
        return false;
    }
    free(formula->data);
    formula->data = numbers;
    formula->data_count = count;
    return true;
}
