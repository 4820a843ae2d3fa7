// Evaluates users' expressions on a chunk: VW neighbouring voxels of a tile, as one
// vector. The host supplies VARIABLES, which says where v[0], v[1], ... come from, and
// STATEMENTS, which apply the op_ macros to them. Intermediate values stay in
// registers, so any expression is one pass over its inputs.
//
// Nothing is fused, so that plain arithmetic gives the Go twin's bits.

#pragma OPENCL FP_CONTRACT OFF

typedef V(float) floats;
typedef V(int) ints;
typedef struct {
    float at[NUMBERS];
} Numbers;

#define TRUTH(holds) select((floats)0, (floats)1, holds)

#define op_add(a, b) (a + b)
#define op_subtract(a, b) (a - b)
#define op_multiply(a, b) (a * b)
#define op_negate(a) (-a)
#define op_not(a) TRUTH(a == 0)
#define op_and(a, b) TRUTH((a != 0) & (b != 0))
#define op_or(a, b) TRUTH((a != 0) | (b != 0))
#define op_less(a, b) TRUTH(a < b)
#define op_at_most(a, b) TRUTH(a <= b)
#define op_greater(a, b) TRUTH(a > b)
#define op_at_least(a, b) TRUTH(a >= b)
#define op_equal(a, b) TRUTH(a == b)
#define op_unequal(a, b) TRUTH(a != b)
#define op_isnan(a) TRUTH(a != a)
#define op_isinf(a) TRUTH(fabs(a) == INFINITY)
#define op_isfinite(a) TRUTH(fabs(a) < INFINITY)
#define op_where(holds, yes, no) select(no, yes, holds != 0)
#define op_sign(a) select(a, copysign((floats)1, a), fabs(a) > 0)
#define op_clip(a, least, most) op_min(op_max(a, least), most)
#define op_abs fabs
#define op_round rint
#define op_cbrt cbrt
#define op_exp exp
#define op_expm1 expm1
#define op_pow pow
#define op_hypot hypot
#define op_log log
#define op_log2 log2
#define op_log10 log10
#define op_log1p log1p
#define op_asin asin
#define op_acos acos
#define op_atan atan
#define op_atan2 atan2
#define op_sinh sinh
#define op_cosh cosh
#define op_tanh tanh
#define op_erf erf
#define op_erfc erfc
#define op_lgamma lgamma
#define op_floor floor
#define op_ceil ceil
#define op_trunc trunc

#if NVIDIA
// Exact roots and quotients of 0 take a slow subroutine, and images are full of zeros.
INLINE floats op_sqrt(floats a) { return select(sqrt(select(a, (floats)1, a == 0)), a, a == 0); }
INLINE floats op_divide(floats a, floats b) {
    ints zero = (a == 0) & (fabs(b) >= FLT_MIN);
    floats q = select(a, (floats)1, zero) / b;
    return select(q, a * q, zero);
}
#else
#define op_sqrt sqrt
#define op_divide(a, b) (a / b)
#endif

// PoCL 3's vector forms of these are wrong in every lane if one lane is huge or NaN.
#define LANE_BY_LANE(f)                                                   \
    INLINE floats op_##f(floats a) {                                      \
        float each[VW];                                                   \
        VSTORE(a, each);                                                  \
        for (int lane = 0; lane < VW; lane++) each[lane] = f(each[lane]); \
        return VLOAD(each);                                               \
    }
LANE_BY_LANE(sin)
LANE_BY_LANE(cos)
LANE_BY_LANE(tan)

// As in NumPy, NaN wins in min and max, and a remainder has the divisor's sign.
INLINE floats op_min(floats a, floats b) { return select(b, a, (a < b) | (a != a)); }
INLINE floats op_max(floats a, floats b) { return select(b, a, (a > b) | (a != a)); }
INLINE floats op_remainder(floats a, floats b) {
    floats r = fmod(a, b);
    return select(r, r + b, (r != 0) & ((r < 0) != (b < 0)));
}

// A chunk's voxels within the tile. Lanes past the tile's end repeat its last voxel.
typedef struct {
    int first;
    bool whole, in_one_row;
    ints index, x, y, z;
} Chunk;

INLINE ints lane_numbers(void) {
    int each[VW];
#pragma unroll
    for (int lane = 0; lane < VW; lane++) each[lane] = lane;
    return VLOAD(each);
}

INLINE int voxels(int4 size) { return size.x * size.y * size.z; }

// The compiler drops the divisions if no variable uses x, y or z.
INLINE Chunk chunk_at(int first, bool whole, int4 size) {
    int row = first / size.x, x = first - row * size.x, z = row / size.y;
    Chunk c = {first, whole, x + VW <= size.x, min(first + lane_numbers(), (ints)(voxels(size) - 1)),
               x + lane_numbers(), (ints)(row - z * size.y), (ints)z};
    if (!c.in_one_row) {
        ints rows = c.index / size.x;
        c.x = c.index - rows * size.x;
        c.z = rows / size.y;
        c.y = rows - c.z * size.y;
    }
    return c;
}

#define GATHER(to, from, indexes)                                                 \
    {                                                                             \
        int at[VW];                                                               \
        float each[VW];                                                           \
        VSTORE(indexes, at);                                                      \
        _Pragma("unroll") for (int lane = 0; lane < VW; lane++) each[lane] = from[at[lane]]; \
        to = VLOAD(each);                                                         \
    }

#define LOAD_WHOLE(i, T)                                                                     \
    if (c.whole) v[i] = CONVERT(V(float))(*(__global const V(T) *)(in##i + c.first));        \
    else GATHER(v[i], in##i, c.index)

// A volume that repeats has a step of 0 along some axes.
#define LOAD_REPEATED(i, T)                                                                  \
    ints at##i = c.x * step##i.x + c.y * step##i.y + c.z * step##i.z;                        \
    if (!c.in_one_row) GATHER(v[i], in##i, at##i)                                            \
    else if (step##i.x) v[i] = CONVERT(V(float))(VLOAD(in##i + at##i.s0));                   \
    else v[i] = (float)in##i[at##i.s0];

#define LOAD_AXIS(i, axis) v[i] = CONVERT(V(float))(c.axis + origin.axis);

#define DECLARE(i, T) __global const T *restrict in##i, int4 step##i,
#define RECEIVE(i, T) __global const T *in##i, int4 step##i,
#define PASS(i, T) in##i, step##i,
#define NOTHING(i, axis)
#define PARAMETERS VARIABLES(DECLARE, DECLARE, NOTHING) int4 size, int4 origin
#define ARGUMENTS VARIABLES(PASS, PASS, NOTHING) size, origin

// Loading stands apart so that a kernel can have several chunks' loads in flight. The
// pointers are not restrict, which Oclgrind cannot inline.
INLINE void load_chunk(VARIABLES(RECEIVE, RECEIVE, NOTHING) int4 size, int4 origin, int first, bool whole, floats *v) {
    Chunk c = chunk_at(first, whole, size);
    VARIABLES(LOAD_WHOLE, LOAD_REPEATED, LOAD_AXIS)
}

INLINE void evaluate_chunk(const floats *v, const Numbers *numbers, floats *results) { STATEMENTS }

#define EACH_OF_BATCH _Pragma("unroll") for (int b = 0; b < BATCH; b++)
