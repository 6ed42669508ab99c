/* From the flags to libnats's options. No message quotes a URL or a credential. */
#ifdef WITH_NATS

#include "daemon/farm/nats/session.h"
#include "proto/base/log.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
    BROKERS_MAX = 32,
    CREDENTIALS_MAX = 16 << 10,
    RECONNECT_MS = 500,
    WRITE_DEADLINE_MS = 2000,
    PINGS_MISSED_MAX = 2,
};

const char *failure_text(natsStatus status)
{
    natsStatus last;
    const char *text = nats_GetLastError(&last);
    const char *place_end = text && last == status ? strstr(text, "): ") : NULL;
    return place_end ? place_end + strlen("): ") : natsStatus_GetText(status);
}

static bool went_well(natsStatus status, const char *flag, struct problem *problem)
{
    return status == NATS_OK || problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                                            "%s cannot be used: %s", flag, failure_text(status));
}

static bool has_scheme(const char *url, const char *scheme)
{
    return strncasecmp(url, scheme, strlen(scheme)) == 0 && url[strlen(scheme)];
}

/* If one broker is asked for with TLS, all are, and so are those that they tell of. */
static bool set_brokers(natsOptions *options, const struct farm_config *config,
                        struct problem *problem)
{
    char *list = strdup(config->brokers), *rest = list;
    if (!list)
        return problem_no_memory(problem);
    const char *urls[BROKERS_MAX];
    int count = 0;
    bool good = true, is_secure = config->authority;
    for (char *url; good && (url = strsep(&rest, ", "));) {
        if (!*url)
            continue;
        is_secure |= has_scheme(url, "tls://");
        good = count < BROKERS_MAX && (has_scheme(url, "nats://") || has_scheme(url, "tls://"));
        if (good)
            urls[count++] = url;
    }
    good = good && count > 0
               ? went_well(natsOptions_SetServers(options, urls, count), "--farm", problem)
               : problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                             "--farm must be such as nats://10.0.0.2:4222 or tls://broker:4222, or "
                             "up to %d of those between commas",
                             BROKERS_MAX);
    free(list);
    return good && went_well(natsOptions_SetSecure(options, is_secure), "--farm", problem);
}

static char *trim(char *text)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

static bool use_credentials(natsOptions *options, const char *path, char *text, size_t size,
                            struct problem *problem)
{
    static const char FLAG[] = "--farm-credentials";
    bool is_creds_file = strstr(text, "BEGIN NATS USER JWT");
    if (is_creds_file && strchr(text, '\r'))
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "the credentials file %.200s has Windows line ends, which libnats "
                           "cannot read; convert it with dos2unix",
                           path);
    if (is_creds_file)
        return went_well(natsOptions_SetUserCredentialsFromFiles(options, path, NULL), FLAG,
                         problem);
    bool is_text = strlen(text) == size;
    char *line = trim(text), *colon = strchr(line, ':');
    if (!is_text || !*line || strpbrk(line, "\r\n"))
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "%.200s must be a NATS .creds file, or UTF-8 text with one line: "
                           "user:password, or a token",
                           path);
    if (!colon)
        return went_well(natsOptions_SetToken(options, line), FLAG, problem);
    *colon = '\0';
    return went_well(natsOptions_SetUserInfo(options, line, colon + 1), FLAG, problem);
}

static bool set_credentials(natsOptions *options, const char *path, struct problem *problem)
{
    char text[CREDENTIALS_MAX] = "";
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, sizeof text - 1, file) : 0;
    bool good = file && !ferror(file)
                    ? use_credentials(options, path, text, size, problem)
                    : problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                                  "cannot read the credentials file %.200s: %m", path);
    if (file)
        fclose(file);
    explicit_bzero(text, sizeof text);
    return good;
}

/* Such as a subject that this user may not use. */
static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                     void *context)
{
    (void)subscription, (void)context;
    const char *text = NULL;
    natsConnection_GetLastError(connection, &text);
    log_line("the broker complains: %s", text && *text ? text : natsStatus_GetText(status));
}

static bool set_habits(natsOptions *options, const struct farm_config *config,
                       struct problem *problem)
{
    bool good =
        !natsOptions_SetName(options, config->name) && !natsOptions_SetNoEcho(options, true) &&
        !natsOptions_SetSendAsap(options, true) && !natsOptions_SetMaxReconnect(options, -1) &&
        !natsOptions_SetReconnectWait(options, RECONNECT_MS) &&
        !natsOptions_SetWriteDeadline(options, WRITE_DEADLINE_MS) &&
        !natsOptions_SetPingInterval(options, config->timeout_ms / (PINGS_MISSED_MAX + 2)) &&
        !natsOptions_SetMaxPingsOut(options, PINGS_MISSED_MAX) &&
        !natsOptions_SetErrorHandler(options, on_error, NULL);
    return good || problem_no_memory(problem);
}

natsOptions *options_for(const struct farm_config *config, struct problem *problem)
{
    natsOptions *options = NULL;
    if (went_well(natsOptions_Create(&options), "libnats", problem) &&
        set_habits(options, config, problem) && set_brokers(options, config, problem) &&
        (!config->credentials || set_credentials(options, config->credentials, problem)) &&
        (!config->authority ||
         went_well(natsOptions_LoadCATrustedCertificates(options, config->authority), "--farm-ca",
                   problem)))
        return options;
    natsOptions_Destroy(options);
    return NULL;
}

#endif
