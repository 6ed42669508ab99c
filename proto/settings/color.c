/* The kinds of setting that are colours. */
#include "proto/settings/row.h"

#include <stdlib.h>
#include <string.h>

/* The named colours of CSS. */
/* clang-format off */
static const struct {
    const char *name, *hex;
} NAMED[] = {
    {"aliceblue", "f0f8ff"}, {"antiquewhite", "faebd7"}, {"aqua", "00ffff"},
    {"aquamarine", "7fffd4"}, {"azure", "f0ffff"}, {"beige", "f5f5dc"}, {"bisque", "ffe4c4"},
    {"black", "000000"}, {"blanchedalmond", "ffebcd"}, {"blue", "0000ff"}, {"blueviolet", "8a2be2"},
    {"brown", "a52a2a"}, {"burlywood", "deb887"}, {"cadetblue", "5f9ea0"}, {"chartreuse", "7fff00"},
    {"chocolate", "d2691e"}, {"coral", "ff7f50"}, {"cornflowerblue", "6495ed"},
    {"cornsilk", "fff8dc"}, {"crimson", "dc143c"}, {"cyan", "00ffff"}, {"darkblue", "00008b"},
    {"darkcyan", "008b8b"}, {"darkgoldenrod", "b8860b"}, {"darkgray", "a9a9a9"},
    {"darkgreen", "006400"}, {"darkgrey", "a9a9a9"}, {"darkkhaki", "bdb76b"},
    {"darkmagenta", "8b008b"}, {"darkolivegreen", "556b2f"}, {"darkorange", "ff8c00"},
    {"darkorchid", "9932cc"}, {"darkred", "8b0000"}, {"darksalmon", "e9967a"},
    {"darkseagreen", "8fbc8f"}, {"darkslateblue", "483d8b"}, {"darkslategray", "2f4f4f"},
    {"darkslategrey", "2f4f4f"}, {"darkturquoise", "00ced1"}, {"darkviolet", "9400d3"},
    {"deeppink", "ff1493"}, {"deepskyblue", "00bfff"}, {"dimgray", "696969"}, {"dimgrey", "696969"},
    {"dodgerblue", "1e90ff"}, {"firebrick", "b22222"}, {"floralwhite", "fffaf0"},
    {"forestgreen", "228b22"}, {"fuchsia", "ff00ff"}, {"gainsboro", "dcdcdc"},
    {"ghostwhite", "f8f8ff"}, {"gold", "ffd700"}, {"goldenrod", "daa520"}, {"gray", "808080"},
    {"green", "008000"}, {"greenyellow", "adff2f"}, {"grey", "808080"}, {"honeydew", "f0fff0"},
    {"hotpink", "ff69b4"}, {"indianred", "cd5c5c"}, {"indigo", "4b0082"}, {"ivory", "fffff0"},
    {"khaki", "f0e68c"}, {"lavender", "e6e6fa"}, {"lavenderblush", "fff0f5"},
    {"lawngreen", "7cfc00"}, {"lemonchiffon", "fffacd"}, {"lightblue", "add8e6"},
    {"lightcoral", "f08080"}, {"lightcyan", "e0ffff"}, {"lightgoldenrodyellow", "fafad2"},
    {"lightgray", "d3d3d3"}, {"lightgreen", "90ee90"}, {"lightgrey", "d3d3d3"},
    {"lightpink", "ffb6c1"}, {"lightsalmon", "ffa07a"}, {"lightseagreen", "20b2aa"},
    {"lightskyblue", "87cefa"}, {"lightslategray", "778899"}, {"lightslategrey", "778899"},
    {"lightsteelblue", "b0c4de"}, {"lightyellow", "ffffe0"}, {"lime", "00ff00"},
    {"limegreen", "32cd32"}, {"linen", "faf0e6"}, {"magenta", "ff00ff"}, {"maroon", "800000"},
    {"mediumaquamarine", "66cdaa"}, {"mediumblue", "0000cd"}, {"mediumorchid", "ba55d3"},
    {"mediumpurple", "9370db"}, {"mediumseagreen", "3cb371"}, {"mediumslateblue", "7b68ee"},
    {"mediumspringgreen", "00fa9a"}, {"mediumturquoise", "48d1cc"}, {"mediumvioletred", "c71585"},
    {"midnightblue", "191970"}, {"mintcream", "f5fffa"}, {"mistyrose", "ffe4e1"},
    {"moccasin", "ffe4b5"}, {"navajowhite", "ffdead"}, {"navy", "000080"}, {"oldlace", "fdf5e6"},
    {"olive", "808000"}, {"olivedrab", "6b8e23"}, {"orange", "ffa500"}, {"orangered", "ff4500"},
    {"orchid", "da70d6"}, {"palegoldenrod", "eee8aa"}, {"palegreen", "98fb98"},
    {"paleturquoise", "afeeee"}, {"palevioletred", "db7093"}, {"papayawhip", "ffefd5"},
    {"peachpuff", "ffdab9"}, {"peru", "cd853f"}, {"pink", "ffc0cb"}, {"plum", "dda0dd"},
    {"powderblue", "b0e0e6"}, {"purple", "800080"}, {"rebeccapurple", "663399"}, {"red", "ff0000"},
    {"rosybrown", "bc8f8f"}, {"royalblue", "4169e1"}, {"saddlebrown", "8b4513"},
    {"salmon", "fa8072"}, {"sandybrown", "f4a460"}, {"seagreen", "2e8b57"}, {"seashell", "fff5ee"},
    {"sienna", "a0522d"}, {"silver", "c0c0c0"}, {"skyblue", "87ceeb"}, {"slateblue", "6a5acd"},
    {"slategray", "708090"}, {"slategrey", "708090"}, {"snow", "fffafa"}, {"springgreen", "00ff7f"},
    {"steelblue", "4682b4"}, {"tan", "d2b48c"}, {"teal", "008080"}, {"thistle", "d8bfd8"},
    {"tomato", "ff6347"}, {"turquoise", "40e0d0"}, {"violet", "ee82ee"}, {"wheat", "f5deb3"},
    {"white", "ffffff"}, {"whitesmoke", "f5f5f5"}, {"yellow", "ffff00"}, {"yellowgreen", "9acd32"},
};
/* clang-format on */

