#include "daemon/input/reader.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define OR_RAW ", or raw PCM with encoding and rate"

bool opening_allows(const struct opening *opening, struct audio_format format)
{
    const struct limits *limits = opening->limits;
    if (format.channels > limits->max_channels)
        return problem_set(opening->problem, PROBLEM_TOO_LARGE, NULL,
                           "the audio has %d channels, and the limit is %" PRId64
                           " (--max-channels)",
                           format.channels, limits->max_channels);
    if (format.rate > limits->max_rate)
        return problem_set(opening->problem, PROBLEM_TOO_LARGE, NULL,
                           "the audio's rate is %d Hz, and the limit is %" PRId64
                           " Hz (--max-rate)",
                           format.rate, limits->max_rate);
    return true;
}

bool opening_goes_on(const struct opening *opening)
{
    return !atomic_load(opening->cancelled) ||
           problem_set(opening->problem, PROBLEM_TRANSIENT, NULL, "the work was cancelled");
}

bool reader_refuse(struct problem *problem, const char *reason)
{
    return problem_set(problem, PROBLEM_UNREADABLE, NULL,
                       "the file is not audio that this server can read (%.300s); send an audio "
                       "file such as WAV or FLAC" OR_RAW,
                       reason);
}

void reader_drop_raw_hint(struct problem *problem)
{
    const char *hint = strstr(problem->detail, OR_RAW);
    if (hint)
        problem_set(problem, problem->kind, NULL, "%.*s%s", (int)(hint - problem->detail),
                    problem->detail, hint + strlen(OR_RAW));
}

static bool length_allowed(const struct reader *reader, const struct opening *opening)
{
    int64_t limit_s = opening->limits->max_audio_seconds;
    if (reader->samples == 0)
        return problem_set(opening->problem, PROBLEM_BAD_INPUT, NULL,
                           "the audio has no samples; there must be at least one");
    if (reader->samples > limit_s * reader->format.rate)
        return problem_set(opening->problem, PROBLEM_TOO_LARGE, NULL,
                           "the audio lasts %.9g s, and the limit is %" PRId64
                           " s (--max-audio-seconds)",
                           (double)reader->samples / reader->format.rate, limit_s);
    return true;
}

struct reader *reader_open(const struct opening *opening, const struct pcm_format *pcm)
{
    struct reader *reader =
        pcm->encoding == PCM_NONE ? file_reader_open(opening) : raw_reader_open(opening, pcm);
    if (reader && !length_allowed(reader, opening)) {
        reader->close(reader);
        return NULL;
    }
    return reader;
}

bool reader_inspect(struct reader *reader, struct span span, const struct opening *opening)
{
    if (!reader->floating)
        return true;

    float values[READER_BLOCK_BYTES / sizeof(float)];
    int64_t block = (int64_t)(sizeof values / sizeof *values) / reader->format.channels;
    int64_t end = MIN(span.first + span.count, reader->samples);
    reader->not_finite = 0;
    for (int64_t first = span.first; first < end; first += block) {
        struct span part = {first, MIN(block, end - first)};
        if (!opening_goes_on(opening) || !reader->read(reader, part, values, opening->problem))
            return false;
    }
    if (reader->not_finite > 0)
        warnings_add(opening->warnings,
                     "the audio has samples that are not finite (NaN or infinite), %" PRId64
                     " in all; they count as 0",
                     reader->not_finite);
    return true;
}
