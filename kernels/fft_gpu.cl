// The passes of the FFT for GPUs.
//
// A group transforms LINES lines of length N, which ITEMS items each hold in their
// registers. Samples go from global memory to registers and straight back; local
// memory only exchanges them between stages, so large radices need little of it.
// Along a strided axis neighbouring items take neighbouring lines, and along X
// (CONTIGUOUS) neighbouring samples, so every access is coalesced.
//
// The stages are Stockham's, on PADDED samples. Before and after a stage of radix R,
// an item holds samples j + r * PADDED / R for each of its butterflies j. The host
// generates the butterflies and two lists of stages: STAGES_OUT runs from radix
// FIRST to radix LAST, and STAGES_BACK the other way. So one transform can follow
// another with no exchange between them.

#define UNROLL _Pragma("unroll")
#define BLUESTEIN (PADDED != N)
#define ROUNDS(R) ((PADDED / (R) + ITEMS - 1) / ITEMS)
#define IS_BUTTERFLY(R, round, j) (((round) + 1) * ITEMS <= PADDED / (R) || (j) < PADDED / (R))

// EACH_SAMPLE runs a statement for v[slot], which is sample k, for all that the item
// holds around a stage of radix R. The constants in `exists` settle most cases.
#define EACH_SAMPLE(R, length, statement)                                                             \
    UNROLL for (int slot = 0; slot < ROUNDS(R) * (R); slot++) {                                       \
        const int round = slot / (R), least = round * ITEMS + slot % (R) * (PADDED / (R));            \
        const int k = least + item;                                                                   \
        const bool exists = IS_BUTTERFLY(R, round, round * ITEMS + item) && BELOW(length);            \
        statement                                                                                     \
    }
#define BELOW(limit) (least + ITEMS <= (limit) || (least < (limit) && k < (limit)))

#if CONTIGUOUS
#define ITEM (get_local_id(0) % ITEMS)
#define LINE (get_local_id(0) / ITEMS)
#define CELL_STEP 1
#define FIRST_CELL (LINE * CELLS)
#else
#define ITEM (get_local_id(0) / LINES)
#define LINE (get_local_id(0) % LINES)
#define CELL_STEP LINES
#define FIRST_CELL LINE
#endif

#if NVIDIA && MOST_REGISTERS
#define KERNEL __kernel
#else
#define KERNEL __kernel __attribute__((reqd_work_group_size(ITEMS * LINES, 1, 1)))
#endif

#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

INLINE Complex complex_of(float re, float im) { return (Complex){re, im}; }
INLINE Complex conjugate(Complex v) { return complex_of(v.re, -v.im); }
INLINE Complex times(Complex v, float2 w) { return complex_of(v.re * w.x - v.im * w.y, v.re * w.y + v.im * w.x); }

// STAGE joins R transforms of length DONE.
#define STAGE(R, DONE)                                                                               \
    UNROLL for (int round = 0; round < ROUNDS(R); round++) {                                         \
        __global const float2 *w = twiddles + (uint)(round * ITEMS + item) % DONE;                   \
        UNROLL for (int r = 1; r < R; r++)                                                           \
            if (DONE > 1) v[round * R + r] = times(v[round * R + r], w[r * DONE]);                        \
        dft##R(v + round * R);                                                                       \
    }

// EXCHANGE hands a stage's results to the items that need them for radix NEXT, real parts
// first so as to need half the local memory. A GAP after each finished transform keeps the
// writes in different banks.
#define PUT(R, DONE, GAP, part)                                                                      \
    UNROLL for (int slot = 0; slot < ROUNDS(R) * R; slot++) {                                        \
        const uint j = slot / R * ITEMS + item;                                                      \
        const int at = j / DONE * (DONE * R + GAP) + j % DONE;                                       \
        if (IS_BUTTERFLY(R, slot / R, j)) cells[(at + slot % R * DONE) * CELL_STEP] = v[slot].part;  \
    }
