// One pass of a separable filter on a CPU, for up to MOST_TAPS adjacent taps and no
// stride.
//
// An item makes SEGMENT outputs of a row, or of four rows. Loads are the limit, so it
// keeps eight vectors of sums in registers and takes four taps at a time: each vector
// that it loads then serves up to four sums. Edges are dealt with once per item.

#define PASS_ARGUMENTS                                                                                       \
    __global const IN_T *restrict in, __global OUT_T *restrict out, __global const float *restrict weights, \
        pass_t pass, ACC_T fill, float divisor, __global uint *counter

#if ALONG_X

// The segment and its halo are first copied into a line. Taps that lie a whole vector
// apart see the same vectors of it, so they go together.
__kernel void short_pass(PASS_ARGUMENTS) {
    uint id = get_global_id(0), segments = (pass.out_length + SEGMENT - 1) / SEGMENT;
    int first = id % segments * SEGMENT, row = id / segments, count = min(SEGMENT, pass.out_length - first);
    if (row >= pass.outer) return;
    in += row * pass.in_length;
    out += row * pass.out_length + first;
    ACC_T line[SEGMENT + MOST_TAPS + W] __attribute__((aligned(64)));
    for (int i = 0; i < (count + 8 * W - 1) / (8 * W) * 8 * W + pass.taps - 1; i += W)
        STORE_LANES(gather(in, pass.in_length, pass.offset + first + i, 1, pass.edge, fill), line + i);
    uint clipped = 0;
    for (int i = 0; i < count; i += 8 * W) {
        acc_t sums[8], done[8];
        UNROLL for (int o = 0; o < 8; o++) sums[o] = (acc_t)((ACC_T)NEUTRAL);
        for (int phase = 0; phase < min(W, pass.taps); phase++) {
            int tap = phase;
            for (; tap + 3 * W < pass.taps; tap += 4 * W) {
                UNROLL for (int j = 0; j < 11; j++) {
                    acc_t v = LOAD_LANES(line + i + tap + j * W);
                    UNROLL for (int k = 0; k < 4; k++)
                        if (j >= k && j - k < 8) ACCUMULATE(sums[j - k], v, weights[tap + k * W]);
                }
            }
            for (; tap < pass.taps; tap += W)
                UNROLL for (int o = 0; o < 8; o++) ACCUMULATE(sums[o], LOAD_LANES(line + i + tap + o * W), weights[tap]);
        }
        UNROLL for (int o = 0; o < 8; o++) done[o] = sums[o];
        NO_UNROLL for (int o = 0, x = i; o < 8 && x < count; o++, x += W)
            store_some(divide(done[o], divisor), out + x, count - x, &clipped);
    }
    report_clipped(counter, clipped);
}

#else

// Consecutive items move along the axis, and find most of their rows in the cache.
__kernel void short_pass(PASS_ARGUMENTS) {
    uint id = get_global_id(0), segments = (pass.inner + SEGMENT - 1) / SEGMENT, runs = (pass.out_length + 3) / 4;
    int top = id % runs * 4, first = id / runs % segments * SEGMENT, outer = id / runs / segments;
    if (outer >= pass.outer) return;
    int count = min(SEGMENT, pass.inner - first), height = min(4, pass.out_length - top);
    in += outer * pass.in_length * pass.inner + first;
    out += (outer * pass.out_length + top) * pass.inner + first;
    int rows[MOST_TAPS + 3]; // offsets; negative for the fill value
    for (int j = 0; j < pass.taps + 3; j++) rows[j] = edge_index(pass.offset + top + j, pass.in_length, pass.edge) * pass.inner;
#define READ(row, x) (rows[row] < 0 ? (acc_t)(fill) : to_acc(LOAD_LANES(in + rows[row] + (x))))
    uint clipped = 0;
    for (int i = 0; i < count; i += 2 * W) {
        acc_t done[8];
        if (i + 2 * W <= count) {
            acc_t sums[8];
            UNROLL for (int o = 0; o < 8; o++) sums[o] = (acc_t)((ACC_T)NEUTRAL);
            int tap = 0;
            for (; tap + 3 < pass.taps; tap += 4) {
                UNROLL for (int j = 0; j < 7; j++) {
                    acc_t left = READ(tap + j, i), right = READ(tap + j, i + W);
                    UNROLL for (int k = 0; k < 4; k++) {
                        if (j < k || j - k >= 4) continue;
                        ACCUMULATE(sums[2 * (j - k)], left, weights[tap + k]);
                        ACCUMULATE(sums[2 * (j - k) + 1], right, weights[tap + k]);
                    }
                }
            }
            for (; tap < pass.taps; tap++)
                UNROLL for (int o = 0; o < 8; o++) ACCUMULATE(sums[o], READ(tap + o / 2, i + o % 2 * W), weights[tap]);
            UNROLL for (int o = 0; o < 8; o++) done[o] = sums[o];
        } else {
            NO_UNROLL for (int o = 0; o < 8; o++) {
                int x = i + o % 2 * W;
                done[o] = (acc_t)((ACC_T)NEUTRAL);
                NO_UNROLL for (int tap = 0; tap < pass.taps && x < count; tap++) {
                    int row = rows[tap + o / 2];
                    ACCUMULATE(done[o], row < 0 ? (acc_t)(fill) : load_some(in + row + x, count - x), weights[tap]);
                }
            }
        }
        NO_UNROLL for (int o = 0; o < 2 * height; o++) {
            int x = i + o % 2 * W;
            if (x < count) store_some(divide(done[o], divisor), out + o / 2 * pass.inner + x, count - x, &clipped);
        }
    }
    report_clipped(counter, clipped);
}

#endif
