/* The kinds of setting that measure time: the frame rate, and seconds. */
#include "proto/settings/row.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define TERM_MAX ((INT64_C(1) << 40) - 1)
#define BILLION INT64_C(1000000000)

enum {
    FPS_MIN = 1,
    FPS_MAX = 1000,
};

static struct fraction in_lowest_terms(int64_t numerator, int64_t denominator)
{
    int64_t divisor = numerator;
    for (int64_t rest = denominator; rest > 0;) {
        int64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return (struct fraction){numerator / divisor, denominator / divisor};
}

static double quotient(struct fraction fraction)
{
    return (double)fraction.numerator / (double)fraction.denominator;
}

/* A program that divides 30000 by 1001 sends 29.97002997002997. The continued fraction of that
 * number leads back to the simplest division that gives it exactly. */
static bool undo_division(double fps, struct fraction *found)
{
    int64_t divisor = INT64_C(1) << 52, dividend = (int64_t)(fps * (double)divisor);
    struct fraction before = {0, 1};
    *found = (struct fraction){1, 0};
    while (divisor > 0) {
        int64_t term = dividend / divisor, rest = dividend % divisor;
        struct fraction next = {term * found->numerator + before.numerator,
                                term * found->denominator + before.denominator};
        before = *found;
        *found = next;
        if (quotient(next) == fps)
            break;
        dividend = divisor;
        divisor = rest;
    }
    return found->numerator <= TERM_MAX;
}

static bool fps_from_decimal(struct reading *reading, const char *text)
{
    struct fraction *fraction = reading->value;
    double fps;
    if (!word_number(text, &fps) || fps < FPS_MIN || fps > FPS_MAX)
        return false;
    if (fps == 23.976 || fps == 29.97 || fps == 59.94) {
        *fraction = (struct fraction){llround(fps) * 1000, 1001};
        return true;
    }
    *fraction = in_lowest_terms(llround(fps * BILLION), BILLION);
    reading->right = "a fraction, or have nine decimals at most";
    return quotient(*fraction) == fps || undo_division(fps, fraction);
}

static bool parse_fps(struct reading *reading)
{
    char *parts[2];
    int count = word_split(reading->word.text, '/', parts, 2);
    if (count == 1)
        return fps_from_decimal(reading, parts[0]);

    double numerator, denominator;
    if (count != 2 || !word_whole(parts[0], 1, (double)TERM_MAX, &numerator) ||
        !word_whole(parts[1], 1, (double)TERM_MAX, &denominator))
        return false;
    *(struct fraction *)reading->value = in_lowest_terms((int64_t)numerator, (int64_t)denominator);
    return numerator >= FPS_MIN * denominator && numerator <= FPS_MAX * denominator;
}

static json_t *fps_to_json(const struct row *row, const void *value)
{
    (void)row;
    const struct fraction *fps = value;
    if (fps->denominator == 1)
        return json_integer(fps->numerator);
    return json_sprintf("%" PRId64 "/%" PRId64, fps->numerator, fps->denominator);
}

const struct kind KIND_FPS = {
    .type = "fraction", .is_number = true, .parse = parse_fps, .to_json = fps_to_json};

bool time_read(char *text, double *seconds)
{
    *seconds = 0;
    char *parts[3];
    int count = word_split(text, ':', parts, 3);
    for (int i = 0; i < count; i++) {
        double part;
        if (!word_number(parts[i], &part) || part < 0)
            return false;
        /* -0:30 must not pass for half a minute. */
        if (count > 1 && parts[i][strspn(parts[i], i < count - 1 ? "0123456789" : "0123456789.")])
            return false;
        if (i > 0 && part >= 60)
            return false;
        *seconds = *seconds * 60 + part;
    }
    return count > 0 && isfinite(*seconds);
}

static bool parse_start(struct reading *reading)
{
    reading->right = "0 or more seconds, as 83.5, 1:23.5 or 0:01:23.5";
    return time_read(reading->word.text, reading->value);
}

static bool parse_duration(struct reading *reading)
{
    if (strcmp(reading->word.text, "all") == 0) {
        *(double *)reading->value = INFINITY;
        return true;
    }
    reading->right = "all, or 0 or more seconds, as 83.5, 1:23.5 or 0:01:23.5";
    return time_read(reading->word.text, reading->value);
}

static json_t *time_to_json(const struct row *row, const void *value)
{
    (void)row;
    double seconds = *(const double *)value;
    return isinf(seconds) ? json_string("all") : number_to_json(seconds);
}

const struct kind KIND_START = {
    .type = "time", .is_number = true, .parse = parse_start, .to_json = time_to_json};
const struct kind KIND_DURATION = {
    .type = "time", .is_number = true, .parse = parse_duration, .to_json = time_to_json};
