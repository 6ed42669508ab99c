/* The web page: / and the files under /page/, which are those of api/page/ and the example
 * formulas. */
#include "api/http/reply.h"
#include "api/routes/routes.h"
#include "proto/base/embed.h"

#include <stdio.h>
#include <string.h>

/* The name and then the text of each file, as strings end to end. */
#define FILES_IN(folder, names)                                                                    \
    ".irp name, " names "\n"                                                                       \
    ".asciz \"\\name\"\n"                                                                          \
    ".incbin \"" folder "/\\name\"\n"                                                              \
    ".byte 0\n"                                                                                    \
    ".endr\n"

EMBED(PAGE_STRINGS, FILES_IN("api/page", PAGE_FILES) FILES_IN("docs", PAGE_FORMULAS));

/* Nothing from elsewhere, no inline script or style, and no way to turn a string into markup. */
#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; media-src 'self' blob:; base-uri 'none'; form-action 'none'; "            \
    "frame-ancestors 'none'; require-trusted-types-for 'script'"

static const char *next_string(const char *string)
{
    return string + strlen(string) + 1;
}

static const char *text_of(const char *name)
{
    for (const char *at = PAGE_STRINGS; *at; at = next_string(next_string(at)))
        if (strcmp(at, name) == 0)
            return next_string(at);
    return NULL;
}

static const char *media_type_of(const char *name)
{
    const char *ending = strrchr(name, '.');
    return strcmp(ending, ".js") == 0    ? "text/javascript; charset=utf-8"
           : strcmp(ending, ".css") == 0 ? "text/css; charset=utf-8"
           : strcmp(ending, ".svg") == 0 ? "image/svg+xml"
           : strcmp(ending, ".txt") == 0 ? "text/plain; charset=utf-8"
                                         : "text/html; charset=utf-8";
}

static void reply_page_file(struct request *request, const char *name)
{
    const char *text = text_of(name);
    if (!text) {
        struct problem problem;
        problem_set(&problem, PROBLEM_NOT_FOUND, NULL, "the page has no file %s; it is at /", name);
        reply_problem(request, &problem);
        return;
    }
    reply_header(request, "Content-Security-Policy", POLICY);
    reply_header(request, "X-Content-Type-Options", "nosniff");
    reply_header(request, "Cache-Control", "no-cache"); /* an upgrade must not mix two versions */
    reply_bytes(request, HTTP_OK, media_type_of(name), text, strlen(text));
}

void route_page(struct request *request)
{
    reply_page_file(request, "index.html");
}

void route_page_file(struct request *request)
{
    const char *folder = request_path_value(request, "folder");
    char name[2 * PATH_VALUE_SIZE];
    snprintf(name, sizeof name, "%s%s%s", folder ? folder : "", folder ? "/" : "",
             request_path_value(request, "file"));
    reply_page_file(request, name);
}
