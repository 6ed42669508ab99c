/* The values in force for one piece of work. Plain data, except for its texts.
 * table.h says what each means, and parse.h makes them from a client's words. */
#ifndef PROTO_SETTINGS_SETTINGS_H
#define PROTO_SETTINGS_SETTINGS_H

#include "proto/audio/audio.h"
#include "proto/settings/formats.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    CRF_AUTO = -1,
    CRF_MAX = 51,
    SCALE_MAX = 1000,
    TEXT_BYTES_MAX = 2000,
    FORMULA_TEXT_BYTES_MAX = 64 << 10,
    LIST_BYTES_MAX = 1 << 20, /* of layers or data; no setting is longer */
};

struct fraction {
    int64_t numerator, denominator; /* in lowest terms, each under 2^40 */
};

struct color {
    uint8_t rgb[3]; /* sRGB; black if transparent, and white if it follows the pitch */
    bool transparent, follows_pitch;
};

struct channel_map {
    char letters[CHANNELS_MAX + 1]; /* lower case, each but '-' once at most; empty for auto */
};

struct preset_list {
    char names[96]; /* parted by commas; empty for none */
};

struct frame_size {
    int width, height; /* 0 for auto */
};

/* In shares of the frame. */
struct placement {
    double left, top, width, height;
};

static inline bool box_is_auto(const struct placement *box)
{
    return box->width == 0;
}

struct triangle {
    double corners[3][2];
};

#define WHOLE(...)
#define REAL(...)
#define FLAG(...)
#define CUSTOM(...)
#define CHOICE(name, initial, applies, help, options) enum name##_choice{options};
#define OPTION(value, ...) value,
#include "proto/settings/table.h"

/* `start` and `duration` are seconds. A duration of `all` is INFINITY, and 0 is one frame. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the table's order is the manual's */
struct settings {
#define WHOLE(name, ...) int name;
#define REAL(name, ...) double name;
#define FLAG(name, ...) bool name;
#define CHOICE(name, ...) enum name##_choice name;
#define CUSTOM(name, type, ...) type name;
#include "proto/settings/table.h"

    /* Values that are not plain data, as strings under their rows' names; or NULL. The member of a
     * text only says whether there is one. The object never changes, and a copy borrows it. */
    json_t *texts;
};

/* NULL if the setting has none. */
const char *settings_text(const struct settings *settings, const char *name);

/* A copy that holds the texts itself, until settings_release(). */
struct settings settings_retain(const struct settings *settings);
void settings_release(struct settings *settings);

/* For settings that hold their texts. NULL takes the text away. Fails for want of memory. */
bool settings_put_text(struct settings *settings, const char *name, const char *text);

/* The same with the text that `from` has, of which it makes no copy: many layers may take it. */
bool settings_share_text(struct settings *settings, const char *name, const struct settings *from);

static inline const struct format *format_of(const struct settings *settings)
{
    return &FORMAT_TABLE[settings->format];
}

/* ENCODER_AUTO has NULL for a name, and is what any unknown name gives. */
const char *encoder_name(enum encoder_choice encoder);
enum encoder_choice encoder_from_name(const char *name);

#endif
