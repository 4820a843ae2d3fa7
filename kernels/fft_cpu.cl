// The passes of the FFT for CPUs. They do what those of fft_gpu.cl do.
//
// An item gathers VW lines into its own workspace, one to each lane of its vectors, so
// that Stockham's stages need no shuffles and no barriers and run in the cache. It then
// goes on to its next lines. Lengths are arguments, so one program serves them all.

#define UNROLL _Pragma("unroll")
#define CALLED static __attribute__((noinline))

typedef V(float) Vector;
typedef __global Complex *Lines;

// radices has one in each byte. padded is n, or the length of Bluestein's convolution.
typedef struct { int n, padded; ulong radices; __global const float2 *table; } Plan;

INLINE Complex complex_of(Vector re, Vector im) { return (Complex){re, im}; }
INLINE Complex conjugate(Complex v) { return complex_of(v.re, -v.im); }
INLINE Complex times(Complex v, Vector re, Vector im) { return complex_of(v.re * re - v.im * im, v.re * im + v.im * re); }
INLINE Complex turned(Complex v, __global const float2 *w) {
    return times(v, ((__global const float *)w)[0], ((__global const float *)w)[1]);
}

// stageR joins R transforms of length done.
#define STAGE(R)                                                                                          \
    CALLED void stage##R(Lines restrict dst, Lines restrict src, __global const float2 *twiddles, long step, long done) { \
        for (long j = 0, k = 0; j < step; j++) {                                                          \
            Complex v[R];                                                                                 \
            UNROLL for (int r = 0; r < R; r++) v[r] = src[j + r * step];                                  \
            if (k > 0) { UNROLL for (int r = 1; r < R; r++) v[r] = turned(v[r], twiddles + r * done + k); } \
            dft##R(v);                                                                                    \
            UNROLL for (int r = 0; r < R; r++) dst[k + r * done] = v[r];                                  \
            if (++k == done) k = 0, dst += done * R;                                                      \
        }                                                                                                 \
    }
#define COMMON_RADICES(DO) DO(2) DO(3) DO(4) DO(5) DO(7) DO(8)
#if RARE_RADICES // they make a build a third longer
#define EACH_RADIX(DO) COMMON_RADICES(DO) DO(11) DO(13)
#else
#define EACH_RADIX COMMON_RADICES
#endif
EACH_RADIX(STAGE)

// stockham and transform may swap the two buffers: the result is in *lines.
CALLED void stockham(const Plan *plan, Lines *lines, Lines *spare) {
    int done = 1;
    for (ulong rest = plan->radices; rest; done *= rest & 255, rest >>= 8) {
        Lines src = *lines, dst = *spare;
#define CASE(R) case R: stage##R(dst, src, plan->table, plan->padded / R, done); break;
        switch (rest & 255) { EACH_RADIX(CASE) }
        *lines = dst, *spare = src;
    }
}

CALLED void transform(const Plan *plan, Lines *lines, Lines *spare) {
    const int n = plan->n, padded = plan->padded;
    if (padded == n) {
        stockham(plan, lines, spare);
        return;
    }
    __global const float2 *chirp = plan->table + 2 * padded, *response = chirp + padded;
    Lines v = *lines;
    for (int k = 0; k < padded; k++) v[k] = k < n ? turned(v[k], chirp + k) : complex_of(0, 0);
    stockham(plan, lines, spare);
    v = *lines;
    for (int k = 0; k < padded; k++) v[k] = conjugate(turned(v[k], response + k));
    stockham(plan, lines, spare);
    v = *lines;
    for (int k = 0; k < n; k++) v[k] = turned(conjugate(v[k]), chirp + k);
}

// Vectors in global memory are aligned only as their floats are.
typedef Vector __attribute__((aligned(4))) Unaligned;

#if VW == 4
#define ZIP_LOW(a, b) (Vector)(a.s0, b.s0, a.s1, b.s1)
#elif VW == 8
#define ZIP_LOW(a, b) (Vector)(a.s0, b.s0, a.s1, b.s1, a.s2, b.s2, a.s3, b.s3)
#else
#define ZIP_LOW(a, b) (Vector)(a.s0, b.s0, a.s1, b.s1, a.s2, b.s2, a.s3, b.s3, a.s4, b.s4, a.s5, b.s5, a.s6, b.s6, a.s7, b.s7)
#endif
#define ZIP_HIGH(a, b) ZIP_LOW(((Vector)(a.hi, a.hi)), ((Vector)(b.hi, b.hi)))

INLINE void transpose(Vector *v) {
    UNROLL for (int done = 1; done < VW; done *= 2) {
        Vector zipped[VW];
        UNROLL for (int i = 0; i < VW / 2; i++) {
            zipped[2 * i] = ZIP_LOW(v[i], v[i + VW / 2]);
            zipped[2 * i + 1] = ZIP_HIGH(v[i], v[i + VW / 2]);
        }
        UNROLL for (int i = 0; i < VW; i++) v[i] = zipped[i];
    }
}

