#include "api/access/configure.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define TOKEN_VARIABLE "PHOSPHORD_TOKEN"
#define NO_TOKEN "no token" /* the unit's default for a credential; no token has a space */
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* `source` says where the text is from. No message quotes any of it. */
static bool take_token(const char *text, size_t size, const char *source, struct access *access,
                       struct problem *problem)
{
    const char *end = text + size;
    if (size >= strlen(BYTE_ORDER_MARK) && !memcmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        text += strlen(BYTE_ORDER_MARK);
    while (text < end && isspace((unsigned char)*text))
        text++;
    while (text < end && isspace((unsigned char)end[-1]))
        end--;

    const char *fault = text == end ? "is empty" : NULL;
    for (const char *at = text; at < end && !fault; at++)
        if (!isgraph((unsigned char)*at))
            fault = memchr(text, '\0', end - text) ? "is binary or UTF-16; save it as UTF-8 text"
                    : *at == '\n' || *at == '\r'   ? "has more than one line"
                                                   : "has a space or a character that is not ASCII";
    if (!fault && size > TOKEN_MAX)
        fault = "is too long";
    if (fault)
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "the token in %.200s %s; it must be one word of up to %d visible ASCII "
                           "characters",
                           source, fault, TOKEN_MAX);
    access_set_token(access, text, end - text);
    return true;
}

/* A credential may be absent. One that cannot be read is still a token that was meant. */
static bool read_token_file(const char *path, bool is_credential, struct access *access,
                            struct problem *problem)
{
    char text[TOKEN_MAX + 1];
    FILE *file = fopen(path, "re");
    if (!file && is_credential && errno == ENOENT)
        return true;
    size_t size = file ? fread(text, 1, sizeof text, file) : 0;
    bool good =
        (file && !ferror(file)) || problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                                               "cannot read the token file %.200s: %m", path);
    if (file)
        fclose(file);
    bool is_default = is_credential && size == strlen(NO_TOKEN) && !memcmp(text, NO_TOKEN, size);
    return good && (is_default || take_token(text, size, path, access, problem));
}

static bool read_credentials(struct access *access, struct problem *problem)
{
    static const char *const NAMES[] = {"phosphord.token", "phosphord.token.by-path"};
    const char *folder = getenv("CREDENTIALS_DIRECTORY");
    for (size_t i = 0; folder && !access->needs_token && i < sizeof NAMES / sizeof *NAMES; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, NAMES[i]);
        if (!read_token_file(path, true, access, problem))
            return false;
    }
    return true;
}

/* From the first of the flag, the variable and systemd's credential, if there is any. */
static bool find_token(const struct options *options, const char *variable, struct access *access,
                       struct problem *problem)
{
    if (options->token_file)
        return read_token_file(options->token_file, false, access, problem);
    if (variable && *variable)
        return take_token(variable, strlen(variable), TOKEN_VARIABLE, access, problem);
    return read_credentials(access, problem);
}

static bool set_token(const struct options *options, struct access *access, struct problem *problem)
{
    char *variable = getenv(TOKEN_VARIABLE);
    bool good = find_token(options, variable, access, problem);
    if (variable)
        explicit_bzero(variable, strlen(variable)); /* unsetenv() leaves it in /proc */
    unsetenv(TOKEN_VARIABLE);
    return good;
}

typedef bool name_taker(struct access *access, const char *typed, struct problem *problem);

static bool allow_each(const struct option_list *list, name_taker *allow, struct access *access,
                       struct problem *problem)
{
    bool good = true;
    for (int i = 0; good && i < list->count; i++) {
        char *names = strdup(list->texts[i]), *rest = names;
        good = names || problem_no_memory(problem);
        for (char *name; good && (name = strsep(&rest, ", "));)
            good = !*name || allow(access, name, problem);
        free(names);
    }
    return good;
}

static bool allow_url(struct access *access, const char *typed, struct problem *problem)
{
    return url_list_add(&access->urls, typed, problem);
}

bool access_configure(const struct options *options, const struct address *address,
                      struct access *access, struct problem *problem)
{
    *access = (struct access){.on_loopback = address_is_loopback(address),
                              .has_tenants = options->tenants_file};
    if (!set_token(options, access, problem) ||
        !allow_each(&options->allow_url, allow_url, access, problem) ||
        !allow_each(&options->allow_host, access_allow_host, access, problem) ||
        !allow_each(&options->allow_origin, access_allow_origin, access, problem))
        return false;
    bool has_tokens = access->needs_token || access->has_tenants;
    if (has_tokens && options->no_auth)
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "there is both a token and --no-auth; give only one of them");
    /* A name that leads to loopback, such as the machine's own, is how clients will ask for it. */
    if (access->on_loopback)
        return access_allow_host(access, options->listen, problem);
    return has_tokens || options->no_auth ||
           problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                       "%s is not a loopback address, so anyone who can reach it could use this "
                       "server; give --token-file or " TOKEN_VARIABLE ", or --no-auth if that is "
                       "meant",
                       address_format(address).text);
}
