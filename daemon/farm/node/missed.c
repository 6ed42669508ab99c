#include "daemon/farm/node/missed.h"

#include <string.h>
#include <sys/param.h>
#include <zlib.h>

enum {
    FIRST_PAUSE_MS = 250,
    PAUSE_OF_WAIT = 3, /* a claim that gets no answer holds a slot all the while */
};

uint32_t front_address(const char *link)
{
    const char *path = strstr(link, "/v1/farm/");
    size_t size = path ? (size_t)(path - link) : strlen(link);
    while (size > 0 && link[size - 1] == '/')
        size--;
    return (uint32_t)crc32_z(0, (const Bytef *)link, size);
}

static struct missed_front *find(struct missed_fronts *missed, uint32_t address)
{
    for (int i = 0; i < MISSED_FRONTS_MAX; i++)
        if (missed->fronts[i].address == address)
            return &missed->fronts[i];
    return NULL;
}

static struct missed_front *replace_oldest(struct missed_fronts *missed, uint32_t address)
{
    struct missed_front *oldest = missed->fronts;
    for (int i = 1; i < MISSED_FRONTS_MAX; i++)
        if (missed->fronts[i].until_ms < oldest->until_ms)
            oldest = &missed->fronts[i];
    *oldest = (struct missed_front){.address = address};
    return oldest;
}

void missed_add(struct missed_fronts *missed, uint32_t address, int64_t began_ms, int64_t now_ms,
                int64_t longest_ms)
{
    struct missed_front *front = find(missed, address);
    if (!front)
        front = replace_oldest(missed, address);
    front->pause_ms = MIN(MAX(2 * front->pause_ms, FIRST_PAUSE_MS), longest_ms);
    front->until_ms = now_ms + MAX(front->pause_ms, PAUSE_OF_WAIT * (now_ms - began_ms));
}

void missed_remove(struct missed_fronts *missed, uint32_t address)
{
    struct missed_front *front = find(missed, address);
    if (front)
        *front = (struct missed_front){0};
}

int64_t missed_pause_left(struct missed_fronts *missed, uint32_t address, int64_t now_ms)
{
    const struct missed_front *front = find(missed, address);
    return front ? MAX(front->until_ms - now_ms, 0) : 0;
}

bool missed_are_all(struct missed_fronts *missed, const struct roster *roster, int64_t now_ms)
{
    bool has_front = false;
    const struct member *member;
    TAILQ_FOREACH (member, &roster->members, link) {
        if (member->is_front && missed_pause_left(missed, member->address, now_ms) == 0)
            return false;
        has_front |= member->is_front;
    }
    return has_front;
}
