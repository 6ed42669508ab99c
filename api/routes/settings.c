/* /v1/settings: what a request's settings come to, without drawing anything. */
#include "api/body/submission.h"
#include "api/http/reply.h"
#include "api/routes/routes.h"

enum {
    USUAL_CHANNELS = 2
};

static json_t *describe_unused(const struct settings *settings, int channels)
{
    json_t *unused = json_object();
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++) {
        const char *unmet = row_unmet_condition(row, settings, channels);
        if (unmet)
            json_object_set_new(unused, row->name, json_sprintf("does not apply %s", unmet));
    }
    return unused;
}

static void resolve(struct request *request, const struct submission *submission)
{
    work_request_discard(&submission->work);
    struct settings settings;
    struct problem problem;
    if (!settings_resolve(&submission->fields->settings, &settings, &problem)) {
        reply_problem(request, &problem);
        return;
    }
    int channels = submission->fields->pcm.audio.channels;
    reply_json(request, HTTP_OK,
               json_pack("{so so}", "settings", settings_to_json(&settings), "unused",
                         describe_unused(&settings, channels > 0 ? channels : USUAL_CHANNELS)));
}

void route_settings(struct request *request)
{
    submission_read(request, FOR_SCOPE, resolve);
}
