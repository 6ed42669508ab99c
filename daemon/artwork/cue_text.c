#include "daemon/artwork/cue_text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <uniconv.h>
#include <unistr.h>

enum {
    TAG_BYTES_MAX = 200
};

/* Encodings */

/* A file begins with a byte order mark or with ASCII, so its first two bytes tell UTF-16. */
static const char *encoding_of(const uint8_t *bytes, size_t size)
{
    if (size >= 2 && ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1])))
        return "UTF-16LE";
    if (size >= 2 && ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1])))
        return "UTF-16BE";
    return u8_check(bytes, size) ? "WINDOWS-1252" : "UTF-8";
}

/* Files that were joined have byte order marks within, and one that was converted twice \r\r\n. */
static void mend_line_ends(const char *from, size_t size, char *to)
{
    for (const char *end = from + size; from < end; from++) {
        if (end - from >= 3 && memcmp(from, "\xef\xbb\xbf", 3) == 0) {
            from += 2;
        } else if (*from == '\r') {
            from += end - from >= 3 && memcmp(from, "\r\r\n", 3) == 0;
            from += end - from >= 2 && from[1] == '\n';
            *to++ = '\n';
        } else if (*from == '\t') {
            *to++ = ' ';
        } else if (*from == '\n' || !iscntrl((unsigned char)*from)) {
            *to++ = *from;
        }
    }
    *to = '\0';
}

char *cue_text_decode(const uint8_t *bytes, size_t size, struct warnings *warnings,
                      struct problem *problem)
{
    const char *encoding = encoding_of(bytes, size);
    size_t length = 0;
    uint8_t *decoded = u8_conv_from_encoding(encoding, iconveh_question_mark, (const char *)bytes,
                                             size, NULL, NULL, &length);
    char *text = decoded ? malloc(length + 1) : NULL;
    if (text)
        mend_line_ends((const char *)decoded, length, text);
    else if (errno == ENOMEM)
        problem_no_memory(problem);
    else
        problem_set(problem, PROBLEM_BAD_INPUT, NULL, "is not text; save it as UTF-8");
    free(decoded);
    if (text && strcmp(encoding, "WINDOWS-1252") == 0)
        warnings_add(warnings, "is not UTF-8, and was read as Windows-1252; if its letters come "
                               "out wrong, save it as UTF-8");
    return text;
}

/* Markup */

static bool is_tag_name(const char *name)
{
    static const char *const NAMES[] = {"i",    "b",    "u",    "s",  "c",  "v",  "font",
                                        "lang", "ruby", "span", "rt", "em", "br", "strong"};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
        size_t size = strlen(NAMES[i]);
        if (strncasecmp(name, NAMES[i], size) == 0 && name[size] && strchr("> ./", name[size]))
            return true;
    }
    size_t time_size = strspn(name, "0123456789:.");
    return name[time_size] == '>' && memchr(name, ':', time_size);
}

/* Only these have words that are no attributes, as in <v Ann Lee>. */
static bool tag_takes_words(const char *name)
{
    return (tolower((unsigned char)*name) == 'v' && strchr(" .", name[1])) ||
           strncasecmp(name, "lang ", strlen("lang ")) == 0;
}

/* The size of the tag at `at`, or 0: "<laughs>", "a < b" and "a<b and c>d" are text. */
static size_t tag_size(const char *at)
{
    bool is_angled = *at == '<' && is_tag_name(at + 1 + (at[1] == '/'));
    bool is_braced = *at == '{' && at[1] == '\\'; /* as in {\an8} */
    if (!is_angled && !is_braced)
        return 0;
    const char *end = memchr(at, is_angled ? '>' : '}', strnlen(at, TAG_BYTES_MAX));
    if (!end || memchr(at, '\n', end - at))
        return 0;
    const char *space = memchr(at, ' ', end - at);
    bool has_words = space && space + strspn(space, " /") < end && !memchr(at, '=', end - at);
    return is_angled && has_words && !tag_takes_words(at + 1) ? 0 : end + 1 - at;
}

/* What stands in a tag's place, or 0. Ruby text, which spells a word out, goes in brackets. */
static char tag_character(const char *tag)
{
    return strncasecmp(tag, "<br", 3) == 0    ? '\n'
           : strncasecmp(tag, "<rt", 3) == 0  ? '('
           : strncasecmp(tag, "</rt", 4) == 0 ? ')'
                                              : '\0';
}

