/* Who may use the server: the tokens, and the Host and Origin that a browser sends. */
#ifndef API_ACCESS_ACCESS_H
#define API_ACCESS_ACCESS_H

#include "daemon/remote/url.h"
#include "proto/base/problem.h"

#include <nettle/sha2.h>

enum {
    ACCESS_NAMES_MAX = 32,
    ACCESS_NAME_SIZE = 272, /* a scheme, the longest host name, and a port */
    TOKEN_MAX = 1024,
};

struct access_names {
    int count;
    char text[ACCESS_NAMES_MAX][ACCESS_NAME_SIZE]; /* as a browser writes them; "*" is any */
};

/* All zero, it needs no token, takes any Host, refuses foreign pages, and allows no URL. */
struct access {
    bool needs_token; /* the operator has one */
    bool has_tenants;
    uint8_t token_digest[SHA256_DIGEST_SIZE]; /* the token itself is not kept */
    bool on_loopback;
    struct access_names hosts, origins;
    struct url_list urls; /* for url_list_release() */
};

void access_digest(const char *text, size_t size, uint8_t digest[SHA256_DIGEST_SIZE]);

void access_set_token(struct access *access, const char *token, size_t size);
bool access_is_operator(const struct access *access, const uint8_t digest[SHA256_DIGEST_SIZE]);

/* Each takes one name as an operator would type it. */
bool access_allow_host(struct access *access, const char *typed, struct problem *problem);
bool access_allow_origin(struct access *access, const char *typed, struct problem *problem);

struct request;

/* Loop thread, before the route. Sets the request's tenant, and adds the CORS headers that the
 * answer needs. Returns false once it has answered by itself, with a refusal or to a preflight. */
bool access_admits(const struct access *access, struct request *request, const char *method,
                   const char *path);

#endif
