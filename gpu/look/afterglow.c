#include "gpu/look/afterglow.h"

/* The mean over a square of the old canvas, each pixel counting by the part that it covers. */
static float mean_around(const struct look *look, const float *plane, float x, float y, float half)
{
    float sum = 0;
    for (int row = max_int((int)(y - half), 0); row < look->height && (float)row < y + half;
         row++) {
        float height = at_most((float)row + 1, y + half) - at_least((float)row, y - half);
        for (int column = max_int((int)(x - half), 0);
             column < look->width && (float)column < x + half; column++) {
            float width = at_most((float)column + 1, x + half) - at_least((float)column, x - half);
            sum += plane[look_index_at(look, column, row)] * width * height;
        }
    }
    return sum / (4 * half * half);
}

static void carry_planes(const struct look *from, const float *stored, const struct look *to,
                         float *carried)
{
    float step = (float)min_int(from->width, from->height) / (float)min_int(to->width, to->height);
    float half = at_least(step, 1) / 2;

    for (int y = 0; y < to->height; y++)
        for (int x = 0; x < to->width; x++) {
            float from_x = ((float)(2 * x + 1 - to->width) * step + (float)from->width) / 2;
            float from_y = ((float)(2 * y + 1 - to->height) * step + (float)from->height) / 2;
            float energy[PLANES_MAX] = {0};
            for (int i = 0; i < from->planes; i++)
                energy[i] =
                    mean_around(from, stored + i * look_plane_size(from), from_x, from_y, half);

            float *pixel = carried + look_index_at(to, x, y);
            if (to->planes == 1)
                *pixel = at_least(energy[0], at_least(energy[1], energy[2]));
            else
                for (int i = 0; i < to->planes; i++)
                    pixel[i * look_plane_size(to)] =
                        from->planes == 1 ? energy[0] * from->color[i] : energy[i];
        }
}

void afterglow_carry(const struct look *from, const float *stored, const struct look *to,
                     float *carried)
{
    memset(carried, 0, look_plane_size(to) * look_stores(to) * sizeof *carried);
    carry_planes(from, stored, to, carried);
    if (look_stores(from) > from->planes && look_stores(to) > to->planes)
        carry_planes(from, stored + from->planes * look_plane_size(from), to,
                     carried + to->planes * look_plane_size(to));
}