static const char *hex_of(const char *text)
{
    for (size_t i = 0; i < sizeof NAMED / sizeof *NAMED; i++)
        if (strcmp(NAMED[i].name, text) == 0)
            return NAMED[i].hex;
    return text;
}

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
        return read_hex_color(hex_of(parts[0]), rgb);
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
    reading->right = "a colour such as 0ffa28, #0f2, 15,250,40 or gold, or pitch";
    color->follows_pitch = strcmp(reading->word.text, "pitch") == 0;
    if (color->follows_pitch)
        return read_hex_color("fff", color->rgb);
    return read_color(reading->word.text, color->rgb);
}

static bool parse_background(struct reading *reading)
{
    struct color *color = reading->value;
    reading->right = "transparent, or a colour such as 102030, #123, 16,32,48 or navy";
    color->transparent = strcmp(reading->word.text, "transparent") == 0;
    return color->transparent || read_color(reading->word.text, color->rgb);
}

static json_t *color_to_json(const struct row *row, const void *value)
{
    (void)row;
    const struct color *color = value;
    if (color->transparent)
        return json_string("transparent");
    if (color->follows_pitch)
        return json_string("pitch");
    return json_sprintf("%02x%02x%02x", color->rgb[0], color->rgb[1], color->rgb[2]);
}

const struct kind KIND_COLOR = {.type = "color", .parse = parse_color, .to_json = color_to_json};
const struct kind KIND_BACKGROUND = {
    .type = "color", .parse = parse_background, .to_json = color_to_json};
