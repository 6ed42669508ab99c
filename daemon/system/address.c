#include "daemon/system/address.h"

#include <errno.h>
#include <netdb.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_port(const char *text)
{
    return *text && !text[strspn(text, "0123456789")] && strtol(text, NULL, 10) <= UINT16_MAX;
}

bool address_parse(const char *text, struct address *address, struct problem *problem)
{
    char host[256];
    int port_at = 0;
    if (*text == '[')
        sscanf(text, "[%255[^]]]:%n", host, &port_at);
    else
        sscanf(text, "%255[^:]:%n", host, &port_at);
    if (port_at == 0 || !is_port(text + port_at))
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "--listen is \"%.200s\"; it must be HOST:PORT, such as 127.0.0.1:8470 "
                           "or [::1]:8470, with a port from 0 to 65535",
                           text);

    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int error = getaddrinfo(host, text + port_at, &hints, &found);
    if (error)
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL, "--listen names the host \"%s\": %s",
                           host, gai_strerror(error));
    address->size = found->ai_addrlen;
    memcpy(address, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

struct address_text address_format(const struct address *address)
{
    char host[64] = "", port[8] = "";
    getnameinfo(&address->any, address->size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    struct address_text made;
    snprintf(made.text, sizeof made.text, address->any.sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s",
             host, port);
    return made;
}

int address_port(const struct address *address)
{
    return ntohs(address->any.sa_family == AF_INET6 ? address->v6.sin6_port : address->v4.sin_port);
}

bool address_is_loopback(const struct address *address)
{
    if (address->any.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
    return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

int address_listen(struct address *address, struct problem *problem)
{
    int on = 1;
    int listener = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(listener, &address->any, address->size) == 0 && listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, &address->any, &address->size) == 0)
        return listener;

    const char *reason = strerror(errno);
    problem_set(problem, PROBLEM_INTERNAL, NULL,
                "cannot listen on %s: %s; --listen chooses another address",
                address_format(address).text, reason);
    if (listener >= 0)
        close(listener);
    return -1;
}
