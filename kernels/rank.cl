// The sample of a given rank in each window of a padded tile of keys.
//
// An item takes W neighbouring voxels of a row, and no step depends on the data
// but the number of bisections. A window that holds a NaN gives NaN.

#define RANK_ARGUMENTS                                                                                 \
    __global const ACC_T *restrict in, int4 padded, __global OUT_T *restrict out, int4 shape, int4 taps, \
        int4 stride, int rank

INLINE acc_t unless_nan(acc_t picked, acc_t largest) {
#if FLOAT_KEYS
    return largest == (acc_t)(NAN_KEY) ? largest : picked;
#else
    return picked;
#endif
}

#ifdef NETWORK

// A small window goes through a generated network of minima and maxima, which
// makes RUN outputs along z (ALONG_Z) or y at once. It sorts each slice across that
// axis once, and merges the slices that neighbouring windows share once.

#if GPU && W == 2
// Two 16-bit keys share a register, and rows are read in aligned words.
typedef uint key_t;
#define WORD(slice, row, word) ((__global const uint *)(in + (slice) * next_slice + (row) * next_row))[word]
#define STRADDLE(a, b) as_uint((ushort2)(as_ushort2(a).y, as_ushort2(b).x))
#define KEY(slice, row, x) \
    ((x) % 2 ? STRADDLE(WORD(slice, row, (x) / 2), WORD(slice, row, (x) / 2 + 1)) : WORD(slice, row, (x) / 2))
#define LANES_OF(key) AS(L(ACC_T))(key)
#if NVIDIA_MAJOR >= 9
#if IN_IS_SIGNED
#define PAIRS "s16x2"
#else
#define PAIRS "u16x2"
#endif
INLINE uint lesser(uint a, uint b) { uint c; asm("min." PAIRS " %0, %1, %2;" : "=r"(c) : "r"(a), "r"(b)); return c; }
INLINE uint greater(uint a, uint b) { uint c; asm("max." PAIRS " %0, %1, %2;" : "=r"(c) : "r"(a), "r"(b)); return c; }
#else
#define lesser(a, b) as_uint(min(LANES_OF(a), LANES_OF(b)))
#define greater(a, b) as_uint(max(LANES_OF(a), LANES_OF(b)))
#endif
#else
typedef acc_t key_t;
#define KEY(slice, row, x) LOAD_LANES(in + (slice) * next_slice + (row) * next_row + (x))
#define LANES_OF(key) (key)
// Unlike min() and max(), these are no calls that the compiler must first inline.
#define lesser(a, b) ((a) < (b) ? (a) : (b))
#define greater(a, b) ((a) < (b) ? (b) : (a))
#endif

INLINE void store_keys(acc_t keys, __global OUT_T *p, int count, int row_length) {
#if GPU && W == 2
    if (row_length % 2 == 0) {
        *(__global L(OUT_T) *)p = from_acc(keys, 0);
        return;
    }
#endif
    store_some(keys, p, count, 0);
}

#define RESULT(i, picked, largest) results[i] = unless_nan(LANES_OF(picked), LANES_OF(largest));

__kernel void select_rank(RANK_ARGUMENTS) {
    uint id = get_global_id(0), vectors = (shape.x + W - 1) / W, rows = ALONG_Z ? shape.y : (shape.y + RUN - 1) / RUN;
    int x = id % vectors * W, y = id / vectors % rows * (ALONG_Z ? 1 : RUN), z = id / vectors / rows * (ALONG_Z ? RUN : 1);
    if (z >= shape.z) return;
    size_t plane = (size_t)padded.y * padded.x, next_slice = ALONG_Z ? plane : padded.x, next_row = ALONG_Z ? padded.x : plane;
    in += z * stride.z * plane + (size_t)y * stride.y * padded.x + x * stride.x;
    acc_t results[RUN];
    NETWORK
    out += (z * shape.y + y) * shape.x + x;
    int count = ALONG_Z ? shape.z - z : shape.y - y, next = ALONG_Z ? shape.y * shape.x : shape.x;
    UNROLL for (int i = 0; i < RUN; i++)
        if (i < count) store_keys(results[i], out + i * next, shape.x - x, shape.x);
}

#else

#define FOR_WINDOW                                                                        \
    for (int kz = 0; kz < taps.z; kz++)                                                   \
        for (int ky = 0; ky < taps.y; ky++)                                               \
            for (__global const ACC_T *p = in + ((size_t)kz * padded.y + ky) * padded.x, *end = p + taps.x; p < end; p++)

#if W == 1
#define ANY(condition) (condition)
#define COUNT(condition) (condition)
#else
#define ANY(condition) any(condition)
#define COUNT(condition) -CONVERT(L(int))(condition)
#endif

// A window too large for a network, or on a GPU for rank_bits.cl, is bisected by value.
// Each round counts the keys up to the middle
// of the range, and moves one end to the nearest key on its side, so the rounds
// number about log2 of the window's volume, whatever the keys' width.
__kernel void select_rank(RANK_ARGUMENTS) {
    uint id = get_global_id(0), vectors = (shape.x + W - 1) / W, rows = shape.y;
    int x = id % vectors * W, y = id / vectors % rows, z = id / vectors / rows;
    if (z >= shape.z) return;
    in += ((size_t)z * stride.z * padded.y + y * stride.y) * padded.x + x * stride.x;
    acc_t low = LOAD_LANES(in), high = low;
    FOR_WINDOW low = min(low, LOAD_LANES(p)), high = max(high, LOAD_LANES(p));
    low = unless_nan(low, high);
    while (ANY(low < high)) {
        acc_t middle = hadd(low, high), below = low, above = high;
        L(int) count = 0;
        FOR_WINDOW {
            acc_t key = LOAD_LANES(p);
            count += COUNT(key <= middle);
            below = key <= middle ? max(below, key) : below;
            above = key <= middle ? above : min(above, key);
        }
        L(MASK_T) lower_half = CONVERT(L(MASK_T))(count > rank);
        high = lower_half ? below : high;
        low = lower_half ? low : above;
    }
    store_some(low, out + (z * shape.y + y) * shape.x + x, shape.x - x, 0);
}

#endif
