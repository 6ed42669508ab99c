#include "daemon/options.h"

#include "daemon/farm/config.h"
#include "proto/base/words.h"
#include "proto/settings/settings.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum option_kind {
    TEXT,     /* a const char * */
    LIST,     /* a struct option_list */
    SWITCH,   /* a bool */
    COMMAND,  /* a bool too, but with no variable: PHOSPHORD_VERSION is too likely to be set */
    CHOICE,   /* an int64_t: the index in the placeholder's list */
    NUMBER,   /* an int64_t */
    SECONDS,  /* an int64_t, with no unit: 5m must not be taken for five million */
    HOURS,    /* a double */
    FRACTION, /* a double */
    SIZE,     /* an int64_t of bytes */
};

struct option_row {
    const char *name; /* of the member; the flag has '-' for '_' */
    size_t offset;
    enum option_kind kind;
    const char *placeholder;
    const char *initial; /* as a user would type it; NULL if the help says how it is found */
    int64_t low, high;
    const char *help;
};

#define OPTION(name) #name, offsetof(struct options, name)
#define LIMIT(name) #name, offsetof(struct options, limits.name)
#define VAST INT64_C(1000000000000000000)

/* clang-format off */
static const struct option_row ROWS[] = {
    {OPTION(listen), TEXT, "HOST:PORT", "127.0.0.1:8470", 0, 0, "Where to listen. Port 0 picks a free one."},
    {OPTION(state_dir), TEXT, "DIR", NULL, 0, 0, "The state folder. Default: $STATE_DIRECTORY, else the XDG state folder."},
    {OPTION(backend), CHOICE, "auto|cuda|cpu", "auto", 0, 0, "What draws. With cuda, no working GPU is an error."},
    {OPTION(device), NUMBER, "N", "0", 0, 1023, "Which GPU draws."},
    {OPTION(threads), NUMBER, "N", NULL, 1, 1024, "Threads that draw or compress. Default: the cores this process may use."},
    {OPTION(ffmpeg), TEXT, "PATH", "ffmpeg", 0, 0, "The program that makes videos and reads compressed audio."},
    {OPTION(token_file), TEXT, "FILE", NULL, 0, 0, "Holds the token that clients must send. Default: the token in $PHOSPHORD_TOKEN, if any."},
    {OPTION(tenants_file), TEXT, "FILE", NULL, 0, 0, "Has a line for each tenant: a name, a token, and perhaps a webhook secret. SIGHUP reads it again."},
    {OPTION(tenant_share), FRACTION, "SHARE", "0.5", 0, 1, "How much of the state folder, the waiting jobs and the scopes one tenant may hold."},
    {OPTION(webhook_secret_file), TEXT, "FILE", NULL, 0, 0, "Holds the secret that signs webhooks, for all who have none of their own. SIGHUP reads it again."},
    {OPTION(no_auth), SWITCH, "", NULL, 0, 0, "Serve an address other than loopback to anyone who can reach it."},
    {OPTION(allow_host), LIST, "NAME,...", NULL, 0, 0, "Names by which clients may ask for this server, beside localhost. May be repeated."},
    {OPTION(allow_origin), LIST, "ORIGIN,...", NULL, 0, 0, "Web pages elsewhere that may use this server, such as https://example.com. May be repeated."},
    {OPTION(allow_url), LIST, "PREFIX,...", NULL, 0, 0, "Beginnings of the URLs that requests may name, such as https://media.example.com/songs/. May be repeated."},
    {OPTION(keep), HOURS, "HOURS", "72", 0, 1000000, "How long an ended job is kept; 0.5 is half an hour."},
    {OPTION(farm), TEXT, "URL,...", NULL, 0, 0, "Share work with other daemons through this NATS broker, such as nats://10.0.0.2:4222."},
    {OPTION(farm_credentials), TEXT, "FILE", NULL, 0, 0, "For the broker: a NATS .creds file, or one line with user:password or a token."},
    {OPTION(farm_ca), TEXT, "FILE", NULL, 0, 0, "Certificates to trust for the broker's TLS, beside the system's."},
    {OPTION(farm_slots), NUMBER, "N", "2", 0, FARM_SLOTS_MAX, "Pieces of the farm's jobs to draw at once; 0 for a front that only accepts and joins."},
    {OPTION(farm_timeout), SECONDS, "SECONDS", "10", 1, 100000, "Offer a piece again when its node is silent for this long."},
    {OPTION(public_url), TEXT, "URL", NULL, 0, 0, "Where the farm's nodes reach this daemon. With it, the daemon shares out its own jobs."},
    {OPTION(node_name), TEXT, "NAME", NULL, 0, 0, "This daemon's name in the farm. Default: the host's name and the port."},
    {LIMIT(max_body), SIZE, "SIZE", "4GiB", 1, VAST, "The largest body."},
    {LIMIT(max_json), SIZE, "SIZE", "64MiB", 1, VAST, "The largest JSON body."},
    {LIMIT(max_json_values), NUMBER, "N", "1e6", 1, VAST, "The most values in a JSON body."},
    {LIMIT(max_audio_seconds), SECONDS, "SECONDS", "86400", 1, 100000000, "The longest audio."},
    {LIMIT(max_channels), NUMBER, "N", "64", 1, CHANNELS_MAX, "The most channels."},
    {LIMIT(max_rate), NUMBER, "HZ", "1e7", 1, 10000000, "The highest sample rate."},
    {LIMIT(max_frame_work), NUMBER, "N", "2e10", 1, VAST, "The most work in a frame: upsampled samples * side * the spot's width, and a quarter of its formulas' work."},
    {LIMIT(max_formula_work), NUMBER, "N", "1e14", 1, VAST, "The most work of a request's formulas: steps * pixels * frames, unseen ones too."},
    {LIMIT(max_result_pixels), NUMBER, "N", "1e13", 1, VAST, "The most frames * pixels in a result."},
    {LIMIT(max_waiting_jobs), NUMBER, "N", "1000", 0, 1000000, "The most jobs that wait for their turn."},
    {LIMIT(max_running_jobs), NUMBER, "N", "2", 1, 1000, "The most jobs that run at once."},
    {LIMIT(max_memory), SIZE, "SIZE", NULL, 1, VAST, "Memory for all running work. Default: half of the host's."},
    {LIMIT(max_gpu_memory), SIZE, "SIZE", NULL, 1, VAST, "GPU memory for all running work. Default: half of the GPU's."},
    {LIMIT(max_state), SIZE, "SIZE", NULL, 1, VAST, "The most in the state folder. Default: half of its disk."},
    {LIMIT(max_ffmpeg), NUMBER, "N", "4", 1, 1024, "The most requests that use ffmpeg at once."},
    {LIMIT(ffmpeg_timeout), SECONDS, "SECONDS", "600", 1, 1000000, "The longest that ffmpeg may take to convert an audio file, or make no progress on a video."},
    {LIMIT(max_scopes), NUMBER, "N", "32", 1, 100000, "The most live scopes."},
    {LIMIT(scope_timeout), SECONDS, "SECONDS", "600", 1, 100000000, "End a live scope that is idle for this long."},
    {LIMIT(client_timeout), SECONDS, "SECONDS", "60", 1, 1000000, "Drop a client that neither sends nor reads for this long."},
    {LIMIT(worker_timeout), SECONDS, "SECONDS", "60", 1, 1000000, "Replace a worker that makes no progress for this long."},
    {OPTION(help), COMMAND, "", NULL, 0, 0, "Print this and exit."},
    {OPTION(version), COMMAND, "", NULL, 0, 0, "Print the version and exit."},
};
/* clang-format on */

