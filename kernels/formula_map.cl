// Stores an expression's value at every voxel.
//
// Each item takes RUN chunks: on a GPU, GROUP apart, so that a group's 16-byte loads
// coalesce, and loaded together as a BATCH; on a CPU, side by side.

__kernel void evaluate(PARAMETERS, Numbers numbers, __global OUT_T *restrict out, __global uint *counter) {
    int count = voxels(size), first = (get_group_id(0) * GROUP * RUN + get_local_id(0)) * VW;
    uint clipped = 0;
    floats v[BATCH][VARIABLE_COUNT], value;
#if BATCH > 1
    if (first + (BATCH - 1) * GROUP * VW + VW <= count) {
        EACH_OF_BATCH load_chunk(ARGUMENTS, first + b * GROUP * VW, true, v[b]);
        EACH_OF_BATCH {
            evaluate_chunk(v[b], &numbers, &value);
            *(__global V(OUT_T) *)(out + first + b * GROUP * VW) = to_out_v(value, &clipped);
        }
        first = count;
    }
#endif
#pragma unroll 1
    for (int run = 0; run < RUN && first < count; run++, first += GROUP * VW) {
        bool whole = first + VW <= count;
        load_chunk(ARGUMENTS, first, whole, v[0]);
        evaluate_chunk(v[0], &numbers, &value);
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
