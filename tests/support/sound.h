/* Audio for tests, and the forms in which a client sends it. */
#ifndef TESTS_SUPPORT_SOUND_H
#define TESTS_SUPPORT_SOUND_H

#include "tests/support/bytes.h"

struct sound {
    int rate, channels;
    size_t count;   /* of samples */
    double *values; /* interleaved */
};

enum {
    WAV_HEADER_SIZE = 44,
    WAV_RIFF_SIZE_AT = 4,
    WAV_DATA_SIZE_AT = 40,
};

struct sound sound_silence(int rate, int channels, double seconds);

/* A lopsided loop that moves, so that no two frames are alike. Its values are multiples of 1/128,
 * which every encoding holds exactly. */
struct sound sound_loop(int rate, int channels, double seconds);

/* Raw PCM; `encoding` is such as s24le. */
struct bytes sound_raw(struct sound sound, const char *encoding);

/* A plain 16-bit WAV that plays the sound `times` over. */
struct bytes sound_wav(struct sound sound, int times);

/* A file written by libsndfile; `format` is such as SF_FORMAT_FLAC | SF_FORMAT_PCM_24. */
struct bytes sound_file(struct sound sound, int format);

/* [[x, y], ...] */
const char *sound_json(struct sound sound);

#endif
