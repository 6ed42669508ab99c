/* Baseline JPEG, through libjpeg. Colour keeps its full resolution, which thin lines need. Any
 * thread. */
#ifndef PROTO_BASE_JPEG_WRITER_H
#define PROTO_BASE_JPEG_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct jpeg_order {
    int width, height;
    int quality;     /* on libjpeg's scale */
    bool fits_codes; /* makes a smaller file, but holds all of its coefficients meanwhile */

    /* Gives each row in turn as RGB, in room for 4 bytes a pixel. */
    bool (*read_row)(const void *context, int y, uint8_t *row);
    const void *context;
};

/* False if a row cannot be read, memory runs out, or the file takes no more. */
bool jpeg_write_picture(const struct jpeg_order *order, FILE *file);

#endif
