/* The kinds of setting that shape the frame: its size, a box in it, and the picture behind. */
#include "proto/settings/row.h"

#include <string.h>

static const struct {
    const char *name;
    struct frame_size size;
} NAMED_SIZES[] = {
    {"auto", {0, 0}},     {"720p", {1280, 720}},    {"1080p", {1920, 1080}},
    {"4k", {3840, 2160}}, {"square", {1080, 1080}}, {"story", {1080, 1920}},
};

enum {
    NAMED_SIZE_COUNT = sizeof NAMED_SIZES / sizeof *NAMED_SIZES
};

static bool parse_size(struct reading *reading)
{
    struct frame_size *size = reading->value;
    char *text = reading->word.text, *sides[2];
    for (int i = 0; i < NAMED_SIZE_COUNT; i++)
        if (strcmp(text, NAMED_SIZES[i].name) == 0) {
            *size = NAMED_SIZES[i].size;
            return true;
        }
    char *times = strstr(text, "×");
    if (times) {
        times[0] = 'x';
        times[1] = ' ';
    }
    if (word_split(text, 'x', sides, 2) != 2)
        return false;

    const struct row *side = &ROWS[ROW_width];
    double width, height;
    reading->right = "two whole numbers from 16 to 8192, such as 1280x720";
    if (!word_whole(sides[0], side->low, side->high, &width) ||
        !word_whole(sides[1], side->low, side->high, &height))
        return false;
    *size = (struct frame_size){(int)width, (int)height};
    return true;
}

static json_t *size_to_json(const struct row *row, const void *value)
{
    (void)row;
    const struct frame_size *size = value;
    for (int i = 0; i < NAMED_SIZE_COUNT; i++)
        if (memcmp(size, &NAMED_SIZES[i].size, sizeof *size) == 0)
            return json_string(NAMED_SIZES[i].name);
    return json_sprintf("%dx%d", size->width, size->height);
}

const struct kind KIND_SIZE = {.type = "size", .parse = parse_size, .to_json = size_to_json};

/* A share of the frame, as 0.25 or 25%, which in a JSON array has quotes. */
static bool read_share(char *text, double *share)
{
    size_t length = strlen(text);
    if (length >= 2 && text[0] == '"' && text[length - 1] == '"') {
        text++;
        length -= 2;
    }
    bool is_percent = length > 0 && text[length - 1] == '%';
    text[length - is_percent] = '\0';
    if (!word_number(text, share))
        return false;
    *share /= is_percent ? 100 : 1;
    return true;
}

static bool parse_box(struct reading *reading)
{
    static const double ROUNDING = 0.002; /* so that 0.667 and 0.334 make a whole */
    char *text = reading->word.text, *parts[4];
    if (strcmp(text, "auto") == 0)
        return true;
    size_t length = strlen(text);
    if (text[0] == '[' && text[length - 1] == ']') {
        text[length - 1] = '\0';
        text++;
    }
    struct placement *box = reading->value;
    reading->right = "four shares of the frame from 0 to 1, left,top,width,height, as in "
                     "0,0.6,1,0.3";
    if (word_split(text, ',', parts, 4) != 4 || !read_share(parts[0], &box->left) ||
        !read_share(parts[1], &box->top) || !read_share(parts[2], &box->width) ||
        !read_share(parts[3], &box->height) || box->left < 0 || box->top < 0 || box->left > 1 ||
        box->top > 1 || box->width > 1 || box->height > 1)
        return false;
    if (box->width <= 0 || box->height <= 0) {
        reading->right = "left,top,width,height with a width and a height above 0";
        return false;
    }
    reading->right = "within the frame: left + width and top + height may be 1 at most";
    return box->left + box->width <= 1 + ROUNDING && box->top + box->height <= 1 + ROUNDING;
}

static json_t *box_to_json(const struct row *row, const void *value)
{
    (void)row;
    const struct placement *box = value;
    if (box_is_auto(box))
        return json_string("auto");
    return json_sprintf("%s,%s,%s,%s", number_text(box->left).text, number_text(box->top).text,
                        number_text(box->width).text, number_text(box->height).text);
}

const struct kind KIND_BOX = {.type = "box", .parse = parse_box, .to_json = box_to_json};

static bool parse_image(struct reading *reading)
{
    bool is_embedded = strcmp(reading->word.text, "embedded") == 0;
    *(bool *)reading->value = is_embedded;
    reading->right = "embedded, for the audio file's cover, or a file that is sent as a part of "
                     "the form, as in curl -F image=@cover.jpg";
    return is_embedded || strcmp(reading->word.text, "auto") == 0;
}

static json_t *image_to_json(const struct row *row, const void *value)
{
    (void)row;
    return json_string(*(const bool *)value ? "embedded" : "auto");
}

const struct kind KIND_IMAGE = {.type = "image", .parse = parse_image, .to_json = image_to_json};
