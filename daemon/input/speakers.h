/* The loudspeakers that a file names for its channels, and their mix to stereo. Any thread. */
#ifndef DAEMON_INPUT_SPEAKERS_H
#define DAEMON_INPUT_SPEAKERS_H

#include "proto/audio/audio.h"

/* clang-format off */
enum speaker {
    SPEAKER_LEFT = 'L', SPEAKER_RIGHT = 'R', SPEAKER_CENTRE = 'C', /* in front */
    SPEAKER_SURROUND_LEFT = 'l', SPEAKER_SURROUND_RIGHT = 'r', SPEAKER_SURROUND_CENTRE = 'c',
    SPEAKER_SUBWOOFER = 'W',
};
/* clang-format on */

struct speakers {
    char letters[CHANNELS_MAX + 1]; /* an enum speaker for each channel; empty if none is named */
};

/* From the channel mask of an extensible WAV. */
struct speakers speakers_from_mask(uint32_t mask);

/* From ffmpeg's name for a layout, such as "5.1(side)" or "4 channels (FL+FR+LFE+BC)". */
struct speakers speakers_from_layout(const char *name);

/* Whether there is a speaker for each channel, and they are more than three. Programs label the
 * third channel of XYZ audio as a centre or a subwoofer without being asked. */
bool speakers_are_surround(const struct speakers *speakers, int channels);

/* With the weights of ITU-R BS.775, which leave the subwoofer out. */
void speakers_downmix(const struct speakers *speakers, const float *values, int64_t count,
                      float *stereo);

#endif
