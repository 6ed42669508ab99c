#include "api/access/secrets.h"

#include "proto/base/log.h"

#include <ctype.h>
#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NO_BREAK_SPACE "\xC2\xA0"
#define SECRET_PREFIX "whsec_"
#define SPACES " \t\r\n\v\f"

enum {
    WORDS_MAX = 3
};

/* Each of these returns what is wrong, as the end of a sentence about the line, or NULL. */
typedef const char *line_taker(struct secrets *secrets, char *const words[], int count);

/* As the Standard Webhooks libraries take it: the prefix and the padding may be left out. */
static const char *take_secret(const char *word, struct webhook_secret *secret)
{
    if (strncmp(word, SECRET_PREFIX, strlen(SECRET_PREFIX)) == 0)
        word += strlen(SECRET_PREFIX);
    size_t length = strcspn(word, "=");
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (length == 0 || BASE64_DECODE_LENGTH(length) > sizeof secret->bytes || length % 4 == 1 ||
        word[length + strspn(word + length, "=")] ||
        !base64_decode_update(&decoder, &secret->size, secret->bytes, length, word))
        return "has a webhook secret that is not whsec_ and base64, of up to 255 bytes; make one "
               "with: echo whsec_$(openssl rand -base64 32)";
    return NULL;
}

static const char *take_secret_line(struct secrets *secrets, char *const words[], int count)
{
    if (count > 1 || secrets->secret.size)
        return "has a second word; the file must hold one webhook secret, and nothing else";
    return take_secret(words[0], &secrets->secret);
}

/* So it needs no escaping in a log, a metric or a query. */
static bool is_name(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-_.@", *at))
            return false;
    return strlen(word) <= TENANT_NAME_MAX;
}

static bool is_token(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!isgraph((unsigned char)*at))
            return false;
    return strlen(word) <= TOKEN_MAX;
}

static const char *find_clash(const struct secrets *secrets, const struct tenant *line)
{
    if (access_is_operator(secrets->access, line->token_digest))
        return "has the operator's token; each token must be different";
    for (const struct tenant *other = secrets->lines; other < line; other++) {
        if (strcmp(other->name, line->name) == 0)
            return "has the name of an earlier line; each tenant has one line";
        if (memcmp(other->token_digest, line->token_digest, SHA256_DIGEST_SIZE) == 0)
            return "has the token of an earlier line; each token must be different";
    }
    return NULL;
}

static const char *take_tenant_line(struct secrets *secrets, char *const words[], int count)
{
    if (count < 2 || count > WORDS_MAX)
        return "must be a name, a token and perhaps a webhook secret, with spaces between them; # "
               "begins a comment";
    if (!is_name(words[0]))
        return "has a name that is not 1 to 64 of the letters A to Z, digits, and - _ . @";
    if (!is_token(words[1]))
        return "has a token that is not one word of up to 1024 visible ASCII characters";
    /* Else "Acme Inc TOKEN" would make Inc a token. */
    if (count == WORDS_MAX && strncmp(words[2], SECRET_PREFIX, strlen(SECRET_PREFIX)) != 0)
        return "has a third word that is no webhook secret, which begins with whsec_; neither a "
               "name nor a token may hold a space";
    struct tenant *lines = reallocarray(secrets->lines, secrets->count + 1, sizeof *lines);
    if (!lines)
        return "does not fit in memory";
    secrets->lines = lines;
    struct tenant *line = &lines[secrets->count++];
    *line = (struct tenant){0};
    snprintf(line->name, sizeof line->name, "%s", words[0]);
    access_digest(words[1], strlen(words[1]), line->token_digest);
    const char *fault = count == WORDS_MAX ? take_secret(words[2], &line->secret) : NULL;
    return fault ? fault : find_clash(secrets, line);
}

