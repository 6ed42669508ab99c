#include "proto/worker/parcel.h"

#include "proto/settings/row.h"

#include <stdlib.h>
#include <string.h>

/* Each row's text follows it, with its terminating zero, and then the artwork. */
struct parcel_head {
    struct inventory inventory;
    uint32_t text_sizes[ROW_COUNT]; /* 0 for none */
};

static size_t text_size(const struct composition *composition, int row)
{
    const char *text = settings_text(&composition->settings, ROWS[row].name);
    return text ? strlen(text) + 1 : 0;
}

size_t parcel_size(const struct composition *composition)
{
    size_t size = sizeof(struct parcel_head) + composition->artwork.size;
    for (int i = 0; i < ROW_COUNT; i++)
        size += text_size(composition, i);
    return size;
}

void parcel_write(const struct composition *composition, uint8_t *bytes)
{
    struct parcel_head head = {.inventory = composition->inventory};
    uint8_t *end = bytes + sizeof head;
    for (int i = 0; i < ROW_COUNT; i++) {
        head.text_sizes[i] = (uint32_t)text_size(composition, i);
        if (head.text_sizes[i] > 0)
            end = mempcpy(end, settings_text(&composition->settings, ROWS[i].name),
                          head.text_sizes[i]);
    }
    memcpy(bytes, &head, sizeof head);
    if (composition->artwork.size > 0)
        memcpy(end, composition->artwork.bytes, composition->artwork.size);
}

static bool refuse(struct problem *problem)
{
    return problem_set(problem, PROBLEM_INTERNAL, NULL, "the worker was sent a malformed parcel");
}

static bool inventory_valid(const struct inventory *inventory)
{
    bool valid = inventory->file_count >= 0 && inventory->file_count <= FILES_MAX &&
                 inventory->source_count >= 0 && inventory->source_count <= SOURCES_MAX;
    for (int i = 0; valid && i < inventory->file_count; i++) {
        const struct file_entry *file = &inventory->files[i];
        valid = memchr(file->name, '\0', sizeof file->name) &&
                memchr(file->label, '\0', sizeof file->label) && file->source >= NO_SOURCE &&
                file->source < inventory->source_count;
    }
    for (int i = 0; valid && i < inventory->source_count; i++) {
        struct audio_format audio = inventory->sources[i];
        valid = audio.rate > 0 && audio.channels > 0 && audio.channels <= CHANNELS_MAX;
    }
    return valid;
}

/* Moves `*bytes` past the texts. */
static bool read_texts(const struct parcel_head *head, const uint8_t **bytes, const uint8_t *end,
                       struct settings *settings, struct problem *problem)
{
    for (int i = 0; i < ROW_COUNT; i++) {
        size_t size = head->text_sizes[i];
        if (size == 0)
            continue;
        if (size > (size_t)(end - *bytes) || (*bytes)[size - 1] != '\0')
            return refuse(problem);
        if (!settings_put_text(settings, ROWS[i].name, (const char *)*bytes))
            return problem_no_memory(problem);
        *bytes += size;
    }
    return true;
}

static bool read_artwork(struct composition *composition, const uint8_t *bytes, size_t size,
                         struct problem *problem)
{
    if (size == 0)
        return true;
    uint8_t *copy = malloc(size);
    if (!copy)
        return problem_no_memory(problem);
    return artwork_attach(composition, memcpy(copy, bytes, size), size, problem);
}

struct composition *parcel_read(const uint8_t *bytes, size_t size, const struct settings *settings,
                                struct problem *problem)
{
    struct parcel_head head;
    const uint8_t *end = bytes + size;
    if (size >= sizeof head)
        memcpy(&head, bytes, sizeof head);
    if (size < sizeof head || !inventory_valid(&head.inventory)) {
        refuse(problem);
        return NULL;
    }
    bytes += sizeof head;

    struct settings whole = *settings;
    struct warnings already_given = {0};
    whole.texts = NULL;
    struct composition *composition =
        read_texts(&head, &bytes, end, &whole, problem)
            ? composition_make(&whole, &head.inventory, &already_given, problem)
            : NULL;
    settings_release(&whole);
    if (!composition || read_artwork(composition, bytes, end - bytes, problem))
        return composition;
    composition_release(composition);
    return NULL;
}
