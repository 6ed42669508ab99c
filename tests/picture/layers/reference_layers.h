/* How layers are laid over each other, in double precision and rounded once. It takes the layers'
 * boxes and sprites as the composition gives them, and knows one formula. */
#ifndef TESTS_PICTURE_LAYERS_REFERENCE_LAYERS_H
#define TESTS_PICTURE_LAYERS_REFERENCE_LAYERS_H

#include "tests/picture/layers/piece.h"

#define REFERENCE_FORMULA "r = px / width; g = frame % 4 / 4; b = 1; a = py / height"

/* Every frame of the sound, or for format=png one exposure. On a transparent background the colours
 * are multiplied by alpha. */
struct film reference_layers(const struct piece *piece);

#endif