// gather_rows puts count floats of some rows into the lanes of every step-th vector,
// and zeros into the other lanes. scatter_rows puts them back.
CALLED void gather_rows(__global Vector *dst, long step, __global const float *src, long pitch, int rows, long count) {
    long k = 0;
    for (; rows == VW && k + VW <= count; k += VW) {
        Vector v[VW];
        UNROLL for (int i = 0; i < VW; i++) v[i] = *(__global const Unaligned *)(src + i * pitch + k);
        transpose(v);
        UNROLL for (int i = 0; i < VW; i++) dst[(k + i) * step] = v[i];
    }
    for (; k < count; k++)
        for (int i = 0; i < VW; i++) ((__global float *)(dst + k * step))[i] = i < rows ? src[i * pitch + k] : 0;
}

CALLED void scatter_rows(__global float *dst, long pitch, __global const Vector *src, long step, int rows, long count) {
    long k = 0;
    for (; rows == VW && k + VW <= count; k += VW) {
        Vector v[VW];
        UNROLL for (int i = 0; i < VW; i++) v[i] = src[(k + i) * step];
        transpose(v);
        UNROLL for (int i = 0; i < VW; i++) *(__global Unaligned *)(dst + i * pitch + k) = v[i];
    }
    for (; k < count; k++)
        for (int i = 0; i < rows; i++) dst[i * pitch + k] = ((__global const float *)(src + k * step))[i];
}

// SHARE is where an item's part of count things starts.
#define SHARE(count, item) ((long)(count) * (item) / get_global_size(0))

#ifndef STEP_PARAMS

// A Strip is up to WIDE * VW lines of an array [outer][n][inner]: neighbours in one outer
// slice, or whole rows if inner is 1. Memory is much faster in such wide pieces.
typedef struct { long start, inner; int n, lines; } Strip;

// gather zeroes what lies outside the span or the strip.
CALLED void gather(Lines *dst, __global const float2 *array, const Strip *strip, int2 span) {
    const long inner = strip->inner;
    const int n = strip->n, lines = strip->lines, whole = lines / VW;
    __global const float *src = (__global const float *)(array + strip->start);
    if (inner == 1) gather_rows((__global Vector *)dst[0], 1, src, 2 * n, lines, 2 * n);
    for (int k = 0; k < n; k++, src += 2 * inner) {
        if (k < span.x || k >= span.y) {
            for (int i = 0; i * VW < lines; i++) dst[i][k] = complex_of(0, 0);
        } else if (inner > 1) {
            for (int i = 0; i < whole; i++) {
                const Vector a = ((__global const Unaligned *)src)[2 * i], b = ((__global const Unaligned *)src)[2 * i + 1];
                dst[i][k] = complex_of((Vector)(a.even, b.even), (Vector)(a.odd, b.odd));
            }
            if (whole * VW < lines) dst[whole][k] = complex_of(0, 0);
            for (int i = whole * VW; i < lines; i++) {
                __global float *lane = (__global float *)(dst[whole] + k) + i % VW;
                lane[0] = src[2 * i], lane[VW] = src[2 * i + 1];
            }
        }
    }
}

CALLED void scatter(__global float2 *array, Lines *src, const Strip *strip, int2 span) {
    const long inner = strip->inner;
    const int n = strip->n, lines = strip->lines, whole = lines / VW;
    __global float *dst = (__global float *)(array + strip->start);
    if (inner == 1) scatter_rows(dst, 2 * n, (__global Vector *)src[0], 1, lines, 2 * n);
    for (int k = span.x; inner > 1 && k < span.y; k++) {
        __global float *row = dst + 2 * inner * k;
        for (int i = 0; i < whole; i++) {
            const Complex v = src[i][k];
            ((__global Unaligned *)row)[2 * i] = ZIP_LOW(v.re, v.im);
            ((__global Unaligned *)row)[2 * i + 1] = ZIP_HIGH(v.re, v.im);
        }
        for (int i = whole * VW; i < lines; i++) {
            __global const float *lane = (__global const float *)(src[whole] + k) + i % VW;
            row[2 * i] = lane[0], row[2 * i + 1] = lane[VW];
        }
    }
}

CALLED void rescale(Lines v, int n, float re, float im) {
    if (re == 1 && im == 1) return;
    for (int k = 0; k < n; k++) v[k] = complex_of(v[k].re * re, v[k].im * im);
}

