#include "daemon/farm/node/missed.h"

#include <string.h>
#include <sys/param.h>
#include <zlib.h>

enum {
    FIRST_PAUSE_MS = 250,
    PAUSE_OF_WAIT = 3, /* a claim that gets no answer holds a slot all the while */
};

static unsigned long address_of(const char *link)
{
    const char *path = strstr(link, "/v1/farm/");
    return crc32_z(0, (const Bytef *)link, path ? (size_t)(path - link) : strlen(link));
}

static struct missed_front *find(struct missed_fronts *missed, const char *link)
{
    unsigned long address = address_of(link);
    for (int i = 0; i < MISSED_FRONTS_MAX; i++)
        if (missed->fronts[i].address == address)
            return &missed->fronts[i];
    return NULL;
}

static struct missed_front *replace_oldest(struct missed_fronts *missed, const char *link)
{
    struct missed_front *oldest = missed->fronts;
    for (int i = 1; i < MISSED_FRONTS_MAX; i++)
        if (missed->fronts[i].until_ms < oldest->until_ms)
            oldest = &missed->fronts[i];
    *oldest = (struct missed_front){.address = address_of(link)};
    return oldest;
}

void missed_add(struct missed_fronts *missed, const char *link, int64_t began_ms, int64_t now_ms,
                int64_t longest_ms)
{
    struct missed_front *front = find(missed, link);
    if (!front)
        front = replace_oldest(missed, link);
    front->pause_ms = MIN(MAX(2 * front->pause_ms, FIRST_PAUSE_MS), longest_ms);
    front->until_ms = now_ms + MAX(front->pause_ms, PAUSE_OF_WAIT * (now_ms - began_ms));
}

void missed_remove(struct missed_fronts *missed, const char *link)
{
    struct missed_front *front = find(missed, link);
    if (front)
        *front = (struct missed_front){0};
}

bool missed_holds(struct missed_fronts *missed, const char *link, int64_t now_ms)
{
    const struct missed_front *front = find(missed, link);
    return front && now_ms < front->until_ms;
}
