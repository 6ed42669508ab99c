#include "daemon/farm/config.h"

#include <curl/curl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char NAME_LETTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._:-";

bool node_name_is_valid(const char *name)
{
    size_t length = strspn(name, NAME_LETTERS);
    return length > 0 && length < NODE_NAME_SIZE && !name[length];
}

static bool has_part(CURLU *url, CURLUPart which)
{
    char *part = NULL;
    curl_url_get(url, which, &part, 0);
    curl_free(part);
    return part;
}

/* Paths are appended to it. */
static bool is_base_url(const char *text)
{
    CURLU *url = curl_url();
    bool good = (strncasecmp(text, "http://", strlen("http://")) == 0 ||
                 strncasecmp(text, "https://", strlen("https://")) == 0) &&
                curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK && !strpbrk(text, "?#") &&
                !has_part(url, CURLUPART_USER);
    curl_url_cleanup(url);
    return good;
}

bool farm_config_finish(struct farm_config *config, const char *name, int port,
                        struct problem *problem)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    host[strspn(host, NAME_LETTERS)] = '\0';
    if (name && !node_name_is_valid(name))
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "--node-name is \"%.100s\"; it must be 1 to %d letters, digits and "
                           "any of . _ : -",
                           name, NODE_NAME_SIZE - 1);
    if (name)
        snprintf(config->name, sizeof config->name, "%s", name);
    else
        snprintf(config->name, sizeof config->name, "%.50s:%d", host, port);

    if (config->public_url && !is_base_url(config->public_url))
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "--public-url must be such as http://10.0.0.5:8470, without a user "
                           "name or a query");
    return config->public_url || config->slots > 0 ||
           problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                       "with --farm-slots 0 and no --public-url, this daemon would neither take "
                       "work from the farm nor give it any");
}
