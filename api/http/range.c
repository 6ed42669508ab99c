#include "api/http/range.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    ABSENT = -1
};

static const char UNIT[] = "bytes=";

/* Reads any digits, and the spaces around them. Too many give the largest number. */
static int64_t read_position(const char **text)
{
    char *end = (char *)*text + strspn(*text, " \t");
    int64_t position = isdigit((unsigned char)*end) ? strtoll(end, &end, 10) : ABSENT;
    *text = end + strspn(end, " \t");
    return position;
}

struct range range_parse(const char *header, int64_t total)
{
    const struct range whole = {RANGE_WHOLE, 0, total};
    if (!header || strncasecmp(header, UNIT, strlen(UNIT)) != 0)
        return whole;
    const char *text = header + strlen(UNIT);
    int64_t first = read_position(&text);
    if (*text++ != '-')
        return whole;
    int64_t last = read_position(&text);
    if (*text || (last == ABSENT ? first == ABSENT : last < first))
        return whole;

    int64_t offset = first == ABSENT ? MAX(total - last, 0) : first;
    int64_t end = first == ABSENT || last == ABSENT || last >= total ? total : last + 1;
    if (offset >= total)
        return (struct range){RANGE_UNSATISFIABLE, 0, 0};
    return (struct range){RANGE_PART, offset, end - offset};
}