// An item's workspace has 2 * wide + 1 buffers of `room` samples.
__kernel void fft_lines(__global float2 *dst, __global const float2 *src, __global const float2 *factor, __global const float2 *table,
                        int2 lengths, ulong radices, __global Vector *workspace, int room, int wide,
                        int2 outer, int inner, float sign, float scale, int2 in, int2 out) {
    const Plan plan = {lengths.x, lengths.y, radices, table};
    const int n = plan.n, item = get_global_id(0), width = wide * VW;
    Lines spare = (Lines)workspace + (long)item * (2 * wide + 1) * room, lines[WIDE], factors[WIDE];
    for (int i = 0; i < wide; i++) lines[i] = spare + (1 + i) * room, factors[i] = lines[i] + wide * room;

    const int across = inner == 1 ? outer.y - outer.x : inner, per_slice = (across + width - 1) / width;
    const long strips = inner == 1 ? per_slice : (long)per_slice * (outer.y - outer.x);
    for (long s = SHARE(strips, item); s < SHARE(strips, item + 1); s++) {
        const long first = s % per_slice * width;
        const Strip strip = {(outer.x + s / per_slice) * n * inner + (inner == 1 ? first * n : first), inner, n, min((long)width, across - first)};
        gather(lines, src, &strip, in);
        if (factor) gather(factors, factor, &strip, (int2)(0, n));
        for (int i = 0; i * VW < strip.lines; i++) {
            if (factor) {
                transform(&plan, lines + i, &spare);
                Lines v = lines[i], w = factors[i];
                for (int k = 0; k < n; k++) v[k] = conjugate(times(v[k], w[k].re, w[k].im * sign));
            } else {
                rescale(lines[i], n, 1, sign);
            }
            transform(&plan, lines + i, &spare);
            rescale(lines[i], n, scale, factor ? -scale : sign * scale);
        }
        scatter(dst, lines, &strip, out);
    }
}

#else

CALLED void apply_step(__global float *restrict row, int n, int y, int z, float scale, const StepArguments *arguments) {
    const StepArguments step = *arguments;
    for (int x = 0; x < n; x++) row[x] = apply_voxel(row[x] * scale, load_voxel(x, y, z, step), x, y, z, step);
}

// An item's workspace has two buffers of `room` samples, at least n + 2. Two rows a and b
// travel as the one line a + ib.
INLINE void row_pass(__global float2 *spectrum, Plan plan, __global Vector *workspace, int room, RowPass pass, StepArguments step) {
    const int inverse = pass.inverse, forward = pass.forward, rows_per_line = pass.rows_per_line, height = pass.height, pitch = pass.pitch;
    const int n = plan.n, stored = n / 2 + 1, item = get_global_id(0), width = VW * rows_per_line;
    const int strips = (pass.end - pass.first + width - 1) / width;
    Lines lines = (Lines)workspace + (long)item * 2 * room, spare = lines + room;
    for (int s = SHARE(strips, item); s < SHARE(strips, item + 1); s++) {
        const int first = pass.first + s * width, count = min(width, pass.end - first);
        const int lanes[2] = {(count + rows_per_line - 1) / rows_per_line, rows_per_line == 2 ? count / 2 : 0};
        __global float *halves = (__global float *)(spectrum + (long)first * pitch);
        if (inverse) {
            for (int part = 0; part < 2; part++)
                gather_rows((__global Vector *)(spare + part * stored), 1, halves + 2 * part * pitch, 2 * rows_per_line * pitch, lanes[part], 2 * stored);
            for (int k = 0; k < stored; k++) {
                Complex a = spare[k], b = spare[stored + k];
                if (k == 0 || 2 * k == n) a.im = b.im = 0;
                lines[n - k] = complex_of(a.re + b.im, a.im - b.re);
                lines[k] = complex_of(a.re - b.im, -a.im - b.re);
            }
            transform(&plan, &lines, &spare);
        }
        for (int part = 0; part < 2; part++) {
            __global float *voxels = (__global float *)spare;
            if (inverse) scatter_rows(voxels, n, (__global Vector *)lines + part, 2, lanes[part], n);
            else for (int i = 0; i < lanes[part] * n; i++) voxels[i] = 0;
            for (int i = 0; i < lanes[part]; i++) {
                const int row = first + i * rows_per_line + part;
                apply_step(voxels + i * n, n, row % height, row / height, part && inverse ? -pass.scale : pass.scale, &step);
            }
            if (forward) gather_rows((__global Vector *)lines + part, 2, voxels, n, lanes[part], n);
        }
        if (!forward) continue;
        transform(&plan, &lines, &spare);
        // Frequencies k and n - k together tell the two rows apart.
        for (int k = 0; k < stored; k++) {
            const Complex p = lines[k], q = lines[k ? n - k : 0];
            spare[k] = complex_of(0.5f * (p.re + q.re), 0.5f * (p.im - q.im));
            spare[stored + k] = complex_of(0.5f * (p.im + q.im), 0.5f * (q.re - p.re));
        }
        for (int part = 0; part < 2; part++)
            scatter_rows(halves + 2 * part * pitch, 2 * rows_per_line * pitch, (__global Vector *)(spare + part * stored), 1, lanes[part], 2 * stored);
        // Junk between the rows could be denormal, which would slow the other passes.
        for (int i = 0; i < count; i++)
            for (int k = stored; k < pitch; k++) spectrum[(long)(first + i) * pitch + k] = 0;
    }
}

__kernel void fft_rows(__global float2 *fft_spectrum, __global const float2 *fft_table, int2 fft_lengths, ulong fft_radices,
                       __global Vector *fft_workspace, int fft_room, RowPass fft_pass, STEP_PARAMS) {
    row_pass(fft_spectrum, (Plan){fft_lengths.x, fft_lengths.y, fft_radices, fft_table}, fft_workspace, fft_room, fft_pass, PACK_STEP);
}

#endif
