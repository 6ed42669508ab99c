#include "proto/composition/layout.h"

#include <math.h>
#include <sys/param.h>

/* In pixels of a 1080-pixel screen. */
#define MARGIN 64.0
#define GAP 28.0
#define SUBTITLE_SIZE 36.0
#define CARD_CAPTIONS_SIZE 58.0
#define STRIP_HEIGHT 190.0

/* A caption usually has two lines of about 40 letters, which an upright frame must each break. */
#define UPRIGHT_CAPTION_LINES 4

#define LINE_OF_SIZE 1.3    /* a line's height */
#define LETTER_OF_SIZE 0.54 /* a letter's width, on average */

struct area {
    double left, top, right, bottom;
};

static struct rect rect_of(struct area area)
{
    int left = (int)lround(area.left), top = (int)lround(area.top);
    return (struct rect){left, top, (int)lround(area.right) - left, (int)lround(area.bottom) - top};
}

static struct area take_top(struct area *area, double height)
{
    area->top += height;
    return (struct area){area->left, area->top - height, area->right, area->top};
}

static struct area take_bottom(struct area *area, double height)
{
    area->bottom -= height;
    return (struct area){area->left, area->bottom, area->right, area->bottom + height};
}

double layout_unit(const struct settings *frame)
{
    return MIN(frame->width, frame->height) / 1080.0;
}

struct rect layout_box(const struct settings *frame, const struct placement *box)
{
    if (box_is_auto(box))
        return (struct rect){0, 0, frame->width, frame->height};
    return rect_of((struct area){box->left * frame->width, box->top * frame->height,
                                 (box->left + box->width) * frame->width,
                                 (box->top + box->height) * frame->height});
}

static bool is_upright(const struct settings *frame)
{
    return frame->height > 1.4 * frame->width;
}

/* An upright video is watched on a phone, and has height to spare for larger type. */
static double type_unit(const struct settings *frame)
{
    return layout_unit(frame) * (is_upright(frame) ? 1.25 : 1);
}

/* Apps lay their own text and buttons over the top and bottom of an upright video. */
static struct area safe_area(const struct settings *frame)
{
    double margin = MARGIN * layout_unit(frame), height = frame->height;
    return (struct area){margin, is_upright(frame) ? 0.11 * height : margin, frame->width - margin,
                         is_upright(frame) ? 0.84 * height : height - margin};
}

struct rect layout_safe_area(const struct settings *frame)
{
    return rect_of(safe_area(frame));
}

/* A guess, since no font is at hand. Text that needs more is made smaller when it is drawn. */
static double text_height(const char *text, double size, double width)
{
    if (!text)
        return 0;
    double length = 0;
    int lines = 1;
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        lines += *byte == '\n' && byte[1];
        length += *byte >= 0xe3 ? size : (*byte & 0xc0) == 0x80 ? 0 : LETTER_OF_SIZE * size;
    }
    return fmin(fmax(lines, ceil(length / width)), 3) * LINE_OF_SIZE * size;
}

/* The title with its subtitle. */
struct heading {
    double title_size, subtitle_size, title_height, height;
};

static struct heading heading_of(const struct contents *contents, struct area within, double unit)
{
    double width = within.right - within.left;
    struct heading heading = {TITLE_SIZE * unit, SUBTITLE_SIZE * unit, 0, 0};
    heading.title_height = text_height(contents->title, heading.title_size, width);
    heading.height =
        heading.title_height + text_height(contents->subtitle, heading.subtitle_size, width);
    return heading;
}

static void place_heading(struct layout *layout, struct heading heading, struct area area,
                          enum alignment align)
{
    struct area title = take_top(&area, heading.title_height);
    layout->title = (struct text_place){rect_of(title), heading.title_size, align, ALIGN_END};
    layout->subtitle =
        (struct text_place){rect_of(area), heading.subtitle_size, align, ALIGN_START};
}

/* The heading lies under one figure, and over a grid or a figure that has captions under it. */
static struct layout full_layout(const struct settings *frame, const struct contents *contents)
{
    double unit = type_unit(frame), gap = GAP * layout_unit(frame);
    struct layout layout = {0};
    struct area room = safe_area(frame), trace = {0, 0, frame->width, frame->height};
    struct heading heading = heading_of(contents, room, unit);
    bool has_heading = heading.height > 0;
    bool is_heading_above = contents->has_captions || contents->is_grid;

    if (contents->has_captions) {
        double size = CAPTIONS_SIZE * unit, lines = frame->width > frame->height ? 2 : 3;
        lines = is_upright(frame) ? UPRIGHT_CAPTION_LINES : lines;
        layout.captions =
            (struct text_place){rect_of(take_bottom(&room, lines * LINE_OF_SIZE * size)), size,
                                ALIGN_CENTER, ALIGN_END};
        trace.bottom = room.bottom;
    }
    if (has_heading && is_heading_above) {
        room.top -= is_upright(frame) ? 0 : gap;
        place_heading(&layout, heading, take_top(&room, heading.height), ALIGN_CENTER);
        trace.top = room.top + gap / 2;
    } else if (has_heading) {
        /* In a tall frame the heading stays near the figure, and the two are centred together. */
        double spare = fmax(room.bottom - room.top - heading.height - gap - frame->width, 0);
        room.bottom -= spare / 2;
        place_heading(&layout, heading, take_bottom(&room, heading.height), ALIGN_CENTER);
        trace.bottom = room.bottom - gap;
        trace.top = fmax(trace.bottom - frame->width, gap);
    }
    bool has_labels = contents->is_grid && frame->labels;
    if (is_upright(frame) && (has_heading || contents->has_captions || has_labels)) {
        trace.top = fmax(trace.top, safe_area(frame).top);
        trace.bottom = fmin(trace.bottom, safe_area(frame).bottom + 2 * gap);
    }
    layout.trace = rect_of(trace);
    return layout;
}

