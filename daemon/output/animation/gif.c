/* GIF, through giflib. Each frame paints only the pixels that changed, from a palette of its own,
 * so what stands still does not shimmer, and a trace has all the colours to itself. */
#include "daemon/output/animation/animation.h"
#include "daemon/output/animation/quantize.h"

#include <gif_lib.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEADS_SIZE = 128 + 3 * COLORS_MAX,
    LEAST_ALPHA = 96, /* of a pixel that is shown. It is under a half, so that thin lines hold */
};

/* By enum quality_choice. */
static const struct {
    int tolerance;
    float dither;
} QUALITIES[] = {{6, 0.5f}, {2, 0.8f}, {0, 0.9f}};

/* Nothing can be made transparent again, except by clearing the last frame's box. */
static struct change_rules rules(const struct settings *settings)
{
    return (struct change_rules){.tolerance = QUALITIES[settings->quality].tolerance,
                                 .grid = 1,
                                 .keeps = true,
                                 .starts_clear = settings->background.transparent};
}

struct sink {
    uint8_t *at, *end;
    bool is_full;
};

static int write_bytes(GifFileType *file, const GifByteType *bytes, int size)
{
    struct sink *sink = file->UserData;
    sink->is_full |= size > sink->end - sink->at;
    if (sink->is_full)
        return 0;
    sink->at = mempcpy(sink->at, bytes, size);
    return size;
}

static bool put_beginning(GifFileType *file, const struct animation_frame *frame)
{
    static const char LOOPING[] = "NETSCAPE2.0";
    static const uint8_t FOR_EVER[] = {1, 0, 0};
    EGifSetGifVersion(file, true);
    if (!EGifPutScreenDesc(file, frame->settings->width, frame->settings->height, 8, 0, NULL))
        return false;
    return frame->count == 1 || (EGifPutExtensionLeader(file, APPLICATION_EXT_FUNC_CODE) &&
                                 EGifPutExtensionBlock(file, (int)strlen(LOOPING), LOOPING) &&
                                 EGifPutExtensionBlock(file, sizeof FOR_EVER, FOR_EVER) &&
                                 EGifPutExtensionTrailer(file));
}

static bool put_picture(GifFileType *file, const struct animation_frame *frame,
                        struct color_table *table, uint8_t *indices)
{
    GraphicsControlBlock control = {
        .DisposalMode =
            frame->settings->background.transparent ? DISPOSE_BACKGROUND : DISPOSE_DO_NOT,
        .DelayTime = animation_delay(frame, 100),
        .TransparentColor = table->has_clear ? 0 : NO_TRANSPARENT_COLOR,
    };
    GifByteType extension[4];
    int size = (int)EGifGCBToExtension(&control, extension), depth = GifBitSize(table->size);
    ColorMapObject colors = {1 << depth, depth, false, (GifColorType *)table->rgb};
    struct rect box = frame->change.box;
    return EGifPutExtension(file, GRAPHICS_EXT_FUNC_CODE, size, extension) &&
           EGifPutImageDesc(file, box.left, box.top, box.width, box.height, false, &colors) &&
           EGifPutLine(file, indices, box.width * box.height);
}

/* Each frame has a writer of its own, so that frames can be compressed side by side. */
static bool write_frame(struct animation_frame *frame, struct color_table *table, uint8_t *indices,
                        size_t room)
{
    struct sink sink = {frame->bytes, frame->bytes + room, false};
    GifFileType *file = EGifOpen(&sink, write_bytes, NULL);
    if (!file)
        return false;
    bool done = (frame->number > 0 || put_beginning(file, frame)) &&
                put_picture(file, frame, table, indices);
    uint8_t *before_trailer = sink.at;
    EGifCloseFile(file, NULL);
    frame->size = (frame->number + 1 == frame->count ? sink.at : before_trailer) - frame->bytes;
    return done && !sink.is_full;
}

static bool encode(struct animation_frame *frame, struct problem *problem)
{
    struct change *change = &frame->change;
    size_t count = (size_t)change->box.width * change->box.height;
    if (frame->settings->background.transparent)
        for (uint8_t *alpha = change->pixels + 3; alpha < change->pixels + 4 * count; alpha += 4)
            *alpha = *alpha < LEAST_ALPHA ? 0 : 255;

    size_t room = HEADS_SIZE + count * 13 / 8; /* at worst, a code of 12 bits for each pixel */
    struct color_table table;
    uint8_t *indices = malloc(count);
    frame->bytes = malloc(room);
    bool done = indices && frame->bytes &&
                quantize(change, QUALITIES[frame->settings->quality].dither, &table, indices) &&
                write_frame(frame, &table, indices, room);
    free(indices);
    return done || problem_no_memory(problem);
}

static const struct animator GIF = {rules, encode, .bytes_a_pixel = 4};

static bool prepare(const struct resources *resources, struct work_spec *spec,
                    struct problem *problem)
{
    (void)problem;
    animation_prepare(&GIF, resources, spec);
    return true;
}

static struct stream *open_gif(const struct mux_request *request, struct problem *problem)
{
    return animation_open(&GIF, request, problem);
}

const struct muxer GIF_MUXER = {.open = open_gif, .prepare = prepare};
