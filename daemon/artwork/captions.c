/* Both formats are read alike, since files mix their habits: a line of times begins a cue, whose
 * text runs up to the next cue's number or name, or to a note. */
#include "daemon/artwork/captions.h"

#include "daemon/artwork/cue_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

#define DIGITS "0123456789"
#define TIMES_EXAMPLE "00:01:02,500 --> 00:01:04,000"

/* Lines */

/* Text that was copied from a web page has spaces that do not break, and editors for Arabic or
 * Hebrew put marks of direction before numbers. */
static const char *skip_spaces(const char *at)
{
    for (;;) {
        ucs4_t character;
        const char *next = (const char *)u8_next(&character, (const uint8_t *)at);
        if (!next ||
            !(character == ' ' || character == 0xa0 || uc_is_property_bidi_control(character)))
            return at;
        at = next;
    }
}

static bool is_blank(const char *line)
{
    line = skip_spaces(line);
    return *line == '\n' || !*line;
}

static bool is_number(const char *line)
{
    line = skip_spaces(line);
    return isdigit((unsigned char)*line) && is_blank(line + strspn(line, DIGITS));
}

static bool begins_with_word(const char *line, const char *word)
{
    return strncmp(line, word, strlen(word)) == 0 && strchr(" \n", line[strlen(word)]);
}

static bool begins_note(const char *line)
{
    return begins_with_word(line, "NOTE") || begins_with_word(line, "STYLE") ||
           begins_with_word(line, "REGION") || begins_with_word(line, "WEBVTT");
}

/* [h:]m:s[,fraction], or h:m:s:mmm. Returns what follows it, or NULL. */
static const char *read_time(const char *at, int64_t *ms)
{
    int64_t seconds = 0;
    int parts = 0;
    do {
        at += parts > 0;
        size_t size = strspn(at, DIGITS);
        if (size == 0 || size > 4)
            return NULL;
        long part = strtol(at, NULL, 10);
        if (parts++ > 0 && part > 60)
            return NULL;
        seconds = seconds * 60 + part;
        at += size;
    } while (*at == ':' && parts < 3);
    *ms = seconds * 1000;
    /* A script that rounds the milliseconds alone writes 1.9996 s so. */
    if (strncmp(at, ",1000", strlen(",1000")) == 0 && strspn(at + 1, DIGITS) == 4)
        *ms += 900;
    if (*at == ',' || *at == '.' || (*at == ':' && strspn(at + 1, DIGITS) == 3))
        for (int worth = 100; isdigit((unsigned char)*++at); worth /= 10)
            *ms += (int64_t)(*at - '0') * worth;
    return parts >= 2 ? at : NULL;
}

/* Word processors turn the arrow into dashes or a sign of its own. */
static const char *skip_arrow(const char *at)
{
    static const char *const ARROWS[] = {"-->", "->", "--->", "-- >", "–>", "—>", "→"};
    at = skip_spaces(at);
    for (size_t i = 0; i < sizeof ARROWS / sizeof *ARROWS; i++)
        if (strncmp(at, ARROWS[i], strlen(ARROWS[i])) == 0)
            return skip_spaces(at + strlen(ARROWS[i]));
    return NULL;
}

/* WebVTT's placement or SRT's, as in align:start or X1:40. */
static bool is_placement(const char *at)
{
    while (isalnum((unsigned char)*at))
        at++;
    return *at == ':' && !strchr(" \n", at[1]);
}

/* The end of a time that has hours and a fraction, as none in a sentence would; or NULL. */
static const char *skip_full_time(const char *at)
{
    int64_t unused;
    const char *end = read_time(at, &unused);
    return end && (size_t)(end - at) >= strlen("0:00:00,0") ? end : NULL;
}

/* Any words after the times begin the cue's text, unless all of it reads as a sentence, as in
 * "9:00 -> 10:30 is the slot". */
static bool read_times(const char *line, struct cue *cue)
{
    const char *at = read_time(skip_spaces(line), &cue->start_ms);
    at = at ? skip_arrow(at) : NULL;
    at = at ? read_time(at, &cue->end_ms) : NULL;
    if (!at || is_blank(at))
        return at;
    if (!is_placement(skip_spaces(at))) {
        if (!memmem(line, at - line, "-->", 3) && !skip_full_time(skip_spaces(line)))
            return false;
        cue->text = at;
    }
    return skip_spaces(at) > at;
}

