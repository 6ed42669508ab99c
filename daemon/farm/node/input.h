/* A job's files on a node. They are fetched whole and checked once, for all pieces of the job that
 * this node draws, and are kept for a while between those. Loop thread only. */
#ifndef DAEMON_FARM_NODE_INPUT_H
#define DAEMON_FARM_NODE_INPUT_H

#include "daemon/farm/hub.h"

struct job_input;

/* `job` is an order's. leases_review() is called once the input is ready or has failed, unless it
 * is so already. NULL if memory has run out. */
struct job_input *input_take(struct farm *farm, json_t *job);

/* NULL until it is ready. It lasts until input_release(). */
const struct checked_work *input_work(const struct job_input *input);

/* NULL unless it has failed. */
const struct problem *input_failure(const struct job_input *input);

/* Unless it `may_serve_again`, no later piece gets it. Takes NULL too. */
void input_release(struct job_input *input, bool may_serve_again);

/* Lets go of those that have been idle for long; or of all idle ones, once the farm has stopped. */
void inputs_expire(struct farm *farm);

#endif
