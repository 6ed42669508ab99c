/* All the audio of a request, as one source for the queue. That source is the sound: `audio`, or
 * else the sum of the stems. The other audio files are its companions. Loop thread only. */
#ifndef DAEMON_INPUT_SOURCES_SOURCE_SET_H
#define DAEMON_INPUT_SOURCES_SOURCE_SET_H

#include "daemon/input/sources/clip.h"

struct source_set {
    struct source source; /* its release() frees the set */
    struct audio_format format;
    int file_channels; /* more than the format's after a downmix */

    /* By the inventory's numbers. The first is NULL without `audio`. */
    int clip_count;
    struct clip *clips[SOURCES_MAX];

    /* Private to source_set.c. */
    struct source *sound;
    struct source *companions[FILES_MAX];
};

/* Takes over the examined clips, unless memory has run out and it returns NULL. If the first is
 * NULL and none of the others is a stem, the sound is the sum of them all. Any thread that has the
 * clips to itself. */
struct source_set *source_set_open(struct clip *const *clips, int count);

/* The rest take the source of a set. */

/* A second source of the same samples, with positions of its own; and one without the companions.
 * NULL if memory has run out. */
struct source *source_set_duplicate(const struct source *source);
struct source *source_set_duplicate_sound(const struct source *source);

/* Those that the sound's file names, if it has not been mixed down; else none. */
struct speakers source_set_speakers(const struct source *source);

/* See upload_protect() and upload_is_intact(). */
void source_set_protect(const struct source *source);
bool source_set_is_intact(const struct source *source, struct problem *problem);

#endif
