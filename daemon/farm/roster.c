#include "daemon/farm/roster.h"

#include "proto/base/text.h"

#include <stdlib.h>
#include <string.h>

void roster_init(struct roster *roster)
{
    TAILQ_INIT(&roster->members);
    TAILQ_INSERT_HEAD(&roster->members, &roster->self, link);
}

void roster_release(struct roster *roster)
{
    for (struct member *member = TAILQ_FIRST(&roster->members), *next; member; member = next) {
        next = TAILQ_NEXT(member, link);
        if (member != &roster->self)
            free(member);
    }
}

static struct member *first_from(const struct roster *roster, const char *name)
{
    struct member *member;
    TAILQ_FOREACH (member, &roster->members, link)
        if (strcmp(member->name, name) >= 0)
            break;
    return member;
}

struct member *roster_find(const struct roster *roster, const char *name)
{
    struct member *member = first_from(roster, name);
    return member && strcmp(member->name, name) == 0 ? member : NULL;
}

void roster_add(struct roster *roster, const struct member *member)
{
    struct member *copy = malloc(sizeof *copy), *next = first_from(roster, member->name);
    if (!copy)
        return;
    *copy = *member;
    if (next)
        TAILQ_INSERT_BEFORE(next, copy, link);
    else
        TAILQ_INSERT_TAIL(&roster->members, copy, link);
}

void roster_remove(struct roster *roster, struct member *member)
{
    TAILQ_REMOVE(&roster->members, member, link);
    free(member);
}

bool roster_serves(const struct roster *roster, const struct member *member, enum farm_queue queue)
{
    return member->slots > 0 && (queue == QUEUE_ANY || member->has_cuda) &&
           strcmp(member->version, roster->self.version) == 0;
}

int roster_slots(const struct roster *roster, enum farm_queue queue)
{
    int slots = 0;
    const struct member *member;
    TAILQ_FOREACH (member, &roster->members, link)
        if (roster_serves(roster, member, queue))
            slots += member->slots;
    return slots;
}

bool roster_has_free_slot(const struct roster *roster, enum farm_queue queue)
{
    const struct member *member;
    TAILQ_FOREACH (member, &roster->members, link)
        if (roster_serves(roster, member, queue) && member->busy < member->slots)
            return true;
    return false;
}

const char *member_backend(const struct member *member)
{
    return member->has_cuda ? "cuda" : "cpu";
}

json_t *member_describe(const struct member *member)
{
    /* clang-format off */
    return json_pack("{ss ss ss ss sb si si}",
                     "name", member->name,
                     "version", member->version,
                     "backend", member_backend(member),
                     "device", member->device,
                     "front", member->is_front,
                     "slots", member->slots,
                     "busy", member->busy);
    /* clang-format on */
}

char *member_announcement(const struct member *member)
{
    json_t *object = member_describe(member);
    bool is_whole = json_object_set_new(object, "life", json_string(member->life)) == 0 &&
                    json_object_set_new(object, "address", json_integer(member->address)) == 0 &&
                    json_object_set_new(object, "leaving", json_boolean(member->is_leaving)) == 0;
    char *text = is_whole ? json_dumps(object, JSON_COMPACT) : NULL;
    json_decref(object);
    return text;
}

static void copy_text(char *to, size_t size, const char *from)
{
    snprintf(to, size, "%s", from);
    text_clean(to);
}

bool member_from_announcement(const char *text, struct member *member)
{
    json_t *object = json_loads(text, 0, NULL);
    const char *name, *life, *version, *backend, *device;
    int is_front, is_leaving;
    *member = (struct member){0};
    bool good =
        json_unpack(object, "{ss ss ss ss ss sb sb si si}", "name", &name, "life", &life, "version",
                    &version, "backend", &backend, "device", &device, "front", &is_front, "leaving",
                    &is_leaving, "slots", &member->slots, "busy", &member->busy) == 0 &&
        node_name_is_valid(name) && member->slots >= 0 && member->slots <= FARM_SLOTS_MAX;
    if (good) {
        copy_text(member->name, sizeof member->name, name);
        copy_text(member->life, sizeof member->life, life);
        copy_text(member->version, sizeof member->version, version);
        copy_text(member->device, sizeof member->device, device);
        member->has_cuda = strcmp(backend, "cuda") == 0;
        member->is_front = is_front;
        member->address = (uint32_t)json_integer_value(json_object_get(object, "address"));
        member->is_leaving = is_leaving;
    }
    json_decref(object);
    return good;
}
