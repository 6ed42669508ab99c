/* What passes between the daemon and phosphord-artwork, the painter. It reads a file that holds a
 * `struct order`, its layers, and then their texts and files. It writes the artwork's block and
 * then a `struct outcome`. */
#ifndef DAEMON_ARTWORK_ORDER_H
#define DAEMON_ARTWORK_ORDER_H

#include "proto/composition/composition.h"

#define PAINTER_NAME "phosphord-artwork"

/* On standard error before each layer's number, so that a crash or a hang can be blamed on it. */
#define PAINTER_PROGRESS "painting layer "

enum {
    ORDER_VERSION = 1, /* an upgrade replaces the painter under a daemon that still runs */
    PICTURE_BYTES_MAX = 128 << 20,
    CAPTIONS_BYTES_MAX = 8 << 20,
    FONT_NAME_SIZE = 128,
    SUBJECT_SIZE = 200,
};

struct ordered_layer {
    enum layer_type type;
    int index; /* in the composition */
    struct rect box;
    uint64_t offset, size; /* of its text or file, within the order's file */

    /* What to blame, and what a message calls it: the picture "cover.jpg". */
    char field[PROBLEM_FIELD_SIZE], font_field[PROBLEM_FIELD_SIZE], subject[SUBJECT_SIZE];

    struct image_style image;
    struct text_style text; /* without its pointers */
    char font[FONT_NAME_SIZE];
    uint8_t rgb[3];
};

struct order {
    int version;
    int width, height;
    struct fraction fps;
    struct span frames; /* whose end does not overflow */
    int layer_count;
    struct ordered_layer layers[];
};

struct outcome {
    struct problem problem; /* PROBLEM_NONE after a block */
    struct warnings warnings;
};

#endif
