/* The bytes that make frames into a ustar archive. They depend on the frames alone. */
#ifndef DAEMON_OUTPUT_TAR_H
#define DAEMON_OUTPUT_TAR_H

#include <stddef.h>
#include <stdint.h>

enum {
    TAR_BLOCK = 512,
    TAR_END_SIZE = 2 * TAR_BLOCK, /* zeros after the last member */
};

/* The header of frame-000000.png and on. */
void tar_frame_header(uint8_t header[TAR_BLOCK], int64_t index, uint32_t size);

/* How many zeros follow a member of this size. */
size_t tar_padding(uint32_t size);

#endif
