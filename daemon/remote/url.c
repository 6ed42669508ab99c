#include "daemon/remote/url.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void release_parts(struct url_parts *parts)
{
    curl_free(parts->scheme);
    curl_free(parts->host);
    curl_free(parts->port);
    curl_free(parts->path);
}

/* They are to be released even if this fails, which takes a lack of memory. */
static bool split(CURLU *url, struct url_parts *parts)
{
    *parts = (struct url_parts){0};
    return curl_url_get(url, CURLUPART_SCHEME, &parts->scheme, 0) == CURLUE_OK &&
           curl_url_get(url, CURLUPART_HOST, &parts->host, 0) == CURLUE_OK &&
           curl_url_get(url, CURLUPART_PORT, &parts->port, CURLU_DEFAULT_PORT) == CURLUE_OK &&
           curl_url_get(url, CURLUPART_PATH, &parts->path, 0) == CURLUE_OK;
}

static bool has_part(CURLU *url, CURLUPart which)
{
    char *part = NULL;
    bool found = curl_url_get(url, which, &part, 0) == CURLUE_OK;
    curl_free(part);
    return found;
}

static bool is_http(const char *text)
{
    return strncasecmp(text, "http://", 7) == 0 || strncasecmp(text, "https://", 8) == 0;
}

/* The path is left as it was written, so that a ".." in it is seen. */
static CURLUcode parse(const char *text, CURLU **url)
{
    *url = curl_url();
    CURLUcode code =
        *url ? curl_url_set(*url, CURLUPART_URL, text, CURLU_PATH_AS_IS) : CURLUE_OUT_OF_MEMORY;
    if (code != CURLUE_OK) {
        curl_url_cleanup(*url);
        *url = NULL;
    }
    return code;
}

/* Returns whether there was an escape. A NUL becomes another control character. */
static bool decode_once(char *path)
{
    char *to = path;
    const char *from = path;
    for (; *from; from++, to++) {
        *to = *from;
        if (*from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2])) {
            long byte = strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
            *to = (char)(byte ? byte : 1);
            from += 2;
        }
    }
    bool has_shrunk = to != from;
    *to = '\0';
    return has_shrunk;
}

/* Whether some server could take the path for one outside its own beginning. A proxy and the server
 * behind it may each decode it, and some servers end a segment's name at a ';'. */
static bool could_climb(const char *path)
{
    enum {
        DECODINGS_MAX = 4
    };
    char plain[URL_MAX + 1];
    if (snprintf(plain, sizeof plain, "%s", path) >= (int)sizeof plain)
        return true;
    for (int decodings = 0; decode_once(plain);)
        if (++decodings > DECODINGS_MAX)
            return true;
    for (const char *at = plain; *at; at++) {
        if (*at == '\\' || iscntrl((unsigned char)*at))
            return true;
        size_t dots = *at == '/' ? strspn(at + 1, ".") : 0;
        if ((dots == 1 || dots == 2) && strchr("/;", at[1 + dots]))
            return true;
    }
    return false;
}

/* What makes a URL unfit to be compared with a prefix, or NULL. */
static const char *disguise_of(CURLU *url, const struct url_parts *parts)
{
    if (has_part(url, CURLUPART_USER) || has_part(url, CURLUPART_PASSWORD))
        return "a user name or a password";
    if (has_part(url, CURLUPART_ZONEID))
        return "a zone in its address";
    return could_climb(parts->path)
               ? "a . or .. segment, a backslash or a control character in its path"
               : NULL;
}

/* A prefix ends at a '/', whether or not it was typed with one. */
static bool is_under(const struct url_parts *url, const struct url_parts *prefix)
{
    size_t length = strlen(prefix->path);
    return strcasecmp(url->scheme, prefix->scheme) == 0 &&
           strcasecmp(url->host, prefix->host) == 0 && strcmp(url->port, prefix->port) == 0 &&
           strncmp(url->path, prefix->path, length) == 0 &&
           (prefix->path[length - 1] == '/' || strchr("/", url->path[length]));
}

