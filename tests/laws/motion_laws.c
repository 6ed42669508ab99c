#include "gpu/path/moments.h"
#include "proto/settings/parse.h"
#include "tests/laws/laws.h"

#include <stdlib.h>
#include <string.h>
#include <unistr.h>

enum {
    FRAMES = 24,
    RATE = 480,
    SAMPLES = RATE * FRAMES / 60,
};

static const char *judge_refusal(const struct row *row, const struct problem *problem)
{
    if (problem->kind != PROBLEM_BAD_INPUT)
        return "a refusal is bad input";
    if (strcmp(problem->field, row->name) != 0 || !strstr(problem->detail, row->name))
        return "a refusal names its setting";
    return u8_check((const uint8_t *)problem->detail, strlen(problem->detail))
               ? "a refusal is UTF-8"
               : NULL;
}

static const char *judge_curve(const struct curve *curve)
{
    for (int i = 0; i < curve->count; i++) {
        const struct curve_point *point = &curve->points[i];
        double gap = i + 1 < curve->count ? point[1].seconds - point->seconds : INFINITY;
        if (!(point->seconds >= 0 && gap >= 0))
            return "points are in order of time";
        if (gap > 1e-6 && curve_at(curve, point->seconds).value[0] != point->value[0])
            return "a curve passes through its points";
    }
    return NULL;
}

static bool is_allowed(const struct moment *moment, const struct settings *worst)
{
    return moment->intensity >= 0 && moment->intensity <= worst->intensity && moment->sigma >= 0 &&
           moment->sigma <= worst->sigma && moment->scale >= 0 && moment->scale <= worst->scale &&
           fabs(moment->rotate) <= 360 && fabs(moment->offset_x) <= 100 && moment->opacity >= 0 &&
           moment->opacity <= 1 && worst->sigma <= ROWS[ROW_sigma].high;
}

static const char *judge_motion(const struct drawing *drawing)
{
    float samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        samples[i] = (float)(i < SAMPLES / 4 ? 0 : 3 * sin(i * i));
    const struct window audio = {{0, SAMPLES}, samples, 1};
    struct moment moments[FRAMES];
    if (!moments_make(drawing, (struct span){0, FRAMES}, &audio, 1, moments))
        abort();
    for (int i = 0; i < FRAMES; i++)
        if (!is_allowed(&moments[i], &drawing->settings))
            return "a value is in range, and no worse than limits take it for";
    return judge_curve(&drawing->motion->tracks[0].curve);
}

static const char *judge_row(const struct row *row, const char *text, struct drawing drawing)
{
    struct problem problem;
    if (!row_parse(row, text, &drawing.settings, &problem))
        return judge_refusal(row, &problem);
    const char *law = NULL;
    if (!motion_make(&drawing.settings, &drawing.motion, &problem))
        law = "what was accepted can be read again";
    else if (drawing.motion)
        law = judge_motion(&drawing);
    motion_free(drawing.motion);
    settings_release(&drawing.settings);
    return law;
}

const char *motion_law_broken(const uint8_t *input, size_t size)
{
    char *text = strndup((const char *)input, size);
    struct drawing drawing = {.audio = {RATE, 1}};
    rows_standard(&drawing.settings);
    const char *law = NULL;
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT && !law; row++)
        law = row_can_move(row) ? judge_row(row, text, drawing) : NULL;
    free(text);
    return law;
}
