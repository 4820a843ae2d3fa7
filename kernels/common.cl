// What every program starts with: edge rules, sample types and vectors.
//
// The host defines VW, the device's vector width in floats, and for each sample
// type that a program names (usually IN and OUT) IN_T, IN_BITS, IN_IS_INT,
// IN_IS_SIGNED and IN_IS_COMPLEX; for integers also IN_MIN and IN_MAX. For a
// complex type, IN_T and IN_BITS describe one component.
//
// Sizes and offsets arrive as int4 with .x, .y and .z for the axes of that name.
// A tile has fewer than 2^31 samples, so an int can index it.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define INLINE static inline __attribute__((always_inline))
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#define CONVERT(type) PASTE(convert_, type)
#define CONVERT_SAT(type) PASTE(CONVERT(type), _sat)
#define AS(type) PASTE(as_, type)

// V(float) is the device's preferred vector of floats, and so on.
#define V(type) PASTE(type, VW)
#define VLOAD(p) V(vload)(0, p)
#define VSTORE(v, p) V(vstore)(v, 0, p)

// The values of volume.Edge.
enum { EDGE_REFLECT = 1, EDGE_MIRROR, EDGE_NEAREST, EDGE_WRAP, EDGE_CONSTANT };

// edge_index maps any i into [0, n), or to -1 where the fill value applies.
INLINE int edge_index(int i, int n, int edge) {
    if ((uint)i < (uint)n) return i;
    if (edge == EDGE_CONSTANT) return -1;
    if (edge == EDGE_NEAREST || n == 1) return i < 0 ? 0 : n - 1;
    if (edge == EDGE_WRAP) {
        i %= n;
        return i < 0 ? i + n : i;
    }
    uint repeat = edge == EDGE_REFLECT, period = 2u * (n - 1 + repeat);
    uint j = i < 0 ? -i - repeat : i;
    if (j >= period) j %= period;
    return j < (uint)n ? j : period - repeat - j;
}

// report_clipped adds an item's count to the tile's, once, at the end of a kernel.
INLINE void report_clipped(__global uint *counter, uint count) {
    if (count) atomic_add(counter, count);
}

// to_out and to_out_v turn results into the output type. An integer is rounded
// half to even and saturated, NaN becomes 0, and each lost value is counted.
#if defined(OUT_T) && !OUT_IS_INT

INLINE OUT_T to_out(float v, uint *clipped) { return v; }
INLINE V(OUT_T) to_out_v(V(float) v, uint *clipped) { return CONVERT(V(OUT_T))(v); }

#elif defined(OUT_T) && OUT_BITS <= 16

// Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits.
#define ROUNDER 12582912.0f

INLINE OUT_T to_out(float v, uint *clipped) {
    *clipped += !(v >= OUT_MIN - 0.5f & v < OUT_MAX + 0.5f);
    if (OUT_IS_SIGNED) v = v == v ? v : 0;
    return (OUT_T)as_int(fmin(fmax(v, (float)OUT_MIN), (float)OUT_MAX) + ROUNDER);
}

INLINE V(OUT_T) to_out_v(V(float) v, uint *clipped) {
    V(int) lost = !(v >= OUT_MIN - 0.5f & v < OUT_MAX + 0.5f);
    if (any(lost)) {
        int lanes[VW];
        VSTORE(lost, lanes);
        for (int i = 0; i < VW; i++) *clipped -= lanes[i];
        V(float) limit = v > 0 ? (V(float))OUT_MAX : v < 0 ? (V(float))OUT_MIN : (V(float))0;
        v = lost ? limit : v;
    }
    return CONVERT(V(OUT_T))(AS(V(int))(v + ROUNDER) - as_int(ROUNDER));
}

#elif defined(OUT_T)

INLINE OUT_T to_out(float v, uint *clipped) {
    v = rint(v);
    // OUT_MAX rounds up to a power of two, which is just out of range.
    if (v >= (float)OUT_MIN && v < (float)OUT_MAX) return (OUT_T)v;
    ++*clipped;
    return v > 0 ? OUT_MAX : v < 0 ? OUT_MIN : 0;
}

INLINE V(OUT_T) to_out_v(V(float) v, uint *clipped) {
    float lanes[VW];
    OUT_T converted[VW];
    VSTORE(v, lanes);
    for (int i = 0; i < VW; i++) converted[i] = to_out(lanes[i], clipped);
    return VLOAD(converted);
}

#endif
