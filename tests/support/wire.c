#include "tests/support/wire.h"

#include "tests/support/phosphord.h"
#include "tests/support/wait.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

int wire_open(const char *text)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(phosphord_port()),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct timeval limit = {.tv_sec = WAIT_LIMIT_S};
    int wire = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_ge(wire, 0);
    setsockopt(wire, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(wire, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    ck_assert_int_eq(connect(wire, (struct sockaddr *)&address, sizeof address), 0);
    wire_send(wire, bytes_of(text));
    return wire;
}

void wire_send(int wire, struct bytes bytes)
{
    ck_assert_int_eq(send(wire, bytes.data, bytes.size, MSG_NOSIGNAL), bytes.size);
}

const char *wire_read(int wire, const char *words)
{
    struct bytes got = bytes_of("");
    while (!words || !memmem(got.data, got.size, words, strlen(words))) {
        char block[1 << 16];
        ssize_t size = recv(wire, block, sizeof block, 0);
        if (!words && (size == 0 || (size < 0 && errno == ECONNRESET)))
            break;
        ck_assert_msg(size > 0, "\"%s\" never came, only \"%.2000s\"", words ? words : "the end",
                      got.data);
        bytes_add(&got, block, size);
    }
    return got.data;
}
