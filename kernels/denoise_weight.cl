// The quick exponential with which the denoisers weigh neighbours: weight_of is
// 2^exponent, for an exponent that is not positive. It follows lanes.cl.

INLINE lanes weight_of(lanes exponent) {
#if SCALAR && NVIDIA
    // native_exp2 spends three more instructions on denormal results.
    float weight;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(weight) : "f"(exponent));
    return weight;
#elif SCALAR
    return native_exp2(exponent);
#else
    // The polynomial is good to 3e-6. Weights too small to matter become 0, since
    // denormal products are slow.
    const float rounder = 12582912.0f + 127;
    lanes whole = exponent + rounder, f = exponent - (whole - rounder);
    lanes power = 1 + f * (0.693124193f + f * (0.240240986f + f * (0.0559064247f + f * 0.00958285304f)));
    return exponent < -60 ? 0 : power * AS(V(float))(AS(V(int))(whole) << 23);
#endif
}
