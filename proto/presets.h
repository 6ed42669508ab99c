/* Named sets of defaults. settings_table.h lists their names. */
#ifndef PROTO_PRESETS_H
#define PROTO_PRESETS_H

/* A preset's name=value pairs, parted by spaces. Empty for any other name, such as "none". */
const char *preset_values(const char *name);

#endif
