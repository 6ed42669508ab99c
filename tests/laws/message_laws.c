#include "tests/laws/laws.h"
#include "tests/laws/messages.h"
#include "tests/laws/query.h"

#include <math.h>
#include <string.h>
#include <unistr.h>

struct order example_order(enum order_kind kind)
{
    struct order order;
    memset(&order, 0, sizeof order);
    order.kind = kind;
    if (kind == ORDER_START) {
        order.options.threads = 2;
    } else if (kind == ORDER_DRAW) {
        order.draw =
            (struct draw_order){BATCH_SHOW, {5, 2}, {0, 16384}, {16384, 900}, {{3992, 1616}}, 0};
    } else if (kind != ORDER_CLOSE) {
        query_settings("map=xy", &order.drawing.settings, &(struct problem){0});
        order.drawing.audio = (struct audio_format){48000, 2};
    }
    return order;
}

struct worker_reply example_reply(enum order_kind kind)
{
    struct worker_reply reply;
    memset(&reply, 0, sizeof reply);
    reply.kind = kind == ORDER_START  ? REPLY_STARTED
                 : kind == ORDER_DRAW ? REPLY_DRAWN
                                      : REPLY_DONE;
    if (kind == ORDER_START)
        reply.engine = (struct engine_info){.backend = BACKEND_CPU, .threads = 2, .device = "CPU"};
    else if (kind == ORDER_DRAW)
        reply.drawn = (struct drawn){2, {400, 500}, {PACKET_KEY, 0}, 0.01};
    return reply;
}

static bool leaves_shared_memory(struct region region)
{
    return (unsigned __int128)region.offset + region.size > EXAMPLE_SHARED_SIZE;
}

static const char *drawing_law_broken(const struct drawing *drawing)
{
    const struct settings *settings = &drawing->settings;
    if (settings->width < 16 || settings->width > 8192 || settings->height < 16 ||
        settings->height > 8192)
        return "a picture's size is out of range";
    if (!isfinite(settings->sigma + settings->tau_ms + settings->glow + settings->intensity))
        return "a setting is not finite";
    if (strnlen(settings->map.letters, sizeof settings->map.letters) > CHANNELS_MAX)
        return "a map has no end";
    if (drawing->audio.channels < 0 || drawing->audio.channels > CHANNELS_MAX)
        return "the channels are out of range";
    if (drawing->composition || drawing->motion || settings->texts)
        return "a pointer has crossed between processes";
    if (drawing->audio.channels > 0 &&
        timing_first_sample(1, drawing->audio.rate, settings->fps) < 1)
        return "time does not advance";
    return NULL;
}

static const char *order_law_broken(const void *bytes, size_t size)
{
    struct order order;
    if (!order_parse(bytes, size, EXAMPLE_SHARED_SIZE, &order))
        return NULL;
    if (order.kind == ORDER_OPEN || order.kind == ORDER_CHANGE)
        return leaves_shared_memory(order.parcel) ? "a parcel leaves the shared memory"
                                                  : drawing_law_broken(&order.drawing);
    if (order.kind != ORDER_DRAW)
        return order.kind == ORDER_START || order.kind == ORDER_CLOSE ? NULL : "no such order";

    if (leaves_shared_memory(order.draw.samples) || leaves_shared_memory(order.draw.output))
        return "a region leaves the shared memory";
    if (order.draw.frames.count < 1 || order.draw.frames.count > BATCH_MAX_FRAMES)
        return "a batch has too few frames or too many";
    return order.draw.frames.first < 0 || order.draw.windows[0].count < 0 ? "a span is negative"
                                                                          : NULL;
}

static bool is_one_line(const char *text, size_t room)
{
    size_t length = strnlen(text, room);
    return length < room && !u8_check((const uint8_t *)text, length) && !strpbrk(text, "\r\n");
}

static const char *reply_law_broken(const void *bytes, size_t size, const struct order *order)
{
    struct worker_reply reply;
    if (!worker_reply_parse(bytes, size, order, &reply))
        return NULL;
    if (reply.kind == REPLY_FAILED)
        return is_one_line(reply.problem.detail, sizeof reply.problem.detail) ? NULL
                                                                              : "a detail is unfit";
    if (reply.kind != example_reply(order->kind).kind)
        return "a reply answers another kind of order";
    if (reply.kind == REPLY_STARTED &&
        !is_one_line(reply.engine.device, sizeof reply.engine.device))
        return "a device's name is unfit";
    if (reply.kind == REPLY_DRAWN &&
        (reply.drawn.frame_count != 2 ||
         (uint64_t)reply.drawn.frame_size[0] + reply.drawn.frame_size[1] > order->draw.output.size))
        return "the frames are not those ordered";
    return NULL;
}

static void edit(void *message, size_t message_size, const uint8_t *edits, size_t size)
{
    for (; size >= 3; edits += 3, size -= 3)
        ((uint8_t *)message)[(edits[0] | edits[1] << 8) % message_size] = edits[2];
}

const char *message_law_broken(const uint8_t *input, size_t size)
{
    if (size == 0)
        return NULL;
    enum order_kind kind = input[0] % (ORDER_CLOSE + 1);
    const struct order asked = example_order(kind);
    struct order order = asked;
    struct worker_reply reply = example_reply(kind);
    edit(&order, sizeof order, input + 1, size - 1);
    edit(&reply, sizeof reply, input + 1, size - 1);

    const char *law = order_law_broken(input, size);
    law = law ? law : reply_law_broken(input, size, &asked);
    law = law ? law : order_law_broken(&order, sizeof order);
    return law ? law : reply_law_broken(&reply, sizeof reply, &asked);
}
