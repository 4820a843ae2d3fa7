// One pass of a separable filter, for any number of taps, stride and tap spacing.
// It serves wherever separable_cpu.cl and separable_gpu.cl do not.
//
// An item makes SEGMENT neighbouring outputs of one row, a vector at a time. On a
// GPU that is one output, and neighbouring items share their loads through the cache.
// If start is given, it is added to each sum.

__kernel void any_pass(__global const IN_T *restrict in, __global OUT_T *restrict out, __global const float *weights,
                       pass_t pass, ACC_T fill, float divisor, __global uint *counter, __global const float *start) {
    // Along x, outputs run along the axis; along y and z, they run across it.
    bool along = pass.inner == 1;
    int length = along ? pass.out_length : pass.inner, rows = along ? 1 : pass.out_length;
    uint id = get_global_id(0), segments = (length + SEGMENT - 1) / SEGMENT;
    int first = id % segments * SEGMENT, row = id / segments % rows, outer = id / segments / rows;
    if (outer >= pass.outer) return;
    in += outer * pass.in_length * pass.inner;
    uint clipped = 0;
    for (int i = first; i < min(first + SEGMENT, length); i += W) {
        int from = pass.offset + (along ? i : row) * pass.stride, at = (outer * rows + row) * length + i;
        bool inside = from >= 0 && from + (pass.taps - 1) * pass.step + (along ? W - 1 : 0) < pass.in_length;
        acc_t sum = (acc_t)((ACC_T)NEUTRAL);
        if (inside && (W == 1 || (along ? pass.stride == 1 : i + W <= length))) {
            __global const IN_T *p = in + (along ? from : from * pass.inner + i);
            long next = (long)pass.step * pass.inner;
            for (int tap = 0; tap < pass.taps; tap++) ACCUMULATE(sum, to_acc(LOAD_LANES(p + tap * next)), weights[tap]);
        } else {
            for (int tap = 0; tap < pass.taps; tap++, from += pass.step) {
                int source = along ? 0 : edge_index(from, pass.in_length, pass.edge);
                acc_t v = along        ? gather(in, pass.in_length, from, pass.stride, pass.edge, fill)
                          : source < 0 ? (acc_t)(fill)
                                       : load_some(in + source * pass.inner + i, length - i);
                ACCUMULATE(sum, v, weights[tap]);
            }
        }
#if MODE == MODE_SUM && !IN_IS_INT
        if (start) sum += load_some(start + at, length - i);
#endif
        store_some(divide(sum, divisor), out + at, length - i, &clipped);
    }
    report_clipped(counter, clipped);
}

#ifdef RUN

// Weights too many to unroll, on a GPU. An item makes RUN outputs along the axis, and takes
// the taps RUN at a time, so that each load serves RUN sums.
__kernel void long_pass(__global const IN_T *restrict in, __global OUT_T *restrict out, __global const float *restrict weights,
                        pass_t pass, float fill, float divisor, __global uint *counter) {
    uint id = get_global_id(0), runs = (pass.out_length + RUN - 1) / RUN;
    int x = id % pass.inner, first = id / pass.inner % runs * RUN, outer = id / pass.inner / runs;
    if (outer >= pass.outer) return;
    in += outer * pass.in_length * pass.inner + x;
    float line[2 * RUN] = {0}, sums[RUN] = {0};
    NO_UNROLL for (int tap = -RUN; tap < pass.taps; tap += RUN) {
        int from = pass.offset + first + tap + RUN;
        UNROLL for (int j = 0; j < RUN; j++) line[j] = line[RUN + j];
        if (from >= 0 && from <= pass.in_length - RUN) {
            UNROLL for (int j = 0; j < RUN; j++) line[RUN + j] = in[(uint)((from + j) * pass.inner)];
        } else {
            UNROLL for (int j = 0; j < RUN; j++) {
                int source = edge_index(from + j, pass.in_length, pass.edge);
                line[RUN + j] = source < 0 ? fill : in[(uint)(source * pass.inner)];
            }
        }
        if (tap < 0) continue;
        float w[RUN];
        UNROLL for (int k = 0; k < RUN; k++) w[k] = weights[min(tap + k, pass.taps - 1)];
        UNROLL for (int k = 0; k < RUN; k++) {
            if (tap + k >= pass.taps) continue;
            UNROLL for (int o = 0; o < RUN; o++) ACCUMULATE(sums[o], line[k + o], w[k]);
        }
    }
    out += (outer * pass.out_length + first) * pass.inner + x;
    uint clipped = 0;
    UNROLL for (int o = 0; o < RUN; o++)
        if (first + o < pass.out_length) out[o * pass.inner] = to_out(sums[o], &clipped);
    report_clipped(counter, clipped);
}

#endif
