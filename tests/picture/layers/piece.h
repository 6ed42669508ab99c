/* Compositions for tests, with artwork of patterns in place of pictures and text. What is made
 * lasts until the test ends. */
#ifndef TESTS_PICTURE_LAYERS_PIECE_H
#define TESTS_PICTURE_LAYERS_PIECE_H

#include "proto/composition/composition.h"
#include "tests/picture/rig.h"

#define NO_MORE ((struct clip){.count = 0})

struct piece {
    struct drawing drawing;
    struct clip sources[SOURCES_MAX];
};

/* In `query`, ' stands for ". Image layers have the source `art`, and are opaque unless they have a
 * radius. Captions change every few frames, with gaps. `stems` ends with NO_MORE, or
 * is NULL. */
struct piece *piece_make(const char *query, struct clip sound, const struct clip *stems);

struct film piece_film(const struct piece *piece);

/* The packets of `count` frames from frame 0, back to back. */
struct bytes piece_packets(const struct piece *piece, enum frame_encoding encoding, int count,
                           int batch);

#endif
