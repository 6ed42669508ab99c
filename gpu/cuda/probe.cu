#include "gpu/cuda/kernels.cuh"

extern "C" {
#include "gpu/cuda/probe.h"
}

/* One thread does it all. */
static __global__ void evaluate(double x, probed *values)
{
    *values = probe_maths(x);
}

bool probe_maths_on_device(double x, probed *values)
{
    probed *on_device;
    if (cudaMalloc(&on_device, sizeof *on_device) != cudaSuccess)
        return false;
    evaluate<<<1, 1>>>(x, on_device);
    cudaError_t error = cudaMemcpy(values, on_device, sizeof *values, cudaMemcpyDeviceToHost);
    return cudaFree(on_device) == cudaSuccess && error == cudaSuccess;
}

bool probe_copy(void *to, const void *from, size_t size)
{
    return cudaDeviceSynchronize() == cudaSuccess &&
           cudaMemcpy(to, from, size, cudaMemcpyDefault) == cudaSuccess;
}

void probe_fault_device(void)
{
    evaluate<<<1, 1>>>(0, nullptr);
    cudaDeviceSynchronize();
}
