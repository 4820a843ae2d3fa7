// Random variates from the counter-based generator Philox4x32-10.
//
// A voxel's counter is its index in the whole volume, so one item makes one voxel
// with no state in memory, and tiles do not matter. The samplers use only +, - and
// *, which every device rounds alike, because one differently rounded logarithm
// would now and then flip a rejection test. internal/random repeats them in Go,
// operation for operation.

#pragma OPENCL FP_CONTRACT OFF

// Reciprocals, spelt out because division is not rounded alike everywhere.
#define INV_3 3.3333334e-1f
#define INV_6 1.6666667e-1f
#define INV_7 1.4285715e-1f
#define INV_9 1.1111111e-1f
#define INV_12 8.3333336e-2f
#define INV_24 4.1666668e-2f
#define INV_120 8.333334e-3f
#define INV_360 2.7777778e-3f
#define INV_720 1.3888889e-3f
#define INV_5040 1.984127e-4f
#define INV_362880 2.7557319e-6f
#define INV_39916800 2.5052108e-8f

typedef struct {
    uint4 counter;  // index (two words), draw, purpose
    uint2 key;
} Stream;

INLINE uint4 next_bits(Stream *s) {
    uint4 c = s->counter;
    uint2 key = s->key;
    s->counter.z++;
#pragma unroll
    for (int round = 0; round < 10; round++) {
        ulong a = 0xD2511F53ul * c.x, b = 0xCD9E8D57ul * c.z;
        c = (uint4)((uint)(b >> 32) ^ c.y ^ key.x, (uint)b, (uint)(a >> 32) ^ c.w ^ key.y, (uint)a);
        key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
    }
    return c;
}

// stream_at opens the stream of voxel i of a tile.
INLINE Stream stream_at(int i, int4 size, int4 origin, int4 shape, uint2 key) {
    int row = i / size.x, z = row / size.y;
    ulong index = ((ulong)(origin.z + z) * shape.y + origin.y + (row - z * size.y)) * shape.x + origin.x + (i - row * size.x);
    Stream s = {(uint4)((uint)index, (uint)(index >> 32), 0, PURPOSE), key};
    return s;
}

// unit is in [0, 1). positive_unit is in (0, 1], and finer near 0.
INLINE float unit(uint bits) { return (float)(bits >> 8) * 0x1p-24f; }
INLINE float positive_unit(uint bits) { return ((float)bits + 0.5f) * 0x1p-32f; }

INLINE float plain_recip(float x) {
    float y = as_float(0x7EF311C7 - as_int(x));
    for (int i = 0; i < 3; i++) y = y * (2 - x * y);
    return y;
}

INLINE float plain_rsqrt(float x) {
    float y = as_float(0x5F3759DF - (as_int(x) >> 1));
    for (int i = 0; i < 3; i++) y = y * (1.5f - 0.5f * (x * y * y));
    return y;
}

// odd_series is (atanh(s) - s) / s^3, given s^2 < 0.04.
INLINE float odd_series(float s2) { return ((s2 * INV_9 + INV_7) * s2 + 0.2f) * s2 + INV_3; }

INLINE float plain_log(float x) {
    int exponent = (as_int(x) - 0x3F3504F3) >> 23;
    float m = as_float(as_int(x) - exponent * (1 << 23));
    float s = (m - 1) * plain_recip(m + 1), s2 = s * s;
    return (float)exponent * M_LN2_F + 2 * (s * s2 * odd_series(s2) + s);
}

// plain_exp takes x <= 0.
INLINE float plain_exp(float x) {
    if (!(x > -86)) return 0;
    int k = (int)(x * M_LOG2E_F - 0.5f);
    float r = (float)k * 2.12194440e-4f + ((float)k * -0.693359375f + x);
    float p = r * INV_720 + INV_120;
    p = ((((p * r + INV_24) * r + INV_6) * r + 0.5f) * r + 1) * r + 1;
    return p * as_float((k + 127) << 23);
}

// normal_from is Box and Muller's transform, on half a turn.
INLINE float normal_from(uint radius_bits, uint angle_bits) {
    float r2 = -2 * plain_log(positive_unit(radius_bits));
    float a = (unit(angle_bits) - 0.5f + 0x1p-25f) * M_PI_F, a2 = a * a;
    float p = (a2 * -INV_39916800 + INV_362880) * a2 - INV_5040;
    p = ((p * a2 + INV_120) * a2 - INV_6) * a2 + 1;
    return r2 * plain_rsqrt(r2 + 0x1p-60f) * (p * a);
}

