/* The web page: / and the files under /page/, which are those of api/page/. */
#include "api/http/reply.h"
#include "api/routes/routes.h"
#include "proto/base/embed.h"

#include <string.h>

/* The name and then the text of each of the Makefile's PAGE_FILES, as strings end to end. */
EMBED(PAGE_STRINGS, ".irp name, " PAGE_FILES "\n"
                    ".asciz \"\\name\"\n"
                    ".incbin \"api/page/\\name\"\n"
                    ".byte 0\n"
                    ".endr");

/* Nothing from elsewhere, no inline script or style, and no way to turn a string into markup. */
#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; media-src blob:; base-uri 'none'; form-action 'none'; "                   \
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
    reply_page_file(request, request_path_value(request, "file"));
}
