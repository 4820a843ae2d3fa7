// The sample of a given rank in each large window, on a GPU. It follows window.cl.
//
// The keys are first cut into bit planes, so that one word holds the same bit of 32
// neighbours. An item then settles its result from the top bit down: it counts the
// candidates that have the bit set, and keeps those on the rank's side. So it takes a
// few instructions for every 32 samples and bit, whatever the data.

// One more plane marks the NaNs.
#define PLANES (ACC_BITS + FLOAT_KEYS)

// The planes are laid out as [x / 32][plane][z][y]. Each entry has the bits of 64 keys,
// so that any 32 are one load and one shift.
__kernel void cut_into_planes(__global const ACC_T *restrict in, int4 padded, __global uint2 *restrict out) {
    uint id = get_global_id(0), rows = padded.z * padded.y, row = id % rows, first = id / rows * 32;
    if (first >= padded.x) return;
    in += (size_t)row * padded.x + first;
    uint words[PLANES] = {0};
    NO_UNROLL for (int i = 0; i < min(32, padded.x - (int)first); i++) {
        ACC_T key = in[i], ordered = key ^ ACC_MIN;
        UNROLL for (int b = 0; b < ACC_BITS; b++) words[b] |= (uint)(ordered >> b & 1) << i;
#if FLOAT_KEYS
        words[ACC_BITS] |= (uint)(key == NAN_KEY) << i;
#endif
    }
    size_t at = (size_t)(first / 32) * PLANES * rows + row;
    UNROLL for (int b = 0; b < PLANES; b++, at += rows) {
        // Another item writes the other half of each entry.
        ((__global uint *)(out + at))[0] = words[b];
        if (first > 0) ((__global uint *)(out + at - (size_t)PLANES * rows))[1] = words[b];
    }
}

// A row of the window takes PIECES words, or PACKED rows share one.
#define PIECES ((TAPS_X + 31) / 32)
#define PACKED (TAPS_X < 32 ? 32 / TAPS_X : 1)
#define ROWS (TAPS_Z * TAPS_Y)
#define WORDS ((ROWS + PACKED - 1) / PACKED * PIECES)
#define LOW_BITS(count) (0xffffffffu >> (32 - (count)))
#define EACH_WORD UNROLL for (int w = 0; w < WORDS; w++)

INLINE uint whole_window(int w) {
    return LOW_BITS(PIECES > 1 ? min(32, TAPS_X - w % PIECES * 32) : min(PACKED, ROWS - w * PACKED) * TAPS_X);
}

// Bits outside whole_window are arbitrary.
INLINE uint window_word(__global const uint2 *plane, int w, uint shift, int4 padded) {
    uint word = 0;
    plane += (size_t)(w % PIECES * PLANES) * (padded.z * padded.y);
    UNROLL for (int k = 0; k < PACKED; k++) {
        int row = w / PIECES * PACKED + k;
        if (row >= ROWS) continue;
        uint2 entry = (plane + row / TAPS_Y * padded.y)[row % TAPS_Y];
        uint bits = upsample(entry.y, entry.x) >> shift;
        word |= PACKED > 1 ? (bits & LOW_BITS(min(TAPS_X, 32))) << k * TAPS_X : bits;
    }
    return word;
}

__kernel void select_by_bits(__global const uint2 *restrict planes, int4 padded, __global OUT_T *restrict out, int4 shape,
                             int4 stride, int rank) {
    uint id = get_global_id(0), x = id % shape.x * stride.x, y = id / shape.x % shape.y, z = id / shape.x / shape.y;
    if (z >= shape.z) return;
    uint rows = padded.z * padded.y, shift = x % 32;
    planes += ((size_t)(x / 32) * PLANES + ACC_BITS) * rows + z * stride.z * padded.y + y * stride.y;
#if FLOAT_KEYS
    uint nans = 0;
    EACH_WORD nans |= window_word(planes, w, shift, padded) & whole_window(w);
    if (nans) {
        out[id] = FLIP_NEGATIVE(NAN_KEY);
        return;
    }
#endif
    uint candidates[WORDS];
    EACH_WORD candidates[w] = whole_window(w);
    int left = ROWS * TAPS_X;
    ulong ordered = 0;
    NO_UNROLL for (int b = 0; b < ACC_BITS; b++) {
        planes -= rows;
        uint set[WORDS];
        int ones = 0;
        EACH_WORD ones += popcount(set[w] = window_word(planes, w, shift, padded) & candidates[w]);
        int zeros = left - ones;
        bool one = rank >= zeros;
        rank -= one ? zeros : 0, left = one ? ones : zeros, ordered = ordered << 1 | one;
        uint other_side = one ? 0 : ~0u;
        EACH_WORD candidates[w] &= set[w] ^ other_side;
    }
    ACC_T key = (ACC_T)ordered ^ ACC_MIN;
    out[id] = FLIP_NEGATIVE(key);
}
