#include "proto/settings/settings.h"

#define ROW(id, name, media_type, ending, codec, muxer, ...)                                       \
    [id] = {name, media_type, ending, codec, __VA_ARGS__},

const struct format FORMATS[] = {FORMAT_ROWS(ROW)};
const int FORMAT_COUNT = sizeof FORMATS / sizeof *FORMATS;
