// The range of the samples in each block of a tile, widened to whole numbers. It
// tells which part of the input a tile of coordinates reads.
//
// One item reads one block, row by row. There are thousands of blocks.

// The first block starts at corner, which is not positive. A block with a NaN has
// the range of all ints.
__kernel void block_range(__global const IN_T *restrict in, int4 size, int4 corner, int4 block, int4 blocks,
                          __global int2 *restrict ranges) {
    int i = get_global_id(0);
    if (i >= blocks.x * blocks.y * blocks.z) return;
    int4 lo = corner + block * (int4)(i % blocks.x, i / blocks.x % blocks.y, i / blocks.x / blocks.y, 0);
    int4 hi = min(lo + block, size);
    lo = max(lo, 0);
    IN_T least = INFINITY, most = -INFINITY;
    int nan = 0;
    for (int z = lo.z; z < hi.z; z++)
        for (int y = lo.y; y < hi.y; y++) {
            __global const IN_T *row = in + (z * size.y + y) * size.x;
            for (int x = lo.x; x < hi.x; x++) {
                IN_T v = row[x];
                least = v < least ? v : least;
                most = v > most ? v : most;
                nan |= v != v;
            }
        }
    ranges[i] = nan ? (int2)(INT_MIN, INT_MAX) : (int2)(convert_int_sat(floor(least)), convert_int_sat(ceil(most)));
}
