// Counts samples in bins, for histograms and for finding percentiles digit by digit.
//
// Samples are compared as keys: unsigned integers in the same order. A group counts
// in local memory, and adds its counts to the result once. On a CPU a group is one
// item, which needs neither barriers nor local atomics.

#if IN_BITS == 64
typedef ulong key;
#else
typedef uint key;
#endif
#define SIGN ((key)1 << (IN_BITS - 1))

#define CHUNK_(bits) PASTE(CHUNK_OF_, bits)
#define CHUNK_OF_8 16
#define CHUNK_OF_16 8
#define CHUNK_OF_32 4
#define CHUNK_OF_64 2
#define CHUNK CHUNK_(IN_BITS)
typedef PASTE(IN_T, CHUNK) in_vector;
typedef union {
    in_vector all;
    IN_T each[CHUNK];
} in_chunk;

INLINE key key_of(IN_T v) {
#if IN_IS_INT
    return (key)v + (IN_IS_SIGNED ? SIGN : 0);
#else
    union {
        IN_T value;
        key bits;
    } sample = {v};
    return sample.bits ^ (sample.bits & SIGN ? ~(key)0 : SIGN);
#endif
}

#if GROUP > 1
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define COUNT(bin) atomic_inc(counts + (bin))
#else
#define SYNC()
#define COUNT(bin) counts[bin]++
#endif

// FOR_EACH_SAMPLE is the body of both kernels: TAKE(v) counts one sample.
#define FOR_EACH_SAMPLE(TAKE)                                                              \
    __local uint counts[MOST_BINS];                                                        \
    for (int i = get_local_id(0); i < bins; i += GROUP) counts[i] = 0;                     \
    SYNC();                                                                                \
    int chunks = count / CHUNK, item = get_global_id(0), items = get_global_size(0);       \
    int share = (chunks + items - 1) / items, first = GROUP > 1 ? item : item * share;     \
    int end = GROUP > 1 ? chunks : min(first + share, chunks);                             \
    _Pragma("unroll 2") for (int c = first; c < end; c += GROUP > 1 ? items : 1) {         \
        in_chunk chunk = {((__global const in_vector *)in)[c]};                            \
        _Pragma("unroll") for (int k = 0; k < CHUNK; k++) TAKE(chunk.each[k]);             \
    }                                                                                      \
    for (int i = chunks * CHUNK + item; i < count; i += items) TAKE(in[i]);                \
    SYNC();                                                                                \
    for (int i = get_local_id(0); i < bins; i += GROUP)                                    \
        if (counts[i]) atomic_add(result + first_bin + i, counts[i]);

// A finite sample whose key, shifted, lies less than size past one of three starts
// goes to that start's bins. The starts are distinct, or repeat the first.
INLINE void take_digit(IN_T v, __local uint *counts, int shift, int size, ulong4 starts) {
#if !IN_IS_INT
    if (!(fabs(v) < INFINITY)) return;
#endif
    key top = key_of(v) >> shift, a = top - (key)starts.x, b = top - (key)starts.y, c = top - (key)starts.z;
    int bin = a < size ? (int)a : b < size ? (int)b + size : c < size ? (int)c + 2 * size : -1;
    if (bin >= 0) COUNT(bin);
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void count_digits(__global const IN_T *restrict in, int count, __global uint *result, int first_bin, int bins,
                  int shift, int size, ulong4 starts) {
#define TAKE_DIGIT(v) take_digit(v, counts, shift, size, starts)
    FOR_EACH_SAMPLE(TAKE_DIGIT)
}

// Bin i holds the keys from edges[i] to just below edges[i + 1]. Arithmetic guesses
// the bin, and the edges decide.
INLINE void take_between(IN_T v, __local uint *counts, __global const key *edges, int bins, key least, key most, float start,
                         float scale) {
    key k = key_of(v);
    if (k < least || k > most) return;
    int bin = fmin(fmax(((float)v - start) * scale, 0), bins - 1);
    if (k < edges[bin] || (bin + 1 < bins && k >= edges[bin + 1])) {
        bin = 0;
        for (int end = bins; end - bin > 1;) {
            int middle = (bin + end) / 2;
            if (edges[middle] <= k) bin = middle; else end = middle;
        }
    }
    COUNT(bin);
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void count_between(__global const IN_T *restrict in, int count, __global uint *result, int first_bin, int bins,
                   __global const key *restrict edges, ulong most, float start, float scale) {
    edges += first_bin;
    key least = edges[0];
#define TAKE_BETWEEN(v) take_between(v, counts, edges, bins, least, most, start, scale)
    FOR_EACH_SAMPLE(TAKE_BETWEEN)
}
