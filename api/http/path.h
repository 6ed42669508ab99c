/* Paths with holes, such as /v1/jobs/{id}/frames/{n}.png. */
#ifndef API_HTTP_PATH_H
#define API_HTTP_PATH_H

#include <stdbool.h>

enum {
    PATH_VALUES_MAX = 4,
    PATH_VALUE_SIZE = 128,
};

struct path_values {
    int count;
    const char *names[PATH_VALUES_MAX]; /* into the pattern, each up to its '}' */
    char texts[PATH_VALUES_MAX][PATH_VALUE_SIZE];
};

/* A hole takes at least one character, up to a '/' or to the character that follows the hole. */
bool path_match(const char *pattern, const char *path, struct path_values *values);

/* NULL if the pattern had no such hole. */
const char *path_value(const struct path_values *values, const char *name);

#endif
