/* The plain kinds of setting: numbers, flags and choices. */
#include "proto/settings/row.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct word number_text(double number)
{
    struct word word;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(word.text, sizeof word.text, "%.*g", digits, number);
        if (strtod(word.text, NULL) == number)
            break;
    }
    return word;
}

json_t *number_to_json(double number)
{
    bool whole = number == floor(number) && fabs(number) < 1e15;
    return whole ? json_integer((json_int_t)number) : json_real(number);
}

static bool parse_whole(struct reading *reading)
{
    double number;
    if (!word_whole(reading->word.text, reading->row->low, reading->row->high, &number))
        return false;
    *(int *)reading->value = (int)number;
    return true;
}

static json_t *whole_to_json(const struct row *row, const void *value)
{
    (void)row;
    return json_integer(*(const int *)value);
}

const struct kind KIND_WHOLE = {
    .type = "integer", .is_number = true, .parse = parse_whole, .to_json = whole_to_json};

static bool parse_seed(struct reading *reading)
{
    double number;
    reading->right = "a whole number from 0 to 4294967295";
    if (!word_whole(reading->word.text, 0, UINT32_MAX, &number))
        return false;
    *(uint32_t *)reading->value = (uint32_t)number;
    return true;
}

static json_t *seed_to_json(const struct row *row, const void *value)
{
    (void)row;
    return json_integer(*(const uint32_t *)value);
}

const struct kind KIND_SEED = {
    .type = "integer", .is_number = true, .parse = parse_seed, .to_json = seed_to_json};

static bool parse_crf(struct reading *reading)
{
    double number = CRF_AUTO;
    reading->right = "auto, or a whole number from 0 to 51";
    if (strcmp(reading->word.text, "auto") != 0 &&
        !word_whole(reading->word.text, 0, CRF_MAX, &number))
        return false;
    *(int *)reading->value = (int)number;
    return true;
}

static json_t *crf_to_json(const struct row *row, const void *value)
{
    return *(const int *)value == CRF_AUTO ? json_string("auto") : whole_to_json(row, value);
}

const struct kind KIND_CRF = {
    .type = "crf", .is_number = true, .parse = parse_crf, .to_json = crf_to_json};

static bool parse_real(struct reading *reading)
{
    double *number = reading->value;
    return word_number(reading->word.text, number) && *number >= reading->row->low &&
           *number <= reading->row->high;
}

static bool parse_scale(struct reading *reading)
{
    double *number = reading->value;
    reading->right = "above 0, and 1000 at most";
    return word_number(reading->word.text, number) && *number > 0 && *number <= SCALE_MAX;
}

static json_t *real_to_json(const struct row *row, const void *value)
{
    (void)row;
    return number_to_json(*(const double *)value);
}

const struct kind KIND_REAL = {
    .type = "number", .is_number = true, .parse = parse_real, .to_json = real_to_json};
const struct kind KIND_SCALE = {
    .type = "number", .is_number = true, .parse = parse_scale, .to_json = real_to_json};

static bool parse_flag(struct reading *reading)
{
    const char *text = reading->word.text;
    bool on = strcmp(text, "true") == 0 || strcmp(text, "1") == 0;
    *(bool *)reading->value = on;
    return on || strcmp(text, "false") == 0 || strcmp(text, "0") == 0;
}

static json_t *flag_to_json(const struct row *row, const void *value)
{
    (void)row;
    return json_boolean(*(const bool *)value);
}

const struct kind KIND_FLAG = {.type = "boolean", .parse = parse_flag, .to_json = flag_to_json};

struct word row_choice(const struct row *row, int index)
{
    const char *list = row->values;
    for (; index > 0 && *list; list++)
        index -= *list == '|';
    struct word choice = {0};
    memcpy(choice.text, list, strcspn(list, "|"));
    return choice;
}

/* Every enum of choices is stored as an unsigned int. */
_Static_assert(sizeof(enum mode_choice) == sizeof(unsigned), "enums must not be packed");

static bool parse_choice(struct reading *reading)
{
    for (int i = 0; row_choice(reading->row, i).text[0]; i++)
        if (strcmp(row_choice(reading->row, i).text, reading->word.text) == 0) {
            *(unsigned *)reading->value = i;
            return true;
        }
    return false;
}

static json_t *choice_to_json(const struct row *row, const void *value)
{
    return json_string(row_choice(row, (int)*(const unsigned *)value).text);
}

const struct kind KIND_CHOICE = {
    .type = "choice", .parse = parse_choice, .to_json = choice_to_json};
