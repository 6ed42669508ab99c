/* The lines are those of ffmpeg 4.4 to 7.1, which `make ffmpeg-test` holds to it. */
#include "daemon/input/transcript.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    NUMBER_MAX = 1000000000
};

/* What follows `words` at the beginning of the text, or NULL. */
static const char *after(const char *text, const char *words)
{
    return strncmp(text, words, strlen(words)) == 0 ? text + strlen(words) : NULL;
}

/* The number that follows the first `words` in the text; 0 if there is none, or an absurd one. */
static double number_after(const char *text, const char *words)
{
    const char *found = strstr(text, words);
    double number = found ? strtod(found + strlen(words), NULL) : 0;
    return fabs(number) <= NUMBER_MAX ? number : 0;
}

static int count_after(const char *text, const char *words)
{
    return (int)fmax(number_after(text, words), 0);
}

/* "00:03:20.05, start: -0.007000, bitrate: 125 kb/s". A codec's priming makes the start negative,
 * and ffmpeg then counts from there. */
static void read_duration(struct transcript *transcript, const char *text)
{
    const char *minutes = strchr(text, ':');
    if (minutes && !after(text, "N/A"))
        transcript->stated_s = 3600.0 * count_after(text, "") + 60.0 * count_after(text, ":") +
                               fmax(number_after(minutes + 1, ":"), 0);
    transcript->begins_s += fmin(number_after(text, "start: "), 0);
}

/* "1[0x101](eng): Audio: aac (LC), 48000 Hz, 5.1, fltp (default)". A transport stream lists one
 * under each programme that has it. */
static void read_stream(struct transcript *transcript, const char *text)
{
    uint64_t bit = UINT64_C(1) << strtoul(text, NULL, 10) % 64;
    if (transcript->streams_seen & bit)
        return;
    transcript->streams_seen |= bit;
    if (strstr(text, ": Video: ") && !strstr(text, "(attached pic)"))
        transcript->has_picture = true;
    if (!strstr(text, ": Audio: "))
        return;
    transcript->tracks++;
    if (!transcript->default_track && strstr(text, " (default)"))
        transcript->default_track = transcript->tracks;
}

static void read_opening(struct transcript *transcript, const char *text)
{
    const char *rest;
    if ((rest = after(text, "Input #0, "))) {
        transcript->is_open = true;
        transcript->is_mp3 = after(rest, "mp3,");
        transcript->is_ogg = after(rest, "ogg,");
    } else if (after(text, "Estimating duration from bitrate")) {
        transcript->length_is_guessed = true;
    } else if ((rest = after(text, "  Duration: "))) {
        read_duration(transcript, rest);
    } else if ((rest = after(text + strspn(text, " "), "Stream #0:"))) {
        read_stream(transcript, rest);
    } else if (after(text, "Stream mapping:")) {
        transcript->is_converting = true;
    }
}

/* "ch:6 chl:5.1(side) fmt:fltp r:48000Hz -> ch:6 ...", at first and after each change. */
static void read_format(struct transcript *transcript, const char *text)
{
    int channels = count_after(text, "ch:"), rate = count_after(text, " r:");
    transcript->most_channels = MAX(transcript->most_channels, channels);
    if (transcript->first_channels) {
        transcript->changes_rate |= rate != transcript->first_rate;
        return;
    }
    transcript->first_channels = channels;
    transcript->first_rate = rate;
    const char *name = strstr(text, " chl:"), *end = name ? strstr(name + 1, " fmt:") : NULL;
    if (!end)
        return;
    name += strlen(" chl:");
    char layout[TRANSCRIPT_LINE_SIZE];
    snprintf(layout, sizeof layout, "%.*s", (int)(end - name), name);
    transcript->speakers = speakers_from_layout(layout);
}

static void read_converting(struct transcript *transcript, const char *text)
{
    if (after(text, "ch:")) {
        read_format(transcript, text);
    } else if (after(text, "adding ") && strstr(text, " audio samples")) {
        transcript->filled += count_after(text, "adding ");
    } else if (after(text, "discarding ") && strstr(text, " audio samples")) {
        transcript->dropped += count_after(text, "discarding ");
    } else if (!transcript->has_begun && *text && !text[strspn(text, "-.0123456789")]) {
        transcript->has_begun = true;
        transcript->begins_s += number_after(text, "");
    }
}

static bool holds_any(const char *text, const char *const *phrases)
{
    while (*phrases && !strstr(text, *phrases))
        phrases++;
    return *phrases;
}

/* While it opens a file, ffmpeg complains of tags, covers and the picture. A decoder's complaint
 * about the sound comes again later, but these of the container do not. */
static const char *const CUTS[] = {"ended prematurely", "partial file",       "CRC mismatch",
                                   "EBML number",       "exceeds containing", NULL};

/* What a decoder says of a packet that is no sound at all. */
static const char *const STRAYS[] = {"Header missing", "packet header", "Invalid data found", NULL};

static void read_error(struct transcript *transcript, const char *text)
{
    const char *name_end = after(text, "file:") ? strstr(text, ": ") : NULL;
    if (name_end)
        text = name_end + strlen(": ");
    int most = TRANSCRIPT_COMPLAINT_SIZE - 1;
    if (!*transcript->first_error)
        snprintf(transcript->first_error, sizeof transcript->first_error, "%.*s", most, text);
    if (!transcript->is_converting && !holds_any(text, CUTS))
        return;
    transcript->is_broken |= !holds_any(text, STRAYS);
    if (!*transcript->damage)
        snprintf(transcript->damage, sizeof transcript->damage, "%.*s", most, text);
}

/* "[mp3float @ 0x55d0c8] [error] Header missing", with any number of signatures. */
static void read_line(struct transcript *transcript, const char *line)
{
    const char *level = NULL;
    for (const char *end; !level && *line == '[' && (end = strstr(line, "] ")); line = end + 2)
        if (!memchr(line, '@', end - line))
            level = line;
    if (!level)
        return;

    if (after(level, "[error]") || after(level, "[fatal]"))
        read_error(transcript, line);
    else if (after(line, "Correcting start time")) /* it takes a late start out of MPEG streams */
        transcript->begins_s += number_after(line, " by ") / 1e6;
    else if (transcript->is_converting)
        read_converting(transcript, line);
    else
        read_opening(transcript, line);
}

void transcript_add(struct transcript *transcript, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '\n') {
            transcript->line[transcript->line_size] = '\0';
            transcript->line_size = 0;
            read_line(transcript, transcript->line);
        } else if (transcript->line_size < sizeof transcript->line - 1) {
            transcript->line[transcript->line_size++] = bytes[i];
        }
    }
}
