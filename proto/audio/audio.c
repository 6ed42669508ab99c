/* The format of raw PCM, from a client's words. pcm.c holds the encodings. */
#include "proto/audio/audio.h"

#include "proto/base/words.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#define ENCODINGS "u8, s8, or one of s16, s24, s32, f32 and f64 with le or be, such as s16le"

bool pcm_format_has(const char *name)
{
    struct word word = word_from(name);
    return strcmp(word.text, "encoding") == 0 || strcmp(word.text, "rate") == 0 ||
           strcmp(word.text, "channels") == 0;
}

static bool set_encoding(struct pcm_format *format, const char *typed, struct problem *problem)
{
    struct word value = word_from(typed ? typed : "");
    for (enum pcm_encoding encoding = PCM_U8; encoding <= PCM_F64BE; encoding++)
        if (strcmp(value.text, pcm_encoding_name(encoding)) == 0) {
            if (format->encoding != PCM_NONE && format->encoding != encoding)
                return word_refuse_twice(problem, "encoding");
            format->encoding = encoding;
            return true;
        }
    return word_refuse(problem, "encoding", typed, ENCODINGS);
}

/* `most` is what the program can hold at all; the service applies the limits in force. */
static bool set_count(int *count, const char *name, const char *typed, int most, const char *right,
                      struct problem *problem)
{
    double number;
    if (!word_whole(word_from(typed ? typed : "").text, 1, INFINITY, &number))
        return word_refuse_number(problem, name, typed, right);
    if (number > most)
        return problem_set(problem, PROBLEM_TOO_LARGE, name, "%s is %.15g; it can be %d at most",
                           name, number, most);
    if (*count && *count != number)
        return word_refuse_twice(problem, name);
    *count = (int)number;
    return true;
}

bool pcm_format_set(struct pcm_format *format, const char *name, const char *value,
                    struct problem *problem)
{
    struct word word = word_from(name);
    if (strcmp(word.text, "rate") == 0)
        return set_count(&format->audio.rate, "rate", value, INT_MAX,
                         "a whole number of samples a second, such as 48000", problem);
    if (strcmp(word.text, "channels") == 0)
        return set_count(&format->audio.channels, "channels", value, CHANNELS_MAX,
                         "a whole number from 1 to 64", problem);
    return set_encoding(format, value, problem);
}

bool pcm_format_finish(struct pcm_format *format, struct problem *problem)
{
    struct audio_format *audio = &format->audio;
    if (format->encoding == PCM_NONE) {
        if (!audio->rate && !audio->channels)
            return true;
        return problem_set(problem, PROBLEM_BAD_INPUT, "encoding",
                           "%s is given without encoding; an audio file needs neither, and for raw "
                           "PCM encoding must be " ENCODINGS,
                           audio->rate ? "rate" : "channels");
    }
    if (!audio->rate)
        return problem_set(problem, PROBLEM_BAD_INPUT, "rate",
                           "rate is missing; raw PCM needs its samples a second, as in rate=48000");
    if (!audio->channels)
        audio->channels = 2;
    return true;
}
