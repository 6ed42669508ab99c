/* The inside of composition_make(): what its files share.
 *
 *     shortcuts.c   the image, the trace or grid, titles and captions, where layout.c puts them
 *     sent.c        the layers that a client sent
 *     builder.c     one layer of any kind, from a draft of its settings
 *     check.c       the finished layers against the audio */
#ifndef PROTO_COMPOSITION_BUILDER_H
#define PROTO_COMPOSITION_BUILDER_H

#include "proto/composition/composition.h"
#include "proto/settings/parse.h"

#define QUIET_DIM 0.4 /* an image that is dimmed so much stands back from white text */

struct builder {
    struct composition *composition; /* with room for LAYERS_MAX */
    struct settings_draft request;   /* what the request named, for scopes and formulas */
    json_t *sent;                    /* the array `layers`, or NULL */
    size_t number_bytes;             /* of the layers' curves and data so far */
    struct warnings *warnings;
    struct problem *problem;
};

/* builder.c */

/* Appends a layer that is always shown, and reads source 0. Its settings are `own`, laid over the
 * request's if it is a scope or a formula. It still needs layer_place(). */
struct layer *builder_add(struct builder *builder, enum layer_type type, const char *origin,
                          const struct settings_draft *own);

/* Cuts the box to the frame, and widens one that is too small to draw in. */
void layer_place(struct layer *layer, const struct settings *frame, struct rect box);

void layer_set_source(struct layer *layer, const struct inventory *inventory, int source);

/* A copy that lasts as long as the composition, or NULL for want of memory. */
const char *builder_keep(struct builder *builder, const char *text, size_t size);

/* A layer of text or captions gets the request's font, and its box's centre. */
struct text_style text_style_of(const struct builder *builder, double size);

/* Sets a value that is written in the source. */
void draft_set_constant(struct settings_draft *draft, const char *name, const char *value);

bool rgb_is_light(const uint8_t rgb[3]);

/* Black or white, whichever can be read on the request's ground. */
const char *builder_text_color(const struct builder *builder);

/* shortcuts.c: what goes under the sent layers, in place of them, and over them. */
bool shortcuts_expand(struct builder *builder);

/* sent.c */

bool sent_layers_add(struct builder *builder);

/* `*layers` is NULL if the settings have none. Each that passes is an object with a known type. */
bool sent_layers_read(const struct settings *settings, json_t **layers, struct problem *problem);

enum layer_type sent_layer_type(const json_t *sent);

/* The name that a member such as `source` gives, or else its default. Empty if it is no text. */
struct word sent_layer_source(const json_t *sent, const char *member);

/* Makes a problem with a layer's member into one with layers[index].member. Returns false. */
bool sent_layer_blame(struct problem *problem, int index);

/* files.c */

/* The index of the file of that name, or -1. */
int inventory_find(const struct inventory *inventory, const char *name);

/* check.c */
bool builder_check(struct builder *builder);

#endif
