/* The address that the daemon listens on. */
#ifndef DAEMON_SYSTEM_ADDRESS_H
#define DAEMON_SYSTEM_ADDRESS_H

#include "proto/base/problem.h"

#include <netinet/in.h>

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
    socklen_t size;
};

struct address_text {
    char text[96];
};

/* Takes HOST:PORT, where the host is a name, an IPv4 address, or an IPv6 address in brackets. */
bool address_parse(const char *text, struct address *address, struct problem *problem);

/* As it stands in a URL. */
struct address_text address_format(const struct address *address);

int address_port(const struct address *address);

bool address_is_loopback(const struct address *address);

/* Returns a listening socket or -1, and replaces port 0 with the one that was picked. */
int address_listen(struct address *address, struct problem *problem);

#endif