/* The card at the left, and the text beside it. */
static void place_beside_card(struct layout *layout, const struct contents *contents,
                              struct area room, double unit)
{
    double inset = MARGIN * unit, gap = GAP * unit;
    room = (struct area){room.left + inset, room.top + inset, room.right - inset, room.bottom};
    double height = room.bottom - room.top, middle = room.top + height / 2;
    double side = fmin(height, 0.38 * (room.right - room.left));
    layout->card =
        rect_of((struct area){room.left, middle - side / 2, room.left + side, middle + side / 2});
    room.left += side + 3 * gap;

    /* The text is as high as the card, unless a long heading would crowd the captions out. */
    struct heading heading = heading_of(contents, room, unit);
    double captions = gap + 3 * LINE_OF_SIZE * CARD_CAPTIONS_SIZE * unit;
    double column = contents->has_captions ? fmax(side, heading.height + captions) : heading.height;
    room.top = middle - column / 2;
    room.bottom = middle + column / 2;
    place_heading(layout, heading, take_top(&room, heading.height), ALIGN_START);
    room.top += heading.height > 0 ? gap : 0;
    layout->captions =
        (struct text_place){rect_of(room), CARD_CAPTIONS_SIZE * unit, ALIGN_START, ALIGN_CENTER};
}

/* The card, the heading and the captions in one centred column. */
static void place_under_card(struct layout *layout, const struct contents *contents,
                             struct area room, double unit)
{
    double gap = GAP * unit, width = room.right - room.left, height = room.bottom - room.top;
    double type = height > width ? unit : 0.85 * unit, size = CARD_CAPTIONS_SIZE * type;
    struct heading heading = heading_of(contents, room, type);
    double lines = height > width ? UPRIGHT_CAPTION_LINES : contents->has_image ? 2 : 3;
    double captions = contents->has_captions ? gap + lines * LINE_OF_SIZE * size : 0;
    double text = heading.height + captions, below_card = text > 0 ? 1.5 * gap : 0;
    double side = fmin(fmax(height - text - below_card, 0.25 * height), 0.8 * width);

    room.top += fmax(height - text - (contents->has_image ? side + below_card : 0), 0) / 2;
    if (contents->has_image) {
        double left = room.left + (width - side) / 2;
        layout->card = rect_of((struct area){left, room.top, left + side, room.top + side});
        room.top += side + below_card;
    }
    place_heading(layout, heading, take_top(&room, heading.height), ALIGN_CENTER);
    room.top += gap;
    layout->captions = (struct text_place){rect_of(take_top(&room, captions - gap)), size,
                                           ALIGN_CENTER, ALIGN_CENTER};
}

static struct layout card_layout(const struct settings *frame, const struct contents *contents)
{
    double unit = layout_unit(frame);
    struct layout layout = {0};
    struct area room = safe_area(frame);
    room.bottom += GAP * unit;
    struct area strip = take_bottom(&room, STRIP_HEIGHT * unit);
    room.bottom -= GAP * unit;
    layout.trace = rect_of((struct area){0, strip.top, frame->width, strip.bottom});

    bool has_text = contents->title || contents->subtitle || contents->has_captions;
    if (contents->has_image && has_text && frame->width > 1.25 * frame->height)
        place_beside_card(&layout, contents, room, unit);
    else
        place_under_card(&layout, contents, room, unit);
    return layout;
}

struct layout layout_make(const struct settings *frame, const struct contents *contents)
{
    return frame->layout == LAYOUT_CARD ? card_layout(frame, contents)
                                        : full_layout(frame, contents);
}

static int rows_of(int cells, int columns)
{
    return (cells + columns - 1) / columns;
}

int layout_columns(struct rect area, int cells, double aspect)
{
    int best = 1;
    double least = INFINITY;
    for (int columns = 1; columns <= cells; columns++) {
        int rows = rows_of(cells, columns);
        double shape = (double)MAX(area.width, 1) * rows / ((double)MAX(area.height, 1) * columns);
        double misfit = fabs(log(shape / aspect)) + 2.0 * (rows * columns - cells) / cells;
        if (misfit < least) {
            least = misfit;
            best = columns;
        }
    }
    return best;
}

struct rect layout_cell(struct rect area, int cells, int columns, int index)
{
    int row = index / columns, column = index % columns;
    double width = (double)area.width / columns;
    double height = (double)area.height / rows_of(cells, columns);
    return rect_of((struct area){area.left + column * width, area.top + row * height,
                                 area.left + (column + 1) * width, area.top + (row + 1) * height});
}

struct text_place layout_label(const struct settings *frame, struct rect cell)
{
    double unit = type_unit(frame);
    double size = fmin(fmax(0.13 * cell.height, 17 * unit), 32 * unit);
    double inset = fmax(0.025 * cell.width, 0.5 * size), top = cell.top + 0.45 * size;
    struct area box = {cell.left + inset, top, cell.left + cell.width - inset,
                       top + LINE_OF_SIZE * size};
    return (struct text_place){rect_of(box), size, ALIGN_START, ALIGN_START};
}
