/* A request as layers, which are drawn first to last over its background. The daemon and the worker
 * each make it from the same settings and inventory, so no layer crosses between them. A drawing
 * that has no composition is its own only layer.
 *
 * Any thread. Once it has its artwork it never changes. */
#ifndef PROTO_COMPOSITION_COMPOSITION_H
#define PROTO_COMPOSITION_COMPOSITION_H

#include "proto/composition/artwork.h"
#include "proto/composition/inventory.h"
#include "proto/drawing/drawing.h"

#include <stdatomic.h>

enum {
    LAYERS_SENT_MAX = 160,
    LAYERS_MAX = LAYERS_SENT_MAX + 8, /* with those of the shortcuts */
    NO_SOURCE = -1,
    FILE_OF_AUDIO = -1, /* in place of an image's file: the cover that is embedded in `audio` */
};

#define FRAMES_FOR_EVER (INT64_C(1) << 60) /* where a layer without `until` ends */

enum layer_type {
    LAYER_SCOPE,
    LAYER_IMAGE,
    LAYER_TEXT,
    LAYER_CAPTIONS,
    LAYER_FORMULA,
};

enum alignment {
    ALIGN_START, /* left, or top */
    ALIGN_CENTER,
    ALIGN_END,
};

/* Lengths in both styles are pixels of the frame. */
struct image_style {
    bool contains; /* all of the picture is within the box; else it covers the box */
    double dim;    /* from 0, as it is, to 1, black */
    double blur;   /* a Gaussian's sigma */
    double radius; /* of its corners */
};

/* The colour is the layer's settings.color. Where that moves, the sprite is white, and the engine
 * multiplies it. */
struct text_style {
    const char *text; /* UTF-8, and never markup; NULL for captions */
    const char *font; /* a family's name, or empty for the standard one */
    bool is_bold;
    double size;    /* of an em. Text that would not fit its box is made smaller */
    double outline; /* width of a line round the letters, in a colour that contrasts with them */
    double shadow;  /* sigma of a soft patch of that colour behind them */
    enum alignment align, valign;
};

struct formula;

struct layer {
    enum layer_type type;
    char origin[PROBLEM_FIELD_SIZE]; /* what to blame: layers[2], or a shortcut such as title */
    int sent_index;                  /* in `layers`, or -1 for a shortcut's */
    struct rect box;                 /* within the frame, and never empty */
    struct span frames;              /* in which it is shown */

    /* Its settings are as wide and high as the box, and hold the opacity of a layer of any type.
     * Its audio is that of `source`, and it has no composition. */
    struct drawing drawing;
    int source; /* an index into the inventory's sources, or NO_SOURCE without any */

    int trigger_source; /* of a wave; `source` unless it names another */
    int file;           /* of an image or captions: an index into the inventory's files */
    struct image_style image;
    struct text_style text;
    struct formula *formula;
    bool is_live; /* its canvas may be changed between any two frames */
};

struct composition {
    atomic_int references;
    struct settings settings; /* the request's */
    struct inventory inventory;
    struct artwork artwork;           /* the pixels of image, text and captions layers */
    struct warnings artwork_warnings; /* from making those; only the daemon has them */
    json_t *strings;                  /* an array that holds the texts of the layers' styles */
    int layer_count;
    struct layer layers[];
};

/* Whether the request is more than one plain scope or scene over the whole frame. */
bool composition_is_needed(const struct settings *settings, const struct inventory *inventory);

/* Gives each of the inventory's files its use, and refuses one that nothing uses, or a layer whose
 * source was not sent. It comes before any file is opened, while source_count is 1 if `audio`
 * was sent, and else 0. */
bool composition_assign_files(const struct settings *settings, struct inventory *inventory,
                              struct problem *problem);

/* Expands the shortcuts and reads the layers. It checks them as settings_check_audio() does a
 * plain request. The result has one reference, and no artwork yet. */
struct composition *composition_make(const struct settings *settings,
                                     const struct inventory *inventory, struct warnings *warnings,
                                     struct problem *problem);

/* Both take NULL too. */
struct composition *composition_retain(struct composition *composition);
void composition_release(struct composition *composition);

/* A copy that holds its composition and its settings' texts, until drawing_release(). */
struct drawing drawing_retain(const struct drawing *drawing);
void drawing_release(struct drawing *drawing);

/* The format of one of a drawing's sources; zero past the last. */
static inline struct audio_format drawing_source(const struct drawing *drawing, int source)
{
    const struct composition *composition = drawing->composition;
    if (source == 0)
        return drawing->audio;
    return composition && source < composition->inventory.source_count
               ? composition->inventory.sources[source]
               : (struct audio_format){0};
}

static inline bool layer_has_artwork(const struct layer *layer)
{
    return layer->type == LAYER_IMAGE || layer->type == LAYER_TEXT || layer->type == LAYER_CAPTIONS;
}

/* How much of the layers `frame` shows, from 0, the bare background, to 1. */
double composition_fade(const struct composition *composition, int64_t frame);

#endif
