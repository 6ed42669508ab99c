/* Turns an audio file that libsndfile is not to read into raw PCM, once, through a confined ffmpeg
 * child. Loop thread only, except conversion_possible(). */
#ifndef DAEMON_INPUT_CONVERSION_H
#define DAEMON_INPUT_CONVERSION_H

#include "daemon/ffmpeg/ffmpeg.h"
#include "daemon/input/upload.h"
#include "proto/audio/audio.h"

struct conversion;

struct converted {
    struct upload *upload; /* holds samples, within the limits */
    struct pcm_format pcm;
    const char *damage; /* what ffmpeg complained of, or NULL */
};

/* Gets either the audio, whose upload it takes over, or a problem. Both last only for the call, and
 * the conversion is gone after it. */
typedef void conversion_callback(void *context, const struct converted *audio,
                                 const struct problem *problem);

/* Whether this ffmpeg can convert; if not, as ffmpeg_has(). */
bool conversion_possible(const struct ffmpeg *ffmpeg, struct problem *problem);

/* `file` is a descriptor that stays the caller's. Unless it `waits`, a conversion that finds
 * --max-ffmpeg children running is refused as busy. */
struct conversion *conversion_start(struct resources *resources, int file, bool waits,
                                    conversion_callback *on_done, void *context,
                                    struct problem *problem);

/* Before on_done, which is then never called. Kills the child. */
void conversion_cancel(struct conversion *conversion);

#endif
