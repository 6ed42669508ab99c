#include "proto/settings/settings.h"

#define ROW(id, name, media_type, ending, codec, muxer, ...)                                       \
    [id] = {name, media_type, ending, codec, __VA_ARGS__},

const struct format FORMAT_TABLE[] = {FORMAT_ROWS(ROW)};
const int FORMAT_COUNT = sizeof FORMAT_TABLE / sizeof *FORMAT_TABLE;
