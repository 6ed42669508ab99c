/* Bytes and text for tests. All that is made here lasts until the test's process ends, so a test
 * frees nothing. Running out of memory fails the test. */
#ifndef TESTS_SUPPORT_BYTES_H
#define TESTS_SUPPORT_BYTES_H

#include <stddef.h>

/* All zero, it is empty. Once added to, `data` ends with a NUL that is not counted. */
struct bytes {
    char *data;
    size_t size, capacity;
};

/* Zeroed. */
void *lasting_alloc(size_t size);

__attribute__((format(printf, 1, 2))) char *lasting_text(const char *format, ...);

void bytes_add(struct bytes *bytes, const void *more, size_t size);
__attribute__((format(printf, 2, 3))) void bytes_print(struct bytes *bytes, const char *format,
                                                       ...);

struct bytes bytes_of(const char *text);
struct bytes bytes_of_file(const char *path); /* empty if it cannot be read */
void bytes_to_file(struct bytes bytes, const char *path);
struct bytes bytes_base64(struct bytes bytes);

#endif
