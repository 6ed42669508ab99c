#include "api/http/cookie.h"

#include <string.h>

#define SPACES " \t"

const char *cookie_next(const char **header, const char *name, size_t *size)
{
    while (**header) {
        const char *at = *header + strspn(*header, SPACES), *end = strchrnul(at, ';');
        *header = *end ? end + 1 : end;
        if (strncasecmp(at, name, strlen(name)) != 0)
            continue;
        at += strlen(name);
        at += strspn(at, SPACES);
        if (*at != '=')
            continue;
        at += 1 + strspn(at + 1, SPACES);
        while (end > at && strchr(SPACES, end[-1]))
            end--;
        int quotes = end - at >= 2 && *at == '"' && end[-1] == '"';
        *size = end - at - 2 * quotes;
        return at + quotes;
    }
    return NULL;
}
