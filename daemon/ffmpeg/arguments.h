/* A program's arguments, one by one, so that no text is ever split or quoted. Any thread. */
#ifndef DAEMON_FFMPEG_ARGUMENTS_H
#define DAEMON_FFMPEG_ARGUMENTS_H

#include <stddef.h>

enum {
    ARGUMENTS_MAX = 200,
    ARGUMENTS_BYTES = 8192,
};

/* All zero, it holds none. It is plain data, and may be copied. The program's own options always
 * fit, so adding too many aborts. */
struct arguments {
    int count;
    size_t size;
    char text[ARGUMENTS_BYTES]; /* each behind the last one's NUL */
};

/* Adds each word of a list that ends with NULL. */
void arguments_add_list(struct arguments *arguments, const char *const *words);

#define ARGUMENTS_ADD(arguments, ...)                                                              \
    arguments_add_list(arguments, (const char *const[]){__VA_ARGS__, NULL})

/* Adds an option, and its value as one more argument. */
__attribute__((format(printf, 3, 4))) void
arguments_add_option(struct arguments *arguments, const char *option, const char *format, ...);

/* Fills `words`, which has room for count + 1, as execv() wants them. */
void arguments_list(const struct arguments *arguments, char **words);

#endif
