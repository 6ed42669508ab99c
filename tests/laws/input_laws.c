#include "daemon/input/container.h"
#include "daemon/input/transcript.h"
#include "tests/laws/laws.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool mixes_to_finite_values(const struct speakers *speakers)
{
    float values[CHANNELS_MAX], stereo[2];
    for (int i = 0; i < CHANNELS_MAX; i++)
        values[i] = 3e38F;
    speakers_downmix(speakers, values, 1, stereo);
    return strspn(speakers->letters, "LRClrcW") == strlen(speakers->letters) &&
           isfinite(stereo[0]) && isfinite(stereo[1]);
}

const char *transcript_law_broken(const uint8_t *input, size_t size)
{
    struct transcript whole = {0}, bytewise = {0};
    transcript_add(&whole, (const char *)input, size);
    for (size_t i = 0; i < size; i++)
        transcript_add(&bytewise, (const char *)input + i, 1);

    if (whole.begins_s != bytewise.begins_s || whole.tracks != bytewise.tracks ||
        strcmp(whole.damage, bytewise.damage) != 0)
        return "it does not matter where a log is cut into pieces";
    if (!isfinite(whole.begins_s) || !isfinite(whole.stated_s) || whole.stated_s < 0 ||
        whole.filled < 0 || whole.dropped < 0 || whole.first_channels < 0)
        return "times are finite, and counts are not negative";
    if (whole.default_track > whole.tracks || whole.first_channels > whole.most_channels)
        return "the default is one of the tracks, and the first format one of the formats";
    if (*whole.damage && !*whole.first_error)
        return "damage is an error";
    return mixes_to_finite_values(&whole.speakers) ? NULL : "speakers are known ones";
}

static const char *judge_container(struct container container, const uint8_t *input)
{
    static const atomic_bool NEVER;
    if (container.surplus < 0 || (container.surplus && container.surplus >= container.size))
        return "a surplus is a part of the file";
    if (container.surplus && (container.ends_early || container.blank_length))
        return "a length is too short, too long or blank, but only one of them";
    if (container_opus_widens(&container, &NEVER) && container.kind != CONTAINER_OTHER)
        return "only an Ogg holds Opus streams";
    struct speakers speakers = container_speakers(&container);
    if (!mixes_to_finite_values(&speakers))
        return "speakers are known ones";
    if (container.kind != CONTAINER_FLAC)
        return NULL;

    uint8_t shown[8];
    container.flac.samples = 0x987654321;
    if (container_read(&container, 19, shown, sizeof shown) != sizeof shown)
        return NULL;
    const uint8_t *was = input + container.start + 19;
    const uint8_t due[] = {was[0], was[1], (was[2] & 0xf0) | 9, 0x87, 0x65, 0x43, 0x21, was[7]};
    return memcmp(shown, due, sizeof due) == 0 ? NULL : "only a FLAC's length is replaced";
}

const char *container_law_broken(const uint8_t *input, size_t size)
{
    static struct resources resources = {.limits.max_memory = 1 << 30};
    struct problem problem;
    struct upload *upload = upload_open(&resources, &problem);
    upload_append(upload, input, size, &problem);
    const char *law = judge_container(container_examine(upload), input);
    upload_discard(upload);
    return law;
}
