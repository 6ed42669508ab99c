/* The values in force for one piece of work. Plain data: it crosses to the worker as it is.
 * table.h says what each means, and parse.h makes them from a client's words. */
#ifndef PROTO_SETTINGS_SETTINGS_H
#define PROTO_SETTINGS_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    CHANNELS_MAX = 64
};

struct fraction {
    int64_t numerator, denominator; /* in lowest terms, each under 2^40 */
};

struct color {
    uint8_t rgb[3]; /* sRGB; black if transparent */
    bool transparent;
};

struct channel_map {
    char letters[CHANNELS_MAX + 1]; /* lower case, each but '-' once at most; empty for auto */
};

struct triangle {
    double corners[3][2];
};

/* clang-format off */
enum upsample_choice { UPSAMPLE_AUTO, UPSAMPLE_1, UPSAMPLE_2, UPSAMPLE_4, UPSAMPLE_8 };
enum mode_choice { MODE_AUTO, MODE_XY, MODE_SWEEP, MODE_GONIOMETER };
enum format_choice { FORMAT_TAR, FORMAT_PNG, FORMAT_RGB, FORMAT_MP4, FORMAT_WEBM, FORMAT_MOV };
enum png_choice { PNG_FAST, PNG_SMALL, PNG_TRUECOLOR };
enum quality_choice { QUALITY_DRAFT, QUALITY_GOOD, QUALITY_BEST };
enum preset_choice { PRESET_NONE }; /* the others matter to the parser alone */
enum scene_choice { SCENE_SCOPE, SCENE_ISODYNAMIC };
enum precision_choice { PRECISION_DOUBLE, PRECISION_FLOAT };
/* clang-format on */

/* `start` and `duration` are seconds. A duration of `all` is INFINITY, and 0 is one frame. */
struct settings {
#define WHOLE(name, ...) int name;
#define REAL(name, ...) double name;
#define FLAG(name, ...) bool name;
#define CHOICE(name, ...) enum name##_choice name;
#define CUSTOM(name, type, ...) type name;
#include "proto/settings/table.h"
};

#endif
