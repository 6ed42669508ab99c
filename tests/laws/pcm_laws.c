#include "tests/laws/laws.h"
#include "tests/laws/query.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One value, worked out the slow way from the encoding's name. */
static double plain_value(const char *name, const uint8_t *bytes, int size)
{
    uint64_t bits = 0;
    for (int i = 0; i < size; i++)
        bits = bits << 8 | bytes[strstr(name, "le") ? size - 1 - i : i];
    if (name[0] == 'f') {
        union {
            uint32_t bits;
            float value;
        } single = {(uint32_t)bits};
        union {
            uint64_t bits;
            double value;
        } twice = {bits};
        return size == 4 ? single.value : twice.value;
    }
    double share = ldexp((double)bits, 1 - 8 * size); /* from 0 to 2 */
    return name[0] == 'u' ? share - 1 : share < 1 ? share : share - 2;
}

static bool decodes_plainly(enum pcm_encoding encoding, const uint8_t *bytes, size_t size)
{
    size_t width = pcm_value_size(encoding), count = size / width;
    if (count == 0)
        return pcm_decode(encoding, bytes, 0, NULL) == 0;

    float *values = malloc(count * sizeof *values);
    size_t not_finite = pcm_decode(encoding, bytes, count, values);
    bool same = true;
    for (size_t i = 0; i < count; i++) {
        double plain = plain_value(pcm_encoding_name(encoding), bytes + i * width, (int)width);
        not_finite -= !isfinite(plain);
        same &= values[i] == (isfinite(plain) ? (float)fmax(-FLT_MAX, fmin(plain, FLT_MAX)) : 0);
    }
    free(values);
    return same && not_finite == 0;
}

static const char *judge_format(const char *query)
{
    struct pcm_format format;
    struct problem problem;
    if (!query_pcm_format(query, &format, &problem))
        return pcm_format_has(problem.field) && strstr(problem.detail, problem.field)
                   ? NULL
                   : "a refusal names its field";
    struct audio_format audio = format.audio;
    bool whole = format.encoding == PCM_NONE
                     ? audio.rate == 0 && audio.channels == 0
                     : audio.rate > 0 && audio.channels > 0 && audio.channels <= CHANNELS_MAX;
    return whole ? NULL : "an accepted format is complete";
}

const char *pcm_law_broken(const uint8_t *input, size_t size)
{
    for (enum pcm_encoding encoding = PCM_U8; encoding <= PCM_F64BE; encoding++)
        if (!decodes_plainly(encoding, input, size))
            return "the fast decoder gives what the plain one gives";
    char *query = strndup((const char *)input, size);
    const char *broken = judge_format(query);
    free(query);
    return broken;
}
