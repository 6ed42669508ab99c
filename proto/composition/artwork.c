#include "proto/composition/artwork.h"

#include "proto/composition/composition.h"
#include "proto/composition/stamp.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Checking. `room` is the part of the block before its table. */

static bool lies_within(uint64_t offset, uint64_t size, uint64_t room)
{
    return offset % ARTWORK_ALIGNMENT == 0 && offset <= room && size <= room - offset;
}

static bool is_flag(const bool *flag)
{
    return *(const uint8_t *)flag <= 1;
}

static bool is_in_frame(struct rect box, const struct settings *frame)
{
    return box.left >= 0 && box.top >= 0 && box.width > 0 && box.height > 0 &&
           box.width <= frame->width - box.left && box.height <= frame->height - box.top;
}

static bool has_sound_imprints(const struct sprite *sprite, const uint8_t *bytes, uint64_t room)
{
    const struct imprint *imprints = (const struct imprint *)(bytes + sprite->offset);
    uint64_t pixels = 0;
    for (size_t i = 0; i < sprite->size / sizeof *imprints; i++) {
        if (!lies_within(imprints[i].stamp, sizeof(struct stamp), room))
            return false;
        const struct stamp *stamp = (const struct stamp *)(bytes + imprints[i].stamp);
        if ((stamp->channels != 1 && stamp->channels != 4) ||
            !lies_within(imprints[i].stamp, sizeof *stamp + stamp_rows_size(stamp), room))
            return false;
        pixels += (uint64_t)MAX(stamp->width, 1) * stamp->height;
    }
    return sprite->size % sizeof *imprints == 0 && pixels <= IMPRINTED_PIXELS_MAX;
}

static bool is_sound(const struct sprite *sprite, const struct composition *composition,
                     const uint8_t *bytes, uint64_t room)
{
    if (sprite->layer < 0 || sprite->layer >= composition->layer_count ||
        !layer_has_artwork(&composition->layers[sprite->layer]) ||
        !is_in_frame(sprite->box, &composition->settings) || sprite->frames.first < 0 ||
        sprite->frames.count <= 0 || sprite->frames.count > INT64_MAX - sprite->frames.first ||
        !is_flag(&sprite->is_opaque) || !is_flag(&sprite->is_stamped) ||
        !lies_within(sprite->offset, sprite->size, room))
        return false;
    if (sprite->is_stamped)
        return !sprite->is_opaque && has_sound_imprints(sprite, bytes, room);
    return sprite->size == (uint64_t)sprite->box.width * sprite->box.height * 4;
}

static bool follows(const struct sprite *sprite, const struct sprite *last)
{
    return sprite->offset >= last->offset + last->size &&
           (sprite->layer == last->layer ? sprite->frames.first >= span_end(last->frames)
                                         : sprite->layer > last->layer);
}

static bool read_table(struct artwork *artwork, const struct composition *composition)
{
    uint64_t count;
    if (artwork->size < sizeof count || artwork->size > ARTWORK_BYTES_MAX ||
        artwork->size % ARTWORK_ALIGNMENT)
        return false;
    uint64_t room = artwork->size - sizeof count;
    memcpy(&count, artwork->bytes + room, sizeof count);
    if (count > room / sizeof(struct sprite))
        return false;
    room -= count * sizeof(struct sprite);
    const struct sprite *sprites = (const struct sprite *)(artwork->bytes + room);
    for (uint64_t i = 0; i < count; i++)
        if (!is_sound(&sprites[i], composition, artwork->bytes, room) ||
            (i > 0 && !follows(&sprites[i], &sprites[i - 1])))
            return false;
    artwork->sprites = sprites;
    artwork->sprite_count = (int)count;
    return true;
}

bool artwork_attach(struct composition *composition, uint8_t *bytes, size_t size,
                    struct problem *problem)
{
    struct artwork artwork = {.bytes = bytes, .size = size};
    if (!read_table(&artwork, composition)) {
        free(bytes);
        return problem_set(problem, PROBLEM_INTERNAL, NULL,
                           "the pictures and text that were made do not fit the request's layers");
    }
    free(composition->artwork.bytes);
    composition->artwork = artwork;
    return true;
}

/* Unpacking */

/* Two codes at once, at bits 0 and 16, each times share / 255 and rounded. */
static inline uint32_t scale_pair(uint32_t pair, uint32_t share)
{
    uint32_t product = (pair & 0xff00ff) * share + 0x800080;
    return (product + (product >> 8 & 0xff00ff)) >> 8 & 0xff00ff;
}

static inline uint32_t scale_pixel(uint32_t pixel, uint32_t share)
{
    return scale_pair(pixel, share) | scale_pair(pixel >> 8, share) << 8;
}

static inline void lay_over(uint8_t *target, uint32_t pixel, uint32_t alpha)
{
    uint32_t behind;
    memcpy(&behind, target, 4);
    pixel += scale_pixel(behind, 255 - alpha);
    memcpy(target, &pixel, 4);
}

static void imprint_row(uint8_t *restrict target, const uint8_t *restrict row, int width,
                        const struct stamp *stamp)
{
    uint32_t pixel;
    if (stamp->channels == 4) {
        for (int x = 0; x < width; x++) {
            memcpy(&pixel, row + 4 * x, 4);
            lay_over(target + 4 * x, pixel, row[4 * x + 3]);
        }
        return;
    }
    memcpy(&pixel, (uint8_t[]){stamp->rgb[0], stamp->rgb[1], stamp->rgb[2], 255}, 4);
#pragma omp simd
    for (int x = 0; x < width; x++)
        lay_over(target + 4 * x, scale_pixel(pixel, row[x]), row[x]);
}

static void imprint(const uint8_t *bytes, struct imprint at, struct rect box, uint8_t *pixels)
{
    const struct stamp *stamp = (const struct stamp *)(bytes + at.stamp);
    const uint8_t *rows = (const uint8_t *)(stamp + 1);
    int left = MAX(at.left, box.left), right = MIN(at.left + stamp->width, box.left + box.width);
    int top = MAX(at.top, box.top), bottom = MIN(at.top + stamp->height, box.top + box.height);
    for (int y = top; y < bottom && left < right; y++)
        imprint_row(pixels + ((size_t)(y - box.top) * box.width + (left - box.left)) * 4,
                    rows +
                        ((size_t)(y - at.top) * stamp->width + (left - at.left)) * stamp->channels,
                    right - left, stamp);
}

bool sprite_unpack(const struct artwork *artwork, const struct sprite *sprite, uint8_t *pixels)
{
    const uint8_t *bytes = artwork->bytes + sprite->offset;
    if (!sprite->is_stamped) {
        memcpy(pixels, bytes, sprite->size);
        return true;
    }
    memset(pixels, 0, (size_t)sprite->box.width * sprite->box.height * 4);
    for (size_t i = 0; i < sprite->size / sizeof(struct imprint); i++)
        imprint(artwork->bytes, ((const struct imprint *)bytes)[i], sprite->box, pixels);
    return true;
}