static bool has_pair_of_times(const char *line, size_t size)
{
    for (const char *at = line; at < line + size; at += strspn(at, DIGITS) + 1) {
        const char *end = skip_full_time(at);
        size_t gap = end ? strcspn(end, DIGITS "\n") : 0;
        if (gap > 0 && gap <= strlen("  —>  ") && skip_full_time(end + gap))
            return true;
    }
    return false;
}

/* Such a line would else be shown as the text of the cue before it. */
static bool is_meant_as_times(const char *line)
{
    line = skip_spaces(line);
    size_t size = strcspn(line, "\n"), lead = strspn(line, DIGITS ":,.-");
    bool has_arrow = memmem(line, size, "-->", 3);
    bool is_only_times =
        strspn(line, DIGITS ":,.-> ") == size && size >= strlen("0:00:00,0 0:00:00,0");
    return (memchr(line, ':', lead) && (has_arrow || is_only_times)) ||
           has_pair_of_times(line, size);
}

/* Cues */

struct parser {
    struct captions *captions;
    size_t capacity;
    bool is_webvtt;
    bool has_times, is_numbered;        /* as its first cue is */
    struct cue cue;                     /* that is being read, if it has a text */
    char *last_line;                    /* that is not blank */
    bool last_was_alone, follows_blank; /* a blank line came before that one, and before this */
    struct problem *problem;
};

static bool end_cue(struct parser *parser, char *end)
{
    struct captions *captions = parser->captions;
    struct cue cue = parser->cue;
    parser->cue.text = NULL;
    if (!cue.text || end <= cue.text)
        return true;
    end[*end ? -1 : 0] = '\0';
    cue_text_strip((char *)cue.text);
    if (strlen(cue.text) > CUE_BYTES_MAX)
        return problem_set(parser->problem, PROBLEM_TOO_LARGE, NULL,
                           "has a caption of more than %d bytes at line %d", CUE_BYTES_MAX,
                           cue.line);
    if (cue.end_ms < cue.start_ms)
        return problem_set(parser->problem, PROBLEM_BAD_INPUT, NULL,
                           "has a caption that ends before it begins, at line %d", cue.line);
    if (!*cue.text || cue.end_ms == cue.start_ms)
        return true;
    if (captions->count == parser->capacity) {
        parser->capacity = 2 * parser->capacity + 64;
        struct cue *grown = realloc(captions->cues, parser->capacity * sizeof *grown);
        if (!grown)
            return problem_no_memory(parser->problem);
        captions->cues = grown;
    }
    captions->cues[captions->count++] = cue;
    return true;
}

/* Whether the line before a line of times is that cue's number or name. */
static bool last_line_names_cue(const struct parser *parser)
{
    if (!parser->last_line)
        return false;
    bool stands_with_times = parser->last_was_alone && !parser->follows_blank;
    if (is_number(parser->last_line))
        return parser->last_was_alone || (parser->is_numbered && !parser->follows_blank);
    return stands_with_times && parser->is_webvtt;
}

static bool read_line(struct parser *parser, char *line, char *next, int number)
{
    struct cue cue = {.line = number, .text = next};
    if (read_times(line, &cue)) {
        if (!parser->has_times)
            parser->is_numbered = parser->last_line && is_number(parser->last_line);
        bool ended = end_cue(parser, last_line_names_cue(parser) ? parser->last_line : line);
        parser->cue = cue;
        parser->has_times = true;
        return ended;
    }
    bool is_in_note = parser->is_webvtt && !parser->cue.text && !parser->follows_blank &&
                      !memmem(line, next - line, "-->", 3);
    if (!is_in_note && is_meant_as_times(line))
        return problem_set(
            parser->problem, PROBLEM_BAD_INPUT, NULL,
            "has times that cannot be read at line %d, \"%.*s\"; write them like " TIMES_EXAMPLE
            ", as SRT and WebVTT do",
            number, (int)earlier(60, (int64_t)strcspn(line, "\n")), line);
    if (parser->is_webvtt && parser->follows_blank && begins_note(line))
        return end_cue(parser, line);
    return true;
}

static bool read_lines(struct parser *parser)
{
    char *line = parser->captions->texts;
    parser->is_webvtt = strncmp(line + strspn(line, " \n"), "WEBVTT", 6) == 0;
    for (int number = 1; *line; number++) {
        char *next = strchrnul(line, '\n');
        next += *next == '\n';
        bool was_blank = is_blank(line);
        if (!was_blank) {
            if (!read_line(parser, line, next, number))
                return false;
            parser->last_line = line;
            parser->last_was_alone = parser->follows_blank;
        }
        parser->follows_blank = was_blank;
        line = next;
    }
    return end_cue(parser, line);
}

