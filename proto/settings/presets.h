/* Named sets of defaults. table.h lists their names. */
#ifndef PROTO_SETTINGS_PRESETS_H
#define PROTO_SETTINGS_PRESETS_H

/* A preset's name=value pairs, parted by spaces. Empty for any other name, such as "none". */
const char *preset_values(const char *name);

#endif