enum {
    ROW_COUNT = sizeof ROWS / sizeof *ROWS
};

/* An option's name as a flag or as a variable. */
struct spelling {
    char text[48];
};

static struct spelling flag_of(const struct option_row *row)
{
    struct spelling flag;
    snprintf(flag.text, sizeof flag.text, "--%s", row->name);
    for (char *letter = flag.text; (letter = strchr(letter, '_'));)
        *letter = '-';
    return flag;
}

static struct spelling variable_of(const struct option_row *row)
{
    struct spelling variable;
    snprintf(variable.text, sizeof variable.text, "PHOSPHORD_%s", row->name);
    for (char *letter = variable.text; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return variable;
}

/* The position of `word` in "a|b|c", or -1. */
static int position_in(const char *list, const char *word)
{
    for (int position = 0; *list; position++) {
        size_t length = strcspn(list, "|");
        if (length == strlen(word) && strncasecmp(list, word, length) == 0)
            return position;
        list += length + (list[length] == '|');
    }
    return -1;
}

/* What a unit stands for, or NAN. A lone K, M, G or T is binary in a size, as in systemd. */
static double unit_factor(const char *unit, enum option_kind kind)
{
    static const char PREFIXES[] = "KMGT";
    if (!*unit || (kind == SIZE && strcasecmp(unit, "B") == 0))
        return 1;
    const char *prefix = strchr(PREFIXES, toupper((unsigned char)*unit));
    if (!prefix || kind == SECONDS)
        return NAN;
    double power = (double)(prefix - PREFIXES + 1);
    if (!unit[1])
        return pow(kind == SIZE ? 1024 : 1000, power);
    int ending = kind == SIZE ? position_in("B|iB", unit + 1) : -1;
    return ending < 0 ? NAN : pow(ending ? 1024 : 1000, power);
}

static bool parse_number(const struct option_row *row, const char *text, int64_t *number)
{
    char *unit;
    double value = strtod(text, &unit);
    if (unit == text)
        return false;
    value *= unit_factor(unit + strspn(unit, " "), row->kind);
    if (*unit)
        value = round(value); /* 1.1G is no whole number of bytes, but means one */
    if (!(value >= (double)row->low && value <= (double)row->high) || value != floor(value))
        return false;
    *number = (int64_t)value;
    return true;
}

static bool add_to_list(struct option_list *list, const char *text)
{
    if (!*text || list->count == OPTION_REPEATS_MAX)
        return false;
    list->texts[list->count++] = text;
    return true;
}

/* `source` is the flag or variable that the text came from. */
static bool set_option(struct options *options, const struct option_row *row, const char *source,
                       const char *text, struct problem *problem)
{
    void *member = (char *)options + row->offset;
    char wanted[96];
    switch (row->kind) {
    case TEXT:
        *(const char **)member = text;
        if (*text)
            return true;
        snprintf(wanted, sizeof wanted, "%s", row->placeholder);
        break;
    case LIST:
        if (add_to_list(member, text))
            return true;
        snprintf(wanted, sizeof wanted, "%s, in %d flags at most", row->placeholder,
                 OPTION_REPEATS_MAX);
        break;
    case SWITCH:
    case COMMAND:
        *(bool *)member = position_in("true|1|yes|on", text) >= 0;
        if (*(bool *)member || position_in("false|0|no|off", text) >= 0)
            return true;
        snprintf(wanted, sizeof wanted, "true or false");
        break;
    case CHOICE:
        *(int64_t *)member = position_in(row->placeholder, text);
        if (*(int64_t *)member >= 0)
            return true;
        snprintf(wanted, sizeof wanted, "one of %s", row->placeholder);
        break;
    case NUMBER:
    case SECONDS:
        if (parse_number(row, text, member))
            return true;
        snprintf(wanted, sizeof wanted, "a whole number%s from %" PRId64 " to %.9g",
                 row->kind == SECONDS ? " of seconds" : "", row->low, (double)row->high);
        break;
    case HOURS:
    case FRACTION:
        if (word_number(word_from(text).text, member) && *(double *)member > (double)row->low &&
            *(double *)member <= (double)row->high)
            return true;
        snprintf(wanted, sizeof wanted, "a number %s, up to %.9g",
                 row->kind == HOURS ? "of hours above 0, such as 72 or 0.5"
                                    : "above 0, such as 0.25",
                 (double)row->high);
        break;
    case SIZE:
        if (parse_number(row, text, member))
            return true;
        snprintf(wanted, sizeof wanted, "a size above 0, such as 4GiB, 64M or 2e10");
        break;
    }
    return problem_set(problem, PROBLEM_BAD_INPUT, NULL, "%s is \"%.200s\"; it must be %s", source,
                       text, wanted);
}

static const struct option_row *find_flag(const char *word, size_t length)
{
    for (const struct option_row *row = ROWS; row < ROWS + ROW_COUNT; row++) {
        struct spelling flag = flag_of(row);
        if (strlen(flag.text) == length && memcmp(flag.text, word, length) == 0)
            return row;
    }
    return NULL;
}

/* Takes "--name value" and "--name=value", and marks the rows that were given. */
static bool parse_flags(int argc, char *const argv[], struct options *options, bool *given,
                        struct problem *problem)
{
    for (int i = 1; i < argc; i++) {
        const char *word = strcmp(argv[i], "-h") == 0 ? "--help" : argv[i];
        size_t length = strcspn(word, "=");
        const struct option_row *row = find_flag(word, length);
        if (!row)
            return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                               "%.*s is not a flag; --help lists them", (int)length, word);

