/* The farm: daemons that share jobs through a NATS broker. A front cuts its jobs into pieces and
 * offers them; any node draws one and delivers it to the front, which joins them. docs/farm.md has
 * the whole story, and hub.h a map of this folder. Loop thread only.
 *
 * A daemon without --farm has NULL for its farm. The functions in the part for jobs take that. */
#ifndef DAEMON_FARM_FARM_H
#define DAEMON_FARM_FARM_H

#include "daemon/farm/config.h"
#include "daemon/farm/messages.h"
#include "daemon/farm/packing.h"

#include <stdio.h>

struct farm;

/* Before the loop runs, since it reads files. Refuses flags that cannot be used. */
struct farm *farm_open(const struct farm_config *config, struct problem *problem);

/* Once the first worker is ready. `on_room` is called when a job that waits may be able to run. */
bool farm_start(struct farm *farm, struct resources *resources, void (*on_room)(void *context),
                void *context, struct problem *problem);

/* Gives back the pieces that it draws. Both take NULL too, and the second is for when the loop has
 * run out and its handles are closed. */
void farm_stop(struct farm *farm);
void farm_close(struct farm *farm);

/* The body of /v1/farm, as a new object. */
json_t *farm_describe(const struct farm *farm);

void farm_write_metrics(const struct farm *farm, FILE *out);

/* For jobs */

/* This daemon's name; NULL without a farm. */
const char *farm_node_name(const struct farm *farm);

/* The encoder that a new job is to keep, or ENCODER_AUTO to leave that to this daemon's back end.
 */
enum encoder_choice farm_choose_encoder(const struct farm *farm, const struct settings *settings);

enum job_place {
    PLACE_HOME, /* drawn here, as without a farm */
    PLACE_FARM,
    PLACE_NONE, /* it has to wait */
};

/* Where a job with so many frames left should run if it started now. The settings name an mp4's
 * encoder. `lack` says why there is no place. */
enum job_place farm_place(const struct farm *farm, const struct settings *settings, int64_t frames,
                          bool home_is_full, struct problem *lack);

/* Whether such a job, which runs at home, would gain by going on in the farm. */
bool farm_is_worth_moving_to(const struct farm *farm, const struct settings *settings,
                             int64_t frames);

/* A job that runs at home takes a slot. `change` is 1 or -1. */
void farm_count_home_run(struct farm *farm, int change);

/* How many jobs a front may have in the farm at once. */
int64_t farm_capacity(const struct farm *farm);

/* For the routes by which nodes reach a front */

/* The answer to a report on the piece `id`, as a new text; NULL if memory has run out. */
char *farm_hear_report(struct farm *farm, const char *id, const struct report *report);

/* Refuses a piece that is not waited for. */
bool farm_awaits_piece(const struct farm *farm, const char *id, struct problem *problem);

/* Takes over the upload, even when it refuses. */
bool farm_take_piece(struct farm *farm, const char *id, struct upload *upload,
                     const struct tally *tally, struct problem *problem);

/* For a piece that is waited for, before its `size` bytes come. One that would take the result past
 * its tenant's share fails the job, so that it never takes the room of others. */
bool farm_admits_piece(struct farm *farm, const char *id, int64_t size, struct problem *problem);

/* The piece could not be stored. */
void farm_lose_piece(struct farm *farm, const char *id, const struct problem *problem);

#endif
