#include "daemon/live/watch/converter.h"

#include "daemon/live/scope.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    AHEAD_MAX = 4 /* frames that are converted side by side, since one core is too slow for 1080p */
};

static struct converter *converter_of(const struct converter_reader *reader)
{
    return &reader->scope->converters[reader->form];
}

void conversion_release(struct conversion **holder)
{
    struct conversion *conversion = *holder;
    *holder = NULL;
    if (!conversion || --conversion->holders > 0)
        return;
    ledger_give_back(conversion->ledger, conversion->reserved);
    kept_frame_release(&conversion->frame);
    free(conversion->picture.bytes);
    free(conversion);
}

static void drop_oldest(struct converter *converter)
{
    struct conversion *oldest = converter->slots[0];
    converter->count--;
    for (int i = 0; i < converter->count; i++)
        converter->slots[i] = converter->slots[i + 1];
    task_cancel(&oldest->task);
    conversion_release(&oldest);
}

/* Whether every reader is past it, or those that are not are too far behind. */
static bool is_spent(const struct converter *converter, const struct conversion *conversion,
                     const struct scope *scope)
{
    int64_t number = conversion->frame->number;
    if (!conversion->task.busy && number < scope->frames.first &&
        uv_now(scope->resources->loop) - conversion->done_ms >= FRAME_FRESH_MS)
        return true;
    const struct converter_reader *reader;
    LIST_FOREACH (reader, &converter->readers, link)
        if (reader->next <= number)
            return false;
    return true;
}

static void drop_spent(struct converter *converter, const struct scope *scope)
{
    while (converter->count > 0 && is_spent(converter, converter->slots[0], scope))
        drop_oldest(converter);
}

/* Thread pool. */
static void convert(void *context)
{
    struct conversion *conversion = context;
    struct iovec png = {conversion->frame->png, conversion->frame->size};
    conversion->failed = !picture_make(&conversion->picture, conversion->form, png);
}

static void on_converted(void *context)
{
    struct conversion *conversion = context;
    struct scope *scope = conversion->scope;
    conversion->done_ms = uv_now(scope->resources->loop);
    scope->scopes->counts.converted += !conversion->task.cancelled;
    conversion_release(&conversion);
    scope_tell(scope);
    scope_let_go(scope);
}

/* Makes room at the cost of readers that are slower than `reader`. */
static bool drop_one_behind(const struct converter_reader *reader)
{
    struct converter *converter = converter_of(reader);
    bool has_one = converter->count > 0 && converter->slots[0]->frame->number < reader->next;
    if (has_one)
        drop_oldest(converter);
    return has_one;
}

static bool reserve(const struct converter_reader *reader, int64_t size)
{
    struct resources *resources = reader->scope->resources;
    while (!ledger_take_spare(&resources->ledger, &resources->limits, size))
        if (!drop_one_behind(reader))
            return false;
    return true;
}

/* `is_awaited` unless the reader has an earlier frame to go on with. */
static bool begin(const struct converter_reader *reader, struct kept_frame *frame, bool is_awaited)
{
    struct converter *converter = converter_of(reader);
    struct scope *scope = reader->scope;
    struct resources *resources = scope->resources;
    if (converter->count == CONVERTER_SLOTS && !drop_one_behind(reader))
        return false;
    int64_t size = reader->form == FORM_RGB ? picture_rgb_bound(frame->png) : 0;
    bool fits = size == 0 || reserve(reader, size);
    struct conversion *conversion = fits || is_awaited ? malloc(sizeof *conversion) : NULL;
    if (!conversion) {
        ledger_give_back(&resources->ledger, fits ? size : 0);
        return false;
    }
    *conversion = (struct conversion){.frame = kept_frame_hold(frame),
                                      .is_too_large = !fits,
                                      .holders = 1 + fits,
                                      .scope = scope,
                                      .form = reader->form,
                                      .done_ms = uv_now(resources->loop),
                                      .ledger = &resources->ledger,
                                      .reserved = fits ? size : 0};
    converter->slots[converter->count++] = conversion;
    if (fits) {
        scope_hold(scope);
        task_start(&conversion->task, resources->loop, TASK_ENCODING, convert, on_converted,
                   conversion);
    }
    return fits;
}

static int count_ahead(const struct converter_reader *reader)
{
    const struct converter *converter = converter_of(reader);
    int ahead = 0;
    for (int i = 0; i < converter->count; i++)
        ahead += converter->slots[i]->frame->number >= reader->next;
    return ahead;
}

static void work_ahead(const struct converter_reader *reader)
{
    struct converter *converter = converter_of(reader);
    struct scope *scope = reader->scope;
    drop_spent(converter, scope);
    if (scope->deleted)
        return;
    int most = MIN(queue_engine(scope->resources->queue)->threads, AHEAD_MAX);
    for (int ahead = count_ahead(reader); ahead < most; ahead++) {
        int64_t number =
            ahead > 0 ? converter->slots[converter->count - 1]->frame->number + 1 : reader->next;
        struct kept_frame *frame = frame_ring_next(&scope->frames, number);
        if (!frame || !begin(reader, frame, ahead == 0))
            return;
    }
}

struct conversion *converter_take(struct converter_reader *reader)
{
    const struct converter *converter = converter_of(reader);
    work_ahead(reader);
    int ahead = count_ahead(reader);
    struct conversion *conversion = ahead > 0 ? converter->slots[converter->count - ahead] : NULL;
    if (!conversion || conversion->task.busy)
        return NULL;
    conversion->holders++;
    reader->next = conversion->frame->number + 1;
    work_ahead(reader);
    return conversion;
}

bool converter_is_over(const struct converter_reader *reader)
{
    const struct scope *scope = reader->scope;
    if (scope->deleted)
        return count_ahead(reader) == 0; /* frames that were begun are still delivered */
    return scope_is_over(scope) && reader->next >= scope->frames.end;
}

void converter_join(struct converter_reader *reader, struct scope *scope, enum form form)
{
    *reader = (struct converter_reader){scope, form, .next = MAX(scope->frames.end - 1, 0)};
    LIST_INSERT_HEAD(&converter_of(reader)->readers, reader, link);
}

void converter_leave(struct converter_reader *reader)
{
    LIST_REMOVE(reader, link);
    drop_spent(converter_of(reader), reader->scope);
}
