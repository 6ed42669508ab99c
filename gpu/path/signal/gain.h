/* auto_gain: brings the recent peak to 0.9. */
#ifndef GPU_PATH_SIGNAL_GAIN_H
#define GPU_PATH_SIGNAL_GAIN_H

#include "gpu/path/signal/window.h"

/* How far before a sample its gain reads: two seconds at most, where the rate is 100 or more. */
int64_t gain_look_back(int rate);

/* Writes the gain of each of `samples`, from the peaks of two channels; -1 stands for none. */
void gain_follow(const struct window *window, int rate, const int channels[2], struct span samples,
                 float *gains);

#endif
