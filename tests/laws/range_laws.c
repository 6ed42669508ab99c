#include "api/http/range.h"
#include "tests/laws/laws.h"

#include <regex.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* What RFC 9110 says of one range, worked out from its grammar and in wider numbers. */
static struct range plain_range(const char *header, int64_t total)
{
    static regex_t grammar;
    if (grammar.re_nsub == 0)
        regcomp(&grammar, "^bytes=[ \t]*([0-9]*)[ \t]*-[ \t]*([0-9]*)[ \t]*$",
                REG_EXTENDED | REG_ICASE);
    struct range whole = {RANGE_WHOLE, 0, total};
    regmatch_t parts[3];
    if (regexec(&grammar, header, 3, parts, 0) != 0)
        return whole;

    bool given[2];
    long double ends[2] = {0, 0};
    for (int i = 0; i < 2; i++) {
        given[i] = parts[i + 1].rm_eo > parts[i + 1].rm_so;
        for (regoff_t at = parts[i + 1].rm_so; at < parts[i + 1].rm_eo; at++) {
            ends[i] = 10 * ends[i] + (header[at] - '0');
            ends[i] = ends[i] > INT64_MAX ? INT64_MAX : ends[i];
        }
    }
    if ((!given[0] && !given[1]) || (given[0] && given[1] && ends[1] < ends[0]))
        return whole;

    long double first = given[0] ? ends[0] : total - ends[1];
    long double last = given[0] && given[1] ? ends[1] : total - 1;
    first = first < 0 ? 0 : first;
    last = last > total - 1 ? total - 1 : last;
    if (first > last)
        return (struct range){RANGE_UNSATISFIABLE, 0, 0};
    return (struct range){RANGE_PART, (int64_t)first, (int64_t)(last - first + 1)};
}

static const char *judge(const char *header, int64_t total)
{
    struct range range = range_parse(header, total), plain = plain_range(header, total);
    if (range.offset < 0 || range.size < 0 || range.size > total - range.offset)
        return "a range lies within the file";
    if (range.kind != plain.kind || range.offset != plain.offset || range.size != plain.size)
        return "a range is what the standard's grammar says";
    return NULL;
}

const char *range_law_broken(const uint8_t *input, size_t size)
{
    static const int64_t TOTALS[] = {0, 1, 1000, INT64_C(1) << 32, INT64_MAX};
    char *header = strndup((const char *)input, size);
    const char *broken = NULL;
    for (size_t i = 0; i < sizeof TOTALS / sizeof *TOTALS && !broken; i++)
        broken = judge(header, TOTALS[i]);
    free(header);
    return broken;
}
