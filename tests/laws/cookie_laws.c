#include "api/http/cookie.h"
#include "tests/laws/laws.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *cookie_law_broken(const uint8_t *input, size_t size)
{
    char *others = strndup((const char *)input, size), *header;
    if (asprintf(&header, "%s; ours=sesame; %s", others, others) < 0)
        abort();
    bool found = false, apart = true;
    size_t length;
    for (const char *rest = header, *value; (value = cookie_next(&rest, "ours", &length));) {
        found |= length == strlen("sesame") && memcmp(value, "sesame", length) == 0;
        apart &= value + length <= rest && !memchr(value, ';', length);
    }
    free(others);
    free(header);
    if (!apart)
        return "a value lies within its own cookie";
    return found ? NULL : "no other cookie hides ours";
}
