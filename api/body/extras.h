/* The fields of a render or a job that say nothing of the picture: its URLs and `metadata`. Any
 * thread. */
#ifndef API_BODY_EXTRAS_H
#define API_BODY_EXTRAS_H

#include "api/body/submission.h"
#include "daemon/remote/url.h"

/* Its owner fills in the first two members. */
struct extras {
    const struct url_list *allowed;
    enum submission_use use;

    struct named_urls urls;
    char *metadata; /* or NULL */
};

bool extras_have(const char *name);

/* Takes a field that they have. An empty one, as a web form sends it, counts as left out. */
bool extras_set(struct extras *extras, const char *name, const char *value,
                struct problem *problem);

/* The same for a member of a JSON body. */
bool extras_set_json(struct extras *extras, const char *name, const json_t *value,
                     struct problem *problem);

/* Takes from `more` the fields that `extras` lacks. */
bool extras_fill(struct extras *extras, struct extras *more, struct problem *problem);

void extras_release(struct extras *extras);

#endif
