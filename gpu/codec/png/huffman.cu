/* A Huffman code for each frame, from that frame's own counts. */
#include "gpu/codec/png/deflate.cuh"

constexpr int BLOCK = (DEFLATE_SYMBOLS + WARP - 1) / WARP * WARP;

/* The leaves in order of weight, and then the inner nodes, which arise in order of weight too. */
struct tree {
    unsigned weight[2 * BLOCK];
    uint16_t parent[2 * BLOCK];
};

static __device__ void join_nodes(tree &tree, int leaves)
{
    int leaf = 0, inner = leaves;
    for (int node = leaves; node < 2 * leaves - 1; node++) {
        unsigned weight = 0;
        for (int child = 0; child < 2; child++) {
            bool takes_leaf =
                leaf < leaves && (inner == node || tree.weight[leaf] <= tree.weight[inner]);
            int lightest = takes_leaf ? leaf++ : inner++;
            weight += tree.weight[lightest];
            tree.parent[lightest] = node;
        }
        tree.weight[node] = weight;
    }
}

/* The length of this thread's code, or 0 if its weight is. All threads of the block call this. */
static __device__ int code_length(unsigned weight, unsigned *weights, tree &tree)
{
    int symbol = threadIdx.x;
    weights[symbol] = weight;
    int leaves = __syncthreads_count(weight > 0);

    int node = 0;
    for (int other = 0; other < DEFLATE_SYMBOLS; other++)
        node += weights[other] > 0 &&
                (weights[other] < weight || (weights[other] == weight && other < symbol));
    if (weight > 0)
        tree.weight[node] = weight;
    __syncthreads();
    if (symbol == 0)
        join_nodes(tree, leaves);
    __syncthreads();

    int length = 0;
    for (; weight > 0 && node != 2 * leaves - 2; node = tree.parent[node])
        length++;
    return length;
}

/* A block takes one frame, and a thread one symbol; warps play no part. Each thread finds its own
 * rank, depth and code by looking at all the others, and only joining the nodes is serial.
 *
 * Codes are kept within 15 bits by raising the rarest counts. A code of 16 bits needs the total to
 * be 2,584 times the least count, so the raising stops before it costs 15%. */
static __global__ __launch_bounds__(BLOCK) void build_codes(const frame_tally *tallies,
                                                            code_book *books)
{
    __shared__ unsigned values[BLOCK];
    __shared__ struct tree tree;
    int symbol = threadIdx.x;
    unsigned count = symbol < DEFLATE_SYMBOLS ? tallies[blockIdx.x].counts[symbol] : 0;

    values[symbol] = count;
    __syncthreads();
    unsigned total = 0;
    for (unsigned value : values)
        total += value;
    __syncthreads();

    int length;
    unsigned least = (total >> (DEFLATE_MAX_CODE_BITS - 1)) + 1;
    do {
        length = code_length(count > 0 ? max(count, least) : 0, values, tree);
        least *= 2;
    } while (__syncthreads_or(length > DEFLATE_MAX_CODE_BITS));

    /* Deflate's codes count up by length, and within a length by symbol. */
    values[symbol] = length;
    __syncthreads();
    unsigned code = 0;
    for (int other = 0; other < DEFLATE_SYMBOLS; other++) {
        int others = values[other];
        if (others > 0 && (others < length || (others == length && other < symbol)))
            code += 1U << (length - others);
    }
    if (symbol < DEFLATE_SYMBOLS)
        books[blockIdx.x].codes[symbol] = {
            (uint16_t)(length > 0 ? __brev(code) >> (32 - length) : 0), (uint16_t)length};
}

void launch_huffman(const frame_tally *tallies, code_book *books, int frames, cudaStream_t stream)
{
    build_codes<<<frames, BLOCK, 0, stream>>>(tallies, books);
}
