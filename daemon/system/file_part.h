/* Some bytes of an open file. */
#ifndef DAEMON_SYSTEM_FILE_PART_H
#define DAEMON_SYSTEM_FILE_PART_H

#include <stdint.h>

struct file_part {
    int descriptor;
    int64_t offset, size;
};

#endif
