/* WebP. libwebp compresses each frame's box as a picture of its own, and its chunks become one
 * frame of the animation. A result of one frame is that picture, which more programs can read. */
#include "daemon/output/animation/animation.h"

#include <stdlib.h>
#include <string.h>
#include <webp/encode.h>

enum {
    CHUNK_HEAD_SIZE = 8,
    RIFF_SIZE = 12,
    VP8X_SIZE = 10,
    ANIM_SIZE = 6,
    ANMF_SIZE = 16,
    HEADS_SIZE = RIFF_SIZE + 3 * CHUNK_HEAD_SIZE + VP8X_SIZE + ANIM_SIZE + ANMF_SIZE,

    IS_ANIMATED = 0x02,
    HAS_ALPHA = 0x10,
    REPLACES_PIXELS = 0x02,

    MACROBLOCK_SIDE = 16,
};

/* Boxes follow the macroblocks, so what stands still is coded alike from frame to frame. */
static struct change_rules rules(const struct settings *settings)
{
    (void)settings;
    return (struct change_rules){.grid = MACROBLOCK_SIDE};
}

/* Lossy WebP has colour at half the resolution; the sharp conversion keeps thin lines bright. */
static void configure(WebPConfig *config, enum quality_choice quality)
{
    config->lossless = quality == QUALITY_BEST;
    config->quality = quality == QUALITY_DRAFT ? 75 : quality == QUALITY_GOOD ? 90 : 25;
    config->method = quality == QUALITY_GOOD ? 2 : 1;
    config->use_sharp_yuv = quality == QUALITY_GOOD;
}

static int goes_on(int percent, const WebPPicture *picture)
{
    (void)percent;
    const struct animation_frame *frame = picture->user_data;
    return !*frame->cancelled;
}

static bool compress(struct animation_frame *frame, WebPMemoryWriter *file, struct problem *problem)
{
    WebPConfig config;
    WebPPicture picture;
    if (!WebPConfigInit(&config) || !WebPPictureInit(&picture))
        return problem_set(problem, PROBLEM_INTERNAL, NULL, "libwebp is of the wrong version");
    configure(&config, frame->settings->quality);
    picture.use_argb = true;
    picture.width = frame->change.box.width;
    picture.height = frame->change.box.height;
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = file;
    picture.progress_hook = goes_on;
    picture.user_data = frame;
    bool done = WebPPictureImportRGBA(&picture, frame->change.pixels, 4 * picture.width) &&
                WebPEncode(&config, &picture);
    WebPEncodingError error = picture.error_code;
    WebPPictureFree(&picture);
    if (error == VP8_ENC_ERROR_PARTITION0_OVERFLOW || error == VP8_ENC_ERROR_PARTITION_OVERFLOW)
        return problem_set(problem, PROBLEM_TOO_LARGE, "format",
                           "a frame has more detail than a lossy webp can hold; use a smaller "
                           "picture, or quality=best");
    return done || problem_no_memory(problem);
}

static uint8_t *put_chunk_head(uint8_t *at, const char *name, size_t size)
{
    return animation_put(mempcpy(at, name, 4), 4, size);
}

static uint8_t *put_beginning(uint8_t *at, const struct settings *settings)
{
    const struct color *behind = &settings->background;
    at = mempcpy(put_chunk_head(at, "RIFF", 0), "WEBP", 4);
    at = put_chunk_head(at, "VP8X", VP8X_SIZE);
    at = animation_put(at, 4, IS_ANIMATED | (behind->transparent ? HAS_ALPHA : 0));
    at = animation_put(at, 3, settings->width - 1);
    at = animation_put(at, 3, settings->height - 1);
    at = put_chunk_head(at, "ANIM", ANIM_SIZE);
    uint8_t bgra[] = {behind->rgb[2], behind->rgb[1], behind->rgb[0],
                      behind->transparent ? 0 : 255};
    return animation_put(mempcpy(at, bgra, sizeof bgra), 2, 0); /* loops for ever */
}

/* A picture with alpha has a VP8X chunk before those of its pixels. */
static bool wrap(struct animation_frame *frame, const WebPMemoryWriter *file)
{
    bool is_extended = memcmp(file->mem + RIFF_SIZE, "VP8X", 4) == 0;
    size_t skipped = RIFF_SIZE + (is_extended ? CHUNK_HEAD_SIZE + VP8X_SIZE : 0);
    size_t size = file->size - skipped;
    uint8_t *at = frame->bytes = malloc(HEADS_SIZE + size);
    if (!at)
        return false;
    if (frame->number == 0)
        at = put_beginning(at, frame->settings);

    struct rect box = frame->change.box;
    const int fields[] = {box.left / 2, box.top / 2, box.width - 1, box.height - 1,
                          animation_delay(frame, 1000)};
    at = put_chunk_head(at, "ANMF", ANMF_SIZE + size);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        at = animation_put(at, 3, fields[i]);
    *at++ = REPLACES_PIXELS;
    frame->size = (uint8_t *)mempcpy(at, file->mem + skipped, size) - frame->bytes;
    return true;
}

static bool copy(struct animation_frame *frame, const WebPMemoryWriter *file)
{
    frame->size = file->size;
    frame->bytes = malloc(file->size);
    return frame->bytes && memcpy(frame->bytes, file->mem, file->size);
}

static bool encode(struct animation_frame *frame, struct problem *problem)
{
    WebPMemoryWriter file;
    WebPMemoryWriterInit(&file);
    bool done = compress(frame, &file, problem) &&
                ((frame->count == 1 ? copy : wrap)(frame, &file) || problem_no_memory(problem));
    WebPMemoryWriterClear(&file);
    return done;
}

static bool make_head(int64_t size, uint8_t head[SPOOL_HEAD_SIZE], struct problem *problem)
{
    put_chunk_head(head, "RIFF", size - CHUNK_HEAD_SIZE);
    return size < UINT32_MAX ||
           problem_set(problem, PROBLEM_TOO_LARGE, "format",
                       "the result has passed 4 GiB, which is all that a webp can hold; use a "
                       "shorter duration or a smaller picture");
}

static const struct animator WEBP = {rules, encode, .bytes_a_pixel = 32, make_head};

static bool prepare(const struct resources *resources, struct work_spec *spec,
                    struct problem *problem)
{
    (void)problem;
    animation_prepare(&WEBP, resources, spec);
    return true;
}

static struct stream *open_webp(const struct mux_request *request, struct problem *problem)
{
    return animation_open(&WEBP, request, problem);
}

const struct muxer WEBP_MUXER = {.open = open_webp, .prepare = prepare};
