/* What ffmpeg is told for each kind of video. Any thread. */
#ifndef DAEMON_OUTPUT_VIDEO_RECIPE_H
#define DAEMON_OUTPUT_VIDEO_RECIPE_H

#include "daemon/ffmpeg/child.h"
#include "daemon/queue/queue.h"

enum {
    PICTURE_FEED,
    SOUND_FEED,
};

/* Adds the arguments that make the video, in the child's file or else on its output. */
void recipe_write(struct arguments *arguments, const struct ffmpeg *ffmpeg,
                  const struct work_spec *spec, int cores, bool to_file);

#endif
