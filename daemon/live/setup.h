/* What a client has asked of a scope, and the drawing that follows from it. */
#ifndef DAEMON_LIVE_SETUP_H
#define DAEMON_LIVE_SETUP_H

#include "daemon/input/file_list.h"
#include "proto/base/limits.h"
#include "proto/composition/composition.h"
#include "proto/settings/fields.h"

struct setup {
    struct fields asked;    /* all that was ever named, so that it wins over a later preset */
    struct drawing drawing; /* it borrows the texts of `asked`, and holds its composition */
    struct warnings warnings;
    int64_t samples_back; /* to keep, from the beginning of the next frame */
    bool is_paced;        /* which the drawing's settings leave out */
};

/* What these two write needs setup_release(), even after a refusal. */
bool setup_begin(struct setup *setup, const struct fields *fields, struct problem *problem);

/* Writes into `changed` what the patch makes of `setup`. */
bool setup_patch(const struct setup *setup, const struct fields *patch, struct setup *changed,
                 struct problem *problem);

/* Refuses a PCM format that is over the limits. */
bool setup_is_allowed(const struct setup *setup, const struct limits *limits,
                      struct problem *problem);

/* Whether a scope that draws by `setup` can go on by `next`. */
bool setup_can_follow(const struct setup *setup, const struct setup *next);

/* After setup_begin() or setup_patch(): says what each of the scope's files is for, or refuses one.
 */
bool setup_survey(const struct setup *setup, const struct file_list *files,
                  struct inventory *inventory, struct problem *problem);

/* One of these two then completes it. The second takes over a reference. */
bool setup_keep_plain(struct setup *setup, struct problem *problem);
void setup_take_composition(struct setup *setup, struct composition *composition,
                            const struct warnings *warnings);

/* A copy that needs a release of its own. */
struct setup setup_retain(const struct setup *setup);
void setup_release(struct setup *setup);

#endif
