/* Turns an audio file that libsndfile is not to read into raw PCM, once, through a confined ffmpeg
 * child. Loop thread only, except conversion_possible() and where noted. */
#ifndef DAEMON_INPUT_CONVERSION_H
#define DAEMON_INPUT_CONVERSION_H

#include "daemon/ffmpeg/ffmpeg.h"
#include "daemon/input/reader.h"

struct conversion;

struct conversion_order {
    bool waits;    /* for a turn when --max-ffmpeg children run, rather than be refused as busy */
    bool has_turn; /* it runs beside another child of its request, and does not count */
    bool is_accepted; /* for a job, whose audio was converted in time before */
    bool verbatim;    /* the first track in its first format, without regard to its timestamps */

    /* From conversion_prepare(). */
    struct tenant *tenant;
    int file; /* a descriptor that stays the upload's */
    bool ends_early, has_trailer, opus_widens, is_deep_flac;
};

struct converted {
    struct upload *upload; /* holds samples, within the limits */
    struct pcm_format pcm;
    int64_t lead; /* samples of silence that belong in front of those */
    struct speakers speakers;
    struct warnings warnings;
};

/* Gets either the audio, whose upload it takes over, or a problem. Both last only for the call, and
 * the conversion is gone after it. */
typedef void conversion_callback(void *context, const struct converted *audio,
                                 const struct problem *problem);

/* Whether this ffmpeg can convert; if not, as ffmpeg_has(). */
bool conversion_possible(const struct ffmpeg *ffmpeg, struct problem *problem);

/* Thread pool. Looks at the upload, which must outlive the conversion, and puts it on disk. */
bool conversion_prepare(struct conversion_order *order, struct upload *upload,
                        const atomic_bool *cancelled, struct problem *problem);

struct conversion *conversion_start(struct resources *resources,
                                    const struct conversion_order *order,
                                    conversion_callback *on_done, void *context,
                                    struct problem *problem);

/* Before on_done, which is then never called. Kills the child. */
void conversion_cancel(struct conversion *conversion);

#endif
