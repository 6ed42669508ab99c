#include "api/access/access.h"

#include "api/access/names.h"
#include "api/http/reply.h"

#include <microhttpd.h>
#include <nettle/memops.h>
#include <stdio.h>
#include <string.h>

#define TOKEN_COOKIE "phosphord_token"
#define BEARER "Bearer "
#define SHARED_PATHS "/v1/shared/"

enum {
    PREFLIGHT_KEPT_S = 600
};

/* What needs no token. A browser must be able to load the page in order to be asked for one. */
static const char *const OPEN_PATHS[] = {"/healthz", "/", "/page/{file}", "/page/{folder}/{file}",
                                         "/favicon.ico"};

void access_digest(const char *text, size_t size, uint8_t digest[SHA256_DIGEST_SIZE])
{
    struct sha256_ctx hash;
    sha256_init(&hash);
    sha256_update(&hash, size, (const uint8_t *)text);
    sha256_digest(&hash, SHA256_DIGEST_SIZE, digest);
}

void access_set_token(struct access *access, const char *token, size_t size)
{
    access->needs_token = true;
    access_digest(token, size, access->token_digest);
}

bool access_is_operator(const struct access *access, const uint8_t digest[SHA256_DIGEST_SIZE])
{
    return access->needs_token && memeql_sec(digest, access->token_digest, SHA256_DIGEST_SIZE);
}

/* The tokens of one request. The first that is right counts. */
struct token_trial {
    const struct access *access;
    struct tenants *tenants;
    bool sent;
    struct tenant *holder;
};

/* Digests all have one length, so the time taken does not even tell the token's. */
static void try_token(struct token_trial *trial, const char *text, size_t size)
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    access_digest(text, size, digest);
    trial->sent = true;
    if (!trial->holder)
        trial->holder = access_is_operator(trial->access, digest)
                            ? &trial->tenants->the_operator
                            : tenants_find_token(trial->tenants, digest);
}

/* A page sets a cookie through encodeURIComponent(). */
static void try_cookie(void *context, const char *value, size_t size)
{
    char decoded[3 * TOKEN_MAX + 2];
    snprintf(decoded, sizeof decoded, "%.*s", (int)size, value);
    try_token(context, decoded, MHD_http_unescape(decoded));
}

static const char *bearer_of(const struct request *request)
{
    const char *value = request_header(request, "Authorization");
    if (!value || strncasecmp(value, BEARER, strlen(BEARER)) != 0)
        return NULL;
    value += strlen(BEARER);
    return value + strspn(value, " ");
}

static bool is_open(const char *path)
{
    struct path_values values;
    for (size_t i = 0; i < sizeof OPEN_PATHS / sizeof *OPEN_PATHS; i++)
        if (path_match(OPEN_PATHS[i], path, &values))
            return true;
    return false;
}

static bool check_token(const struct access *access, struct request *request, const char *path,
                        struct problem *problem)
{
    struct token_trial trial = {.access = access,
                                .tenants = &request_service(request)->resources.tenants};
    const char *bearer = bearer_of(request);
    if ((!access->needs_token && !access->has_tenants) || is_open(path) ||
        request_is_signed(request))
        trial.holder = &trial.tenants->the_operator;
    else if (bearer)
        try_token(&trial, bearer, strlen(bearer));
    if (!trial.holder)
        request_read_cookies(request, TOKEN_COOKIE, try_cookie, &trial);
    request_set_tenant(request, trial.holder);
    if (trial.holder)
        return true;

    bool sent = trial.sent;
    reply_header(request, "WWW-Authenticate", "Bearer realm=\"phosphord\"%s",
                 sent ? ", error=\"invalid_token\"" : "");
    if (strncmp(path, SHARED_PATHS, strlen(SHARED_PATHS)) == 0)
        return problem_set(problem, PROBLEM_NEEDS_TOKEN, NULL,
                           "this shared link is not as the server gave it, or the server has ended "
                           "all of its links; see that nothing is missing or added at its end");
    return problem_set(problem, PROBLEM_NEEDS_TOKEN, NULL,
                       "%s; send the server's token as the header Authorization: Bearer TOKEN",
                       sent ? "the token is wrong" : "this server needs a token");
}

/* Every browser sends a Host, so a request without one is from no page. A signed path is its own
 * proof, whatever name a farm's nodes know this server by. */
static bool check_host(const struct access *access, const struct request *request,
                       struct problem *problem)
{
    const char *host = request_header(request, "Host");
    return !host || access_takes_host(access, host) || request_is_signed(request) ||
           problem_set(problem, PROBLEM_FORBIDDEN, NULL,
                       "the request is for the host %.200s, which is not known to be this server; "
                       "use localhost, or start it with --allow-host and that name",
                       host);
}

/* A proxy may have rewritten Host, but no page can set Sec-Fetch-Site. */
static bool is_own_page(const struct request *request, const char *origin)
{
    const char *host = request_header(request, "Host");
    const char *site = request_header(request, "Sec-Fetch-Site");
    return site ? strcmp(site, "same-origin") == 0 : host && origin_is_at(origin, host);
}

static bool check_origin(const struct access *access, struct request *request,
                         struct problem *problem)
{
    const char *origin = request_header(request, "Origin");
    if (access->origins.count > 0)
        reply_header(request, "Vary", "Origin");
    if (origin && access_lists_origin(access, origin)) {
        reply_header(request, "Access-Control-Allow-Origin", "%s", origin);
        reply_header(request, "Access-Control-Expose-Headers",
                     "Phosphor-Backend, Phosphor-Encoder, Phosphor-Error, Phosphor-Frames, "
                     "Phosphor-Warning, Location, Retry-After, *");
        return true;
    }
    return !origin || is_own_page(request, origin) ||
           problem_set(problem, PROBLEM_FORBIDDEN, NULL,
                       "a web page at %.200s may not use this server; to let it, start the server "
                       "with --allow-origin and that origin",
                       origin);
}

static bool is_preflight(const struct request *request, const char *method)
{
    return strcmp(method, "OPTIONS") == 0 && request_header(request, "Origin") &&
           request_header(request, "Access-Control-Request-Method");
}

/* "*" stands for every header but Authorization. */
static void answer_preflight(struct request *request)
{
    reply_header(request, "Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, PATCH, DELETE");
    reply_header(request, "Access-Control-Allow-Headers", "Authorization, Content-Type, *");
    reply_header(request, "Access-Control-Allow-Private-Network", "true");
    reply_header(request, "Access-Control-Max-Age", "%d", PREFLIGHT_KEPT_S);
    reply_bytes(request, HTTP_NO_CONTENT, NULL, NULL, 0);
}

bool access_admits(const struct access *access, struct request *request, const char *method,
                   const char *path)
{
    struct problem problem;
    bool welcome = check_origin(access, request, &problem) && check_host(access, request, &problem);
    if (welcome && is_preflight(request, method)) /* which a browser sends without the token */
        answer_preflight(request);
    else if (welcome && check_token(access, request, path, &problem))
        return true;
    else
        reply_problem(request, &problem);
    return false;
}
