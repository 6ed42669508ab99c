#include "proto/base/problem.h"

#include "proto/base/text.h"

#include <stdio.h>
#include <string.h>

bool problem_set(struct problem *problem, enum http_status status, const char *field,
                 const char *format, ...)
{
    /* Built aside, since the arguments may quote the problem that this one replaces. */
    struct problem made = {.status = status};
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
    return problem_set(problem, HTTP_INSUFFICIENT_STORAGE, NULL,
                       "the server is out of memory; try again later, or with a smaller picture");
}

const char *problem_title(const struct problem *problem)
{
    switch (problem->status) {
    case HTTP_BAD_REQUEST:
        return problem->field[0] ? "Invalid setting" : "Bad request";
    case HTTP_UNAUTHORIZED:
        return "Token needed";
    case HTTP_FORBIDDEN:
        return "Forbidden";
    case HTTP_NOT_FOUND:
        return "Not found";
    case HTTP_METHOD_NOT_ALLOWED:
        return "Method not allowed";
    case HTTP_CONFLICT:
        return "Not now";
    case HTTP_LENGTH_REQUIRED:
        return "Length required";
    case HTTP_TOO_LARGE:
        return "Past a limit";
    case HTTP_UNSUPPORTED_MEDIA:
        return "Unreadable audio";
    case HTTP_RANGE_NOT_SATISFIABLE:
        return "Range not satisfiable";
    case HTTP_TOO_MANY_REQUESTS:
        return "Busy";
    case HTTP_UNAVAILABLE:
        return "Not ready";
    case HTTP_VERSION_NOT_SUPPORTED:
        return "HTTP/1.1 needed";
    case HTTP_INSUFFICIENT_STORAGE:
        return "Out of room";
    case HTTP_INTERNAL_ERROR:
        break;
    }
    return "Internal error";
}

json_t *problem_to_json(const struct problem *problem)
{
    return json_pack("{si ss ss* ss}", "status", problem->status, "title", problem_title(problem),
                     "field", problem->field[0] ? problem->field : NULL, "detail", problem->detail);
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
