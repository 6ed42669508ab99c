/* A frame's zlib stream is one deflate block. Its rows are walked three times: to count the
 * symbols, to measure each row under the code fitted to them, and to write each row at its place.
 * Walking again is cheaper than storing the tokens.
 *
 * In those three kernels a warp takes one row, as row_tokens.cuh describes, a thread takes four
 * bytes at a step, and a block's eight rows share a histogram or a code book in shared memory. All
 * atomics add integers or set bits, so the bytes are the same on every run. */
#include "gpu/codec/png/row_tokens.cuh"

constexpr int BLOCK_ROWS = 8;
constexpr int BLOCK = BLOCK_ROWS * WARP;
constexpr unsigned ADLER_MODULUS = 65521;

static __device__ int thread_in_block()
{
    return threadIdx.y * WARP + threadIdx.x;
}

static __device__ int own_row()
{
    return blockIdx.x * BLOCK_ROWS + threadIdx.y;
}

template <typename Number> static __device__ Number warp_sum(Number value)
{
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

/* The sum over this lane and those before it. */
static __device__ unsigned warp_running_sum(unsigned value)
{
    for (unsigned distance = 1; distance < WARP; distance *= 2) {
        unsigned before = __shfl_up_sync(ALL_LANES, value, distance);
        value += threadIdx.x >= distance ? before : 0;
    }
    return value;
}

static __device__ unsigned long long stream_length(const device_deflate &job)
{
    return (unsigned long long)job.rows * (job.row_bytes + 1);
}

/* Adler-32 weighs each byte by its distance from the stream's end, so its sums split by rows. */
static __global__ __launch_bounds__(BLOCK) void count_symbols(device_deflate job)
{
    __shared__ unsigned counts[DEFLATE_SYMBOLS];
    for (int i = thread_in_block(); i < DEFLATE_SYMBOLS; i += BLOCK)
        counts[i] = 0;
    __syncthreads();

    frame_tally &tally = job.tallies[blockIdx.y];
    if (own_row() < job.rows) {
        unsigned sum = threadIdx.x == 0 ? PNG_ROW_FILTER_UP : 0;
        unsigned long long placed_sum = 0; /* each byte times its distance from the filter's */
        walk_row(job, blockIdx.y, own_row(), [&](const lane_bytes &own) {
            own.for_each_token([&](deflate_token token) { atomicAdd(&counts[token.symbol], 1); });
            for (int i = 0; i < 4; i++) {
                unsigned byte = own.word >> 8 * i & 0xff;
                sum += byte;
                placed_sum += byte * (own.position + i + 1);
            }
        });
        unsigned long long from_end =
            (unsigned long long)(job.rows - own_row()) * (job.row_bytes + 1);
        sum = warp_sum(sum);
        placed_sum = warp_sum(placed_sum);
        if (threadIdx.x == 0) {
            atomicAdd(&tally.byte_sum, sum);
            atomicAdd(&tally.weighted_sum, (from_end * sum - placed_sum) % ADLER_MODULUS);
        }
    }
    __syncthreads();
    for (int i = thread_in_block(); i < DEFLATE_SYMBOLS; i += BLOCK)
        if (counts[i] > 0)
            atomicAdd(&tally.counts[i], counts[i]);
}

static __device__ void load_book(const device_deflate &job, code_book &book)
{
    for (int i = thread_in_block(); i < DEFLATE_SYMBOLS; i += BLOCK)
        book.codes[i] = job.books[blockIdx.y].codes[i];
    __syncthreads();
}

static __device__ unsigned bits_of(const lane_bytes &own, const code_book &book)
{
    unsigned bits = 0;
    own.for_each_token(
        [&](deflate_token token) { bits += book.codes[token.symbol].length + token.extra_bits; });
    return bits;
}

static __global__ __launch_bounds__(BLOCK) void measure_rows(device_deflate job)
{
    __shared__ code_book book;
    load_book(job, book);
    if (own_row() >= job.rows)
        return;

    unsigned bits = 0;
    walk_row(job, blockIdx.y, own_row(),
             [&](const lane_bytes &own) { bits += bits_of(own, book); });
    bits = warp_sum(bits);
    if (threadIdx.x == 0) {
        job.row_bits[blockIdx.y * job.rows + own_row()] = bits;
        atomicAdd(&job.frame_bits[blockIdx.y], bits);
    }
}

/* The bytes of the output that the frames before `frame` take. All lanes of a warp call this. */
static __device__ size_t bytes_before(const device_deflate &job, int frame)
{
    size_t bytes = 0;
    for (int i = threadIdx.x; i < frame; i += WARP)
        bytes += job.room_before + deflate_stream_bytes(job.frame_bits[i]) + job.room_after;
    return warp_sum(bytes);
}

/* The grid strides over as much of the output as will be used, which only the device knows. */
static __global__ __launch_bounds__(BLOCK) void clear_output(device_deflate job)
{
    size_t count = bytes_before(job, job.frames) / sizeof(uint4) + 1;
    for (size_t i = blockIdx.x * BLOCK + thread_in_block(); i < count; i += gridDim.x * BLOCK)
        reinterpret_cast<uint4 *>(job.output)[i] = {};
}

/* Sets bits in cleared output, where other threads may share a word. */
class bit_writer
{
  public:
    __device__ bit_writer(uint32_t *output, size_t bit) : word(output + bit / 32), used(bit % 32)
    {
    }

    __device__ void put(unsigned bits, int count)
    {
        pending |= (unsigned long long)bits << used;
        used += count;
        if (used >= 32) {
            atomicOr(word++, (uint32_t)pending);
            pending >>= 32;
            used -= 32;
        }
    }

    __device__ ~bit_writer()
    {
        if (pending)
            atomicOr(word, (uint32_t)pending);
    }

  private:
    uint32_t *word;
    unsigned long long pending = 0;
    int used;
};

/* All that is not a row. The code for code lengths is the plainest there is: 0 to 15 in four bits
 * each. A fitted one would save 100 bytes a frame. */
static __device__ void write_frame_parts(const device_deflate &job, const code_book &book,
                                         size_t stream)
{
    for (int i = thread_in_block(); i < DEFLATE_SYMBOLS + 2; i += BLOCK) {
        unsigned length = i < DEFLATE_SYMBOLS ? book.codes[i].length : 1;
        bit_writer(job.output, 8 * stream + DEFLATE_PREFIX_BITS + 4 * i)
            .put(__brev(length) >> 28, 4);
    }
    if (thread_in_block() > 0)
        return;

    bit_writer head(job.output, 8 * stream);
    head.put(ZLIB_HEADER >> 8, 8);
    head.put(ZLIB_HEADER & 0xff, 8);
    head.put(1, 1); /* the last block */
    head.put(2, 2); /* with codes of its own */
    head.put(DEFLATE_SYMBOLS - 257, 5);
    head.put(2 - 1, 5);
    head.put(19 - 4, 4);
    for (int i = 0; i < 19; i++)
        head.put(i < 3 ? 0 : 4, 3); /* the three that repeat a length come first */

    const frame_tally &tally = job.tallies[blockIdx.y];
    unsigned adler = (stream_length(job) + tally.weighted_sum) % ADLER_MODULUS << 16 |
                     (1 + tally.byte_sum) % ADLER_MODULUS;
    size_t end = stream + deflate_stream_bytes(job.frame_bits[blockIdx.y]);
    bit_writer(job.output, 8 * (end - sizeof adler)).put(__byte_perm(adler, 0, 0x0123), 32);
}

static __global__ __launch_bounds__(BLOCK) void write_rows(device_deflate job)
{
    __shared__ code_book book;
    load_book(job, book);
    size_t stream = bytes_before(job, blockIdx.y) + job.room_before;
    if (blockIdx.x == 0)
        write_frame_parts(job, book, stream);
    if (own_row() >= job.rows)
        return;

    unsigned above = 0;
    for (int y = threadIdx.x; y < own_row(); y += WARP)
        above += job.row_bits[blockIdx.y * job.rows + y];
    size_t bit = 8 * stream + DEFLATE_HEADER_BITS + warp_sum(above);

    walk_row(job, blockIdx.y, own_row(), [&](const lane_bytes &own) {
        unsigned bits = bits_of(own, book), bits_so_far = warp_running_sum(bits);
        bit_writer writer(job.output, bit + bits_so_far - bits);
        own.for_each_token([&](deflate_token token) {
            huffman_code code = book.codes[token.symbol];
            writer.put(code.bits | token.extra << code.length, code.length + token.extra_bits);
        });
        bit += __shfl_sync(ALL_LANES, bits_so_far, WARP - 1);
    });
}

void launch_deflate(const device_deflate &job, cudaStream_t stream)
{
    const dim3 block(WARP, BLOCK_ROWS), rows(blocks_for(job.rows, BLOCK_ROWS), job.frames);
    cudaMemsetAsync(job.tallies, 0, job.frames * sizeof *job.tallies, stream);
    cudaMemsetAsync(job.frame_bits, 0, job.frames * sizeof *job.frame_bits, stream);
    count_symbols<<<rows, block, 0, stream>>>(job);
    launch_huffman(job.tallies, job.books, job.frames, stream);
    measure_rows<<<rows, block, 0, stream>>>(job);
    clear_output<<<STRIDING_BLOCKS / 16, block, 0, stream>>>(job);
    write_rows<<<rows, block, 0, stream>>>(job);
}
