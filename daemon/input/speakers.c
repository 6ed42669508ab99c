#include "daemon/input/speakers.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* In the order of a mask's bits, which is also the order of the channels. */
static const struct {
    const char *name; /* ffmpeg's */
    char letter;
} POSITIONS[] = {
    {"FL", 'L'},  {"FR", 'R'},  {"FC", 'C'},  {"LFE", 'W'}, {"BL", 'l'},  {"BR", 'r'},
    {"FLC", 'L'}, {"FRC", 'R'}, {"BC", 'c'},  {"SL", 'l'},  {"SR", 'r'},  {"TC", 'c'},
    {"TFL", 'l'}, {"TFC", 'c'}, {"TFR", 'r'}, {"TBL", 'l'}, {"TBC", 'c'}, {"TBR", 'r'},
};

static const struct {
    const char *name;
    struct speakers speakers;
} LAYOUTS[] = {
    {"3.1", {"LRCW"}},           {"4.0", {"LRCc"}},           {"quad", {"LRlr"}},
    {"quad(side)", {"LRlr"}},    {"4.1", {"LRCWc"}},          {"5.0", {"LRClr"}},
    {"5.0(side)", {"LRClr"}},    {"5.1", {"LRCWlr"}},         {"5.1(side)", {"LRCWlr"}},
    {"6.0", {"LRCclr"}},         {"6.0(front)", {"LRLRlr"}},  {"hexagonal", {"LRClrc"}},
    {"3.1.2", {"LRCWlr"}},       {"6.1", {"LRCWclr"}},        {"6.1(back)", {"LRCWlrc"}},
    {"6.1(front)", {"LRWLRlr"}}, {"7.0", {"LRClrlr"}},        {"7.0(front)", {"LRCLRlr"}},
    {"7.1", {"LRCWlrlr"}},       {"7.1(wide)", {"LRCWlrLR"}}, {"7.1(wide-side)", {"LRCWLRlr"}},
    {"7.1(top)", {"LRCWlrlr"}},  {"5.1.2", {"LRCWlrlr"}},     {"octagonal", {"LRClrclr"}},
    {"cube", {"LRlrlrlr"}},      {"5.1.4", {"LRCWlrlrlr"}},   {"7.1.2", {"LRCWlrlrlr"}},
    {"7.1.4", {"LRCWlrlrlrlr"}},
};

enum {
    POSITION_COUNT = sizeof POSITIONS / sizeof *POSITIONS
};

struct speakers speakers_from_mask(uint32_t mask)
{
    struct speakers speakers = {0};
    for (int bit = 0, count = 0; bit < POSITION_COUNT; bit++)
        if (mask >> bit & 1)
            speakers.letters[count++] = POSITIONS[bit].letter;
    return speakers;
}

static char letter_of(const char *name, size_t size)
{
    for (int i = 0; i < POSITION_COUNT; i++)
        if (strlen(POSITIONS[i].name) == size && memcmp(POSITIONS[i].name, name, size) == 0)
            return POSITIONS[i].letter;
    return '\0';
}

struct speakers speakers_from_layout(const char *name)
{
    for (size_t i = 0; i < sizeof LAYOUTS / sizeof *LAYOUTS; i++)
        if (strcmp(LAYOUTS[i].name, name) == 0)
            return LAYOUTS[i].speakers;

    struct speakers speakers = {0};
    const char *mark = strchr(name, '(');
    for (int count = 0; mark && *mark && *mark != ')' && count < CHANNELS_MAX; count++) {
        size_t size = strcspn(++mark, "+)");
        speakers.letters[count] = letter_of(mark, size);
        if (!speakers.letters[count])
            return (struct speakers){0};
        mark += size;
    }
    return speakers;
}

bool speakers_are_surround(const struct speakers *speakers, int channels)
{
    return channels > 3 && strlen(speakers->letters) == (size_t)channels;
}

/* `side` is 0 for the left, and 1 for the right. */
static double weight_of(enum speaker speaker, int side)
{
    if (speaker == (side ? SPEAKER_RIGHT : SPEAKER_LEFT))
        return 1;
    if (speaker == SPEAKER_CENTRE ||
        speaker == (side ? SPEAKER_SURROUND_RIGHT : SPEAKER_SURROUND_LEFT))
        return M_SQRT1_2;
    return speaker == SPEAKER_SURROUND_CENTRE ? 0.5 : 0;
}

void speakers_downmix(const struct speakers *speakers, const float *values, int64_t count,
                      float *stereo)
{
    int channels = (int)strlen(speakers->letters);
    double weights[2][CHANNELS_MAX];
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < channels; i++)
            weights[side][i] = weight_of(speakers->letters[i], side);

    for (; count > 0; count--, values += channels)
        for (int side = 0; side < 2; side++) {
            double sum = 0;
            for (int i = 0; i < channels; i++)
                sum += weights[side][i] * values[i];
            *stereo++ = (float)(fabs(sum) > FLT_MAX ? copysign(FLT_MAX, sum) : sum);
        }
}
