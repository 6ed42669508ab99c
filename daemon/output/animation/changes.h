/* What each frame of an animation has to paint over the one before. Any thread, one at a time. */
#ifndef DAEMON_OUTPUT_ANIMATION_CHANGES_H
#define DAEMON_OUTPUT_ANIMATION_CHANGES_H

#include "proto/composition/artwork.h"

#include <stdatomic.h>

/* How a format puts a frame on the screen. */
struct change_rules {
    int tolerance; /* codes by which a pixel may lag behind, as long as it keeps changing */
    int grid;      /* the box's edges lie on multiples of this, or on the frame's */
    bool keeps;    /* a pixel with an alpha of 0 leaves the screen as it is, even within the box */
    bool starts_clear; /* the screen is cleared before each frame */
};

/* One frame's share of the screen. */
struct change {
    struct rect box; /* never empty */
    uint8_t *pixels; /* the box's rows, as RGBA with straight alpha; with room for a whole frame */
};

/* The frames so far. Its owner fills in the first four members, and leaves the rest zero. */
struct changes {
    int width, height;
    int pixel_bytes; /* 3 or 4, as in FRAME_RGB */
    struct change_rules rules;
    uint8_t *painted;  /* each pixel, as it was when it was last painted */
    uint8_t *previous; /* the last frame */
};

/* Takes the next frame. Fails for want of memory, and as soon as it is `cancelled`. */
bool changes_find(struct changes *changes, const uint8_t *frame, struct change *change,
                  const atomic_bool *cancelled);

void changes_free(struct changes *changes);

#endif
