#include "proto/worker/message.h"

#include "proto/base/text.h"

#include <math.h>
#include <string.h>

/* Far beyond any real frame or sample, and small enough that sums of them cannot overflow. */
#define POSITION_MAX (INT64_C(1) << 60)
#define FRACTION_MAX (INT64_C(1) << 40)

static bool within(int64_t value, int64_t low, int64_t high)
{
    return value >= low && value <= high;
}

/* Looks at the byte, since merely loading a bool that is neither 0 nor 1 is undefined. */
static bool flag_valid(const bool *flag)
{
    return *(const unsigned char *)flag <= 1;
}

static bool fps_valid(struct fraction fps)
{
    return within(fps.denominator, 1, FRACTION_MAX) && fps.numerator <= FRACTION_MAX &&
           within(fps.numerator, fps.denominator, 1000 * fps.denominator);
}

static bool map_valid(const struct channel_map *map)
{
    return memchr(map->letters, '\0', sizeof map->letters) &&
           map->letters[strspn(map->letters, "xyzrgb-")] == '\0';
}

static bool triangle_valid(const struct triangle *triangle)
{
    for (int i = 0; i < 3; i++)
        if (!isfinite(triangle->corners[i][0]) || !isfinite(triangle->corners[i][1]))
            return false;
    return true;
}

static bool settings_valid(const struct settings *settings)
{
    bool valid = fps_valid(settings->fps) && map_valid(&settings->map) &&
                 triangle_valid(&settings->triangle) && flag_valid(&settings->color.transparent) &&
                 flag_valid(&settings->color.follows_pitch) &&
                 flag_valid(&settings->background.transparent) && settings->scale > 0 &&
                 isfinite(settings->scale) && within(settings->crf, CRF_AUTO, CRF_MAX);
#define WHOLE(name, initial, low, high, ...) valid &= within(settings->name, low, high);
#define REAL(name, initial, low, high, ...)                                                        \
    valid &= settings->name >= (low) && settings->name <= (high);
#define FLAG(name, ...) valid &= flag_valid(&settings->name);
#define CHOICE(name, initial, applies, help, options)                                              \
    valid &= within(settings->name, 0, sizeof(options) - 2);
#define OPTION(...) "." /* a letter for each, to count them */
#define CUSTOM(...)
#include "proto/settings/table.h"
    return valid;
}

static bool drawing_valid(const struct drawing *drawing, bool has_composition)
{
    if (!settings_valid(&drawing->settings) || !within(drawing->encoding, 0, FRAME_H264))
        return false;
    struct audio_format audio = drawing->audio;
    if (audio.rate == 0 && audio.channels == 0)
        return has_composition || drawing->settings.scene != SCENE_SCOPE;
    return audio.rate > 0 && within(audio.channels, 1, CHANNELS_MAX);
}

static bool span_valid(struct span span)
{
    return within(span.first, 0, POSITION_MAX) && within(span.count, 0, POSITION_MAX);
}

static bool region_valid(struct region region, uint64_t shared_size)
{
    return region.offset % sizeof(float) == 0 && region.offset <= shared_size &&
           region.size <= shared_size - region.offset;
}

static bool draw_valid(const struct draw_order *draw, uint64_t shared_size)
{
    for (int i = 0; i < SOURCES_MAX; i++)
        if (!span_valid(draw->windows[i]))
            return false;
    return within(draw->action, 0, BATCH_DEVELOP) && span_valid(draw->frames) &&
           within(draw->frames.count, 1, BATCH_MAX_FRAMES) && draw->beam_is_off <= 1 &&
           region_valid(draw->samples, shared_size) && region_valid(draw->output, shared_size);
}

int draw_order_frames_given(const struct draw_order *draw)
{
    return draw->action == BATCH_SHOW ? (int)draw->frames.count : draw->action == BATCH_DEVELOP;
}

bool order_parse(const void *bytes, size_t size, uint64_t shared_size, struct order *order)
{
    if (size != sizeof *order)
        return false;
    memcpy(order, bytes, size);

    switch (order->kind) {
    case ORDER_START:
        return within(order->options.backend, 0, BACKEND_CPU) && order->options.device >= 0 &&
               order->options.threads >= 1;
    case ORDER_OPEN:
    case ORDER_CHANGE:
        order->drawing.settings.texts = NULL;
        order->drawing.composition = NULL;
        order->drawing.motion = NULL;
        order->drawing.frame_side = 0;
        return drawing_valid(&order->drawing, order->parcel.size > 0) &&
               region_valid(order->parcel, shared_size);
    case ORDER_DRAW:
        return draw_valid(&order->draw, shared_size);
    case ORDER_CLOSE:
        return true;
    }
    return false;
}

/* Makes the text safe to quote, if it ends within its array. */
static bool take_text(char *text, size_t size)
{
    if (!memchr(text, '\0', size))
        return false;
    text_clean(text);
    return true;
}

static bool take_problem(struct problem *problem)
{
    return within(problem->kind, PROBLEM_NONE + 1, PROBLEM_KIND_COUNT - 1) &&
           take_text(problem->field, sizeof problem->field) &&
           take_text(problem->detail, sizeof problem->detail);
}

static bool take_engine(struct engine_info *engine)
{
    return within(engine->backend, BACKEND_CUDA, BACKEND_CPU) && engine->threads >= 0 &&
           take_text(engine->device, sizeof engine->device) &&
           take_text(engine->fallback_reason, sizeof engine->fallback_reason);
}

uint64_t drawn_size(const struct drawn *drawn)
{
    uint64_t size = 0;
    for (int i = 0; i < drawn->frame_count; i++)
        size += drawn->frame_size[i];
    return size;
}

static bool drawn_valid(const struct drawn *drawn, const struct draw_order *draw)
{
    return drawn->frame_count == draw_order_frames_given(draw) &&
           drawn_size(drawn) <= draw->output.size && isfinite(drawn->seconds) &&
           drawn->seconds >= 0;
}

bool worker_reply_parse(const void *bytes, size_t size, const struct order *order,
                        struct worker_reply *reply)
{
    if (size != sizeof *reply)
        return false;
    memcpy(reply, bytes, size);

    switch (reply->kind) {
    case REPLY_FAILED:
        return take_problem(&reply->problem);
    case REPLY_STARTED:
        return order->kind == ORDER_START && take_engine(&reply->engine);
    case REPLY_DRAWN:
        return order->kind == ORDER_DRAW && drawn_valid(&reply->drawn, &order->draw);
    case REPLY_DONE:
        return order->kind != ORDER_START && order->kind != ORDER_DRAW;
    }
    return false;
}
