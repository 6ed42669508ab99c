#include "gpu/layers/prepare.h"

#include "gpu/layers/feed.h"
#include "gpu/painters/painters.h"

#include <stdlib.h>

/* One layer's part of a preparation. */
struct layer_work {
    struct trace trace;
    struct cue cues[BATCH_MAX_FRAMES];
    struct buffer palettes, input;
    struct buffer source, trigger_source; /* copies that end in silence */
};

/* One layer, while it is prepared. */
struct task {
    const struct pass *pass;
    const struct window *sources;
    struct span frames;
    int threads;
    struct layer_state *state;
    struct layer_work *work;
    struct layer_pass *out;
};

static int64_t shown_frame(const struct pass *pass, int shown)
{
    return pass->first_frame + pass->frame_count - pass->shown + shown;
}

static bool holds(struct span span, int64_t frame)
{
    return frame >= span.first && frame - span.first < span.count;
}

/* Source 0 ends where the result does, and is read as it is without a composition. */
static bool take_source(const struct task *task, struct window *window)
{
    const struct layer *layer = task->state->layer;
    int source = layer ? layer->source : 0;
    *window = source == NO_SOURCE ? (struct window){0} : task->sources[source];
    return source <= 0 || feed_past_the_end(window,
                                            demand_samples(task->pass->drawing->composition, layer,
                                                           source, task->frames),
                                            &task->work->source);
}

static bool take_trigger_source(const struct task *task, struct trigger_source *heard)
{
    const struct composition *composition = task->pass->drawing->composition;
    const struct layer *layer = task->state->layer;
    int source = layer->trigger_source;
    *heard =
        (struct trigger_source){task->sources[source], composition->inventory.sources[source].rate};
    return feed_past_the_end(&heard->audio,
                             demand_samples(composition, layer, source, task->frames),
                             &task->work->trigger_source);
}

/* NULL between two sprites. */
static const struct sprite *sprite_at(struct sprite_list list, int64_t frame)
{
    int low = 0, high = list.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (span_end(list.sprites[middle].frames) <= frame)
            low = middle + 1;
        else
            high = middle;
    }
    return low < list.count && holds(list.sprites[low].frames, frame) ? &list.sprites[low] : NULL;
}

static struct cue cue_at(const struct layer_state *state, int64_t frame,
                         const struct moment *moment)
{
    struct cue cue = {.box = state->box};
    if (layer_has_artwork(state->layer)) {
        cue.sprite = sprite_at(state->sprites, frame);
        if (!cue.sprite)
            return cue;
        cue.box = cue.sprite->box;
    }
    bool is_text = state->type == LAYER_TEXT || state->type == LAYER_CAPTIONS;
    uint32_t color = is_text && motion_moves(state->drawing.motion, ROW_color)
                         ? blend_of_color(moment->color)
                         : BLEND_WHITE;
    if (holds(state->layer->frames, frame))
        cue.tint = blend_scale(color, (uint32_t)lrint(255 * moment->opacity));
    return cue;
}

/* `moments` has one for each of the batch's frames, or is NULL if no setting moves. An exposure
 * shows a layer as it is in its last frame. Returns whether the layer is seen at all. */
static bool make_cues(const struct task *task, const struct moment *moments)
{
    const struct pass *pass = task->pass;
    struct moment fixed = motion_at(NULL, &task->state->drawing.settings, 0);
    bool is_seen = false;
    for (int i = 0; i < pass->shown; i++) {
        int64_t frame = shown_frame(pass, i);
        task->work->cues[i] =
            cue_at(task->state, frame, moments ? &moments[frame - pass->first_frame] : &fixed);
        is_seen |= task->work->cues[i].tint != 0;
    }
    task->out->cues = task->work->cues;
    return is_seen;
}

