#include "daemon/system/ledger.h"

#include <sys/param.h>

enum {
    SPARE_MAX = 256 << 20,
    SPARE_SHARE = 8,
};

int64_t ledger_room_for_work(const struct ledger *ledger, const struct limits *limits)
{
    return MAX(limits->max_memory - MAX(atomic_load(&ledger->bodies) - LEDGER_ALLOWANCE, 0), 0);
}

static bool take_up_to(struct ledger *ledger, int64_t most, int64_t bytes)
{
    int_least64_t held = atomic_load(&ledger->bodies);
    while (held + bytes <= most)
        if (atomic_compare_exchange_weak(&ledger->bodies, &held, held + bytes))
            return true;
    return false;
}

static int64_t left_by_work(const struct ledger *ledger, const struct limits *limits)
{
    return MIN(MAX(limits->max_memory - atomic_load(&ledger->work), 0), INT64_MAX / 2);
}

bool ledger_take(struct ledger *ledger, const struct limits *limits, int64_t bytes)
{
    return take_up_to(ledger, left_by_work(ledger, limits) + LEDGER_ALLOWANCE, bytes);
}

bool ledger_take_spare(struct ledger *ledger, const struct limits *limits, int64_t bytes)
{
    int64_t share = MIN(limits->max_memory / SPARE_SHARE, SPARE_MAX);
    return take_up_to(ledger, MIN(share, left_by_work(ledger, limits)), bytes);
}

void ledger_give_back(struct ledger *ledger, int64_t bytes)
{
    atomic_fetch_sub(&ledger->bodies, bytes);
}
