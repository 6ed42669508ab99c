#include "daemon/input/sources/source_set.h"

#include "daemon/input/sources/sum.h"

#include <stdlib.h>

enum {
    /* For each file beside `audio`: the decoders of its picture, and of its part in the sound. */
    DECODER_BYTES = 512 << 10
};

static bool read_sound(struct source *source, struct span span, float *values,
                       struct problem *problem)
{
    struct source *sound = ((struct source_set *)source)->sound;
    return sound->read(sound, span, values, problem);
}

static void release_clips(struct clip *const *clips, int count)
{
    for (int i = 0; i < count; i++)
        clip_release(clips[i]);
}

static void release_set(struct source *source)
{
    struct source_set *set = (struct source_set *)source;
    if (!set->clips[0])
        source_release(set->sound);
    release_clips(set->clips, set->clip_count);
    free(set);
}

static struct source_set *make_set(void)
{
    struct source_set *set = calloc(1, sizeof *set);
    if (set)
        set->source = (struct source){
            .ended = true, .may_block = true, .read = read_sound, .release = release_set};
    return set;
}

/* Returns how many there are. */
static int find_summed(const struct source_set *set, struct clip *summed[FILES_MAX])
{
    bool has_stems = false;
    for (int i = 1; i < set->clip_count; i++)
        has_stems |= file_is_stem(clip_file(set->clips[i])->name);
    int count = 0;
    for (int i = 1; i < set->clip_count; i++)
        if (!has_stems || file_is_stem(clip_file(set->clips[i])->name))
            summed[count++] = set->clips[i];
    return count;
}

/* Gives `set` its first clip for a sound, or else the sum of the stems in `stems_from`. */
static bool open_sound(struct source_set *set, const struct source_set *stems_from)
{
    struct clip *audio = set->clips[0];
    if (audio) {
        audio->abandoned = &set->source.abandoned;
        set->sound = &audio->source;
        set->format = audio->format;
        set->file_channels = clip_file_channels(audio);
    } else {
        struct clip *summed[FILES_MAX] = {0};
        int count = find_summed(stems_from, summed);
        set->sound = sum_open(summed, count, &set->source.abandoned);
        set->format = sum_format(summed, count);
        set->file_channels = set->format.channels;
    }
    if (set->sound)
        set->source.samples = set->sound->samples;
    return set->sound;
}

struct source_set *source_set_open(struct clip *const *clips, int count)
{
    struct source_set *set = make_set();
    if (!set)
        return NULL;
    set->clip_count = count;
    for (int i = 0; i < count; i++) {
        set->clips[i] = clips[i];
        if (i > 0 && clips[i]) {
            clips[i]->abandoned = &set->source.abandoned;
            set->companions[i - 1] = &clips[i]->source;
        }
    }
    set->source.companions = set->companions;
    set->source.companion_count = count - 1;
    set->source.memory = (uint64_t)(count - 1) * DECODER_BYTES;
    if (open_sound(set, set))
        return set;
    free(set);
    return NULL;
}

struct source *source_set_duplicate(const struct source *source)
{
    const struct source_set *set = (const struct source_set *)source;
    struct clip *clips[SOURCES_MAX] = {0};
    for (int i = 0; i < set->clip_count; i++) {
        if (set->clips[i] && !(clips[i] = clip_duplicate(set->clips[i]))) {
            release_clips(clips, i);
            return NULL;
        }
    }
    struct source_set *twin = source_set_open(clips, set->clip_count);
    if (!twin)
        release_clips(clips, set->clip_count);
    return twin ? &twin->source : NULL;
}

struct source *source_set_duplicate_sound(const struct source *source)
{
    const struct source_set *set = (const struct source_set *)source;
    struct source_set *twin = make_set();
    if (!twin)
        return NULL;
    if (set->clips[0] && !(twin->clips[twin->clip_count++] = clip_duplicate(set->clips[0]))) {
        free(twin);
        return NULL;
    }
    if (open_sound(twin, set))
        return &twin->source;
    release_set(&twin->source);
    return NULL;
}

struct speakers source_set_speakers(const struct source *source)
{
    const struct source_set *set = (const struct source_set *)source;
    bool is_as_sent = set->clips[0] && set->file_channels == set->format.channels;
    return is_as_sent ? *clip_speakers(set->clips[0]) : (struct speakers){0};
}

void source_set_protect(const struct source *source)
{
    const struct source_set *set = (const struct source_set *)source;
    for (int i = 0; i < set->clip_count; i++)
        if (set->clips[i])
            upload_protect(clip_file(set->clips[i])->upload);
}

bool source_set_is_intact(const struct source *source, struct problem *problem)
{
    const struct source_set *set = (const struct source_set *)source;
    for (int i = 0; i < set->clip_count; i++) {
        const struct named_file *file = set->clips[i] ? clip_file(set->clips[i]) : NULL;
        if (file && !upload_is_intact(file->upload, problem))
            return file_blame(file, problem);
    }
    return true;
}
