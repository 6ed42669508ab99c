#include "api/http/status.h"

static const struct {
    enum http_status status;
    const char *title;
} KINDS[PROBLEM_KIND_COUNT] = {
    [PROBLEM_BAD_INPUT] = {HTTP_BAD_REQUEST, "Bad request"},
    [PROBLEM_NEEDS_TOKEN] = {HTTP_UNAUTHORIZED, "Token needed"},
    [PROBLEM_FORBIDDEN] = {HTTP_FORBIDDEN, "Forbidden"},
    [PROBLEM_NOT_FOUND] = {HTTP_NOT_FOUND, "Not found"},
    [PROBLEM_WRONG_METHOD] = {HTTP_METHOD_NOT_ALLOWED, "Method not allowed"},
    [PROBLEM_CONFLICT] = {HTTP_CONFLICT, "Not now"},
    [PROBLEM_NEEDS_LENGTH] = {HTTP_LENGTH_REQUIRED, "Length required"},
    [PROBLEM_WRONG_TAG] = {HTTP_PRECONDITION_FAILED, "Precondition failed"},
    [PROBLEM_TOO_LARGE] = {HTTP_TOO_LARGE, "Past a limit"},
    [PROBLEM_UNREADABLE] = {HTTP_UNSUPPORTED_MEDIA, "Unreadable audio"},
    [PROBLEM_BAD_RANGE] = {HTTP_RANGE_NOT_SATISFIABLE, "Range not satisfiable"},
    [PROBLEM_BUSY] = {HTTP_TOO_MANY_REQUESTS, "Busy"},
    [PROBLEM_INTERNAL] = {HTTP_INTERNAL_ERROR, "Internal error"},
    [PROBLEM_REMOTE] = {HTTP_BAD_GATEWAY, "Another server failed"},
    [PROBLEM_TRANSIENT] = {HTTP_UNAVAILABLE, "Not ready"},
    [PROBLEM_OLD_PROTOCOL] = {HTTP_VERSION_NOT_SUPPORTED, "HTTP/1.1 needed"},
    [PROBLEM_DISK_FULL] = {HTTP_INSUFFICIENT_STORAGE, "Out of room"},
    [PROBLEM_SHARE_FULL] = {HTTP_INSUFFICIENT_STORAGE, "Out of room"},
    [PROBLEM_SYSTEM] = {HTTP_INTERNAL_ERROR, "Internal error"},
    [PROBLEM_NO_MEMORY] = {HTTP_INSUFFICIENT_STORAGE, "Out of room"},
};

enum http_status status_of_problem(const struct problem *problem)
{
    return KINDS[problem->kind].status;
}

json_t *problem_to_json(const struct problem *problem)
{
    const char *field = problem->field[0] ? problem->field : NULL;
    bool is_setting = field && problem->kind == PROBLEM_BAD_INPUT;
    return json_pack("{si ss ss* ss}", "status", status_of_problem(problem), "title",
                     is_setting ? "Invalid setting" : KINDS[problem->kind].title, "field", field,
                     "detail", problem->detail);
}
