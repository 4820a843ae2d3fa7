// One pass of a separable filter, for any number of taps, stride and tap spacing.
// This is the form for CPUs, and with W = 1 a GPU's fallback.
//
// An item makes up to SEGMENT neighbouring outputs of one row, BLOCK vectors at a
// time, so that several sums are in flight. Edges are dealt with once per row of
// taps or per segment, never per sample. If start is given, each sum begins there.

#define FOR_BLOCK UNROLL for (int b = 0; b < BLOCK; b++)

#if MODE == MODE_WEIGH
#define ACCUMULATE(sum, v, tap) sum = MULTIPLY_ADD(weights[tap], v, sum)
#else
#define ACCUMULATE(sum, v, tap) sum = COMBINE(sum, v)
#endif

#if PICKS
#define NEUTRAL (MODE == MODE_MIN ? ACC_MAX : ACC_MIN)
#else
#define NEUTRAL 0
#endif

#define PASS_ARGUMENTS                                                                            \
    __global const IN_T *restrict in, __global OUT_T *restrict out, __global const float *start, \
        __global const float *restrict weights, pass_t pass, ACC_T fill, float divisor, __global uint *counter

INLINE void store_block(const acc_t *sums, __global OUT_T *out, __global const float *start, int at, int count,
                        float divisor, uint *clipped) {
    FOR_BLOCK {
        int left = count - b * W;
        if (left <= 0) break;
        acc_t sum = sums[b];
#if MODE == MODE_SUM
        if (start) {
            float lanes[W];
            for (int i = 0; i < W; i++) lanes[i] = i < left ? start[at + b * W + i] : 0;
            sum += LOAD_LANES(lanes);
        }
#endif
        store_some(divide(sum, divisor), out + at + b * W, left, clipped);
    }
}

// across filters along y or z. On a CPU, consecutive items move along that axis,
// and so find all but one of their rows in the cache.
__kernel void across(PASS_ARGUMENTS) {
    uint id = get_global_id(0), segments = (pass.inner + SEGMENT - 1) / SEGMENT, rows = pass.out_length;
    int o = GPU ? id / segments % rows : id % rows;
    int first = (GPU ? id % segments : id / rows % segments) * SEGMENT, outer = id / rows / segments;
    if (outer >= pass.outer) return;
    in += outer * pass.in_length * pass.inner;
    int from = pass.offset + o * pass.stride, end = min(first + SEGMENT, pass.inner);
    bool inside = from >= 0 && from + (pass.taps - 1) * pass.step < pass.in_length;
    uint clipped = 0;
    for (int i = first; i < end; i += BLOCK * W) {
        acc_t sums[BLOCK];
        FOR_BLOCK sums[b] = (acc_t)((ACC_T)(NEUTRAL));
        if (inside && end - i >= BLOCK * W) {
            __global const IN_T *p = in + from * pass.inner + i;
            for (int tap = 0; tap < pass.taps; tap++, p += (long)pass.step * pass.inner)
                FOR_BLOCK ACCUMULATE(sums[b], to_acc(LOAD_LANES(p + b * W)), tap);
        } else {
            for (int tap = 0; tap < pass.taps; tap++) {
                int row = edge_index(from + tap * pass.step, pass.in_length, pass.edge);
                __global const IN_T *p = in + max(row, 0) * pass.inner + i;
                if (row < 0) {
                    FOR_BLOCK ACCUMULATE(sums[b], (acc_t)(fill), tap);
                } else if (end - i >= BLOCK * W) {
                    FOR_BLOCK ACCUMULATE(sums[b], to_acc(LOAD_LANES(p + b * W)), tap);
                } else {
                    FOR_BLOCK if (end - i > b * W) ACCUMULATE(sums[b], load_some(p + b * W, end - i - b * W), tap);
                }
            }
        }
        store_block(sums, out, start, (outer * pass.out_length + o) * pass.inner + i, end - i, divisor, &clipped);
    }
    report_clipped(counter, clipped);
}

// along filters along x. A CPU first copies the segment and its halo into a line.
__kernel void along(PASS_ARGUMENTS) {
    uint id = get_global_id(0), segments = (pass.out_length + SEGMENT - 1) / SEGMENT;
    int first = id % segments * SEGMENT, row = id / segments;
    if (row >= pass.outer) return;
    in += row * pass.in_length;
    int count = min(SEGMENT, pass.out_length - first), from = pass.offset + first * pass.stride;
    int halo = (pass.taps - 1) * pass.step;
    ACC_T line[3 * SEGMENT];
    bool lined = !GPU && pass.stride == 1 && halo <= SEGMENT;
    int blocks = (count + BLOCK * W - 1) / (BLOCK * W);
    for (int i = 0; lined && i < blocks * BLOCK * W + halo; i += W)
        STORE_LANES(gather(in, pass.in_length, from + i, 1, pass.edge, fill), line + i);
    uint clipped = 0;
    for (int i = 0; i < count; i += BLOCK * W) {
        acc_t sums[BLOCK];
        FOR_BLOCK sums[b] = (acc_t)((ACC_T)(NEUTRAL));
        if (lined) {
            const ACC_T *p = line + i;
            for (int tap = 0; tap < pass.taps; tap++, p += pass.step)
                FOR_BLOCK ACCUMULATE(sums[b], LOAD_LANES(p + b * W), tap);
        } else {
            acc_t slow[BLOCK];
            _Pragma("nounroll") for (int b = 0; b < BLOCK; b++) {
                slow[b] = sums[0];
                for (int tap = 0; tap < pass.taps && i + b * W < count; tap++) {
                    int at = from + (i + b * W) * pass.stride + tap * pass.step;
                    ACCUMULATE(slow[b], gather(in, pass.in_length, at, pass.stride, pass.edge, fill), tap);
                }
            }
            FOR_BLOCK sums[b] = slow[b];
        }
        store_block(sums, out, start, row * pass.out_length + first + i, count - i, divisor, &clipped);
    }
    report_clipped(counter, clipped);
}
