/* Stands in for probe.cu in a build without nvcc. */
#include "gpu/codec/h264/probe.h"

bool h264_probe_on_device(const struct h264_batch *batch, struct mb_pixels *state)
{
    (void)batch;
    (void)state;
    return false;
}
