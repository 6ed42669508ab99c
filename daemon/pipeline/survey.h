/* What a request's files are for, found before any of them is opened. */
#ifndef DAEMON_PIPELINE_SURVEY_H
#define DAEMON_PIPELINE_SURVEY_H

#include "daemon/pipeline/check.h"

struct survey {
    struct inventory inventory; /* without the sources' formats and the result's frames */
    bool has_audio;             /* `audio` was sent, and is used */
    bool may_downmix[SOURCES_MAX];
};

/* Thread pool. Loads the uploads that were kept. Refuses a file that nothing uses, and a request
 * that lacks the audio that it needs. */
bool survey_make(struct survey *survey, const struct work_request *request,
                 struct warnings *warnings, struct problem *problem);

#endif
