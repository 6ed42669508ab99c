#include "daemon/output/tar.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Numbers are octal text. */
struct ustar_header {
    char name[100], mode[8], owner[8], group[8], size[12], modified[12], checksum[8];
    char type, link[100], magic[6], version[2], unused[247];
};

_Static_assert(sizeof(struct ustar_header) == TAR_BLOCK, "a header fills one block");

void tar_frame_header(uint8_t header[TAR_BLOCK], int64_t index, uint32_t size)
{
    struct ustar_header made = {
        .mode = "0000644",
        .owner = "0000000",
        .group = "0000000",
        .modified = "07033241600", /* 2000-01-01, since GNU tar warns of a time of 0 */
        .type = '0',
        .magic = "ustar",
        .version = {'0', '0'},
    };
    snprintf(made.name, sizeof made.name, "frame-%06" PRId64 ".png", index);
    snprintf(made.size, sizeof made.size, "%011" PRIo32, size);

    memset(made.checksum, ' ', sizeof made.checksum);
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof made; i++)
        sum += ((const uint8_t *)&made)[i];
    snprintf(made.checksum, sizeof made.checksum, "%06o", sum & 0777777);
    memcpy(header, &made, sizeof made);
}

size_t tar_padding(uint32_t size)
{
    return (TAR_BLOCK - size % TAR_BLOCK) % TAR_BLOCK;
}
