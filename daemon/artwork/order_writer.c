#include "daemon/artwork/order_writer.h"

#include "proto/settings/motion.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SIZE = 1 << 20
};

void order_name_layer(const struct composition *composition, const struct layer *layer,
                      struct ordered_layer *ordered)
{
    snprintf(ordered->field, sizeof ordered->field, "%s", layer->origin);
    if (layer->type == LAYER_TEXT) {
        snprintf(ordered->subject, sizeof ordered->subject, "the text of %s", layer->origin);
    } else if (layer->file == FILE_OF_AUDIO) {
        snprintf(ordered->subject, sizeof ordered->subject, "the audio file's cover");
    } else {
        const struct file_entry *file = &composition->inventory.files[layer->file];
        snprintf(ordered->field, sizeof ordered->field, "%s", file->name);
        snprintf(ordered->subject, sizeof ordered->subject, "the %s \"%s\"",
                 layer->type == LAYER_IMAGE ? "picture" : "caption file",
                 *file->label ? file->label : file->name);
    }
}

static void describe_text(const struct composition *composition, const struct layer *layer,
                          struct ordered_layer *ordered)
{
    const char *font = layer->text.font ? layer->text.font : "";
    const char *requests_font = settings_text(&composition->settings, "font");
    if (requests_font && strcmp(font, requests_font) == 0)
        snprintf(ordered->font_field, sizeof ordered->font_field, "font");
    else
        snprintf(ordered->font_field, sizeof ordered->font_field, "%.50s.font", layer->origin);
    snprintf(ordered->font, sizeof ordered->font, "%s", font);
    ordered->text = layer->text;
    ordered->text.text = ordered->text.font = NULL;
    if (motion_moves(layer->drawing.motion, ROW_color))
        memset(ordered->rgb, 255, sizeof ordered->rgb);
    else
        memcpy(ordered->rgb, layer->drawing.settings.color.rgb, sizeof ordered->rgb);
}

/* A layer's text or file: one of the two pointers is set. */
struct content {
    const void *bytes;
    struct upload *upload;
    uint64_t size;
};

static bool find_content(const struct artwork_request *request, const struct growing_bytes *cover,
                         const struct ordered_layer *ordered, struct content *content,
                         struct problem *problem)
{
    const struct layer *layer = &request->composition->layers[ordered->index];
    if (layer->type == LAYER_TEXT) {
        *content = (struct content){.bytes = layer->text.text, .size = strlen(layer->text.text)};
        return true;
    }
    if (layer->file == FILE_OF_AUDIO) {
        *content = (struct content){.bytes = cover->bytes, .size = cover->size};
        return true;
    }
    struct upload *upload = request->files[layer->file];
    if (!upload_load(upload, problem))
        return false;
    *content = (struct content){.upload = upload, .size = upload_size(upload)};
    int most = layer->type == LAYER_IMAGE ? PICTURE_BYTES_MAX : CAPTIONS_BYTES_MAX;
    return content->size <= (uint64_t)most ||
           problem_set(problem, PROBLEM_TOO_LARGE, ordered->field,
                       "%s is larger than the limit of %d MiB", ordered->subject, most >> 20);
}

static bool copy_upload(const struct content *content, struct upload *file, struct problem *problem)
{
    char *block = malloc(BLOCK_SIZE);
    bool copied = block || problem_no_memory(problem);
    for (uint64_t at = 0; copied && at < content->size; at += BLOCK_SIZE) {
        ssize_t got = upload_read(content->upload, (int64_t)at, block, BLOCK_SIZE);
        copied = upload_is_intact(content->upload, problem) &&
                 (got == earlier(BLOCK_SIZE, (int64_t)(content->size - at)) ||
                  problem_set(problem, PROBLEM_SYSTEM, NULL, "a stored file has lost its end")) &&
                 upload_append(file, block, got, problem);
    }
    free(block);
    return copied;
}

/* The first of the order's layers that has the same file as layer `number`, which may be itself. */
static int first_with_file(const struct order *order, const struct layer *layers, int number)
{
    const struct layer *own = &layers[order->layers[number].index];
    for (int i = 0; own->type != LAYER_TEXT && i < number; i++) {
        const struct layer *other = &layers[order->layers[i].index];
        if (other->type == own->type && other->file == own->file)
            return i;
    }
    return number;
}

static void list_layers(const struct artwork_request *request, struct order *order)
{
    const struct composition *composition = request->composition;
    order->version = ORDER_VERSION;
    order->width = composition->settings.width;
    order->height = composition->settings.height;
    order->fps = composition->settings.fps;
    order->frames.first = request->frames.first;
    order->frames.count = earlier(request->frames.count, INT64_MAX - request->frames.first);
    for (int i = 0; i < composition->layer_count; i++) {
        const struct layer *layer = &composition->layers[i];
        if (!layer_has_artwork(layer))
            continue;
        struct ordered_layer *ordered = &order->layers[order->layer_count++];
        ordered->type = layer->type;
        ordered->index = i;
        ordered->box = layer->box;
        order_name_layer(composition, layer, ordered);
        if (layer->type == LAYER_IMAGE)
            ordered->image = layer->image;
        else
            describe_text(composition, layer, ordered);
    }
}

static bool write_order(const struct artwork_request *request, const struct growing_bytes *cover,
                        struct order *order, struct upload *file, struct problem *problem)
{
    struct content contents[LAYERS_MAX];
    int content_count = 0;
    size_t head_size = sizeof *order + order->layer_count * sizeof *order->layers;
    uint64_t end = head_size;
    for (int i = 0; i < order->layer_count; i++) {
        struct ordered_layer *ordered = &order->layers[i];
        int first = first_with_file(order, request->composition->layers, i);
        if (first == i) {
            if (!find_content(request, cover, ordered, &contents[content_count], problem))
                return false;
            ordered->offset = end;
            ordered->size = contents[content_count++].size;
            end += ordered->size;
        }
        ordered->offset = order->layers[first].offset;
        ordered->size = order->layers[first].size;
    }
    bool written = upload_append(file, order, head_size, problem);
    for (const struct content *at = contents; written && at < contents + content_count; at++)
        if (at->size > 0)
            written = at->upload ? copy_upload(at, file, problem)
                                 : upload_append(file, at->bytes, at->size, problem);
    return written;
}

bool order_write(const struct artwork_request *request, const struct growing_bytes *cover,
                 struct upload *file, struct problem *problem)
{
    struct order *order =
        calloc(1, sizeof *order + request->composition->layer_count * sizeof *order->layers);
    if (!order)
        return problem_no_memory(problem);
    list_layers(request, order);
    bool written = write_order(request, cover, order, file, problem);
    free(order);
    return written;
}
