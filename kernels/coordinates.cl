// Sampling at positions that are given for each output voxel, as COORD_T. Needs
// interpolate.cl.
//
// Items map to voxels as in affine.cl. A position is split into its whole part and
// its fraction before the voxel's own index is added, so a displacement is as
// accurate far from the origin as near it.

INLINE COORD_T coordinate(__global const COORD_T *axis, int at) { return axis ? axis[at] : 0; }

// A null axis is all zeros. The position of voxel p is start + own·p + coordinates.
__kernel void sample_at(__global const IN_T *restrict in, View view, value_t fill, __global OUT_T *restrict out, int4 size,
                        __global uint *counter, __global const COORD_T *z, __global const COORD_T *y, __global const COORD_T *x,
                        int4 start, int4 own, int4 run) {
    Run r = item_run(size, run);
    int4 base = start + own * r.first, step = own * (run.x > 1 ? (int4)(1, 0, 0, 0) : (int4)(0, 0, 1, 0));
    uint clipped = 0;
    for (int i = 0; i < r.count; i++, base += step) {
        int at = r.at + i * r.step;
        PASTE(COORD_T, 4) c = (PASTE(COORD_T, 4))(coordinate(x, at), coordinate(y, at), coordinate(z, at), 0), whole = floor(c);
        int4 cell = base + convert_int4(whole);
#if TAPS == 1
        cell -= convert_int4(c - whole >= (COORD_T)0.5f);
#endif
        out[at] = to_out(sample(in, view, fill, !z, cell, convert_float4(c - whole)), &clipped);
    }
    report_clipped(counter, clipped);
}