#define GET(JOINED, GAP, NEXT, part)                                                                 \
    UNROLL for (int slot = 0; slot < ROUNDS(NEXT) * NEXT; slot++) {                                  \
        uint j = slot / NEXT * ITEMS + item;                                                         \
        if (!IS_BUTTERFLY(NEXT, slot / NEXT, j)) j = PADDED / NEXT - 1;                              \
        const int at = j + j / (JOINED) * GAP, step = PADDED / NEXT / (JOINED) * (JOINED + GAP);     \
        v[slot].part = cells[(at + slot % NEXT * step) * CELL_STEP];                                 \
    }
#define EXCHANGE(R, DONE, GAP, NEXT)                                  \
    PUT(R, DONE, GAP, re) SYNC; GET(DONE * R, GAP, NEXT, re) SYNC;    \
    PUT(R, DONE, GAP, im) SYNC; GET(DONE * R, GAP, NEXT, im) SYNC;

// TRANSFORM_OUT takes samples held for radix FIRST to
// their spectrum held for radix FAR, and TRANSFORM_BACK does the same from FAR to FIRST.
#define RUN(stages, offset) { __global const float2 *twiddles = table + offset; stages }
#if BLUESTEIN
#define FAR FIRST
#define CHIRP(k) table[2 * PADDED + k]
#define TRANSFORM_OUT                                                                                  \
    EACH_SAMPLE(FIRST, N, v[slot] = exists ? times(v[slot], CHIRP(k)) : complex_of(0, 0);)             \
    RUN(STAGES_OUT, 0)                                                                                 \
    EACH_SAMPLE(LAST, PADDED, if (exists) v[slot] = conjugate(times(v[slot], table[3 * PADDED + k]));) \
    RUN(STAGES_BACK, PADDED)                                                                           \
    EACH_SAMPLE(FIRST, N, if (exists) v[slot] = times(conjugate(v[slot]), CHIRP(k));)
#define TRANSFORM_BACK TRANSFORM_OUT
#else
#define FAR LAST
#define TRANSFORM_OUT RUN(STAGES_OUT, 0)
#define TRANSFORM_BACK RUN(STAGES_BACK, PADDED)
#endif

#ifndef STEP_PARAMS

// fft_lines transforms some lines of an array [outer][N][inner]; a sign of -1 makes
// that the inverse. With PRODUCT it transforms the samples in span `in`, multiplies by
// factor (conjugated by sign), transforms back and stores those in span `out`.
KERNEL void fft_lines(__global float2 *dst, __global const float2 *src, __global const float2 *restrict factor,
                      __global const float2 *restrict table, int2 lines, int inner, float sign, float scale, int2 in, int2 out) {
    __local float tile[CELLS * LINES];
    __local float *cells = tile + FIRST_CELL;
    const int item = ITEM;
    const uint line = lines.x + get_group_id(0) * LINES + LINE, step = CONTIGUOUS ? 1 : inner;
    const bool active = line < lines.y;
    const size_t start = (size_t)(line / step) * N * step + line % step + (size_t)item * step;
#define AT(array) (array + start)[(size_t)least * step]
    Complex v[HELD];

    EACH_SAMPLE(FIRST, N,
        float2 sample = 0;
        if (active && exists && (!PRODUCT || (k >= in.x && k < in.y))) sample = AT(src);
        v[slot] = complex_of(sample.x, sample.y);)
#if PRODUCT
    TRANSFORM_OUT
    EACH_SAMPLE(FAR, N,
        float2 w = 0;
        if (active && exists) w = AT(factor);
        v[slot] = conjugate(times(v[slot], (float2)(w.x, w.y * sign)));)
    TRANSFORM_BACK
    EACH_SAMPLE(FIRST, N, if (active && exists && k >= out.x && k < out.y) AT(dst) = (float2)(v[slot].re * scale, v[slot].im * -scale);)
#else
    EACH_SAMPLE(FIRST, N, v[slot].im *= sign;)
    TRANSFORM_OUT
    EACH_SAMPLE(FAR, N, if (active && exists) AT(dst) = (float2)(v[slot].re * scale, v[slot].im * (sign * scale));)
#endif
}

