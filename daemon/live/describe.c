/* What a scope tells of itself. */
#include "daemon/live/scope.h"

#include <inttypes.h>

const char *scope_id(const struct scope *scope)
{
    return scope->identity.id;
}

enum pcm_encoding scope_encoding(const struct scope *scope)
{
    return scope->samples.pcm.encoding;
}

struct frame_shape scope_shape(const struct scope *scope)
{
    const struct settings *settings = &scope->setup.drawing.settings;
    return (struct frame_shape){settings->width, settings->height,
                                settings->background.transparent ? 4 : 3};
}

bool scope_latest(const struct scope *scope, struct scope_frame *frame, struct problem *problem)
{
    const struct kept_frame *kept = frame_ring_at(&scope->frames, scope->frames.end - 1);
    if (!kept)
        return problem_set(problem, PROBLEM_CONFLICT, NULL,
                           "this scope has no frame yet; send it at least one frame of PCM");
    *frame = (struct scope_frame){kept->number, kept->png, kept->size};
    return true;
}

void scope_warnings(const struct scope *scope, struct warnings *warnings)
{
    const struct sample_ring *ring = &scope->samples;
    *warnings = scope->setup.warnings;
    if (ring->not_finite > 0)
        warnings_add(warnings,
                     "%" PRId64 " samples so far were not finite (NaN or infinite), and count as 0",
                     ring->not_finite);
    if (scope->audio_has_ended && ring->part_size > 0)
        warnings_add(warnings,
                     "the audio ends after %zu of a sample's %zu bytes, which are not drawn; check "
                     "encoding and channels",
                     ring->part_size, sample_ring_sample_size(ring));
}

static json_t *describe_warnings(const struct scope *scope)
{
    struct warnings warnings;
    scope_warnings(scope, &warnings);
    json_t *texts = json_array();
    for (int i = 0; i < warnings.count; i++)
        json_array_append_new(texts, json_string(warnings.text[i]));
    return texts;
}

json_t *scope_describe(const struct scope *scope)
{
    const struct pcm_format *pcm = &scope->samples.pcm;
    bool failed = scope->problem.kind;
    struct signed_path share =
        signer_sign(&scope->resources->signer, "/v1/shared/scopes/%s", scope->identity.share_id);
    struct settings settings = scope->setup.drawing.settings;
    settings.paced = scope->setup.is_paced;
    /* clang-format off */
    return json_pack("{ss ss ss sI sb si ss s{ss si si sI} so so ss? ss? ss sb}",
                     "id", scope->identity.id,
                     "name", scope->setup.asked.name,
                     "state", failed ? "failed" : scope_is_over(scope) ? "ended" : "live",
                     "frames_done", (json_int_t)scope->frames.end,
                     "uploading", scope->being_fed,
                     "viewers", scope->viewers,
                     "backend", queue_backend_name(scope->resources->queue),
                     "audio",
                         "encoding", pcm_encoding_name(pcm->encoding),
                         "rate", pcm->audio.rate,
                         "channels", pcm->audio.channels,
                         "samples", (json_int_t)scope->samples.end,
                     "settings", settings_to_json(&settings),
                     "warnings", describe_warnings(scope),
                     "error", failed ? scope->problem.detail : NULL,
                     "tenant", tenant_name(scope->identity.tenant),
                     "share", share.text,
                     "stored", scope->is_named);
    /* clang-format on */
}
