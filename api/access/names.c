#include "api/access/names.h"

#include "proto/base/words.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-_."
#define IPV6_LETTERS "abcdef0123456789:."

static bool cut_ending(char *text, const char *ending)
{
    size_t size = strlen(text), cut = strlen(ending);
    if (size <= cut || strcmp(text + size - cut, ending) != 0)
        return false;
    text[size - cut] = '\0';
    return true;
}

/* The length of the name in NAME or NAME:PORT, or 0 if the text is neither. */
static size_t name_length(const char *text)
{
    size_t length = strspn(text, NAME_LETTERS);
    if (text[0] == '[') {
        length = 1 + strspn(text + 1, IPV6_LETTERS);
        if (text[length++] != ']')
            return 0;
    }
    const char *rest = text + length;
    if (*rest == ':')
        rest += 1 + strspn(rest + 1, "0123456789");
    return *rest ? 0 : length;
}

/* Without its port. Empty if it is no host. */
static struct word host_from(const char *typed)
{
    struct word host = word_from(typed);
    host.text[name_length(host.text)] = '\0';
    cut_ending(host.text, ".");
    return host;
}

/* SCHEME://NAME, with a port unless it is the scheme's own. Empty if it is no origin. */
static struct word origin_from(const char *typed)
{
    struct word origin = word_from(typed);
    cut_ending(origin.text, "/");
    const char *mark = strstr(origin.text, "://");
    if (!mark || mark == origin.text || name_length(mark + strlen("://")) == 0)
        return (struct word){""};
    if (strncmp(origin.text, "http:", strlen("http:")) == 0)
        cut_ending(origin.text, ":80");
    else if (strncmp(origin.text, "https:", strlen("https:")) == 0)
        cut_ending(origin.text, ":443");
    return origin;
}

static bool is_listed(const struct access_names *names, const char *name)
{
    for (int i = 0; i < names->count; i++)
        if (strcmp(names->text[i], name) == 0 || strcmp(names->text[i], "*") == 0)
            return true;
    return false;
}

static bool add_name(struct access_names *names, const char *typed, const char *name,
                     const char *flag, const char *right, struct problem *problem)
{
    if (strcmp(typed, "*") == 0)
        name = typed;
    if (!*name || strlen(name) >= ACCESS_NAME_SIZE)
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "%s has \"%.200s\"; it must be %s, or *", flag, typed, right);
    if (names->count == ACCESS_NAMES_MAX)
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL, "%s takes %d names at most", flag,
                           ACCESS_NAMES_MAX);
    snprintf(names->text[names->count++], ACCESS_NAME_SIZE, "%s", name);
    return true;
}

bool access_allow_host(struct access *access, const char *typed, struct problem *problem)
{
    return add_name(&access->hosts, typed, host_from(typed).text, "--allow-host",
                    "a name with no scheme or path, such as scope.example.com", problem);
}

bool access_allow_origin(struct access *access, const char *typed, struct problem *problem)
{
    return add_name(&access->origins, typed, origin_from(typed).text, "--allow-origin",
                    "a scheme and a host with no path, such as https://example.com or "
                    "http://localhost:3000",
                    problem);
}

/* Whether `name` is an IP address, and where `loopback` is set, one of loopback. */
static bool is_address(struct word name, bool loopback)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, name.text, &v4) == 1)
        return !loopback || ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return cut_ending(name.text, "]") && inet_pton(AF_INET6, name.text + 1, &v6) == 1 &&
           (!loopback || IN6_IS_ADDR_LOOPBACK(&v6));
}

/* The danger is a page whose own name has been pointed at this machine. Off loopback the server
 * cannot know its rightful names, so there it only judges once it has been told some. */
bool access_takes_host(const struct access *access, const char *host)
{
    if (!access->on_loopback && access->hosts.count == 0)
        return true;
    struct word name = host_from(host);
    return is_listed(&access->hosts, name.text) || is_address(name, access->on_loopback) ||
           strcmp(name.text, "localhost") == 0 || cut_ending(name.text, ".localhost");
}

bool access_lists_origin(const struct access *access, const char *origin)
{
    return is_listed(&access->origins, origin_from(origin).text);
}

bool origin_is_at(const char *origin, const char *host)
{
    struct word page = origin_from(origin), here;
    snprintf(here.text, sizeof here.text, "%.*s://%s", (int)strcspn(page.text, ":"), page.text,
             host);
    return page.text[0] && strcmp(page.text, origin_from(here.text).text) == 0;
}
