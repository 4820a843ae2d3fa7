// Folds the lines along one axis of a tile: their sums, least or greatest samples for
// projections, or with RUNNING every partial sum, for integral images.
//
// The tile is seen as outer × length × inner samples, and each line as pieces that are
// folded apart. An item walks along RUN neighbouring lines, so loads coalesce on a GPU
// and vectorise on a CPU. Lines along x would not coalesce: fold_rows passes them
// through local memory.

// The values of FOLD.
#define INTEGER_SUM 0
#define WIDE_SUM 1
#define LEAST 2
#define GREATEST 3

#if FOLD == WIDE_SUM
typedef wide total;
#elif FOLD == INTEGER_SUM
typedef ulong total;
#else
typedef IN_T total;
#endif

// Sums that are pairs of floats travel as complex samples.
#if IN_IS_COMPLEX
typedef wide sample;
#define TOTAL_OF(v) (v)
#elif FOLD == WIDE_SUM
typedef IN_T sample;
#define TOTAL_OF(v) WIDEN(v)
#else
typedef IN_T sample;
#define TOTAL_OF(v) ((total)(v))
#endif

INLINE total fold(total a, total v) {
#if FOLD == INTEGER_SUM
    return a + v;
#elif FOLD == WIDE_SUM
    return wide_add(a, v);
#else
    return (FOLD == LEAST ? v < a : v > a) | (v != v) ? v : a;
#endif
}

#if NARROW
typedef float result;
#else
typedef total result;
#endif

INLINE result finish(total a, wide divisor) {
#if NARROW
    return wide_float(wide_div(a, divisor));
#elif FOLD == WIDE_SUM && !RUNNING
    return wide_div(a, divisor);
#else
    return a;
#endif
}

// A RUNNING line is one piece. It starts from its carry, if there are any, and its
// first skip results are dropped.
#define PARAMETERS                                                                                   \
    __global const sample *restrict in, __global const total *restrict carries, __global result *restrict out, \
        int outer, int length, int inner, int piece, int skip, wide divisor

__kernel void fold_columns(PARAMETERS) {
    int runs = (inner + RUN - 1) / RUN, pieces = (length - 1) / piece + 1, item = get_global_id(0);
    int column = item % runs * RUN, part = item / runs % pieces, line = item / runs / pieces;
    if (line >= outer) return;
    int count = RUN == 1 ? 1 : min(RUN, inner - column), steps = min(piece, length - part * piece);
    in += (line * length + part * piece) * inner + column;
    out += (RUNNING ? line * (length - skip) : line * pieces + part) * inner + column;

    total totals[RUN];
    for (int k = 0; k < count; k++) {
        totals[k] = TOTAL_OF(in[k]);
        if (carries) totals[k] = fold(carries[line * inner + column + k], totals[k]);
        if (RUNNING && skip == 0) out[k] = finish(totals[k], divisor);
    }
#pragma unroll UNROLL
    for (int i = 1; i < steps; i++) {
        for (int k = 0; k < count; k++) totals[k] = fold(totals[k], TOTAL_OF(in[i * inner + k]));
        if (RUNNING && i >= skip)
            for (int k = 0; k < count; k++) out[(i - skip) * inner + k] = finish(totals[k], divisor);
    }
    if (!RUNNING)
        for (int k = 0; k < count; k++) out[k] = finish(totals[k], divisor);
}

#if RUN == 1

#define STRETCH 16

// Each item of a group folds one piece, STRETCH samples at a time.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void fold_rows(PARAMETERS) {
    __local total cells[GROUP][STRETCH + 1];
    __local int starts[GROUP], counts[GROUP];
    int pieces = (length - 1) / piece + 1, me = get_local_id(0), item = get_global_id(0);
    int line = item / pieces, part = item % pieces, steps = line < outer ? min(piece, length - part * piece) : 0;
    starts[me] = steps ? line * length + part * piece : 0;
    counts[me] = steps;

    total sum = (total)0;
    for (int first = 0; first < piece; first += STRETCH) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int i = first + me % STRETCH;
#pragma unroll
        for (int k = 0; k < STRETCH; k++) {
            int row = k * (GROUP / STRETCH) + me / STRETCH;
            sample v = in[starts[row] + (i < counts[row] ? i : 0)];
            cells[row][me % STRETCH] = TOTAL_OF(v);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < min(STRETCH, steps - first); k++) {
            total v = cells[me][k];
            sum = first + k > 0 ? fold(sum, v) : carries ? fold(carries[line], v) : v;
            if (RUNNING) cells[me][k] = sum;
        }
#if RUNNING
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int row = me / STRETCH; row < GROUP; row += GROUP / STRETCH) {
            if (i >= skip && i < counts[row]) out[(item - me + row) * (length - skip) + i - skip] = cells[row][me % STRETCH];
        }
#endif
    }
    if (!RUNNING && steps) out[item] = finish(sum, divisor);
}

#endif
