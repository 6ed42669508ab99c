/* From drive and glow to a row of pixels. With a palette, only the stretch of the row that holds
 * any light is worked out. */
#include "gpu/cpu/simd/level.h"
#include "gpu/model/graticule.h"

/* Tiles of a row, from `first` up to `end`. */
struct stretch {
    int first, end;
};

/* Brings the bench's two rows of glow to those that pixel row `y` lies between. */
static float advance_glow(const struct look *look, const struct lightmap *lightmaps, int y,
                          struct workbench *bench)
{
    struct between at = halo_locate(y, look->near.shift, look->near.rows);
    for (int plane = 0; plane < look->planes && at.cell != bench->glow_cell_row; plane++) {
        struct glow_row *rows = bench->glow[plane];
        if (at.cell - 1 == bench->glow_cell_row) {
            struct glow_row old = rows[0];
            rows[0] = rows[1];
            rows[1] = old;
        } else {
            SIMD(glow_row)(look, &lightmaps[plane], at.cell, bench, &rows[0]);
        }
        SIMD(glow_row)(look, &lightmaps[plane], at.cell + 1, bench, &rows[1]);
    }
    bench->glow_cell_row = at.cell;
    return at.share;
}

static struct stretch find_light(const struct look *look, const struct lightmap *lightmap, int y,
                                 const struct glow_row *glow)
{
    if (look->planes > 1 || (look->graticule.shown && !look->graticule.is_dark))
        return (struct stretch){0, look->tile_columns};

    struct stretch light = {look->tile_columns, 0};
    const uint8_t *lit = lightmap->lit + look_tile_at(look, 0, y);
    const uint8_t *first = memchr(lit, true, look->tile_columns);
    const uint8_t *last = memrchr(lit, true, look->tile_columns);
    if (first)
        light = (struct stretch){(int)(first - lit), (int)(last - lit) + 1};
    for (int i = 0; i < 2 && look->glows; i++) {
        light.first = min_int(light.first, glow[i].left / TILE_SIDE);
        light.end = max_int(light.end, (glow[i].right + TILE_SIDE - 1) / TILE_SIDE);
    }
    return light;
}

static void gather_drive(const struct look *look, const struct lightmap *lightmap, int y,
                         struct stretch light, const struct glow_row *glow, float share,
                         float *restrict drive)
{
    static const float dark[TILE_SIDE];
    const uint8_t *lit = lightmap->lit + look_tile_at(look, 0, y);
    const float *tiles = lightmap->drive + look_index_at(look, 0, y);
    const float *above = glow[0].values, *below = glow[1].values;
    bool glows = look->glows;

    for (int tile = light.first; tile < light.end; tile++) {
        const float *own = lit[tile] ? tiles + tile * TILE_PIXELS : dark;
        int x = tile * TILE_SIDE;
        if (!glows) {
            memcpy(drive + x, own, sizeof dark);
            continue;
        }
#pragma omp simd
        for (int i = 0; i < TILE_SIDE; i++)
            drive[x + i] = own[i] + lerp(above[x + i], below[x + i], share);
    }
}

static void add_graticule(const struct look *shared, int y, float weight, float *restrict drive)
{
    const struct look look = *shared;
#pragma omp simd
    for (int x = 0; x < look.width; x++)
        drive[x] += weight * graticule_drive(&look, x, y);
}

/* `drive` holds the beam's drive and the glow's together. */
static void darken_graticule(const struct look *shared, int y, struct stretch light,
                             const struct glow_row *glow, float share, float *restrict drive)
{
    const struct look look = *shared;
    const float *above = glow[0].values, *below = glow[1].values;
#pragma omp simd
    for (int x = light.first * TILE_SIDE; x < light.end * TILE_SIDE; x++) {
        float halo = look.glows ? lerp(above[x], below[x], share) : 0;
        drive[x] = graticule_shade(&look, x, y, drive[x] - halo, halo);
    }
}

static void tone_indexed(const struct scope_pass *scope, struct stretch light,
                         struct workbench *bench, uint8_t *restrict pixels)
{
    const float *restrict drive = bench->drive[0];
    uint16_t *restrict cells = bench->cells[0];
    const uint8_t *restrict code = scope->tone->code;
    int left = light.first * TILE_SIDE, right = light.end * TILE_SIDE;
    for (int x = left; x < right; x++)
        cells[x] = (uint16_t)tone_cell(drive[x]);

    memset(pixels, 0, scope->look->width);
    right = min_int(right, scope->look->width);
#pragma GCC unroll 8
    for (int x = left; x < right; x++)
        pixels[x] = code[cells[x]];
}

MODEL_FN void tone_planes(enum look_choice style, const struct scope_pass *scope,
                          struct workbench *bench, uint8_t *restrict pixels)
{
    const struct look look = *scope->look;
    const float *r = bench->drive[0], *g = bench->drive[1], *b = bench->drive[2];
    uint16_t *r_cells = bench->cells[0], *g_cells = bench->cells[1], *b_cells = bench->cells[2];
#pragma omp simd
    for (int x = 0; x < look.width; x++) {
        float largest = at_least(r[x], at_least(g[x], b[x]));
        r_cells[x] = (uint16_t)tone_cell(tone_plane(style, r[x], largest));
        g_cells[x] = (uint16_t)tone_cell(tone_plane(style, g[x], largest));
        b_cells[x] = (uint16_t)tone_cell(tone_plane(style, b[x], largest));
    }
    for (int x = 0; x < look.width; x++)
        tone_store_rgb(&look, scope->tone, r_cells[x], g_cells[x], b_cells[x],
                       pixels + x * look.pixel_bytes);
}

void SIMD(shade_row)(const struct scope_pass *scope, const struct lightmap *lightmaps, int y,
                     struct workbench *bench, uint8_t *pixels)
{
    const struct look *look = scope->look;
    float share = look->glows ? advance_glow(look, lightmaps, y, bench) : 0;
    struct stretch light = find_light(look, lightmaps, y, bench->glow[0]);
    for (int plane = 0; plane < look->planes; plane++) {
        gather_drive(look, &lightmaps[plane], y, light, bench->glow[plane], share,
                     bench->drive[plane]);
        if (look->graticule.is_dark)
            darken_graticule(look, y, light, bench->glow[plane], share, bench->drive[plane]);
        else if (look->graticule.shown)
            add_graticule(look, y, graticule_weight(lightmaps->look, plane), bench->drive[plane]);
    }
    if (look->planes == 1)
        tone_indexed(scope, light, bench, pixels);
    else if (look->style == LOOK_NEON)
        tone_planes(LOOK_NEON, scope, bench, pixels);
    else if (look->style == LOOK_TUBE)
        tone_planes(LOOK_TUBE, scope, bench, pixels);
    else
        tone_planes(LOOK_INK, scope, bench, pixels);
}

void SIMD(subtract_row)(const uint8_t *row, const uint8_t *other, int size, uint8_t *difference)
{
#pragma omp simd
    for (int i = 0; i < size; i++)
        difference[i] = row[i] - other[i];
}
