/* The shape of audio, and raw PCM. */
#ifndef PROTO_AUDIO_AUDIO_H
#define PROTO_AUDIO_AUDIO_H

#include "proto/base/problem.h"

#include <stddef.h>
#include <stdint.h>

enum {
    CHANNELS_MAX = 64
};

/* A "sample" is one instant: a value for each channel. */
struct audio_format {
    int rate; /* samples a second */
    int channels;
};

/* clang-format off */
enum pcm_encoding {
    PCM_NONE, /* not raw PCM, but an audio file */
    PCM_U8, PCM_S8, PCM_S16LE, PCM_S16BE, PCM_S24LE, PCM_S24BE, PCM_S32LE, PCM_S32BE,
    PCM_F32LE, PCM_F32BE, PCM_F64LE, PCM_F64BE,
};
/* clang-format on */

struct pcm_format {
    enum pcm_encoding encoding;
    struct audio_format audio; /* 0 where not given */
};

/* Whether `name` is encoding, rate or channels, in any case and between any spaces. */
bool pcm_format_has(const char *name);

/* Takes one of those three from a client. */
bool pcm_format_set(struct pcm_format *format, const char *name, const char *value,
                    struct problem *problem);

/* Once all are set: checks that they come together, and gives `channels` its default. */
bool pcm_format_finish(struct pcm_format *format, struct problem *problem);

const char *pcm_encoding_name(enum pcm_encoding encoding);

/* Bytes in one value of one channel. */
size_t pcm_value_size(enum pcm_encoding encoding);

/* Decodes `count` values, at any alignment. What is not finite becomes 0, and a double beyond the
 * range of float becomes the largest float. Returns how many were not finite. */
size_t pcm_decode(enum pcm_encoding encoding, const void *bytes, size_t count, float *values);

#endif