#else

#define HALF (N / 2 + 1)
#define IS_OWN_MIRROR(k) ((least == 0 && k == 0) || (N % 2 == 0 && least <= N / 2 && !(least + ITEMS <= N / 2) && k == N / 2))

// APPLY_STEP runs the step on one row. It issues a batch of loads before it uses any.
#define BATCH (sizeof(StepInput) <= 4 ? 16 : sizeof(StepInput) <= 8 ? 8 : 4)
#define APPLY_STEP(row, part, factor)                                                                       \
    const int y = (uint)(row) % pass.height, z = (uint)(row) / pass.height;                                 \
    UNROLL for (int batch = 0; batch < (HELD + BATCH - 1) / BATCH; batch++) {                               \
        StepInput loaded[BATCH];                                                                            \
        EACH_SAMPLE(FAR, N, if (slot / BATCH == batch && exists) loaded[slot % BATCH] = load_voxel(k, y, z, step);) \
        EACH_SAMPLE(FAR, N, if (slot / BATCH == batch && exists)                                            \
            v[slot].part = apply_voxel(INVERSE ? v[slot].part * (factor) : 0, loaded[slot % BATCH], k, y, z, step);) \
    }

// row_pass applies a step to real rows, after an INVERSE transform of their half spectra,
// before a FORWARD one, or both. Two rows a and b travel as the one line a + ib.
INLINE void row_pass(__global float2 *spectrum, __global const float2 *table, __local float *cells, RowPass pass, StepArguments step) {
    const int item = ITEM, row = pass.first + (get_group_id(0) * LINES + LINE) * pass.rows_per_line;
    const bool has_a = row < pass.end, has_b = pass.rows_per_line == 2 && row + 1 < pass.end;
    __global float2 *row_a = spectrum + (size_t)row * pass.pitch, *row_b = row_a + pass.pitch;
    Complex v[HELD];
    UNROLL for (int slot = 0; slot < HELD; slot++) v[slot] = complex_of(0, 0);

#if INVERSE
    EACH_SAMPLE(FIRST, N,
        const bool stored = BELOW(HALF);
        float2 a = 0;
        float2 b = 0;
        if (has_a && exists) a = row_a[stored ? k : N - k];
        if (has_b && exists) b = row_b[stored ? k : N - k];
        if (IS_OWN_MIRROR(k)) a.y = b.y = 0;
        v[slot] = stored ? complex_of(a.x - b.y, -a.y - b.x) : complex_of(a.x + b.y, a.y - b.x);)
    TRANSFORM_OUT
#endif

    if (has_a) { APPLY_STEP(row, re, pass.scale) }
    if (has_b) { APPLY_STEP(row + 1, im, -pass.scale) }

#if FORWARD
    if (!has_b) { UNROLL for (int slot = 0; slot < HELD; slot++) v[slot].im = 0; }
    TRANSFORM_BACK
    // Frequencies k and N - k together tell the two rows apart.
    EACH_SAMPLE(FIRST, N, if (exists && !BELOW(HALF)) { cells[N - k] = v[slot].re; cells[N / 2 + N - k] = v[slot].im; })
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    EACH_SAMPLE(FIRST, HALF, if (exists) {
        const Complex p = v[slot];
        const Complex q = IS_OWN_MIRROR(k) ? p : complex_of(cells[k], cells[N / 2 + k]);
        if (has_a) row_a[k] = 0.5f * (float2)(p.re + q.re, p.im - q.im);
        if (has_b) row_b[k] = 0.5f * (float2)(p.im + q.im, q.re - p.re);
    })
#endif
}

KERNEL void fft_rows(__global float2 *fft_spectrum, __global const float2 *restrict fft_table, RowPass fft_pass, STEP_PARAMS) {
    __local float fft_tile[CELLS * LINES];
    row_pass(fft_spectrum, fft_table, fft_tile + FIRST_CELL, fft_pass, PACK_STEP);
}

#endif
