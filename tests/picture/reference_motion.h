/* docs/time.md in double precision. It reads curves of seconds and hex colours, and knows a few
 * expressions by their text. */
#ifndef TESTS_PICTURE_REFERENCE_MOTION_H
#define TESTS_PICTURE_REFERENCE_MOTION_H

#include "tests/picture/rig.h"

/* Gives the settings that move their values in `frame`. */
void reference_move(struct settings *settings, struct clip clip, int64_t frame);

#endif
