/* The limits in force. Each has a flag of the same name; daemon/options.c holds the defaults. */
#ifndef PROTO_BASE_LIMITS_H
#define PROTO_BASE_LIMITS_H

#include <stdint.h>

struct limits {
    int64_t max_body;        /* bytes */
    int64_t max_json;        /* bytes of a JSON body */
    int64_t max_json_values; /* counted before parsing */
    int64_t max_audio_seconds;
    int64_t max_channels;
    int64_t max_rate;
    int64_t max_frame_work;    /* see plan_frame_work() */
    int64_t max_formula_work;  /* see plan_formula_work() */
    int64_t max_result_pixels; /* frames * pixels */
    int64_t max_memory;        /* host bytes reserved by all running work */
    int64_t max_gpu_memory;    /* the same on the GPU */
    int64_t max_state;         /* bytes in the state folder */
    int64_t max_waiting_jobs;  /* beside those that run */
    int64_t max_running_jobs;  /* at once */
    int64_t max_ffmpeg;        /* children at once */
    int64_t ffmpeg_timeout;    /* seconds for one conversion, or for an encoder to make progress */
    int64_t max_scopes;
    int64_t scope_timeout;  /* seconds that a live scope may be idle */
    int64_t client_timeout; /* seconds that a client may neither send nor read */
    int64_t worker_timeout; /* seconds that the worker may make no progress */
};

#endif
