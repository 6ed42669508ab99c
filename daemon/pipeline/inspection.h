/* The part of a check that follows the opening of the audio: which frames the result has, whether
 * they are within the limits, and what is amiss with their samples. */
#ifndef DAEMON_PIPELINE_INSPECTION_H
#define DAEMON_PIPELINE_INSPECTION_H

#include "daemon/input/sources/source_set.h"

/* Any thread. Sets the frames of a spec that has its settings and its source, if any. */
bool select_frames(struct work_spec *spec, const struct limits *limits, struct problem *problem);

/* Thread pool. For a spec that is complete: adds to the opening's warnings, or fills in its problem
 * if the sound cannot be read. */
bool inspect_sound(const struct work_spec *spec, struct source_set *sources,
                   const struct opening *opening);

#endif
