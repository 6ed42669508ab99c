/* The rows of table.h as data, for the files behind parse.h to walk. */
#ifndef PROTO_SETTINGS_ROW_H
#define PROTO_SETTINGS_ROW_H

#include "proto/base/words.h"
#include "proto/settings/settings.h"

#include <jansson.h>
#include <stddef.h>

enum row_number {
#define WHOLE(name, ...) ROW_##name,
#define REAL WHOLE
#define FLAG WHOLE
#define CHOICE WHOLE
#define CUSTOM WHOLE
#include "proto/settings/table.h"
    ROW_COUNT
};

struct row {
    const char *name, *standard, *help; /* `standard` is the table's default */
    unsigned applies;                   /* a set of enum condition */
    const struct kind *kind;
    size_t offset, size; /* in struct settings */
    double low, high;    /* of WHOLE and REAL */
    const char *values;  /* of FLAG, CHOICE and CUSTOM */
};

extern const struct row ROWS[ROW_COUNT];

/* One attempt to read a value. */
struct reading {
    const struct row *row;
    struct word word;        /* the parser may overwrite it */
    void *value;             /* all zero at first, so that equal values have equal bytes */
    const char *right;       /* a failing parser may say here what the value must be */
    const char *typed;       /* whole, and in its own case */
    const char *text;        /* a parser may say here what to keep in the settings' texts */
    struct problem *problem; /* a failing parser may fill this in itself */
};

/* How values of one type are read and written. */
struct kind {
    const char *type; /* as /v1/info calls it */
    bool is_number;   /* so that a comma in it is a mistake */
    bool (*parse)(struct reading *reading);
    json_t *(*to_json)(const struct row *row, const void *value); /* of one that has no text */
    size_t most_bytes; /* of a kind that is text; else 0 */
    bool takes_array;  /* that text may be sent as a JSON array */
};

extern const struct kind KIND_WHOLE, KIND_REAL, KIND_FLAG, KIND_CHOICE, KIND_SEED, KIND_CRF,
    KIND_SCALE, KIND_FPS, KIND_START, KIND_DURATION, KIND_COLOR, KIND_BACKGROUND, KIND_MAP,
    KIND_TRIANGLE, KIND_PRESETS, KIND_SIZE, KIND_BOX, KIND_IMAGE, KIND_TEXT, KIND_FORMULA,
    KIND_DATA, KIND_LAYERS;

/* Sets the row's value from a client's text, in settings that hold their own texts. A refusal
 * alters nothing. */
bool row_parse(const struct row *row, const char *typed, struct settings *settings,
               struct problem *problem);

bool row_equal(const struct row *row, const struct settings *a, const struct settings *b);

/* Copies the member, and leaves the texts alone. */
void row_copy(const struct row *row, struct settings *to, const struct settings *from);

/* The row's values in words that complete "it must be". */
struct word row_range(const struct row *row);

/* NULL if the row applies; else words that complete "does not apply". */
const char *row_unmet_condition(const struct row *row, const struct settings *settings,
                                int channels);

/* The row of that name, or a refusal that suggests one that is near. */
const struct row *row_find(const char *typed, struct problem *problem);

/* Sets a value that is written in the source, where the tests read it through. */
void row_set_constant(struct settings *settings, const char *name, const char *value);

/* The table's defaults. */
void rows_standard(struct settings *settings);

/* The defaults in force under the look, presets, mode, scene and format of `chosen`. */
void rows_defaults(const struct settings *chosen, struct settings *defaults);

/* The name of a CHOICE's value number `index`; empty past the last. */
struct word row_choice(const struct row *row, int index);

/* Seconds, m:ss.s or h:mm:ss.s. Overwrites the text. */
bool time_read(char *text, double *seconds);

/* The shortest text that reads back as exactly this number. */
struct word number_text(double number);

/* A new JSON number, without a point if it is whole. */
json_t *number_to_json(double number);

#endif
