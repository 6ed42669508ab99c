/* Making users' text safe to quote. */
#ifndef PROTO_BASE_TEXT_H
#define PROTO_BASE_TEXT_H

#include <stdarg.h>
#include <stddef.h>

enum {
    TYPED_DIGITS = 15 /* give back what a person typed: 0.15, not 0.14999999999999999 */
};

/* Replaces control characters, and bytes that are not UTF-8, with '?'. */
void text_clean(char *text);

/* vsnprintf(), then text_clean(). */
__attribute__((format(printf, 3, 0))) void text_format(char *text, size_t size, const char *format,
                                                       va_list arguments);

#endif
