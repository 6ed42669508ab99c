/* Stands in for the CUDA back end in a build without nvcc. */
#include "gpu/backend/backend.h"
#include "gpu/cuda/probe.h"

static backend_device *refuse(const struct engine_options *options, struct engine_info *info,
                              struct problem *problem)
{
    (void)options;
    (void)info;
    problem_set(problem, PROBLEM_TRANSIENT, NULL,
                "this phosphord was built without CUDA; build it again with nvcc on the PATH");
    return NULL;
}

const struct backend CUDA_BACKEND = {.open = refuse};

bool probe_maths_on_device(double x, struct probed *values)
{
    (void)x;
    (void)values;
    return false;
}

bool probe_copy(void *to, const void *from, size_t size)
{
    (void)to;
    (void)from;
    (void)size;
    return false;
}

void probe_fault_device(void)
{
}
