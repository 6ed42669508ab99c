#include "proto/base/problem.h"

#include "proto/base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

bool problem_set(struct problem *problem, enum problem_kind kind, const char *field,
                 const char *format, ...)
{
    /* Built aside, since the arguments may quote the problem that this one replaces. */
    struct problem made = {.kind = kind};
    snprintf(made.field, sizeof made.field, "%s", field ? field : "");
    text_clean(made.field);

    va_list arguments;
    va_start(arguments, format);
    text_format(made.detail, sizeof made.detail, format, arguments);
    va_end(arguments);
    *problem = made;
    return false;
}

bool problem_no_memory(struct problem *problem)
{
    return problem_set(problem, PROBLEM_NO_MEMORY, NULL,
                       "the server is out of memory; try again later, or with a smaller picture");
}

enum problem_kind problem_kind_of_errno(int error)
{
    if (error == ENOSPC || error == EDQUOT || error == EFBIG)
        return PROBLEM_DISK_FULL;
    if (error == EMFILE || error == ENFILE || error == EAGAIN)
        return PROBLEM_TRANSIENT;
    return error == ENOMEM ? PROBLEM_NO_MEMORY : PROBLEM_SYSTEM;
}

void warnings_add(struct warnings *warnings, const char *format, ...)
{
    if (warnings->count == WARNINGS_MAX)
        return;

    char *text = warnings->text[warnings->count];
    va_list arguments;
    va_start(arguments, format);
    text_format(text, WARNING_SIZE, format, arguments);
    va_end(arguments);

    for (int i = 0; i < warnings->count; i++)
        if (strcmp(warnings->text[i], text) == 0)
            return;
    warnings->count++;
}
