#include "proto/base/log.h"

#include "proto/base/text.h"

#include <stdio.h>

void log_line(const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    text_format(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "phosphord: %s\n", line);
}
