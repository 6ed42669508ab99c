/* The reference's signal path, from the audio's beginning and without restarts. */
#ifndef TESTS_PICTURE_REFERENCE_SIGNAL_H
#define TESTS_PICTURE_REFERENCE_SIGNAL_H

#include "tests/picture/rig.h"

#include <complex.h>

/* x + iy for each sample, after mix, the filters, the orbit, compress, delay_ms and gain. */
double complex *reference_signal(const struct settings *settings, const char *map,
                                 struct clip clip);

#endif
