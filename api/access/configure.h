/* From the operator's options to the rules of access. */
#ifndef API_ACCESS_CONFIGURE_H
#define API_ACCESS_CONFIGURE_H

#include "api/access/access.h"
#include "daemon/options.h"
#include "daemon/system/address.h"

/* Before any thread or child is started: it wipes PHOSPHORD_TOKEN from the environment. Refuses to
 * leave an address other than loopback open unless that is asked for. */
bool access_configure(const struct options *options, const struct address *address,
                      struct access *access, struct problem *problem);

#endif