/* An exposure takes the colour of its last frame. */
static bool tint_palettes(const struct task *task, struct scope_pass *scope)
{
    const struct layer_state *state = task->state;
    int shown = task->pass->shown;
    if (!buffer_reserve(&task->work->palettes, shown * sizeof(struct palette)))
        return false;
    struct palette *palettes = (struct palette *)task->work->palettes.bytes;
    for (int i = 0; i < shown; i++) {
        int frame = task->pass->frame_count - shown + i;
        palette_tint(scope->look, &state->scope.tints,
                     trace_color(scope->trace, &state->drawing, frame), &palettes[i]);
        if (state->layer)
            stack_clear_palette(scope->look, &palettes[i]);
    }
    scope->palettes = palettes;
    scope->palette_count = shown;
    return true;
}

static bool make_trace(const struct task *task)
{
    struct layer_state *state = task->state;
    struct trace *trace = &task->work->trace;
    struct window window;
    struct trigger_source heard;
    bool hears_another = state->layer && demand_has_trigger_source(state->layer);
    if (!take_source(task, &window) || (hears_another && !take_trigger_source(task, &heard)) ||
        !trace_make(trace, &state->drawing, state->scope.look.planes, task->frames, &window,
                    hears_another ? &heard : NULL, &state->scope.bookmark, task->threads))
        return false;

    /* The beam comes on at the same frame, wherever the batch began. */
    for (int i = 0; i < trace->frame_count; i++)
        if (task->pass->beam_is_off || !holds(state->scope.runs, task->frames.first + i))
            trace->frames[i].count = 0;
    if (task->pass->action == BATCH_DEVELOP)
        trace_develop(trace);
    return true;
}

static bool prepare_scope(const struct task *task)
{
    struct layer_state *state = task->state;
    struct scope_state *own = &state->scope;
    if (span_end(task->frames) <= own->runs.first || task->frames.first >= span_end(own->runs))
        return true;
    if (!make_trace(task))
        return false;

    struct scope_pass *scope = &task->out->scope;
    task->out->role = ROLE_SCOPE;
    *scope = (struct scope_pass){&own->look,    &own->tone,    &task->work->trace,
                                 own->phosphor, &own->palette, 1};
    if (state->layer)
        make_cues(task, scope->trace->moments);
    return task->pass->shown == 0 || !palette_varies(&own->look, &state->drawing) ||
           tint_palettes(task, scope);
}

static bool prepare_painted(const struct task *task, const struct window *window)
{
    const struct layer_state *state = task->state;
    const struct painter *painter = painter_of(state->layer);
    struct buffer *input = &task->work->input;
    size_t size = painter->input_bytes(state->layer, (int)task->frames.count);
    if (!buffer_reserve(input, size) ||
        !painter->prepare(state->layer, task->frames, window, task->threads, input->bytes))
        return false;

    struct paint_job whole = {
        .layer = state->layer,
        .batch = task->frames,
        .count = (int)task->frames.count,
        .input = input->bytes,
        .state = state->painter_state,
    };
    task->out->role = ROLE_PAINTED;
    task->out->painted = (struct painted_pass){painter, whole, size, state->needs.scratch_bytes};
    return true;
}

static bool prepare_layer(const struct task *task)
{
    struct layer_state *state = task->state;
    *task->out = (struct layer_pass){.role = ROLE_IDLE, .box = state->box};
    if (state->type == LAYER_SCOPE)
        return prepare_scope(task);

    struct window window;
    struct moment moments[BATCH_MAX_FRAMES];
    bool moves = state->drawing.motion && task->pass->shown > 0;
    if (!take_source(task, &window) ||
        (moves && !moments_make(&state->drawing, task->frames, &window, task->threads, moments)))
        return false;
    bool is_seen = make_cues(task, moves ? moments : NULL);
    if (painter_of(state->layer))
        return (!is_seen && !state->painter_state) || prepare_painted(task, &window);
    task->out->role = is_seen ? ROLE_SPRITE : ROLE_IDLE;
    task->out->store = &state->store;
    return true;
}

