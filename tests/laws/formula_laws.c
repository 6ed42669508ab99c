#include "proto/formula/formula.h"
#include "tests/laws/laws.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

static const char *refusal_law_broken(const char *text, const struct problem *problem)
{
    if (problem->kind != PROBLEM_BAD_INPUT && problem->kind != PROBLEM_TOO_LARGE)
        return "a refusal is the client's fault";
    if (strcmp(problem->field, "it") != 0)
        return "a refusal names its field";
    if (u8_check((const uint8_t *)problem->detail, strlen(problem->detail)))
        return "a refusal is valid UTF-8";
    if (strlen(text) > FORMULA_MAX_BYTES && problem->kind == PROBLEM_TOO_LARGE)
        return NULL;

    const char *line = strstr(problem->detail, "it, line ");
    const char *column = strstr(problem->detail, ", column ");
    if (line != problem->detail || !column)
        return "a refusal has a line and a column";
    long row = strtol(line + strlen("it, line "), NULL, 10);
    long place = strtol(column + strlen(", column "), NULL, 10);
    return row >= 1 && place >= 1 && row + place <= (long)strlen(text) + 2
               ? NULL
               : "a refusal points into the text";
}

static const char *code_law_broken(const char *text, bool is_value)
{
    struct problem problem;
    struct formula *formula =
        (is_value ? formula_compile_value : formula_compile)(text, "it", &problem);
    if (!formula)
        return refusal_law_broken(text, &problem);

    const char *law = NULL;
    if (!formula_is_sound(formula))
        law = "code reads nothing but what it has written";
    else if (formula->pixel_length + formula->frame_length > FORMULA_MAX_STEPS)
        law = "code is of bounded length";
    else if (is_value && (formula->pixel_length > 0 || formula->results[0] < FORMULA_REGISTERS))
        law = "a setting's value needs no pixel";
    formula_free(formula);
    return law;
}

static const char *data_law_broken(const char *text)
{
    struct problem problem;
    struct formula formula = {0};
    if (!formula_set_data(&formula, text, "it", &problem))
        return refusal_law_broken(text, &problem);
    bool is_finite = true;
    for (size_t i = 0; i < formula.data_count; i++)
        is_finite &= isfinite(formula.data[i]) != 0;
    free(formula.data);
    return is_finite ? NULL : "data are finite";
}

const char *formula_law_broken(const uint8_t *input, size_t size)
{
    char *text = strndup((const char *)input, size);
    const char *law = code_law_broken(text, false);
    law = law ? law : code_law_broken(text, true);
    law = law ? law : data_law_broken(text);
    free(text);
    return law;
}