static bool judge(CURLU *url, const char *text, const struct url_list *allowed, const char *field,
                  struct problem *problem)
{
    struct url_parts parts;
    bool is_split = split(url, &parts), is_listed = false;
    const char *disguise = is_split ? disguise_of(url, &parts) : NULL;
    for (int i = 0; is_split && i < allowed->count; i++)
        is_listed |= is_under(&parts, &allowed->prefixes[i]);
    release_parts(&parts);
    if (!is_split)
        return problem_no_memory(problem);
    if (disguise)
        return problem_set(problem, PROBLEM_FORBIDDEN, field,
                           "%s has %s, and this server asks no such URL", url_show(text).text,
                           disguise);
    return is_listed ||
           problem_set(problem, PROBLEM_FORBIDDEN, field,
                       "%s is under no prefix of the server's --allow-url", url_show(text).text);
}

CURLU *url_parse(const char *text, const struct url_list *allowed, const char *field,
                 struct problem *problem)
{
    const char *name = field ? field : "the URL";
    CURLU *url = NULL;
    CURLUcode code;
    if (allowed && allowed->count == 0)
        problem_set(problem, PROBLEM_FORBIDDEN, field,
                    "this server asks no URLs; to use %s, start it with --allow-url and the "
                    "beginning of the URL",
                    name);
    else if (!is_http(text))
        problem_set(problem, allowed ? PROBLEM_FORBIDDEN : PROBLEM_BAD_INPUT, field,
                    "%s must begin with http:// or https://", name);
    else if (strlen(text) > URL_MAX)
        problem_set(problem, PROBLEM_BAD_INPUT, field, "%s is longer than %d bytes", name, URL_MAX);
    else if ((code = parse(text, &url)) == CURLUE_OUT_OF_MEMORY)
        problem_no_memory(problem);
    else if (code != CURLUE_OK)
        problem_set(problem, PROBLEM_BAD_INPUT, field, "%s is malformed: %s", name,
                    strchr(text, ' ') ? "it has a space, which must be %20; and in a query the "
                                        "whole URL must be percent-encoded once more"
                                      : curl_url_strerror(code));
    else if (!allowed || judge(url, text, allowed, field, problem))
        return url;
    curl_url_cleanup(url);
    return NULL;
}

bool url_check(const char *text, const struct url_list *allowed, const char *field,
               struct problem *problem)
{
    CURLU *url = url_parse(text, allowed, field, problem);
    curl_url_cleanup(url);
    return url != NULL;
}

struct url_shown url_show(const char *text)
{
    static const CURLUPart SECRETS[] = {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY,
                                        CURLUPART_FRAGMENT};
    CURLU *url;
    char *bare = NULL;
    if (parse(text, &url) == CURLUE_OK) {
        for (size_t i = 0; i < sizeof SECRETS / sizeof *SECRETS; i++)
            curl_url_set(url, SECRETS[i], NULL, 0);
        curl_url_get(url, CURLUPART_URL, &bare, 0);
    }
    struct url_shown shown;
    snprintf(shown.text, sizeof shown.text, "%s", bare ? bare : "a URL");
    curl_free(bare);
    curl_url_cleanup(url);
    return shown;
}

bool url_list_add(struct url_list *list, const char *typed, struct problem *problem)
{
    if (list->count == URL_PREFIXES_MAX)
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "--allow-url has more than %d prefixes", URL_PREFIXES_MAX);
    if (strchr(typed, '*'))
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "--allow-url takes no '*'; list the beginning of each URL, such as "
                           "https://media.example.com/songs/");
    CURLU *url = url_parse(typed, NULL, "each prefix of --allow-url", problem);
    if (!url)
        return false;
    struct url_parts *prefix = &list->prefixes[list->count];
    bool good = split(url, prefix) || problem_no_memory(problem);
    const char *fault = !good ? NULL : strpbrk(typed, "?#") ? "a query" : disguise_of(url, prefix);
    curl_url_cleanup(url);
    if (fault)
        good = problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "%s in --allow-url has %s; a prefix is a scheme, a host, and perhaps a "
                           "port and a path",
                           url_show(typed).text, fault);
    if (good)
        list->count++;
    else
        release_parts(prefix);
    return good;
}

void url_list_release(struct url_list *list)
{
    while (list->count > 0)
        release_parts(&list->prefixes[--list->count]);
}
