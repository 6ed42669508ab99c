/* The kinds of setting that hold several things: colours, the channel map and the triangle. */
#include "proto/settings/row.h"

#include <stdlib.h>
#include <string.h>

static bool read_hex_color(const char *text, uint8_t rgb[3])
{
    text += text[0] == '#';
    size_t length = strspn(text, "0123456789abcdef");
    if (text[length] || (length != 3 && length != 6))
        return false;
    size_t step = length / 3;
    for (int i = 0; i < 3; i++, text += step)
        rgb[i] = (uint8_t)strtol((char[]){text[0], text[step - 1], '\0'}, NULL, 16);
    return true;
}

static bool read_color(char *text, uint8_t rgb[3])
{
    char *parts[3];
    int count = word_split(text, ',', parts, 3);
    if (count == 1)
        return read_hex_color(parts[0], rgb);
    for (int i = 0; i < count; i++) {
        double code;
        if (!word_whole(parts[i], 0, UINT8_MAX, &code))
            return false;
        rgb[i] = (uint8_t)code;
    }
    return count == 3;
}

static bool parse_color(struct reading *reading)
{
    struct color *color = reading->value;
    reading->right = "a colour such as 0ffa28, #0f2 or 15,250,40";
    if (!read_color(reading->word.text, color->rgb))
        return false;
    reading->right = "other than black, which gives no light";
    return color->rgb[0] || color->rgb[1] || color->rgb[2];
}

static bool parse_background(struct reading *reading)
{
    struct color *color = reading->value;
    reading->right = "transparent, or a colour such as 102030, #123 or 16,32,48";
    color->transparent = strcmp(reading->word.text, "transparent") == 0;
    return color->transparent || read_color(reading->word.text, color->rgb);
}

static json_t *color_to_json(const struct row *row, const void *value)
{
    (void)row;
    const struct color *color = value;
    if (color->transparent)
        return json_string("transparent");
    return json_sprintf("%02x%02x%02x", color->rgb[0], color->rgb[1], color->rgb[2]);
}

const struct kind KIND_COLOR = {"color", false, parse_color, color_to_json};
const struct kind KIND_BACKGROUND = {"color", false, parse_background, color_to_json};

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

const struct kind KIND_MAP = {"map", false, parse_map, map_to_json};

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

const struct kind KIND_TRIANGLE = {"triangle", false, parse_triangle, triangle_to_json};
