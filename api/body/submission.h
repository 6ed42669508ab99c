/* From a request with audio, in any of the three bodies, to work that the service can take. Loop
 * thread only. */
#ifndef API_BODY_SUBMISSION_H
#define API_BODY_SUBMISSION_H

#include "api/http/request.h"
#include "daemon/remote/named_urls.h"
#include "proto/settings/fields.h"

struct submission {
    struct work_request work;
    const struct fields *fields; /* as they were sent; for this call */
    const char *name; /* the client's label, else the file's name, else empty; for this call */
    const struct named_urls *urls; /* likewise; the work lacks the files that they name */
    const char *metadata;          /* likewise, or NULL */
    const char *warning;           /* about the way the audio was sent; a constant text, or NULL */
};

enum submission_use {
    FOR_RENDER,
    FOR_JOB,    /* whose files will be kept */
    FOR_REPEAT, /* of a job that exists, so nothing is refused: `take` gets NULL instead */
    FOR_SCOPE,  /* any body but a form is flat JSON, and `work` has only the uploads */
};

/* Takes over the work's uploads, and answers the request. */
typedef void submission_taker(struct request *request, const struct submission *submission);

/* In a handler. Reads the query and the body, and then calls `take`, unless it has answered with a
 * problem or the request has ended. */
void submission_read(struct request *request, enum submission_use use, submission_taker *take);

#endif
