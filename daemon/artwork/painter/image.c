/* An image layer: its picture, fitted to its box and styled. */
#include "daemon/artwork/painter/decode.h"
#include "daemon/artwork/painter/painter.h"

#include <math.h>
#include <sys/param.h>

/* At a size that serves every layer which shows it, so that a layer's pixels do not depend on
 * whether the picture was still at hand. */
static bool decode_for(struct painter *painter, const struct ordered_layer *layer,
                       struct problem *problem)
{
    if (painter->decoded.pixels && painter->decoded_offset == layer->offset && layer->size > 0)
        return true;
    picture_free(&painter->decoded);
    struct decoding decoding = {
        .bytes = layer_content(painter, layer), .size = layer->size, .problem = problem};
    for (int i = 0; i < painter->order->layer_count; i++) {
        const struct ordered_layer *other = &painter->order->layers[i];
        if (other->type != LAYER_IMAGE || other->offset != layer->offset)
            continue;
        double detail = 1 / fmax(other->image.blur / 2, 1);
        decoding.least_width = MAX(decoding.least_width, (int)ceil(other->box.width * detail));
        decoding.least_height = MAX(decoding.least_height, (int)ceil(other->box.height * detail));
    }
    bool decoded = decode_picture(&decoding);
    painter->decoded = decoding.picture;
    painter->decoded_offset = layer->offset;
    return decoded;
}

/* The middle of the picture, in the shape of the box. */
static struct area part_that_covers(const struct picture *picture, struct rect box)
{
    double step = fmin((double)picture->width / box.width, (double)picture->height / box.height);
    double width = box.width * step, height = box.height * step;
    return (struct area){(picture->width - width) / 2, (picture->height - height) / 2, width,
                         height};
}

/* The middle of the box, in the shape of the picture. */
static struct rect box_that_contains(const struct picture *picture, struct rect box)
{
    double scale = fmin((double)box.width / picture->width, (double)box.height / picture->height);
    int width = MAX(1, (int)lround(picture->width * scale));
    int height = MAX(1, (int)lround(picture->height * scale));
    return (struct rect){box.left + (box.width - width) / 2, box.top + (box.height - height) / 2,
                         width, height};
}

static void dim(struct picture *picture, double share)
{
    uint8_t dimmed[256];
    for (int code = 0; code < 256; code++)
        dimmed[code] = (uint8_t)lround(code * (1 - share));
    uint8_t *end = picture->pixels + 4 * picture_pixel_count(picture);
    for (uint8_t *pixel = picture->pixels; pixel < end; pixel += 4) {
        pixel[0] = dimmed[pixel[0]];
        pixel[1] = dimmed[pixel[1]];
        pixel[2] = dimmed[pixel[2]];
    }
}

/* How far a pixel's middle lies past the centre of its corner's circle, along one axis. */
static double past_center(int at, int size, double radius)
{
    return radius - (MIN(at, size - 1 - at) + 0.5);
}

static void round_corners(struct picture *picture, double radius)
{
    radius = fmin(radius, MIN(picture->width, picture->height) / 2.0);
    for (int y = 0; y < picture->height; y++) {
        double dy = past_center(y, picture->height, radius);
        for (int x = 0; dy >= 0 && x < picture->width; x++) {
            double dx = past_center(x, picture->width, radius);
            double kept = dx < 0 ? 1 : radius + 0.5 - sqrt(dx * dx + dy * dy);
            uint8_t *pixel = picture->pixels + ((size_t)y * picture->width + x) * 4;
            for (int i = 0; kept < 1 && i < 4; i++)
                pixel[i] = (uint8_t)lround(pixel[i] * fmax(kept, 0));
        }
    }
}

bool paint_image(struct painter *painter, const struct ordered_layer *layer,
                 struct problem *problem)
{
    if (!decode_for(painter, layer, problem))
        return false;
    const struct picture *decoded = &painter->decoded;
    const struct image_style *style = &layer->image;
    struct rect box = style->contains ? box_that_contains(decoded, layer->box) : layer->box;
    struct area part = style->contains ? (struct area){0, 0, decoded->width, decoded->height}
                                       : part_that_covers(decoded, box);
    struct picture fitted;
    bool painted = picture_make(&fitted, box.width, box.height) &&
                   picture_resample(decoded, part, style->blur, &fitted);
    if (painted) {
        if (style->dim > 0)
            dim(&fitted, style->dim);
        round_corners(&fitted, style->radius);
        struct sprite sprite = {.layer = layer->index, .box = box, .frames = ALL_FRAMES};
        artwork_add_pixels(&painter->writer, sprite, fitted.pixels);
    }
    picture_free(&fitted);
    return painted || problem_no_memory(problem);
}
