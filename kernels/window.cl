// The arithmetic that all window filters share, on W samples side by side.
//
// MODE says what a window does with its samples. Weighted and plain sums work on
// floats. The other modes pick a sample, and work on integer keys of type ACC_T
// that sort as the samples do. A float arrives as its bits (FLOAT_KEYS), so that
// picking is exact, and needs no doubles; NaN gets the key that wins.

#define MODE_WEIGH 0
#define MODE_SUM 1
#define MODE_MIN 2
#define MODE_MAX 3
#define MODE_RANK 4
#define PICKS (MODE >= MODE_MIN)

#if W == 1
#define L(type) type
#define LOAD_LANES(p) (*(p))
#define STORE_LANES(v, p) (*(p) = (v))
#else
#define L(type) PASTE(type, W)
#define LOAD_LANES(p) L(vload)(0, p)
#define STORE_LANES(v, p) L(vstore)(v, 0, p)
#endif

#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

typedef L(ACC_T) acc_t;

#if MODE == MODE_MIN
#define COMBINE(a, b) min(a, b)
#elif PICKS
#define COMBINE(a, b) max(a, b)
#else
#define COMBINE(a, b) ((a) + (b))
#endif

// fma() is emulated, very slowly, on a CPU that lacks it.
#if GPU
#define MULTIPLY_ADD(w, v, sum) fma((acc_t)(w), v, sum)
#else
#define MULTIPLY_ADD(w, v, sum) ((w) * (v) + (sum))
#endif

// ACCUMULATE adds a sample to a window's result so far, which starts as NEUTRAL.
#if MODE == MODE_WEIGH
#define ACCUMULATE(sum, v, weight) sum = MULTIPLY_ADD(weight, v, sum)
#else
#define ACCUMULATE(sum, v, weight) sum = COMBINE(sum, v)
#endif

#if PICKS
#define NEUTRAL (MODE == MODE_MIN ? ACC_MAX : ACC_MIN)
#else
#define NEUTRAL 0
#endif

#if FLOAT_KEYS
#define INFINITY_BITS (IN_BITS == 32 ? 0x7f800000 : 0x7ff0000000000000)
#define NAN_KEY (MODE == MODE_MIN ? IN_MIN : IN_MAX)
// Negative floats sort backwards as integers. This undoes itself.
#define FLIP_NEGATIVE(bits) ((bits) ^ ((bits) >> (IN_BITS - 1) & IN_MAX))

INLINE acc_t to_acc(L(IN_T) bits) {
    return (bits & IN_MAX) > (acc_t)((ACC_T)INFINITY_BITS) ? (acc_t)(NAN_KEY) : FLIP_NEGATIVE(bits);
}
#else
#define FLIP_NEGATIVE(bits) (bits)

INLINE acc_t to_acc(L(IN_T) v) { return CONVERT(L(ACC_T))(v); }
#endif

// divide finishes a mean. Ties must round as on a CPU, and a GPU's own division
// may be two ulps off.
INLINE acc_t divide(acc_t sum, float count) {
#if MODE != MODE_SUM
    return sum;
#elif GPU
    float inverse = native_recip(count);
    acc_t guess = sum * inverse, rest = fma(-guess, (acc_t)(count), sum);
    return rest == rest ? fma(rest, (acc_t)(inverse), guess) : guess;
#else
    return sum / count;
#endif
}

INLINE L(OUT_T) from_acc(acc_t v, uint *clipped) {
#if PICKS
    return CONVERT(L(OUT_T))(FLIP_NEGATIVE(v));
#elif W == 1
    return to_out(v, clipped);
#else
    return to_out_v(v, clipped);
#endif
}

// load_some reads the first count lanes, or all if count is W or more.
INLINE acc_t load_some(__global const IN_T *p, int count) {
    if (W == 1 || count >= W) return to_acc(LOAD_LANES(p));
    IN_T lanes[W];
    NO_UNROLL for (int i = 0; i < W; i++) lanes[i] = i < count ? p[i] : 0;
    return to_acc(LOAD_LANES(lanes));
}

// store_some writes the first count lanes, or all if count is W or more.
INLINE void store_some(acc_t v, __global OUT_T *p, int count, uint *clipped) {
    if (W == 1 || count >= W) {
        STORE_LANES(from_acc(v, clipped), p);
        return;
    }
    ACC_T lanes[W];
    STORE_LANES(v, lanes);
    NO_UNROLL for (int i = 0; i < count; i++) {
#if PICKS
        p[i] = FLIP_NEGATIVE(lanes[i]);
#else
        p[i] = to_out(lanes[i], clipped);
#endif
    }
}

// gather reads row[first], row[first + stride] and so on, by the edge rule.
INLINE acc_t gather(__global const IN_T *row, int length, int first, int stride, int edge, ACC_T fill) {
    if (stride == 1 && first >= 0 && first <= length - W) return to_acc(LOAD_LANES(row + first));
    IN_T samples[W];
    ACC_T lanes[W];
    int at[W];
    NO_UNROLL for (int i = 0; i < W; i++) {
        at[i] = edge_index(first + i * stride, length, edge);
        samples[i] = row[max(at[i], 0)];
    }
    STORE_LANES(to_acc(LOAD_LANES(samples)), lanes);
    UNROLL for (int i = 0; i < W; i++) lanes[i] = at[i] < 0 ? fill : lanes[i];
    return LOAD_LANES(lanes);
}

// One pass of a separable filter. Output o along the axis combines the inputs at
// offset + o * stride + tap * step. The volume is seen as [outer][length][inner].
typedef struct {
    int outer, in_length, out_length, inner;
    int taps, offset, stride, step, edge;
} pass_t;
