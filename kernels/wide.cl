// The type wide, for sums that need the accuracy of a float64. It is a double
// where the host sets DOUBLES, and otherwise an unevaluated sum of two floats,
// which has 48 bits of precision and the range of a float.

#if DOUBLES

typedef double wide;

#define WIDEN(v) ((double)(v))
INLINE wide wide_add(wide a, wide b) { return a + b; }
INLINE wide wide_sub(wide a, wide b) { return a - b; }
INLINE wide wide_mul(wide a, wide b) { return a * b; }
INLINE wide wide_div(wide a, wide b) { return a / b; }
INLINE float wide_float(wide a) { return a; }
INLINE wide wide_max(wide a, wide b) { return a > b ? a : b; }
INLINE wide wide_min(wide a, wide b) { return a < b ? a : b; }

#else

typedef float2 wide;

// exact_sum returns a + b and its rounding error (Knuth's two-sum).
INLINE wide exact_sum(float a, float b) {
    float sum = a + b, share = sum - a;
    return (wide)(sum, (a - (sum - share)) + (b - share));
}

INLINE wide wide_add(wide a, wide b) {
    wide high = exact_sum(a.x, b.x);
    return isinf(high.x) ? (wide)(high.x, 0.0f) : exact_sum(high.x, high.y + (a.y + b.y));
}

INLINE wide wide_sub(wide a, wide b) { return wide_add(a, -b); }

INLINE wide wide_mul(wide a, wide b) {
    // As an fma, the product cannot be fused into the sums that follow.
    float product = fma(a.x, b.x, 0.0f);
    return exact_sum(product, fma(a.x, b.x, -product) + (a.x * b.y + a.y * b.x));
}

INLINE wide wide_div(wide a, wide b) {
    wide rough = (wide)(a.x / b.x, 0.0f);
    return isinf(rough.x) ? rough : exact_sum(rough.x, wide_sub(a, wide_mul(rough, b)).x / b.x);
}

INLINE float wide_float(wide a) { return a.x; }
INLINE bool wide_less(wide a, wide b) { return a.x < b.x || (a.x == b.x && a.y < b.y); }
INLINE wide wide_max(wide a, wide b) { return wide_less(b, a) ? a : b; }
INLINE wide wide_min(wide a, wide b) { return wide_less(a, b) ? a : b; }

// widen_integer takes the parts above and below bit 48, each of which floats hold exactly.
INLINE wide widen_integer(float top, ulong bits) {
    wide low = exact_sum((float)(bits & 0xFFFFFF000000ul), (float)(bits & 0xFFFFFFul));
    return wide_add((wide)(top * 0x1p48f, 0.0f), low);
}

INLINE wide widen_long(long v) { return v < 0 ? -widen_integer(abs(v) >> 48, abs(v)) : widen_integer(v >> 48, v); }
INLINE wide widen_ulong(ulong v) { return widen_integer(v >> 48, v); }

// WIDEN takes any type of sample. All its conditions but the sign are constant.
#define WIDEN(v) \
    (sizeof(v) < 4 || (__typeof__(v))0.5f != 0 ? (wide)((float)(v), 0.0f) : (v) < 0 ? widen_long(v) : widen_ulong(v))

#endif