        const char *text;
        if (word[length] == '=')
            text = word + length + 1;
        else if (row->kind == SWITCH || row->kind == COMMAND)
            text = "true";
        else if (i + 1 < argc && strncmp(argv[i + 1], "--", 2) != 0)
            text = argv[++i];
        else
            return problem_set(problem, PROBLEM_BAD_INPUT, NULL, "%s needs a value: %s", word,
                               row->placeholder);
        if (!set_option(options, row, flag_of(row).text, text, problem))
            return false;
        given[row - ROWS] = true;
    }
    return true;
}

bool options_parse(int argc, char *const argv[], struct options *options, struct problem *problem)
{
    *options = (struct options){0};
    bool given[ROW_COUNT] = {0};
    if (!parse_flags(argc, argv, options, given, problem))
        return false;
    if (options->help || options->version)
        return true;

    for (const struct option_row *row = ROWS; row < ROWS + ROW_COUNT; row++) {
        if (given[row - ROWS] || row->kind == COMMAND)
            continue;
        /* An empty variable, as a defaults or compose file leaves it, is one that is not set. */
        struct spelling variable = variable_of(row);
        const char *text = getenv(variable.text);
        if (!text || !*text)
            text = row->initial;
        if (text && !set_option(options, row, variable.text, text, problem))
            return false;
    }
    return true;
}

void options_print_help(FILE *stream)
{
    fputs("Usage: phosphord [FLAG]...\n"
          "Takes audio over HTTP and answers with oscilloscope frames.\n\n",
          stream);
    for (const struct option_row *row = ROWS; row < ROWS + ROW_COUNT; row++) {
        fprintf(stream, "  %s%s%s\n      %s", flag_of(row).text, *row->placeholder ? " " : "",
                row->placeholder, row->help);
        if (row->initial)
            fprintf(stream, " Default: %s.", row->initial);
        fputc('\n', stream);
    }
    fputs("\nEach flag is also an environment variable: --state-dir is PHOSPHORD_STATE_DIR.\n"
          "The flag wins. A SIZE is in bytes, such as 4GiB, 64M or 2e10.\n",
          stream);
}

json_t *options_describe_limits(const struct limits *limits)
{
    json_t *object = json_object();
    for (const struct option_row *row = ROWS; row < ROWS + ROW_COUNT; row++) {
        size_t offset = row->offset - offsetof(struct options, limits);
        if (offset < sizeof *limits)
            json_object_set_new(object, row->name,
                                json_integer(*(const int64_t *)((const char *)limits + offset)));
    }
    return object;
}
