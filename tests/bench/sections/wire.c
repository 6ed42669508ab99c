/* The ceiling for one client: curl reading from a server that only sends bytes from its cache. */
#include "tests/bench/bench.h"

#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK = 256 << 10,
    BLOCKS = 8192,
};

static double gigabytes_a_second(int listener, const char *url)
{
    static char block[BLOCK];
    struct process curl =
        process_start((const char *[]){"curl", "-qsS", "--noproxy", "*", "-o", "/dev/null", "-w",
                                       "%{speed_download}", url, NULL},
                      NULL);
    int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    memset(block, 1, sizeof block);
    bool sent = client >= 0 && read(client, block, sizeof block) > 0 &&
                dprintf(client, "HTTP/1.1 200 OK\r\nContent-Length: %lld\r\n\r\n",
                        (long long)BLOCK * BLOCKS) > 0;
    for (int i = 0; sent && i < BLOCKS; i++)
        sent = send(client, block, sizeof block, MSG_NOSIGNAL) == sizeof block;
    close(client);

    char speed[32];
    if (!process_finish(&curl, speed, sizeof speed) || !sent)
        errx(EXIT_FAILURE, "curl did not read from %s", url);
    return strtod(speed, NULL) / 1e9;
}

void bench_wire(struct bench *bench)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) != 0 ||
        listen(listener, 1) != 0 || getsockname(listener, (struct sockaddr *)&address, &size) != 0)
        err(EXIT_FAILURE, "cannot listen on loopback");
    char url[32];
    snprintf(url, sizeof url, "http://127.0.0.1:%d/", ntohs(address.sin_port));

    struct trials rates = {0};
    while (rates.count < bench->repeats)
        trials_add(&rates, gigabytes_a_second(listener, url));
    close(listener);
    report_trials(&rates, "GB/s", UNTARGETED, "one bare loopback connection, read by curl");
}
