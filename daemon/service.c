#include "daemon/service.h"

#include "daemon/input/conversion.h"
#include "daemon/options.h"
#include "daemon/output/muxer.h"
#include "proto/settings/parse.h"

const struct limits *service_limits(const struct service *service)
{
    return &service->resources.limits;
}

const char *service_backend(const struct service *service)
{
    return queue_backend_name(service->resources.queue);
}

bool service_healthy(const struct service *service)
{
    return queue_ready(service->resources.queue);
}

bool service_can_store(struct service *service, struct problem *problem)
{
    return state_is_usable(&service->resources.state, JOB_FOLDER, problem);
}

/* What needs an ffmpeg that is not there, each with the reason. */
static json_t *describe_missing(const struct resources *resources)
{
    json_t *missing = formats_describe_missing(resources);
    struct problem lack;
    if (!conversion_possible(resources->ffmpeg, &lack))
        json_object_set_new(missing, "compressed_audio", json_string(lack.detail));
    return missing;
}

json_t *service_info(const struct service *service)
{
    const struct engine_info *engine = queue_engine(service->resources.queue);
    /* clang-format off */
    return json_pack("{ss ss ss si ss? so so so so}",
                     "version", PHOSPHORD_VERSION,
                     "backend", service_backend(service),
                     "device", engine->device,
                     "threads", engine->threads,
                     "fallback_reason", *engine->fallback_reason ? engine->fallback_reason : NULL,
                     "formats", formats_describe(&service->resources),
                     "missing", describe_missing(&service->resources),
                     "limits", options_describe_limits(&service->resources.limits),
                     "settings", settings_describe());
    /* clang-format on */
}
