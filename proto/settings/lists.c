/* The kinds of setting that hold several things: the channel map and the triangle. */
#include "proto/settings/row.h"

#include <string.h>

static bool repeats_a_letter(const char *letters)
{
    for (; *letters; letters++)
        if (*letters != '-' && strchr(letters + 1, *letters))
            return true;
    return false;
}

static bool parse_map(struct reading *reading)
{
    const char *text = reading->word.text;
    if (strcmp(text, "auto") == 0)
        return true;
    size_t length = strspn(text, "xyzrgb-");
    if (length == 0 || text[length])
        return false;

    if (length > CHANNELS_MAX)
        reading->right = "no longer than the 64 channels that audio can have";
    else if (repeats_a_letter(text))
        reading->right = "written with each of x, y, z, r, g and b once at most";
    else if (strspn(text, "-") == length)
        reading->right = "more than dashes, which skip every channel; try xy";
    else
        memcpy(((struct channel_map *)reading->value)->letters, text, length);
    return !reading->right;
}

static json_t *map_to_json(const struct row *row, const void *value)
{
    (void)row;
    const struct channel_map *map = value;
    return json_string(map->letters[0] ? map->letters : "auto");
}

const struct kind KIND_MAP = {.type = "map", .parse = parse_map, .to_json = map_to_json};

static bool read_pairs(const char *text, double corner[3][2])
{
    json_t *pairs = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
    bool read =
        pairs && json_unpack(pairs, "[[FF!][FF!][FF!]!]", &corner[0][0], &corner[0][1],
                             &corner[1][0], &corner[1][1], &corner[2][0], &corner[2][1]) == 0;
    json_decref(pairs);
    return read;
}

static bool parse_triangle(struct reading *reading)
{
    struct triangle *triangle = reading->value;
    bool paired = reading->word.text[0] == '[';
    char *parts[6];
    if (paired ? !read_pairs(reading->word.text, triangle->corners)
               : word_split(reading->word.text, ',', parts, 6) != 6)
        return false;
    /* Numbers from JSON go through text too, so that both forms allow the same ones. */
    for (int i = 0; i < 6; i++) {
        double *number = &triangle->corners[i / 2][i % 2];
        if (!word_number(paired ? number_text(*number).text : parts[i], number))
            return false;
    }
    return true;
}

static json_t *triangle_to_json(const struct row *row, const void *value)
{
    (void)row;
    const double(*corner)[2] = ((const struct triangle *)value)->corners;
    return json_sprintf("%s,%s,%s,%s,%s,%s", number_text(corner[0][0]).text,
                        number_text(corner[0][1]).text, number_text(corner[1][0]).text,
                        number_text(corner[1][1]).text, number_text(corner[2][0]).text,
                        number_text(corner[2][1]).text);
}

const struct kind KIND_TRIANGLE = {
    .type = "triangle", .parse = parse_triangle, .to_json = triangle_to_json};
