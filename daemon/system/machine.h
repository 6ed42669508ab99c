/* What this process may use of its machine, which in a container or a unit is not all of it. */
#ifndef DAEMON_SYSTEM_MACHINE_H
#define DAEMON_SYSTEM_MACHINE_H

#include <stdint.h>

int machine_cores(void);

/* In bytes. */
int64_t machine_memory(void);

/* Raises the soft limit on descriptors to the hard one. */
void machine_allow_descriptors(void);

#endif
