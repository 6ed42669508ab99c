#include "tests/picture/layers/piece.h"

#include "proto/composition/artwork_writer.h"
#include "proto/settings/motion.h"
#include "tests/laws/query.h"

#include <stdio.h>
#include <string.h>

static void add_file(struct inventory *inventory, const char *name)
{
    struct file_entry *file = &inventory->files[inventory->file_count++];
    snprintf(file->name, sizeof file->name, "%s", name);
}

static void add_pattern(struct artwork_writer *writer, struct sprite sprite, bool is_opaque,
                        int seed)
{
    int width = sprite.box.width, count = width * sprite.box.height;
    uint8_t *pixels = lasting_alloc((size_t)count * 4);
    for (int i = 0; i < count; i++) {
        int x = i % width, y = i / width;
        int alpha = is_opaque ? 255 : x / 40 % 2 ? 0 : (7 * x + 13 * y + seed) % 256;
        for (int c = 0; c < 3; c++)
            pixels[4 * i + c] = (uint8_t)(alpha * signal_random(seed + c, x / 3 + 1000 * (y / 2)));
        pixels[4 * i + 3] = (uint8_t)alpha;
    }
    artwork_add_pixels(writer, sprite, pixels);
}

/* Two soft patches, which overlap. */
static void add_letters(struct artwork_writer *writer, struct sprite sprite,
                        const struct layer *layer)
{
    enum {
        WIDTH = 37,
        HEIGHT = 11
    };
    uint8_t cover[WIDTH * HEIGHT];
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        cover[i] = (uint8_t)(i % WIDTH * 255 / (WIDTH - 1));
    struct stamp stamp = {WIDTH, HEIGHT, 1, {255, 255, 255}};
    if (!motion_moves(layer->drawing.motion, ROW_color))
        memcpy(stamp.rgb, layer->drawing.settings.color.rgb, sizeof stamp.rgb);
    uint32_t made = artwork_add_stamp(writer, stamp, cover);
    int16_t left = (int16_t)sprite.box.left, top = (int16_t)sprite.box.top;
    const struct imprint imprints[] = {{made, left, top},
                                       {made, (int16_t)(left + 20), (int16_t)(top + 5)}};
    artwork_add_imprints(writer, sprite, imprints, 2);
}

static void add_captions(struct artwork_writer *writer, struct sprite whole,
                         const struct layer *layer, int64_t frames)
{
    static const struct span STRETCHES[] = {{1, 1}, {2, 3}, {6, 1}};
    for (int i = 0; i / 3 * 7 < frames; i++) {
        struct sprite sprite = whole;
        sprite.frames = STRETCHES[i % 3];
        sprite.frames.first += i / 3 * 7;
        sprite.box.left += i % 4;
        sprite.box.width -= i % 4 + i % 3;
        sprite.box.height -= i % 5;
        if (i % 2)
            add_pattern(writer, sprite, false, i);
        else
            add_letters(writer, sprite, layer);
    }
}

static void attach_artwork(struct composition *composition)
{
    struct artwork_writer writer = {0};
    for (int i = 0; i < composition->layer_count; i++) {
        const struct layer *layer = &composition->layers[i];
        struct sprite sprite = {.layer = i, .box = layer->box, .frames = {0, INT64_MAX}};
        if (layer->type == LAYER_IMAGE)
            add_pattern(&writer, sprite, layer->image.radius == 0, i);
        else if (layer->type == LAYER_TEXT)
            add_letters(&writer, sprite, layer);
        else if (layer->type == LAYER_CAPTIONS)
            add_captions(&writer, sprite, layer, span_end(composition->inventory.result));
    }
    size_t size;
    uint8_t *block = artwork_finish(&writer, &size);
    struct problem problem = {0};
    ck_assert_msg(block && artwork_attach(composition, block, size, &problem), "%s",
                  problem.detail);
}

struct piece *piece_make(const char *query, struct clip sound, const struct clip *stems)
{
    char *typed = lasting_text("%s", query);
    for (char *quote = typed; (quote = strchr(quote, '\''));)
        *quote = '"';
    struct piece *piece = lasting_alloc(sizeof *piece);
    struct inventory *inventory = lasting_alloc(sizeof *inventory);
    int count = 1;
    for (piece->sources[0] = sound; stems && stems[count - 1].format.channels > 0; count++) {
        piece->sources[count] = stems[count - 1];
        add_file(inventory, lasting_text("stem%d", count));
    }
    if (strstr(query, "'art'"))
        add_file(inventory, "art");
    if (strstr(query, "'captions'"))
        add_file(inventory, "captions");

    struct drawing *drawing = &piece->drawing;
    *drawing = (struct drawing){.audio = sound.format, .encoding = FRAME_PNG};
    struct problem problem = {0};
    bool is_read = query_settings(typed, &drawing->settings, &problem) &&
                   composition_assign_files(&drawing->settings, inventory, &problem) &&
                   timing_select(&drawing->settings, sound.count, sound.format.rate,
                                 &inventory->result, &problem);
    ck_assert_msg(is_read, "%s: %s", query, problem.detail);
    inventory->source_count = count;
    for (int i = 0; i < count; i++)
        inventory->sources[i] = piece->sources[i].format;

    drawing->composition = composition_make(&drawing->settings, inventory,
                                            lasting_alloc(sizeof(struct warnings)), &problem);
    ck_assert_msg(drawing->composition, "%s: %s", query, problem.detail);
    attach_artwork(drawing->composition);
    return piece;
}

struct film piece_film(const struct piece *piece)
{
    return rig_film_of(&piece->drawing, piece->sources, BATCH_MAX_FRAMES);
}

struct bytes piece_packets(const struct piece *piece, enum frame_encoding encoding, int count,
                           int batch)
{
    struct drawing drawing = piece->drawing;
    drawing.encoding = encoding;
    struct canvas *canvas = rig_canvas(&drawing);
    struct bytes all = {0};
    for (int first = 0; first < count; first += batch) {
        struct span frames = span_between(first, earlier(first + batch, count));
        struct bytes *packets = rig_batch_of(canvas, &drawing, piece->sources, BATCH_SHOW, frames);
        for (int i = 0; i < frames.count; i++)
            bytes_add(&all, packets[i].data, packets[i].size);
    }
    canvas_close(canvas);
    return all;
}
