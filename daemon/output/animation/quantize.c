/* Colours are counted in small cells. The group of cells with the largest error is split, again and
 * again, and each group's mean becomes an entry. Floyd and Steinberg's dither then picks entries.
 * libimagequant would do this too, but linking it would put the daemon under the GPL. */
#include "daemon/output/animation/quantize.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    CELL_BITS = 6,
    CELL_COUNT = 1 << 3 * CELL_BITS,
    EXACT_BITS = 10,
    GREEN = 1,
    ERROR_MAX = 12, /* codes that a pixel hands on. More would speckle the sides of a bright line */
};

/* How much a squared error in red, green and blue shows. */
static const float WEIGHTS[3] = {3, 6, 2};

struct cell {
    float count, rgb[3]; /* their mean */
};

struct group {
    struct cell *cells;
    int count;
    float mean[3];
    double error; /* weighted, and summed over its pixels */
    int axis;     /* the channel that has most of it */
};

static size_t pixel_count(const struct change *change)
{
    return (size_t)change->box.width * change->box.height;
}

/* Fails if the colours do not fit. */
static bool index_exactly(const struct change *change, struct color_table *table, uint8_t *indices)
{
    uint32_t keys[1 << EXACT_BITS] = {0};
    uint8_t entries[1 << EXACT_BITS];
    table->size = table->has_clear;
    const uint8_t *pixel = change->pixels;
    for (size_t i = 0; i < pixel_count(change); i++, pixel += 4) {
        if (!pixel[3]) {
            indices[i] = 0;
            continue;
        }
        uint32_t key = 1u << 24 | pixel[0] << 16 | pixel[1] << 8 | pixel[2];
        uint32_t place = key * 2654435761u >> (32 - EXACT_BITS);
        while (keys[place] && keys[place] != key)
            place = (place + 1) % (1 << EXACT_BITS);
        if (!keys[place]) {
            if (table->size == COLORS_MAX)
                return false;
            keys[place] = key;
            entries[place] = (uint8_t)table->size;
            memcpy(table->rgb[table->size++], pixel, 3);
        }
        indices[i] = entries[place];
    }
    return true;
}

static int cell_of(int red, int green, int blue)
{
    const int shift = 8 - CELL_BITS;
    return (red >> shift) << 2 * CELL_BITS | (green >> shift) << CELL_BITS | blue >> shift;
}

/* Returns how many cells hold a pixel. `numbers` is all zero, and gets each one's place, from 1. */
static int count_cells(const struct change *change, uint32_t *numbers, struct cell *cells)
{
    int used = 0;
    const uint8_t *pixel = change->pixels;
    for (size_t i = 0; i < pixel_count(change); i++, pixel += 4) {
        if (!pixel[3])
            continue;
        uint32_t *number = &numbers[cell_of(pixel[0], pixel[1], pixel[2])];
        if (!*number) {
            cells[used] = (struct cell){0};
            *number = ++used;
        }
        struct cell *cell = &cells[*number - 1];
        float share = 1 / ++cell->count;
        for (int c = 0; c < 3; c++)
            cell->rgb[c] += ((float)pixel[c] - cell->rgb[c]) * share;
    }
    return used;
}

static struct group make_group(struct cell *cells, int count)
{
    struct group group = {.cells = cells, .count = count};
    double pixels = 0, sums[3] = {0}, squares[3] = {0}, largest = 0;
    for (const struct cell *cell = cells; cell < cells + count; cell++) {
        pixels += cell->count;
        for (int c = 0; c < 3; c++) {
            sums[c] += (double)cell->count * cell->rgb[c];
            squares[c] += (double)cell->count * cell->rgb[c] * cell->rgb[c];
        }
    }
    for (int c = 0; c < 3; c++) {
        group.mean[c] = (float)(sums[c] / pixels);
        double error = count > 1 ? WEIGHTS[c] * (squares[c] - sums[c] * sums[c] / pixels) : 0;
        group.error += error;
        if (error > largest) {
            largest = error;
            group.axis = c;
        }
    }
    return group;
}

/* Puts the cells below the mean first, and returns their number. */
static int partition(const struct group *group)
{
    int below = 0;
    for (int i = 0; i < group->count; i++) {
        struct cell cell = group->cells[i];
        if (cell.rgb[group->axis] < group->mean[group->axis]) {
            group->cells[i] = group->cells[below];
            group->cells[below++] = cell;
        }
    }
    return below;
}

static int by_green(const void *a, const void *b)
{
    return ((const uint8_t *)a)[GREEN] - ((const uint8_t *)b)[GREEN];
}

