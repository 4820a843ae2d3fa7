// The range of the samples in each block of a tile, widened to whole numbers. It
// tells which part of the input a tile of coordinates reads.
//
// A group reads one block, row by row: one item on a CPU, and on a GPU enough of them
// side by side for their loads to coalesce.

#define ACROSS (GROUP > 1 ? 16 : 1)

// The first block starts at corner, which is not positive. A block with a NaN has
// the range of all ints.
__kernel void block_range(__global const IN_T *restrict in, int4 size, int4 corner, int4 block, int4 blocks,
                          __global int2 *restrict ranges) {
    int i = get_group_id(0), item = get_local_id(0);
    int4 lo = corner + block * (int4)(i % blocks.x, i / blocks.x % blocks.y, i / blocks.x / blocks.y, 0);
    int4 hi = min(lo + block, size);
    lo = max(lo, (int4)0); // with a scalar, Oclgrind takes the other lanes from stray memory
    IN_T least = INFINITY, most = -INFINITY;
    int nan = 0;
    for (int z = lo.z; z < hi.z; z++)
        for (int y = lo.y + item / ACROSS; y < hi.y; y += GROUP / ACROSS) {
            __global const IN_T *row = in + (z * size.y + y) * size.x;
            for (int x = lo.x + item % ACROSS; x < hi.x; x += ACROSS) {
                IN_T v = row[x];
                least = v < least ? v : least;
                most = v > most ? v : most;
                nan |= isnan(v);
            }
        }
    int2 range = nan ? (int2)(INT_MIN, INT_MAX) : (int2)(convert_int_sat(floor(least)), convert_int_sat(ceil(most)));
#if GROUP > 1
    __local int2 found[GROUP];
    found[item] = range;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item > 0) return;
    for (int k = 1; k < GROUP; k++) range = (int2)(min(range.x, found[k].x), max(range.y, found[k].y));
#endif
    ranges[i] = range;
}