static int by_start(const void *left, const void *right)
{
    const struct cue *a = left, *b = right;
    if (a->start_ms != b->start_ms)
        return a->start_ms < b->start_ms ? -1 : 1;
    return a->line - b->line;
}

static bool has_room_for_all(const struct captions *captions, struct problem *problem)
{
    int64_t ends_ms[CUES_AT_ONCE_MAX] = {0};
    for (const struct cue *cue = captions->cues; cue < captions->cues + captions->count; cue++) {
        int place = 0;
        while (place < CUES_AT_ONCE_MAX && ends_ms[place] > cue->start_ms)
            place++;
        if (place == CUES_AT_ONCE_MAX)
            return problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                               "shows more than %d captions at once, at line %d", CUES_AT_ONCE_MAX,
                               cue->line);
        ends_ms[place] = cue->end_ms;
    }
    return true;
}

static bool refuse_format(const char *text, struct problem *problem)
{
    text += strspn(text, " \n");
    if (!*text)
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL, "is empty");
    const char *kind = strstr(text, "[Script Info]")     ? "is ASS or SSA"
                       : strncmp(text, "{\\rtf", 5) == 0 ? "is rich text"
                       : *text == '<'                    ? "is XML or HTML"
                       : *text == '{'                    ? "is JSON"
                                      : "has no line of times like " TIMES_EXAMPLE;
    return problem_set(problem, PROBLEM_BAD_INPUT, NULL, "%s; save it as SRT or WebVTT", kind);
}

bool captions_parse(const uint8_t *bytes, size_t size, struct captions *captions,
                    struct warnings *warnings, struct problem *problem)
{
    *captions = (struct captions){0};
    if (size == 0)
        return refuse_format("", problem);
    captions->texts = cue_text_decode(bytes, size, warnings, problem);
    struct parser parser = {.captions = captions, .problem = problem};
    if (!captions->texts || !read_lines(&parser))
        return false;
    if (!parser.has_times && !parser.is_webvtt)
        return refuse_format(captions->texts, problem);
    if (captions->count == 0)
        return true;
    qsort(captions->cues, captions->count, sizeof *captions->cues, by_start);
    return has_room_for_all(captions, problem);
}

void captions_free(struct captions *captions)
{
    free(captions->cues);
    free(captions->texts);
}

/* Stretches */

static int64_t frame_from(const struct caption_walk *walk, int64_t ms)
{
    return timing_frame_count(ms, 1000, walk->fps);
}

/* Brings `shown` to walk->frame, and returns the next frame at which it changes. */
static int64_t update_shown(struct caption_walk *walk)
{
    int kept = 0;
    for (int i = 0; i < walk->shown_count; i++)
        if (frame_from(walk, walk->shown[i]->end_ms) > walk->frame)
            walk->shown[kept++] = walk->shown[i];
    int64_t change = INT64_MAX;
    for (; walk->next < walk->captions->count; walk->next++) {
        const struct cue *cue = &walk->captions->cues[walk->next];
        if (frame_from(walk, cue->start_ms) > walk->frame) {
            change = frame_from(walk, cue->start_ms);
            break;
        }
        if (frame_from(walk, cue->end_ms) > walk->frame)
            walk->shown[kept++] = cue;
    }
    walk->shown_count = kept;
    for (int i = 0; i < kept; i++)
        change = earlier(change, frame_from(walk, walk->shown[i]->end_ms));
    return change;
}

static void join_shown(const struct caption_walk *walk, char *text)
{
    char *end = text;
    for (int i = 0; i < walk->shown_count; i++) {
        bool is_repeated = false;
        for (int j = 0; j < i; j++)
            is_repeated |= strcmp(walk->shown[i]->text, walk->shown[j]->text) == 0;
        if (!is_repeated)
            end = stpcpy(i > 0 ? stpcpy(end, "\n") : end, walk->shown[i]->text);
    }
}

bool captions_next_stretch(struct caption_walk *walk, struct stretch *stretch)
{
    while (walk->frame < INT64_MAX) {
        int64_t first = walk->frame;
        walk->frame = update_shown(walk);
        if (walk->shown_count > 0) {
            stretch->frames = span_between(first, walk->frame);
            join_shown(walk, stretch->text);
            return true;
        }
    }
    return false;
}
