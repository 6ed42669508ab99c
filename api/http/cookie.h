/* The Cookie header as browsers send it. Cookies ignore ports, so it holds those of every program
 * on the host, and libmicrohttpd 1.0 stops reading at the first that breaks RFC 6265. Any thread.
 */
#ifndef API_HTTP_COOKIE_H
#define API_HTTP_COOKIE_H

#include <stddef.h>

/* The value of the next cookie called `name`, without quotes or spaces around it, or NULL. Moves
 * `*header` past that cookie. */
const char *cookie_next(const char **header, const char *name, size_t *size);

#endif
