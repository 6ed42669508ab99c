#include "api/body/json_arena.h"
#include "api/body/json_text.h"
#include "tests/laws/laws.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    /* Enough for what any text is granted not to hide a cost that is too low. */
    LONG_SIZE = 200 << 10
};

static bool fits_its_cost(const uint8_t *input, size_t size, size_t times)
{
    char *text;
    size_t total;
    FILE *out = open_memstream(&text, &total);
    for (size_t i = 0; i < times; i++) {
        fputs(times == 1 ? "" : i == 0 ? "[" : ",", out);
        fwrite(input, 1, size, out);
    }
    fclose(out);

    struct problem problem;
    bool fits = json_arena_open(json_text_cost(text, total, INT64_MAX, &problem));
    if (fits) {
        json_text_parse(text, total, INT64_MAX, &problem);
        fits = json_arena_seal();
        json_arena_close();
    }
    free(text);
    return fits;
}

const char *json_cost_law_broken(const uint8_t *input, size_t size)
{
    json_t *value = json_loadb((const char *)input, size, JSON_DECODE_ANY, NULL);
    size_t times = value ? 2 + LONG_SIZE / (size + 1) : 2;
    json_decref(value);
    return fits_its_cost(input, size, 1) && fits_its_cost(input, size, times)
               ? NULL
               : "parsing takes no more memory than its cost";
}
