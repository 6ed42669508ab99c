#include "daemon/output/video/mp4/movie.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum {
    LEAST_TICKS_A_SECOND = 10000 /* so that a time between frames can be stated too */
};

bool movie_keep_set(struct h264_parameter_set *set, const uint8_t *unit, size_t size)
{
    if (set->size > 0)
        return size == set->size && memcmp(unit, set->bytes, size) == 0;
    if (size > sizeof set->bytes)
        return false;
    set->size = size;
    memcpy(set->bytes, unit, size);
    return true;
}

bool movie_is_key(const struct movie *movie, int64_t frame)
{
    return frame == 0 || (frame + movie->key_phase) % movie->key_interval == 0;
}

int64_t movie_keys(const struct movie *movie, int64_t frames)
{
    return frames > 0 ? howmany(frames + movie->key_phase, movie->key_interval) : 0;
}

int64_t movie_samples(const struct movie *movie, int64_t frames)
{
    return timing_first_sample(frames, movie->sound.rate, movie->fps);
}

int64_t movie_packets(const struct movie *movie, int64_t frames)
{
    return frames > 0 ? 1 + howmany(movie_samples(movie, frames), AAC_PACKET_SAMPLES) : 0;
}

int movie_packet_samples(const struct movie *movie, int64_t packet)
{
    int64_t left = movie_samples(movie, movie->frames.count) - (packet - 1) * AAC_PACKET_SAMPLES;
    return (int)MIN(left, AAC_PACKET_SAMPLES);
}

struct fraction movie_clock(const struct movie *movie)
{
    struct fraction fps = movie->fps;
    if (fps.numerator <= INT32_MAX) {
        int64_t factor = howmany(LEAST_TICKS_A_SECOND, fps.numerator);
        return (struct fraction){fps.numerator * factor, fps.denominator * factor};
    }
    /* Readers hold the ticks in 31 bits. This is off by a second in 60 years at most. */
    double rate = (double)fps.numerator / (double)fps.denominator, frame = floor(INT32_MAX / rate);
    return (struct fraction){llround(frame * rate), (int64_t)frame};
}