INLINE float normal(Stream *s) {
    uint4 bits = next_bits(s);
    return normal_from(bits.x, bits.y);
}

// log_poisson is the log probability of k = mean + excess, in the saddle-point
// form, whose terms do not cancel.
INLINE float log_poisson(float k, float excess, float mean) {
    if (k == 0) return -mean;
    float v = excess * plain_recip(k + mean), v2 = v * v, r = plain_recip(k);
    float deviance = v2 < 0.03f ? excess * v + 2 * k * v * v2 * odd_series(v2) : k * plain_log(k * plain_recip(mean)) - excess;
    float stirling = r * (r * r * -INV_360 + INV_12);
    return -0.5f * plain_log(2 * M_PI_F * k) - deviance - stirling;
}

// poisson inverts the distribution for a small mean, and otherwise uses
// Hörmann's transformed rejection with squeeze.
INLINE float poisson(Stream *s, float mean) {
    if (mean <= 0) return 0;
    if (!(mean < 0x1p60f)) return mean;  // the spread is below the rounding
    if (mean < 10) {
        for (;;) {
            float u = unit(next_bits(s).x), p = plain_exp(-mean);
            for (float k = 0; p > 0x1p-40f; k++) {
                if (u < p) return k;
                u -= p;
                p = p * mean * plain_recip(k + 1);
            }
        }
    }
    float b = 2.53f * (mean * plain_rsqrt(mean)) + 0.931f, a = 0.02483f * b - 0.059f;
    float squeeze = 0.9277f - 3.6224f * plain_recip(b - 2), hat = 1.1328f * plain_recip(b - 3.4f) + 1.1239f;
    float whole = floor(mean), part = mean - whole;
    for (;;) {
        uint4 bits = next_bits(s);
        float u = unit(bits.x) - 0.5f + 0x1p-25f, v = positive_unit(bits.y);
        float margin = 0.5f - fabs(u), r = plain_recip(margin);
        float step = floor((2 * a * r + b) * u + (part + 0.43f)), k = whole + step;
        if (margin >= 0.07f && v <= squeeze) return k;
        if (k < 0 || (margin < 0.013f && v > margin)) continue;
        if (plain_log(v * hat * plain_recip(a * r * r + b)) <= log_poisson(k, step - part, mean)) return k;
    }
}

// gamma is Marsaglia and Tsang's method.
INLINE float gamma(Stream *s, float shape) {
    float d = (shape < 1 ? shape + 1 : shape) - INV_3, c = plain_rsqrt(9 * d);
    for (;;) {
        uint4 bits = next_bits(s);
        float t = c * normal_from(bits.x, bits.y), root = 1 + t, t2 = t * t;
        if (root <= 0) continue;
        // log(1 + t) less its first three terms, which for a large d must not cancel.
        float rest = t2 < 0.01f ? t2 * t2 * (((t * INV_7 - INV_6) * t + 0.2f) * t - 0.25f)
                                : plain_log(root) - t * ((t * INV_3 - 0.5f) * t + 1);
        if (plain_log(positive_unit(bits.z)) > 3 * d * rest) continue;
        float value = d * (root * root * root);
        return shape < 1 ? value * plain_exp(plain_log(positive_unit(bits.w)) * plain_recip(shape)) : value;
    }
}

#ifdef SAMPLER

// The samplers of internal/random. p holds their parameters.
INLINE float sample_uniform(Stream *s, float in, float4 p) { return fmin(unit(next_bits(s).x) * p.y + p.x, p.z); }
INLINE float sample_normal(Stream *s, float in, float4 p) { return normal(s) * p.y + p.x; }
INLINE float sample_poisson(Stream *s, float in, float4 p) { return poisson(s, p.x); }
INLINE float sample_gamma(Stream *s, float in, float4 p) { return gamma(s, p.x) * p.y; }
INLINE float sample_camera(Stream *s, float in, float4 p) {
    float electrons = poisson(s, in * p.w);
    if (p.z > 0) electrons += normal(s) * p.z;
    return electrons * p.x + p.y;
}

__kernel void variates(__global const float *restrict in, __global OUT_T *restrict out, int4 size, int4 origin, int4 shape,
                       uint2 key, float4 parameters, __global uint *counter) {
    int i = get_global_id(0);
    if (i >= size.x * size.y * size.z) return;
    Stream s = stream_at(i, size, origin, shape, key);
    uint clipped = 0;
    out[i] = to_out(SAMPLER(&s, HAS_INPUT ? in[i] : 0, parameters), &clipped);
    report_clipped(counter, clipped);
}

#endif
