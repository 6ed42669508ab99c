/* Stems added up to one sound. It has the highest of their rates and lasts as long as the longest.
 * It is mono if they all are; else a mono stem is heard on both sides, and a wider one gives its
 * first two channels. Loop thread only, except for the source's read(). */
#ifndef DAEMON_INPUT_SOURCES_SUM_H
#define DAEMON_INPUT_SOURCES_SUM_H

#include "daemon/input/sources/clip.h"

/* Of examined clips. */
struct audio_format sum_format(struct clip *const *stems, int count);

/* It reads duplicates of the clips, which stay the caller's, until `abandoned`. NULL if memory has
 * run out. */
struct source *sum_open(struct clip *const *stems, int count, const atomic_bool *abandoned);

#endif
