/* The state folder as a tmpfs that only this test and its daemon see. */
#ifndef TESTS_SUPPORT_DISK_H
#define TESTS_SUPPORT_DISK_H

#include <stdbool.h>

/* It has 40 MiB more than the daemon leaves free. Returns whether this user may mount one. */
bool disk_mount_small(void);

/* `size` is a mount option, such as size=1064m. */
void disk_resize(const char *size);

/* As if another program had taken the last block. */
void disk_fill(void);

#endif
