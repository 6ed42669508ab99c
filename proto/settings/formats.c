#include "proto/settings/settings.h"

#include <string.h>

#define ROW(id, name, media_type, ending, codec, muxer, ...)                                       \
    [id] = {name, media_type, ending, codec, __VA_ARGS__},

const struct format FORMAT_TABLE[] = {FORMAT_ROWS(ROW)};
const int FORMAT_COUNT = sizeof FORMAT_TABLE / sizeof *FORMAT_TABLE;

const char *encoder_name(enum encoder_choice encoder)
{
    return encoder == ENCODER_BUILTIN ? "builtin" : encoder == ENCODER_X264 ? "x264" : NULL;
}

enum encoder_choice encoder_from_name(const char *name)
{
    for (enum encoder_choice encoder = ENCODER_BUILTIN; encoder <= ENCODER_X264; encoder++)
        if (strcmp(name, encoder_name(encoder)) == 0)
            return encoder;
    return ENCODER_AUTO;
}
