#include "daemon/remote/verdict.h"

#include <stdio.h>
#include <string.h>

/* libcurl's own longer message is not used, since it may quote the whole URL. */
bool verdict_on_failure(CURLcode code, const char *shown, const char *field,
                        struct problem *problem)
{
    problem_set(problem, PROBLEM_REMOTE, field, "the request to %s failed: %s", shown,
                code == CURLE_OPERATION_TIMEDOUT ? "its server is silent or too slow"
                                                 : curl_easy_strerror(code));
    return code != CURLE_PEER_FAILED_VERIFICATION && code != CURLE_SSL_CACERT_BADFILE &&
           code != CURLE_URL_MALFORMAT && code != CURLE_UNSUPPORTED_PROTOCOL;
}

/* Of the body only S3's word for the error is quoted, since the rest repeats the URL's query. */
bool verdict_on_status(int status, const char *body, const char *shown, const char *field,
                       struct problem *problem)
{
    char word[48] = "";
    const char *element = body ? strstr(body, "<Code>") : NULL;
    if (element)
        sscanf(element, "<Code>%47[A-Za-z]", word);
    problem_set(problem, PROBLEM_REMOTE, field, "%s answered %d%s%s%s", shown, status,
                *word ? " " : "", word,
                status / 100 == 3 ? ", a redirect that is not followed" : "");
    return status == 408 || status == 425 || status == 429 || (status >= 500 && status != 501) ||
           strcmp(word, "RequestTimeout") == 0;
}
