/* Which URLs the daemon may ask. They are parsed by libcurl, which is then handed that very parse,
 * so no spelling can mean one thing here and another on the wire. Any thread. */
#ifndef DAEMON_REMOTE_URL_H
#define DAEMON_REMOTE_URL_H

#include "proto/base/problem.h"

#include <curl/urlapi.h>

enum {
    URL_MAX = 8192, /* bytes; a presigned URL with a session's token takes about 2,000 */
    URL_PREFIXES_MAX = 64,
    URL_SHOWN_SIZE = 200,
};

/* Each is libcurl's to free. */
struct url_parts {
    char *scheme, *host, *port, *path;
};

/* The prefixes of --allow-url. All zero, it allows nothing. */
struct url_list {
    int count;
    struct url_parts prefixes[URL_PREFIXES_MAX];
};

/* Takes one prefix as an operator would type it. */
bool url_list_add(struct url_list *list, const char *typed, struct problem *problem);
void url_list_release(struct url_list *list);

/* Parses an http or https URL, for curl_url_cleanup() to free. Unless `allowed` is NULL, it refuses
 * as PROBLEM_FORBIDDEN whatever is not plainly under a prefix. `field` is to blame, or NULL. */
CURLU *url_parse(const char *text, const struct url_list *allowed, const char *field,
                 struct problem *problem);

/* The same, for the verdict alone. */
bool url_check(const char *text, const struct url_list *allowed, const char *field,
               struct problem *problem);

struct url_shown {
    char text[URL_SHOWN_SIZE];
};

/* What may be logged or shown of a URL: no user, password, query or fragment. */
struct url_shown url_show(const char *text);

#endif