/* The entries come out in the order of their green. */
static void choose_entries(struct cell *cells, int cell_count, struct color_table *table)
{
    struct group groups[COLORS_MAX] = {make_group(cells, cell_count)};
    int count = 1;
    while (count < COLORS_MAX - table->has_clear) {
        struct group *worst = groups;
        for (struct group *group = groups; group < groups + count; group++)
            worst = group->error > worst->error ? group : worst;
        if (worst->error <= 0)
            break;
        int below = partition(worst);
        if (below == 0 || below == worst->count) {
            worst->error = 0;
            continue;
        }
        groups[count++] = make_group(worst->cells + below, worst->count - below);
        *worst = make_group(worst->cells, below);
    }
    table->size = table->has_clear + count;
    for (int i = 0; i < count; i++)
        for (int c = 0; c < 3; c++)
            table->rgb[table->has_clear + i][c] = (uint8_t)lrintf(groups[i].mean[c]);
    qsort(table->rgb + table->has_clear, count, sizeof *table->rgb, by_green);
}

static float distance(const uint8_t entry[3], const int rgb[3], int channel)
{
    int difference = entry[channel] - rgb[channel];
    return WEIGHTS[channel] * (float)(difference * difference);
}

/* Searches both ways from `start`, until green alone is further off than the best so far. */
static int nearest_entry(const struct color_table *table, const int rgb[3], int start)
{
    int best = start;
    float least = INFINITY;
    for (int step = -1; step <= 1; step += 2) {
        for (int i = start + (step > 0); i >= table->has_clear && i < table->size; i += step) {
            const uint8_t *entry = table->rgb[i];
            float sum = distance(entry, rgb, GREEN);
            if (sum >= least && (entry[GREEN] - rgb[GREEN]) * step > 0)
                break;
            sum += distance(entry, rgb, 0) + distance(entry, rgb, 2);
            if (sum < least) {
                least = sum;
                best = i;
            }
        }
    }
    return best;
}

/* `nearest` is all zero, and remembers an entry for each cell, plus 1. `errors` is all zero too,
 * and holds two rows with a pixel to spare at each end. */
static void dither_rows(const struct change *change, float dither, const struct color_table *table,
                        uint32_t *nearest, float (*errors)[3], uint8_t *indices)
{
    int width = change->box.width, entry = table->has_clear;
    for (int y = 0; y < change->box.height; y++) {
        float(*here)[3] = errors + y % 2 * (width + 2) + 1;
        float(*below)[3] = errors + (y + 1) % 2 * (width + 2) + 1;
        memset(below - 1, 0, (width + 2) * sizeof *errors);
        int step = y % 2 ? -1 : 1;
        for (int x = y % 2 ? width - 1 : 0; x >= 0 && x < width; x += step) {
            size_t at = (size_t)y * width + x;
            const uint8_t *pixel = change->pixels + 4 * at;
            if (!pixel[3]) {
                indices[at] = 0;
                continue;
            }
            int wanted[3];
            for (int c = 0; c < 3; c++)
                wanted[c] = MIN(MAX((int)((float)pixel[c] + here[x][c] + 0.5f), 0), 255);
            uint32_t *known = &nearest[cell_of(wanted[0], wanted[1], wanted[2])];
            if (!*known)
                *known = 1 + nearest_entry(table, wanted, entry);
            indices[at] = (uint8_t)(entry = (int)*known - 1);
            for (int c = 0; c < 3; c++) {
                int error = MIN(MAX(wanted[c] - table->rgb[entry][c], -ERROR_MAX), ERROR_MAX);
                float sixteenth = (float)error * dither / 16;
                here[x + step][c] += 7 * sixteenth;
                below[x - step][c] += 3 * sixteenth;
                below[x][c] += 5 * sixteenth;
                below[x + step][c] += sixteenth;
            }
        }
    }
}

bool quantize(const struct change *change, float dither, struct color_table *table,
              uint8_t *indices)
{
    *table = (struct color_table){0};
    for (size_t i = 0; i < pixel_count(change) && !table->has_clear; i++)
        table->has_clear = !change->pixels[4 * i + 3];
    if (index_exactly(change, table, indices))
        return true;

    uint32_t *by_cell = calloc(CELL_COUNT, sizeof *by_cell);
    struct cell *cells = malloc(MIN(pixel_count(change), CELL_COUNT) * sizeof *cells);
    float(*errors)[3] = calloc(2 * ((size_t)change->box.width + 2), sizeof *errors);
    bool has_memory = by_cell && cells && errors;
    if (has_memory) {
        choose_entries(cells, count_cells(change, by_cell, cells), table);
        memset(by_cell, 0, CELL_COUNT * sizeof *by_cell);
        dither_rows(change, dither, table, by_cell, errors, indices);
    }
    free(by_cell);
    free(cells);
    free(errors);
    return has_memory;
}