static bool prepare_numbered(struct task task, struct preparation *preparation, struct stack *stack,
                             int number)
{
    task.state = &stack->layers[number];
    task.work = preparation->works[number];
    task.out = &preparation->layers[number];
    return prepare_layer(&task);
}

/* Where nothing is blended, opacity and fades act on the palette that the scopes share. */
static void finish_palettes(struct palette *finished, struct pass *pass)
{
    const struct layer_pass *layer = &pass->layers[0];
    bool varies = layer->scope.palette_count > 1;
    for (int i = 1; i < pass->shown; i++)
        varies |= layer->cues[i].tint != layer->cues[0].tint || pass->fades[i] != pass->fades[0];
    pass->palettes = finished;
    pass->palette_count = varies ? pass->shown : 1;

    uint32_t ground = blend_of_color(pass->look->background);
    for (int i = 0; i < pass->palette_count; i++) {
        const struct palette *own = &layer->scope.palettes[layer->scope.palette_count > 1 ? i : 0];
        finished[i].size = own->size;
        for (int entry = 0; entry < own->size; entry++) {
            uint32_t pixel = blend_tint(blend_of_entry(own, entry), layer->cues[i].tint);
            pixel = blend_fade(blend_over(pixel, ground), ground, pass->fades[i]);
            pixel = pass->look->background.transparent ? blend_unmultiply(pixel) : pixel;
            memcpy(&finished[i].entry[entry], &pixel, sizeof pixel);
        }
    }
}

static void finish_frames(struct preparation *preparation, struct pass *pass)
{
    const struct composition *composition = pass->drawing->composition;
    for (int i = 0; composition && i < pass->shown; i++)
        pass->fades[i] = (uint8_t)lrint(255 * composition_fade(composition, shown_frame(pass, i)));
    if (pass->blends || pass->still || pass->shown == 0)
        return;
    if (composition) {
        finish_palettes(preparation->palettes, pass);
    } else {
        pass->palettes = pass->layers->scope.palettes;
        pass->palette_count = pass->layers->scope.palette_count;
    }
}

bool prepare_layers(struct preparation *preparation, struct stack *stack,
                    const struct window *sources, int threads, struct pass *pass)
{
    int scopes = 0;
    for (int i = 0; i < stack->count; i++) {
        if (!preparation->works[i] &&
            !(preparation->works[i] = calloc(1, sizeof(struct layer_work))))
            return false;
        scopes += stack->layers[i].type == LAYER_SCOPE;
    }

    /* One scope keeps few threads busy, so several scopes get one each. */
    bool side_by_side = scopes > 1 && scopes * 4 >= threads;
    bool prepared = true;
    struct task task = {pass,
                        sources,
                        {pass->first_frame, pass->frame_count},
                        .threads = side_by_side ? 1 : threads};
    if (side_by_side) {
#pragma omp parallel for schedule(dynamic) num_threads(threads) reduction(& : prepared)
        for (int i = 0; i < stack->count; i++)
            prepared &= prepare_numbered(task, preparation, stack, i);
    } else {
        /* Within even an idle parallel region, OpenMP would start new threads for every loop. */
        for (int i = 0; i < stack->count; i++)
            prepared &= prepare_numbered(task, preparation, stack, i);
    }
    pass->layers = preparation->layers;
    pass->layer_count = stack->count;
    if (prepared)
        finish_frames(preparation, pass);
    return prepared;
}

void preparation_trim(struct preparation *preparation, size_t kept)
{
    for (int i = 0; i < PASS_LAYERS_MAX && preparation->works[i]; i++) {
        struct layer_work *work = preparation->works[i];
        size_t most = i == 0 ? kept : 0;
        buffer_trim(&work->trace.memory, most);
        buffer_trim(&work->palettes, most);
        buffer_trim(&work->input, most);
        buffer_trim(&work->source, most);
        buffer_trim(&work->trigger_source, most);
        if (most == 0) {
            free(work);
            preparation->works[i] = NULL;
        }
    }
}
