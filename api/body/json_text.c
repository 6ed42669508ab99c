#include "api/body/json_text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum {
    WRAPPED_LINE_MIN = 60 /* base64 tools wrap at 60, 64 or 76 characters */
};

/* The most bytes that jansson takes for each in an arena, with the tables that it outgrows. */
enum {
    VALUE_COST = 72,
    ARRAY_COST = 88,
    OBJECT_COST = 184,
    STRING_COST = 144,  /* as a member's name, which costs most */
    CHARACTER_COST = 2, /* in a string */
    TOKEN_COST = 3,     /* for each character of the longest string or number */
    FIXED_COST = 1 << 20,
};

struct census {
    int64_t values, cost;
};

/* Returns the place of the quote that ends the string. "$(base64 file)" in a shell puts bare line
 * ends into a string, which JSON forbids; they become spaces, which base64 skips. */
static size_t pass_string(char *text, size_t begin, size_t size)
{
    size_t i = begin;
    for (; i < size && text[i] != '"'; i++) {
        if (text[i] == '\\')
            i++;
        else if ((text[i] == '\n' || text[i] == '\r') && i - begin >= WRAPPED_LINE_MIN)
            text[i] = ' ';
    }
    return i;
}

/* Every value but the outermost follows a comma, or is the first in its array or object. */
static struct census take_census(char *text, size_t size)
{
    struct census census = {1, FIXED_COST};
    size_t token = 0, longest = 0;
    bool just_opened = false;
    for (size_t i = 0; i < size; i++) {
        char c = text[i];
        if (c == ' ' || c == '\t' || c == '\r' || c == '\n')
            continue;
        census.values += c == ',' || (just_opened && c != ']' && c != '}');
        just_opened = c == '[' || c == '{';
        census.cost += c == '[' ? ARRAY_COST : c == '{' ? OBJECT_COST : 0;
        if (just_opened || c == ',' || c == ':')
            token = i;
        if (c == '"') {
            size_t begin = i;
            i = pass_string(text, i + 1, size);
            census.cost += STRING_COST + CHARACTER_COST * (int64_t)(i - begin);
        }
        longest = MAX(longest, i - token);
    }
    census.cost += VALUE_COST * census.values + TOKEN_COST * (int64_t)longest;
    return census;
}

static bool count_allowed(int64_t count, int64_t max_values, struct problem *problem)
{
    return count <= max_values ||
           problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                       "the JSON body holds %" PRId64 " values, and the limit is %" PRId64
                       " (--max-json-values); send the audio as a file instead: curl -T song.wav",
                       count, max_values);
}

int64_t json_text_cost(char *text, size_t size, int64_t max_values, struct problem *problem)
{
    struct census census = take_census(text, size);
    return count_allowed(census.values, max_values, problem) ? census.cost : 0;
}

static const char *advice(const json_error_t *error)
{
    switch (json_error_code(error)) {
    case json_error_invalid_utf8:
        return "JSON must be saved as UTF-8, and an audio file needs another Content-Type";
    case json_error_duplicate_key:
        return "each name may stand only once";
    case json_error_premature_end_of_input:
        return "it seems to be cut short";
    default:
        return "it must be strict JSON in UTF-8, without comments, spare commas or NaN";
    }
}

json_t *json_text_parse(char *text, size_t size, int64_t max_values, struct problem *problem)
{
    static const char BYTE_ORDER_MARK[3] = "\xEF\xBB\xBF";
    if (size >= sizeof BYTE_ORDER_MARK && !memcmp(text, BYTE_ORDER_MARK, sizeof BYTE_ORDER_MARK)) {
        text += sizeof BYTE_ORDER_MARK;
        size -= sizeof BYTE_ORDER_MARK;
    }

    if (!count_allowed(take_census(text, size).values, max_values, problem))
        return NULL;

    json_error_t error;
    json_t *value = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
    if (json_is_object(value))
        return value;
    if (value)
        problem_set(problem, PROBLEM_BAD_INPUT, NULL, "the JSON body must be an object: {...}");
    else
        problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                    "the body is not valid JSON at line %d, column %d: %s; %s", error.line,
                    error.column, error.text, advice(&error));
    json_decref(value);
    return NULL;
}