/* HTML's names for Latin-1 and for punctuation. Each row names characters that follow each other.
 */
static const struct {
    ucs4_t first;
    const char *names;
} ENTITIES[] = {
    {'"', "quot;"},
    {'&', "amp;apos;"},
    {'<', "lt;equals;gt;"},
    {0xa0, "nbsp;iexcl;cent;pound;curren;yen;brvbar;sect;uml;copy;ordf;laquo;not;shy;reg;macr;"},
    {0xb0, "deg;plusmn;sup2;sup3;acute;micro;para;middot;cedil;sup1;ordm;raquo;frac14;frac12;"},
    {0xbe, "frac34;iquest;Agrave;Aacute;Acirc;Atilde;Auml;Aring;AElig;Ccedil;Egrave;Eacute;"},
    {0xca, "Ecirc;Euml;Igrave;Iacute;Icirc;Iuml;ETH;Ntilde;Ograve;Oacute;Ocirc;Otilde;Ouml;"},
    {0xd7, "times;Oslash;Ugrave;Uacute;Ucirc;Uuml;Yacute;THORN;szlig;agrave;aacute;acirc;"},
    {0xe3, "atilde;auml;aring;aelig;ccedil;egrave;eacute;ecirc;euml;igrave;iacute;icirc;iuml;"},
    {0xf0, "eth;ntilde;ograve;oacute;ocirc;otilde;ouml;divide;oslash;ugrave;uacute;ucirc;uuml;"},
    {0xfd, "yacute;thorn;yuml;"},
    {0x152, "OElig;oelig;"},
    {0x160, "Scaron;scaron;"},
    {0x200c, "zwnj;zwj;lrm;rlm;"},
    {0x2013, "ndash;mdash;"},
    {0x2018, "lsquo;rsquo;sbquo;"},
    {0x201c, "ldquo;rdquo;bdquo;"},
    {0x2022, "bull;"},
    {0x2026, "hellip;"},
    {0x20ac, "euro;"},
    {0x2122, "trade;"},
    {0x266a, "sung;"},
};

/* The size of the entity at `at`, or 0. It is never shorter than its character. */
static size_t read_entity(const char *at, ucs4_t *character)
{
    for (size_t i = 0; i < sizeof ENTITIES / sizeof *ENTITIES; i++) {
        *character = ENTITIES[i].first;
        for (const char *name = ENTITIES[i].names; *name; ++*character) {
            size_t size = strcspn(name, ";") + 1;
            if (strncmp(at + 1, name, size) == 0)
                return 1 + size;
            name += size;
        }
    }
    if (at[1] != '#')
        return 0;
    bool is_hex = at[2] == 'x' || at[2] == 'X';
    char *end;
    unsigned long number = strtoul(at + 2 + is_hex, &end, is_hex ? 16 : 10);
    *character = (ucs4_t)number;
    bool is_printable = number >= ' ' && number <= 0x10ffff && (number & ~0x7ffUL) != 0xd800;
    return *end == ';' && is_printable ? end + 1 - at : 0;
}

static void drop_markup(char *text)
{
    char *to = text;
    for (const char *at = text; *at;) {
        ucs4_t character;
        size_t size = tag_size(at);
        if (size) {
            char replacement = tag_character(at);
            if (replacement)
                *to++ = replacement;
        } else if (*at == '&' && (size = read_entity(at, &character))) {
            to += u8_uctomb((uint8_t *)to, character, (ptrdiff_t)size);
        } else if (at[0] == '\\' && (at[1] == 'N' || at[1] == 'h')) { /* left over from ASS */
            *to++ = at[1] == 'N' ? '\n' : ' ';
            size = 2;
        } else {
            *to++ = *at;
            size = 1;
        }
        at += size;
    }
    *to = '\0';
}

void cue_text_strip(char *text)
{
    drop_markup(text);
    char *to = text, gap = 0;
    for (const char *at = text; *at; at++) {
        if (*at == ' ' || *at == '\n') {
            gap = gap == '\n' ? gap : *at;
            continue;
        }
        if (gap && to > text)
            *to++ = gap;
        gap = 0;
        *to++ = *at;
    }
    *to = '\0';
}
