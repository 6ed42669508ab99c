#include "daemon/output/animation/changes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The columns and rows in which something changed. */
struct extent {
    int left, top, right, bottom;
};

/* A pixel that has come to rest is put right, so that a fading glow leaves no ghost behind. */
static bool is_stale(const struct changes *changes, const uint8_t *frame, size_t at)
{
    int lag = 0, movement = 0;
    for (size_t i = at; i < at + changes->pixel_bytes; i++) {
        lag = MAX(lag, abs(frame[i] - changes->painted[i]));
        movement |= frame[i] ^ changes->previous[i];
    }
    return lag > (movement ? changes->rules.tolerance : 0);
}

/* Writes a row of the frame as RGBA, in which `keeps` hides what need not be painted. */
static void compare_row(struct changes *changes, const uint8_t *frame, int y, bool is_first,
                        uint8_t *row, struct extent *extent)
{
    const struct change_rules *rules = &changes->rules;
    int size = changes->pixel_bytes;
    size_t start = (size_t)y * changes->width * size;
    for (int x = 0; x < changes->width; x++, row += 4) {
        size_t at = start + (size_t)x * size;
        for (int i = 0; i < 4; i++)
            row[i] = i < size ? frame[at + i] : 255;
        if (is_first || (rules->starts_clear ? row[3] > 0 : is_stale(changes, frame, at))) {
            *extent = (struct extent){MIN(extent->left, x), MIN(extent->top, y),
                                      MAX(extent->right, x + 1), y + 1};
            for (int i = 0; i < size; i++)
                changes->painted[at + i] = row[i];
        } else if (rules->keeps) {
            row[3] = 0;
        }
    }
    memcpy(changes->previous + start, frame + start, (size_t)changes->width * size);
}

/* A frame in which nothing changed still has to be there, and gets a corner. */
static struct rect box_around(const struct changes *changes, struct extent extent)
{
    if (extent.right == 0)
        extent = (struct extent){0, 0, 1, 1};
    int grid = changes->rules.grid;
    int left = extent.left / grid * grid, top = extent.top / grid * grid;
    return (struct rect){left, top, MIN(roundup(extent.right, grid), changes->width) - left,
                         MIN(roundup(extent.bottom, grid), changes->height) - top};
}

bool changes_find(struct changes *changes, const uint8_t *frame, struct change *change,
                  const atomic_bool *cancelled)
{
    bool is_first = !changes->painted;
    if (is_first) {
        size_t size = (size_t)changes->width * changes->height * changes->pixel_bytes;
        changes->painted = malloc(size);
        changes->previous = malloc(size);
    }
    if (!changes->painted || !changes->previous)
        return false;

    size_t pitch = (size_t)changes->width * 4;
    struct extent extent = {changes->width, changes->height, 0, 0};
    for (int y = 0; y < changes->height; y++) {
        if (*cancelled)
            return false;
        compare_row(changes, frame, y, is_first, change->pixels + y * pitch, &extent);
    }

    struct rect box = change->box = box_around(changes, extent);
    for (int y = 0; y < box.height; y++)
        memmove(change->pixels + (size_t)y * box.width * 4,
                change->pixels + (box.top + y) * pitch + (size_t)box.left * 4,
                (size_t)box.width * 4);
    return true;
}

void changes_free(struct changes *changes)
{
    free(changes->painted);
    free(changes->previous);
}
