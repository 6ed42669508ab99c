#include "api/http/path.h"

#include <stdio.h>
#include <string.h>

bool path_match(const char *pattern, const char *path, struct path_values *values)
{
    values->count = 0;
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        const char *name = pattern + 1;
        pattern = strchr(name, '}') + 1;
        int size = strcspn(path, (char[]){'/', *pattern, '\0'});
        if (size == 0 || size >= PATH_VALUE_SIZE || values->count == PATH_VALUES_MAX)
            return false;
        values->names[values->count] = name;
        snprintf(values->texts[values->count++], PATH_VALUE_SIZE, "%.*s", size, path);
        path += size;
    }
    return *path == '\0';
}

const char *path_value(const struct path_values *values, const char *name)
{
    size_t size = strlen(name);
    for (int i = 0; i < values->count; i++)
        if (strncmp(values->names[i], name, size) == 0 && values->names[i][size] == '}')
            return values->texts[i];
    return NULL;
}
