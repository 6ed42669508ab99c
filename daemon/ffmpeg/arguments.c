#include "daemon/ffmpeg/arguments.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_word(struct arguments *arguments, const char *word)
{
    size_t size = strlen(word) + 1;
    if (arguments->count == ARGUMENTS_MAX || size > sizeof arguments->text - arguments->size)
        abort();
    memcpy(arguments->text + arguments->size, word, size);
    arguments->size += size;
    arguments->count++;
}

void arguments_add_list(struct arguments *arguments, const char *const *words)
{
    for (; *words; words++)
        add_word(arguments, *words);
}

void arguments_add_option(struct arguments *arguments, const char *option, const char *format, ...)
{
    char value[ARGUMENTS_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(value, sizeof value, format, values);
    va_end(values);
    ARGUMENTS_ADD(arguments, option, value);
}

void arguments_list(const struct arguments *arguments, char **words)
{
    const char *word = arguments->text;
    for (int i = 0; i < arguments->count; i++, word += strlen(word) + 1)
        words[i] = (char *)word;
    words[arguments->count] = NULL;
}