static const char *take_line(struct secrets *secrets, char *text, size_t size, line_taker *take)
{
    if (strlen(text) != size)
        return "is binary or UTF-16; save the file as UTF-8 text";
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    for (char *space = text; (space = strstr(space, NO_BREAK_SPACE));)
        memset(space, ' ', strlen(NO_BREAK_SPACE));
    char *words[WORDS_MAX + 1];
    int count = 0;
    for (char *word; count <= WORDS_MAX && (word = strsep(&text, SPACES));) {
        if (*word == '#')
            break;
        if (*word)
            words[count++] = word;
    }
    return count ? take(secrets, words, count) : NULL;
}

static bool read_file(struct secrets *secrets, const char *path, line_taker *take)
{
    FILE *file = fopen(path, "re");
    char *text = NULL;
    size_t capacity = 0;
    const char *fault = NULL;
    int number = 0;
    for (ssize_t size; file && !fault && (size = getline(&text, &capacity, file)) >= 0; number++) {
        char *lone_return = strchr(text, '\r');
        fault = lone_return && lone_return[strspn(lone_return, SPACES)]
                    ? "ends in a carriage return alone; save the file with Unix line ends"
                    : take_line(secrets, text, size, take);
    }
    bool good = !fault && file && feof(file);
    if (fault)
        problem_set(&secrets->problem, PROBLEM_BAD_INPUT, NULL, "line %d of %.200s %s", number,
                    path, fault);
    else if (!good)
        problem_set(&secrets->problem, PROBLEM_BAD_INPUT, NULL, "cannot read %.200s: %m", path);
    if (text)
        explicit_bzero(text, capacity);
    free(text);
    if (file)
        fclose(file);
    return good;
}

static bool read_secret_file(struct secrets *secrets, const char *path)
{
    return read_file(secrets, path, take_secret_line) &&
           (secrets->secret.size ||
            problem_set(&secrets->problem, PROBLEM_BAD_INPUT, NULL,
                        "%.200s is empty; it must hold a webhook secret, whsec_ and base64", path));
}

/* Any thread. */
static void read_both(void *context)
{
    struct secrets *secrets = context;
    const char *tenants = secrets->options->tenants_file;
    const char *secret = secrets->options->webhook_secret_file;
    secrets->count = secrets->secret.size = 0;
    secrets->is_good = (!tenants || read_file(secrets, tenants, take_tenant_line)) &&
                       (!secret || read_secret_file(secrets, secret));
}

static bool adopt_lines(struct secrets *secrets)
{
    struct tenants *tenants = secrets->tenants;
    for (size_t i = 0; i < secrets->count; i++)
        if (!tenants_intern(tenants, secrets->lines[i].name))
            return problem_no_memory(&secrets->problem);

    for (struct tenant *tenant = tenants->first; tenant; tenant = tenant->next)
        tenant->is_listed = false;
    for (size_t i = 0; i < secrets->count; i++) {
        const struct tenant *line = &secrets->lines[i];
        struct tenant *tenant = tenants_intern(tenants, line->name);
        tenant->is_listed = true;
        tenant->secret = line->secret;
        memcpy(tenant->token_digest, line->token_digest, SHA256_DIGEST_SIZE);
    }
    tenants->the_operator.secret = secrets->secret;
    return true;
}

static bool adopt(struct secrets *secrets)
{
    bool good = secrets->is_good && adopt_lines(secrets);
    free(secrets->lines);
    secrets->lines = NULL;
    return good;
}

bool secrets_load(struct secrets *secrets, struct problem *problem)
{
    secrets->tenants->share = secrets->options->tenant_share;
    read_both(secrets);
    if (adopt(secrets))
        return true;
    *problem = secrets->problem;
    return false;
}

static void on_read(void *context)
{
    struct secrets *secrets = context;
    if (adopt(secrets))
        log_line("reloaded: %zu tenant%s", secrets->count, secrets->count == 1 ? "" : "s");
    else
        log_line("not reloaded, and all stays as it was: %s", secrets->problem.detail);
    if (secrets->is_stale)
        secrets_reload(secrets, secrets->task.loop);
}

void secrets_reload(struct secrets *secrets, uv_loop_t *loop)
{
    secrets->is_stale = secrets->task.busy;
    if (!secrets->task.busy)
        task_start(&secrets->task, loop, TASK_PROMPT, read_both, on_read, secrets);
}
