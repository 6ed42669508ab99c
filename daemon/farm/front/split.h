/* A job's run in the farm. It stands in for the muxer in the run's pipeline, so the result is
 * written, made safe and resumed as any other. Pieces that have come early are only scratch, and
 * are drawn again after a crash. Loop thread only. */
#ifndef DAEMON_FARM_FRONT_SPLIT_H
#define DAEMON_FARM_FRONT_SPLIT_H

#include "daemon/farm/farm.h"

struct split;

/* Called when a node has taken a piece. */
typedef void split_taker(void *context, const char *node, const char *backend);

/* Nothing of `job` has to outlast the call. NULL if memory has run out. */
struct split *split_open(struct farm *farm, const struct farm_job *job, split_taker *on_taken,
                         void *context);

/* For pipeline_request.open, once, with the split as its context. The stream is interrupted when
 * the farm has been without its broker or nodes for a while, and fails when a piece has failed on
 * every node. */
struct stream *split_join(void *context, const struct mux_request *request,
                          struct problem *problem);

/* Whether any node has taken a piece. */
bool split_has_begun(const struct split *split);

/* The time left, by all frames that nodes have drawn, joined or not; negative if it is unknown. */
double split_eta_seconds(const struct split *split);

/* After its stream is closed. Its nodes hear of it in answer to their next report. Takes NULL too.
 */
void split_close(struct split *split);

/* A new text by which a node reaches `path` on this front without a token, or NULL. */
char *farm_link(const struct farm *farm, const char *path);

#endif
