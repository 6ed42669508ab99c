/* What systemd gives the daemon, and hears from it. Under anything else these do nothing. */
#ifndef DAEMON_SYSTEM_SYSTEMD_H
#define DAEMON_SYSTEM_SYSTEMD_H

#include "daemon/system/address.h"

#include <uv.h>

/* Takes the socket of a socket unit, and tells its address. `listener` is -1 if there is none. */
bool systemd_take_socket(int *listener, struct address *address, struct problem *problem);

/* Reports that requests are served, and from then on feeds the watchdog from the loop, so that a
 * daemon whose loop is stuck is restarted. The caller closes `timer` with its other handles. */
void systemd_ready(uv_loop_t *loop, uv_timer_t *timer, const char *backend, const char *device);

void systemd_stopping(void);

#endif
