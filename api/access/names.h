/* Hosts and origins, brought to one spelling so that they can be compared. Any thread. */
#ifndef API_ACCESS_NAMES_H
#define API_ACCESS_NAMES_H

#include "api/access/access.h"

/* `host` is a Host header, with or without a port. */
bool access_takes_host(const struct access *access, const char *host);

/* Whether --allow-origin names it. */
bool access_lists_origin(const struct access *access, const char *origin);

/* Whether a page at `origin` came from `host`, by either scheme: a proxy may have ended TLS. */
bool origin_is_at(const char *origin, const char *host);

#endif
