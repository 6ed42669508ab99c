/* png=fast on the CUDA back end. A frame leaves the device as its zlib stream. */
#include "gpu/codec/png/deflate.cuh"
#include "gpu/cuda/encoder.cuh"

static device_deflate lay_out(const pass &pass, const device_frames &frames, encoder_memory &sizes)
{
    const look &look = *pass.look;
    device_deflate job = {};
    job.frames = pass.shown;
    job.rows = look.height;
    job.row_bytes = look_row_bytes(&look);
    job.pixels = frames.pixels;
    job.room_before = png_head_size(&pass);
    job.room_after = PNG_TAIL_SIZE;

    layout scratch = {frames.scratch, 0}, output = {frames.output, 0};
    take(scratch, job.tallies, pass.shown);
    take(scratch, job.books, pass.shown);
    take(scratch, job.row_bits, (size_t)pass.shown * look.height);
    take(output, job.frame_bits, pass.shown);
    size_t bytes = pass.shown * png_file_bound(&look, look.pixel_bytes);
    take(output, job.output, bytes / sizeof *job.output + 1);
    sizes = {scratch.size, output.size};
    return job;
}

static encoder_memory fast_memory(const pass &pass)
{
    encoder_memory sizes;
    lay_out(pass, {}, sizes);
    return sizes;
}

static void launch_fast(const pass &pass, const device_frames &frames, cudaStream_t stream)
{
    encoder_memory sizes;
    launch_deflate(lay_out(pass, frames, sizes), stream);
}

static cudaError_t collect_fast(const cuda_device &device, const pass &pass,
                                const device_frames &frames, packets packets)
{
    encoder_memory sizes;
    device_deflate job = lay_out(pass, frames, sizes);
    RETURN_IF_FAILED(
        device_download(device, packets.sizes, job.frame_bits, pass.shown * sizeof(unsigned)));
    size_t bytes = 0;
    for (int i = 0; i < pass.shown; i++) {
        packets.sizes[i] = deflate_stream_bytes(packets.sizes[i]);
        bytes += job.room_before + packets.sizes[i] + job.room_after;
    }
    RETURN_IF_FAILED(device_download(device, pass.output, job.output, bytes));
    png_wrap_streams(&pass, device_host_threads(device), packets);
    return cudaSuccess;
}

extern "C" const cuda_encoder FAST_PNG_ON_CUDA = {false, fast_memory, launch_fast, collect_fast};
