#include "gpu/layers/feed.h"

#include <string.h>

bool feed_past_the_end(struct window *window, struct span wanted, struct buffer *spare)
{
    int64_t end = window->span.count > 0 ? span_end(window->span) : 0;
    if (wanted.count == 0 || end >= span_end(wanted))
        return true;

    size_t each = window->channels * sizeof(float), heard = later(end - wanted.first, 0) * each;
    if (!buffer_reserve(spare, wanted.count * each))
        return false;
    if (heard > 0)
        memcpy(spare->bytes, window_at(window, wanted.first), heard);
    memset(spare->bytes + heard, 0, wanted.count * each - heard);
    *window = (struct window){wanted, (const float *)spare->bytes, window->channels};
    return true;
}
