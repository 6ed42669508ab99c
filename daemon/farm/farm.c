#include "daemon/farm/front/cutting.h"
#include "daemon/farm/hub.h"
#include "daemon/output/video/mp4/mp4.h"
#include "proto/base/log.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    BEAT_MS = 1000,
    LEAST_BEATS_A_TIMEOUT = 4,
};

/* Announcements */

static void announce(struct farm *farm)
{
    char *text = member_announcement(&farm->roster.self);
    if (text)
        broker_announce(farm->broker, text);
    free(text);
    farm->announced_ms = farm->clock_ms;
}

static void note_namesake(struct farm *farm)
{
    if (!farm->has_namesake)
        log_line("farm: another daemon is named %s too; give each its own --node-name",
                 farm->config.name);
    farm->has_namesake = true;
}

static void on_announcement(void *context, const char *text)
{
    struct farm *farm = context;
    struct member news;
    if (!member_from_announcement(text, &news))
        return;
    struct member *known = roster_find(&farm->roster, news.name);
    if (known == &farm->roster.self) {
        note_namesake(farm);
        return;
    }
    if (known && !news.is_leaving && strcmp(known->life, news.life) == 0) {
        known->busy = news.busy;
        known->heard_ms = farm->clock_ms;
        return;
    }
    if (known) {
        log_line("farm: %s has left", news.name);
        roster_remove(&farm->roster, known);
        splits_forget_node(farm, news.name);
    }
    if (!news.is_leaving) {
        log_line("farm: %s is there, with %d slots on %s, in version %s", news.name, news.slots,
                 member_backend(&news), news.version);
        news.heard_ms = farm->clock_ms;
        roster_add(&farm->roster, &news);
        if (news.is_front) /* perhaps one that was missed, and is back */
            farm->missed = (struct missed_fronts){0};
    }
    /* A newcomer need not wait to learn of the others. */
    if (!known && !news.is_leaving)
        announce(farm);
    farm->on_room(farm->context);
}

/* Such a node may still reach the front, so its pieces are judged by their own silence. */
static void forget_silent_members(struct farm *farm)
{
    for (struct member *member = TAILQ_FIRST(&farm->roster.members), *next; member; member = next) {
        next = TAILQ_NEXT(member, link);
        if (member == &farm->roster.self ||
            farm->clock_ms - member->heard_ms <= farm->config.timeout_ms)
            continue;
        log_line("farm: %s has fallen silent", member->name);
        roster_remove(&farm->roster, member);
    }
}

/* Load */

int farm_free_slots(const struct farm *farm)
{
    return farm->config.slots - farm->lease_count - farm->home_runs;
}

void farm_review_load(struct farm *farm)
{
    farm->roster.self.busy = farm->lease_count + farm->home_runs;
    broker_want(farm->broker, farm->is_running && farm_free_slots(farm) > 0 &&
                                  farm->clock_ms >= farm->rest_ends_ms &&
                                  !missed_are_all(&farm->missed, &farm->roster, farm->clock_ms) &&
                                  queue_ready(farm->resources->queue));
}

static void on_offer(void *context, const char *text, const struct receipt *receipt)
{
    struct farm *farm = context;
    if (farm_free_slots(farm) > 0)
        lease_begin(farm, text, receipt);
    else
        broker_give_back(farm->broker, receipt, 0);
    farm_review_load(farm);
}

static void on_broker_state(void *context)
{
    struct farm *farm = context;
    announce(farm);
    farm->on_room(farm->context);
}

static void on_tick(uv_timer_t *tick)
{
    struct farm *farm = tick->data;
    farm->clock_ms += FARM_TICK_MS;
    forget_silent_members(farm);
    splits_tick(farm);
    leases_tick(farm);
    farm_review_load(farm);
    if (farm->clock_ms - farm->announced_ms >= farm->beat_ms)
        announce(farm);
}

/* Where a job runs */

static bool is_front(const struct farm *farm)
{
    return farm && farm->config.public_url;
}

const char *farm_node_name(const struct farm *farm)
{
    return farm ? farm->config.name : NULL;
}

enum encoder_choice farm_choose_encoder(const struct farm *farm, const struct settings *settings)
{
    if (!is_front(farm) || settings->format != FORMAT_MP4 ||
        roster_slots(&farm->roster, QUEUE_ANY) == 0)
        return ENCODER_AUTO;
    bool has_cuda = roster_slots(&farm->roster, QUEUE_CUDA) > 0;
    return mp4_choose_encoder(settings, has_cuda ? BACKEND_CUDA : BACKEND_CPU);
}

enum farm_queue farm_queue_for(const struct farm *farm, const struct settings *settings)
{
    bool suits_cuda = settings->format == FORMAT_MP4 && settings->encoder == ENCODER_BUILTIN;
    return suits_cuda && roster_slots(&farm->roster, QUEUE_CUDA) > 0 ? QUEUE_CUDA : QUEUE_ANY;
}

