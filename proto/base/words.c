/* The program never calls setlocale(), so case, spaces and the decimal point are those of ASCII. */
#include "proto/base/words.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    QUOTED_MAX = 80, /* leaves room in a problem for what would be right */
};

/* Skips the spaces at the front of `*text`, and returns its length without those at the end. */
static size_t trim(const char **text)
{
    while (isspace((unsigned char)**text))
        ++*text;
    size_t length = strlen(*text);
    while (length > 0 && isspace((unsigned char)(*text)[length - 1]))
        length--;
    return length;
}

struct word word_from(const char *typed)
{
    struct word word = {0};
    size_t length = trim(&typed);
    for (size_t i = 0; i < length && i < sizeof word.text - 1; i++)
        word.text[i] = (char)tolower((unsigned char)typed[i]);
    if (length >= sizeof word.text)
        memcpy(word.text + sizeof word.text - sizeof "...", "...", sizeof "...");
    return word;
}

int word_split(char *text, char separator, char **parts, int most)
{
    int count = 0;
    while (text) {
        if (count == most)
            return -1;
        char *part = strsep(&text, (char[]){separator, '\0'});
        const char *first = part;
        size_t length = trim(&first);
        part += first - part;
        part[length] = '\0';
        parts[count++] = part;
    }
    return count;
}

bool word_number(const char *text, double *number)
{
    /* strtod() alone would take nan, inf and hexadecimal. */
    if (text[strspn(text, "0123456789+-.e")])
        return false;
    char *end;
    errno = 0;
    *number = strtod(text, &end) + 0.0; /* the sum turns -0 into 0 */
    return end != text && !*end && errno == 0;
}

bool word_whole(const char *text, double low, double high, double *number)
{
    return word_number(text, number) && *number >= low && *number <= high &&
           *number == floor(*number);
}

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

/* Levenshtein's distance, with two letters that changed places as one edit. */
static int count_edits(const struct word *typed, const char *name)
{
    const char *text = typed->text;
    int length = (int)strlen(text), rows[3][sizeof typed->text], done = 0;
    for (int i = 0; i <= length; i++)
        rows[0][i] = i;
    for (; name[done]; done++) {
        int *row = rows[(done + 1) % 3];
        const int *last = rows[done % 3], *before_last = rows[(done + 2) % 3];
        row[0] = done + 1;
        for (int i = 1; i <= length; i++) {
            int replaced = last[i - 1] + (text[i - 1] != name[done]);
            row[i] = smaller(replaced, smaller(last[i], row[i - 1]) + 1);
            if (i > 1 && done > 0 && text[i - 1] == name[done - 1] && text[i - 2] == name[done])
                row[i] = smaller(row[i], before_last[i - 2] + 1);
        }
    }
    return rows[done % 3][length];
}

int word_distance(const struct word *typed, const char *name)
{
    /* A part of a name, as tau of tau_ms, ranks between one typing mistake and two. */
    size_t length = strlen(typed->text);
    const char *within = strstr(name, typed->text);
    bool related = within == name || (within && length >= 3) || strstr(typed->text, name);
    int distance = 2 * count_edits(typed, name);
    return related ? smaller(distance, 3) : distance;
}

int word_near_distance(const struct word *typed)
{
    return strlen(typed->text) >= 8 ? 4 : 3;
}

static bool refuse(struct problem *problem, const char *name, const char *typed, const char *hint,
                   const char *right)
{
    if (!typed)
        return problem_set(problem, PROBLEM_BAD_INPUT, name,
                           "%s has no value; write %s=VALUE, where VALUE must be %s", name, name,
                           right);
    size_t length = trim(&typed);
    if (length == 0)
        return problem_set(
            problem, PROBLEM_BAD_INPUT, name,
            "%s is empty (a # ends a URL: leave it out or write %%23); it must be %s", name, right);
    bool cut = length > QUOTED_MAX;
    return problem_set(problem, PROBLEM_BAD_INPUT, name, "%s is %.*s%s%s; it must be %s", name,
                       cut ? QUOTED_MAX : (int)length, typed, cut ? "..." : "", hint, right);
}

bool word_refuse(struct problem *problem, const char *name, const char *typed, const char *right)
{
    return refuse(problem, name, typed, "", right);
}

/* What is wrong with a number that may well look as if it were in range. */
static const char *number_hint(const char *typed)
{
    if (strchr(typed, ','))
        return " (a number has no comma; decimals follow a point)";
    errno = 0;
    if (fabs(strtod(typed, NULL)) < 1 && errno == ERANGE)
        return " (too near 0 to compute with: write 0, or stay 1e-307 away from it)";
    return "";
}

bool word_refuse_number(struct problem *problem, const char *name, const char *typed,
                        const char *right)
{
    return refuse(problem, name, typed, typed ? number_hint(typed) : "", right);
}

bool word_refuse_twice(struct problem *problem, const char *name)
{
    return problem_set(problem, PROBLEM_BAD_INPUT, name,
                       "%s is given twice with different values; give it once", name);
}
