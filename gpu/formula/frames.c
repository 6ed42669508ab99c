#include "gpu/formula/frames.h"

#include "gpu/formula/bands.h"
#include "gpu/model/formula.h"

#include <stdlib.h>

static bool hears_bands(const struct formula *formula, const struct drawing *drawing)
{
    return drawing->audio.rate > 0 && formula_reads_bands(formula);
}

static bool hears_wave(const struct formula *formula, const struct drawing *drawing)
{
    return drawing->audio.rate > 0 && formula->reads_wave;
}

/* A frame that is shorter than a sample may have none of its own, and takes the one before. */
static struct span own_samples(const struct drawing *drawing, struct span frames)
{
    int64_t rate = drawing->audio.rate;
    struct fraction fps = drawing->settings.fps;
    return span_between(earlier(timing_first_sample(frames.first, rate, fps),
                                timing_first_sample(frames.first + 1, rate, fps) - 1),
                        timing_first_sample(span_end(frames), rate, fps));
}

struct span formula_samples(const struct formula *formula, const struct drawing *drawing,
                            struct span frames)
{
    if (!hears_bands(formula, drawing) && !hears_wave(formula, drawing))
        return (struct span){0};
    struct span own = own_samples(drawing, frames);
    if (!hears_bands(formula, drawing))
        return own;
    return span_between(earlier(bands_first_read(drawing, frames.first), own.first), span_end(own));
}

int64_t formula_samples_back(const struct formula *formula, const struct drawing *drawing)
{
    return hears_bands(formula, drawing) ? bands_look_back(drawing) : hears_wave(formula, drawing);
}

struct formula_frames formula_frames_lay_out(const struct formula *formula,
                                             const struct drawing *drawing, bool is_double,
                                             int frame_count, struct layout *layout)
{
    int64_t samples = hears_wave(formula, drawing)
                          ? own_samples(drawing, (struct span){0, frame_count}).count + 2
                          : 0;
    struct formula_frames frames = {
        .is_double = is_double,
        .table_bytes = formula_value_count(formula) * (is_double ? sizeof(double) : sizeof(float)),
    };
    frames.tables = layout_take(layout, frame_count * frames.table_bytes);
    frames.waves = layout_take(layout, frame_count * sizeof *frames.waves);
    frames.samples = layout_take(layout, samples * sizeof *frames.samples);
    return frames;
}

static void fill_waves(const struct formula_frames *filled, const struct drawing *drawing,
                       struct span frames, const struct window *audio)
{
    struct span all = own_samples(drawing, frames);
    for (int64_t i = 0; i < all.count; i++)
        filled->samples[i] = (float)window_mean(audio, all.first + i);
    for (int64_t i = 0; i < frames.count; i++) {
        struct span own = own_samples(drawing, (struct span){frames.first + i, 1});
        filled->waves[i] = (struct formula_wave){(int)(own.first - all.first), (int)own.count};
    }
}

#define FILL_TABLE(NUMBER, apply)                                                                  \
    do {                                                                                           \
        typedef NUMBER number;                                                                     \
        number *values = table, *next = values;                                                    \
        for (int i = 0; i < FORMULA_INPUTS; i++)                                                   \
            *next++ = (number)inputs[i];                                                           \
        for (int i = 0; i < formula->number_count; i++)                                            \
            *next++ = (number)formula->numbers[i];                                                 \
        for (int i = 0; i < formula->frame_length; i++) {                                          \
            const formula_operand *from = formula->frame_code[i].operands;                         \
            *next++ = apply(formula->frame_code[i].operation, values[from[0] - FORMULA_REGISTERS], \
                            values[from[1] - FORMULA_REGISTERS],                                   \
                            values[from[2] - FORMULA_REGISTERS], memory);                          \
        }                                                                                          \
    } while (0)

static void fill_table(const struct formula *formula, const double *inputs,
                       const struct formula_memory *memory, bool is_double, void *table)
{
    if (is_double)
        FILL_TABLE(double, formula_apply_f64);
    else
        FILL_TABLE(float, formula_apply_f32);
}

bool formula_frames_fill(const struct formula_frames *filled, const struct formula *formula,
                         const struct drawing *drawing, struct span frames,
                         const struct window *audio, int threads)
{
    double(*bands)[FORMULA_BANDS] = calloc(frames.count, sizeof *bands);
    if (!bands || (hears_bands(formula, drawing) &&
                   !bands_measure(drawing, frames, audio, formula->reads_input, threads, bands))) {
        free(bands);
        return false;
    }
    memset(filled->waves, 0, frames.count * sizeof *filled->waves);
    if (hears_wave(formula, drawing))
        fill_waves(filled, drawing, frames, audio);

    const struct settings *settings = &drawing->settings;
    for (int64_t i = 0; i < frames.count; i++) {
        double frame = (double)(frames.first + i);
        double inputs[FORMULA_INPUTS] = {
            [INPUT_T] = frame * (double)settings->fps.denominator / (double)settings->fps.numerator,
            [INPUT_FRAME] = frame,
            [INPUT_WIDTH] = settings->width,
            [INPUT_HEIGHT] = settings->height,
            [INPUT_DATA_COUNT] = (double)formula->data_count,
        };
        memcpy(inputs, bands[i], sizeof bands[i]);
        const struct formula_memory memory = {.data = formula->data,
                                              .data_count = (int)formula->data_count,
                                              .wave = filled->samples + filled->waves[i].first,
                                              .wave_count = filled->waves[i].count};
        fill_table(formula, inputs, &memory, filled->is_double,
                   filled->tables + i * filled->table_bytes);
    }
    free(bands);
    return true;
}

bool formula_values(const struct formula *formula, const struct drawing *drawing,
                    struct span frames, const struct window *audio, int threads, double *values)
{
    if (frames.count == 0)
        return true;
    struct layout sizing = {0};
    formula_frames_lay_out(formula, drawing, true, (int)frames.count, &sizing);
    struct layout layout = {.base = malloc(sizing.size)};
    struct formula_frames filled =
        formula_frames_lay_out(formula, drawing, true, (int)frames.count, &layout);
    bool done =
        layout.base && formula_frames_fill(&filled, formula, drawing, frames, audio, threads);
    size_t result = (formula->results[0] - FORMULA_REGISTERS) * sizeof *values;
    for (int64_t i = 0; done && i < frames.count; i++)
        memcpy(&values[i], filled.tables + i * filled.table_bytes + result, sizeof *values);
    free(layout.base);
    return done;
}
