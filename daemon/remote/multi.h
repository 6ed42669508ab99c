/* libcurl's multi interface, driven by the loop. It is set up for the first exchange, so a daemon
 * that asks no URL never starts libcurl or its TLS library. Loop thread only. */
#ifndef DAEMON_REMOTE_MULTI_H
#define DAEMON_REMOTE_MULTI_H

#include "daemon/system/resources.h"

#include <curl/curl.h>

/* Its owner keeps it in place until multi_end(). */
struct exchange {
    CURL *easy;
    void (*on_end)(void *context, CURLcode code); /* outside any callback of libcurl */
    void *context;
};

/* Makes `easy`, for its owner to set up. These two return false if memory has run out. */
bool multi_prepare(struct resources *resources, struct exchange *exchange);
bool multi_begin(struct resources *resources, struct exchange *exchange);

/* Frees `easy`, if there is one, whether or not the exchange is over. */
void multi_end(struct resources *resources, struct exchange *exchange);

/* Once the loop has run out and its handles are closed. */
void multi_close(struct resources *resources);

#endif
