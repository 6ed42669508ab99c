/* What ffmpeg is told for each kind of video. Any thread. */
#ifndef DAEMON_OUTPUT_VIDEO_RECIPE_H
#define DAEMON_OUTPUT_VIDEO_RECIPE_H

#include "daemon/ffmpeg/child.h"
#include "daemon/queue/queue.h"

enum {
    PICTURE_FEED,
    SOUND_FEED,
};

/* Whether this ffmpeg has the format's encoders; if not, as ffmpeg_has(). */
bool recipe_possible(const struct ffmpeg *ffmpeg, enum format_choice format,
                     struct problem *problem);

/* About how many bytes the encoder will use for its frames. */
uint64_t recipe_memory(const struct settings *settings, int cores);

/* Adds the arguments that make the video, in the child's file or else on its output. */
void recipe_write(struct arguments *arguments, const struct ffmpeg *ffmpeg,
                  const struct work_spec *spec, int cores, bool to_file);

#endif
