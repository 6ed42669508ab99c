/* From a client's words to settings, and back. Any thread. */
#ifndef PROTO_SETTINGS_PARSE_H
#define PROTO_SETTINGS_PARSE_H

#include "proto/audio/audio.h"
#include "proto/base/problem.h"
#include "proto/settings/row.h"

#include <jansson.h>

/* The settings that a client named in one place, such as the query. All zero, it names none.
 * It holds its values' texts until settings_draft_release(). */
struct settings_draft {
    struct settings values;
    bool given[ROW_COUNT], withdrawn[ROW_COUNT];
    bool lost_text; /* for want of memory, so it cannot be resolved */
};

void settings_draft_release(struct settings_draft *draft);

/* A draft that names what `settings` has other than by default, and so resolves to the same. */
struct settings_draft settings_draft_of(const struct settings *settings);

/* Refuses an unknown name, a bad value, and a name that the draft holds with another value.
 * A NULL `value` stands for a name without '='. */
bool settings_draft_set(struct settings_draft *draft, const char *name, const char *value,
                        struct problem *problem);

/* The same for a JSON value. */
bool settings_draft_set_value(struct settings_draft *draft, const char *name, const json_t *value,
                              struct problem *problem);

/* The same for every member of a flat JSON object. */
bool settings_draft_set_json(struct settings_draft *draft, json_t *object, struct problem *problem);

/* Names a setting that is to go back to its default, in a draft that will win an overlay. */
bool settings_draft_withdraw(struct settings_draft *draft, const char *name,
                             struct problem *problem);

/* Takes out of `draft` what `winner` withdraws, and copies in what it sets. */
void settings_draft_overlay(struct settings_draft *draft, const struct settings_draft *winner);

/* Lays the draft over the defaults of the table, the preset, the scene and the format, and checks
 * the settings against each other. They borrow the draft's texts, until that next changes. */
bool settings_resolve(const struct settings_draft *draft, struct settings *settings,
                      struct problem *problem);

/* Checks the settings against the audio, and warns of unused channels and of settings that do not
 * apply. `audio` is NULL for a scene that takes none. */
bool settings_check_audio(const struct settings *settings, const struct audio_format *audio,
                          struct warnings *warnings, struct problem *problem);

/* The part of that which concerns one trace and its audio. */
bool settings_check_signal(const struct settings *settings, const struct audio_format *audio,
                           struct warnings *warnings, struct problem *problem);

/* The part of settings_check_audio() that warns of a result which players get wrong. */
void settings_warn_of_format(const struct settings *settings, struct warnings *warnings);

/* What a picture has that no setting tells of, since files and layers bring it. */
struct features {
    bool image, text, grid, reader_of_data;
};

/* The part that warns of settings for what the picture lacks. */
void settings_warn_of_lacking(const struct settings *settings, struct features features,
                              struct warnings *warnings);

/* Every value in force, as a new object that can be posted again as it is. */
json_t *settings_to_json(const struct settings *settings);

/* A new object with each setting's type, default, range and help under its name. */
json_t *settings_describe(void);

#endif
