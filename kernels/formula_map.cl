// Stores an expression's value at every voxel.
//
// Each item takes RUN chunks: on a GPU, GROUP apart, so that a group's 16-byte loads
// coalesce; on a CPU, side by side.

__kernel void evaluate(PARAMETERS, Numbers numbers, __global OUT_T *restrict out, __global uint *counter) {
    int count = voxels(size), first = (get_group_id(0) * GROUP * RUN + get_local_id(0)) * VW;
    uint clipped = 0;
#pragma unroll 1
    for (int run = 0; run < RUN && first < count; run++, first += GROUP * VW) {
        bool whole = first + VW <= count;
        floats value;
        evaluate_chunk(ARGUMENTS, &numbers, first, whole, &value);
        if (whole) {
            *(__global V(OUT_T) *)(out + first) = to_out_v(value, &clipped);
            continue;
        }
        float each[VW];
        VSTORE(value, each);
#pragma unroll
        for (int lane = 0; lane < VW; lane++) {
            if (first + lane < count) out[first + lane] = to_out(each[lane], &clipped);
        }
    }
    report_clipped(counter, clipped);
}
