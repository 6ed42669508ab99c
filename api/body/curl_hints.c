#include "api/body/curl_hints.h"

#include "proto/settings/fields.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

enum {
    TELLING_SIZE = 2048 /* this much real audio all but surely holds a NUL, CR or LF */
};

static bool is_file_name(const char *text)
{
    static const char *const ENDINGS[] = {".jpg", ".jpeg", ".png", ".webp", ".srt", ".vtt",
                                          ".wav", ".flac", ".mp3", ".ogg",  ".m4a", ".json"};
    const char *ending = strrchr(text, '.');
    for (size_t i = 0; ending && i < sizeof ENDINGS / sizeof *ENDINGS; i++)
        if (strcasecmp(ending, ENDINGS[i]) == 0)
            return true;
    return *text == '@';
}

/* A formula and data are read only later, where a file's name would be a puzzling syntax error. */
static bool names_file_of_text(const char *name, const char *value)
{
    if (!value || (!field_is(name, "formula") && !field_is(name, "data")) ||
        strpbrk(value, "=,#\n"))
        return false;
    const char *ending = strrchr(value, '.');
    return *value == '@' ||
           (ending && isalpha((unsigned char)ending[1]) && isalpha((unsigned char)ending[2]));
}

static bool is_url(const char *text)
{
    return strncasecmp(text, "http://", strlen("http://")) == 0 ||
           strncasecmp(text, "https://", strlen("https://")) == 0;
}

static bool names_url_of_file(const char *name, const char *value)
{
    return value && is_url(value) &&
           (field_is(name, "image") || field_is(name, "stem") || field_is(name, "captions"));
}

bool curl_hints_set_field(void *fields, const char *name, const char *value,
                          struct problem *problem)
{
    bool is_named = names_file_of_text(name, value);
    if (!is_named && fields_set(fields, name, value, problem))
        return true;
    if (names_url_of_file(name, value))
        return problem_set(problem, PROBLEM_BAD_INPUT, word_from(name).text,
                           "%.64s holds a URL, not a file; send that as %s_url", name,
                           word_from(name).text);
    is_named |= value && is_file_name(value);
    if (!is_named && !field_is(name, "stem") && !field_is(name, "captions"))
        return false;
    return problem_set(problem, PROBLEM_BAD_INPUT, word_from(name).text,
                       "%.64s holds text, not a file; a file goes in a part of a form that has a "
                       "file name, so with curl put @ before it: -F %.64s=@%.200s",
                       name, name, is_named ? value + (*value == '@') : "FILE");
}

enum audio_origin curl_hints_body_origin(const struct request *request)
{
    return request_has_type(request, "application/x-www-form-urlencoded") ? ORIGIN_URLENCODED_BODY
                                                                          : ORIGIN_BODY;
}

void curl_hints_watch(struct curl_hints *hints, const char *bytes, size_t size)
{
    size_t room = sizeof hints->head - 1;
    if (hints->size < room)
        memcpy(hints->head + hints->size, bytes, MIN(size, room - hints->size));
    hints->size += size;
    hints->intact = hints->intact || memchr(bytes, '\0', size) || memchr(bytes, '\n', size) ||
                    memchr(bytes, '\r', size);
}

/* What follows `word` and any spaces before it, or NULL if `text` does not begin so. */
static const char *after(const char *text, const char *word)
{
    if (!text)
        return NULL;
    text += strspn(text, " \t\r\n");
    return strncmp(text, word, strlen(word)) == 0 ? text + strlen(word) : NULL;
}

/* No audio file begins with a brace. Raw PCM may, but not with one of our members after it. */
static bool is_json(const char *head, enum pcm_encoding encoding)
{
    const char *unmarked = after(head, "\xEF\xBB\xBF");
    const char *inside = after(unmarked ? unmarked : head, "{");
    if (encoding == PCM_NONE)
        return inside;
    return after(inside, "\"audio\"") || after(inside, "\"settings\"") ||
           after(inside, "\"files\"");
}

bool curl_hints_show_json(const struct curl_hints *hints)
{
    return is_json(hints->head, PCM_NONE);
}

bool curl_hints_check(const struct curl_hints *hints, enum audio_origin origin,
                      enum pcm_encoding encoding, struct problem *problem)
{
    bool is_body = origin == ORIGIN_BODY || origin == ORIGIN_URLENCODED_BODY;
    if (is_body && is_json(hints->head, encoding))
        return problem_set(problem, PROBLEM_UNREADABLE, NULL,
                           "the body looks like JSON, but was not sent as such; add the header "
                           "Content-Type: application/json, as curl --json does");
    if (hints->size == 0 || hints->intact || encoding != PCM_NONE)
        return true;

    if (origin == ORIGIN_FORM_TEXT && is_url(hints->head))
        return problem_set(problem, PROBLEM_UNREADABLE, "audio",
                           "the part audio holds a URL, not a file; send that as audio_url");
    if (origin == ORIGIN_FORM_TEXT)
        return problem_set(problem, PROBLEM_UNREADABLE, "audio",
                           "the part audio holds text, not a file; with curl, put @ before the "
                           "file's name: -F audio=@song.wav");
    if (origin == ORIGIN_URLENCODED_BODY || after(hints->head, "RIFF"))
        return problem_set(problem, PROBLEM_UNREADABLE, NULL,
                           "the body is text, or audio that curl -d @file has mangled by dropping "
                           "bytes; send audio with curl -T file or --data-binary @file, and put "
                           "settings in the query");
    return true;
}

/* Only marks of four bytes or more, which honest samples all but never spell. */
static bool is_audio_file(const char *head)
{
    static const char *const MARKS[] = {"RIFF", "RF64", "FORM", "fLaC", "OggS", "ID3\3", "ID3\4"};
    for (size_t i = 0; i < sizeof MARKS / sizeof *MARKS; i++)
        if (memcmp(head, MARKS[i], strlen(MARKS[i])) == 0)
            return true;
    return memcmp(head + 4, "ftyp", 4) == 0;
}

const char *curl_hints_warning(const struct curl_hints *hints, enum audio_origin origin,
                               enum pcm_encoding encoding)
{
    if (encoding != PCM_NONE && is_audio_file(hints->head))
        return "the samples begin as an audio file does, but encoding has them drawn as raw PCM; "
               "leave encoding out for a file, or convert it: ffmpeg -i song.wav -f s16le -";
    /* In u8 the three bytes are near full scale, which honest audio need never reach. */
    if (origin != ORIGIN_URLENCODED_BODY || hints->intact || hints->size < TELLING_SIZE ||
        encoding == PCM_U8)
        return NULL;
    return "the samples hold none of the bytes that curl -d @file drops; if they were sent that "
           "way they are mangled, so use curl -T file or --data-binary @file";
}