bool farm_can_offer(const struct farm *farm, enum farm_queue queue, struct problem *lack)
{
    const char *absence = broker_absence(farm->broker);
    if (absence)
        return problem_set(lack, PROBLEM_TRANSIENT, NULL, "%s", absence);
    if (farm->is_out_of_reach && roster_slots(&farm->roster, queue) > 0)
        return problem_set(lack, PROBLEM_TRANSIENT, NULL, OUT_OF_REACH);
    return roster_slots(&farm->roster, queue) > 0 ||
           problem_set(lack, PROBLEM_TRANSIENT, NULL,
                       "the farm has no node of version %s with slots", farm->config.version);
}

static bool others_serve(const struct farm *farm, enum farm_queue queue)
{
    const struct roster *roster = &farm->roster;
    int own = roster_serves(roster, &roster->self, queue) ? roster->self.slots : 0;
    return roster_slots(roster, queue) > own;
}

enum job_place farm_place(const struct farm *farm, const struct settings *settings, int64_t frames,
                          bool home_is_full, struct problem *lack)
{
    if (!is_front(farm))
        return PLACE_HOME;
    enum farm_queue queue = farm_queue_for(farm, settings);
    if (!farm_can_offer(farm, queue, lack) || !others_serve(farm, queue)) {
        if (farm->config.slots > 0)
            problem_set(lack, PROBLEM_BUSY, NULL, "other jobs are running (--max-running-jobs)");
        return farm->config.slots > 0 && !home_is_full ? PLACE_HOME : PLACE_NONE;
    }
    bool suits_home = !home_is_full && roster_serves(&farm->roster, &farm->roster.self, queue) &&
                      farm_free_slots(farm) > 0 && cutting_is_short(settings, queue, frames);
    return suits_home ? PLACE_HOME : PLACE_FARM;
}

bool farm_is_worth_moving_to(const struct farm *farm, const struct settings *settings,
                             int64_t frames)
{
    struct problem lack;
    return is_front(farm) && muxer_of(settings->format)->piecework &&
           !cutting_is_short(settings, farm_queue_for(farm, settings), frames) &&
           farm_place(farm, settings, frames, false, &lack) == PLACE_FARM;
}

void farm_count_home_run(struct farm *farm, int change)
{
    if (!farm)
        return;
    farm->home_runs += change;
    farm_review_load(farm);
}

int64_t farm_capacity(const struct farm *farm)
{
    return is_front(farm) && !broker_absence(farm->broker) && others_serve(farm, QUEUE_ANY)
               ? roster_slots(&farm->roster, QUEUE_ANY)
               : 0;
}

/* Its life */

struct farm *farm_open(const struct farm_config *config, struct problem *problem)
{
    struct farm *farm = calloc(1, sizeof *farm);
    if (!farm) {
        problem_no_memory(problem);
        return NULL;
    }
    farm->config = *config;
    farm->beat_ms = MIN(BEAT_MS, config->timeout_ms / LEAST_BEATS_A_TIMEOUT);
    roster_init(&farm->roster);
    farm->broker = broker_open(&farm->config, problem);
    if (farm->broker)
        return farm;
    free(farm);
    return NULL;
}

bool farm_start(struct farm *farm, struct resources *resources, void (*on_room)(void *context),
                void *context, struct problem *problem)
{
    static const struct broker_listener LISTENER = {on_broker_state, on_announcement, on_offer};
    const struct farm_config *config = &farm->config;
    const struct engine_info *engine = queue_engine(resources->queue);
    struct member *self = &farm->roster.self;
    snprintf(self->name, sizeof self->name, "%s", config->name);
    snprintf(self->version, sizeof self->version, "%s", config->version);
    snprintf(self->device, sizeof self->device, "%s", engine->device);
    self->has_cuda = engine->backend == BACKEND_CUDA;
    self->is_front = config->public_url;
    self->address = self->is_front ? front_address(config->public_url) : 0;
    self->slots = config->slots;
    farm->resources = resources;
    farm->on_room = on_room;
    farm->context = context;
    if (!random_id(self->life))
        return problem_set(problem, PROBLEM_SYSTEM, NULL, "there are no random numbers: %m");

    int queues = config->slots == 0 ? 0 : self->has_cuda ? QUEUE_COUNT : 1;
    if (!broker_start(farm->broker, resources->loop, queues, &LISTENER, farm, problem))
        return false;
    farm->is_running = true;
    uv_timer_init(resources->loop, &farm->tick);
    farm->tick.data = farm;
    uv_timer_start(&farm->tick, on_tick, FARM_TICK_MS, FARM_TICK_MS);
    farm_review_load(farm);
    return true;
}

void farm_stop(struct farm *farm)
{
    if (!farm || !farm->is_running)
        return;
    farm->is_running = false;
    uv_timer_stop(&farm->tick);
    farm->roster.self.is_leaving = true;
    announce(farm);
    leases_stop(farm);
    broker_stop(farm->broker);
}

void farm_close(struct farm *farm)
{
    if (!farm)
        return;
    broker_close(farm->broker);
    roster_release(&farm->roster);
    free(farm);
}
