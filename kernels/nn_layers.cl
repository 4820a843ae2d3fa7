// The layers of a neural network that memory traffic limits: functions of one or
// two tensors, softmax, pooling and resampling.
//
// Dimension 0 counts the voxels of the output, x fastest, so that accesses are
// contiguous. Dimension 1 counts runs of RUN channels, which share the work of
// finding the voxel and its sources.

// voxel_of finds the item's voxel in the whole tensor, unless it has none.
INLINE bool voxel_of(Layout t, Int3 *v) {
    uint item = get_global_id(0), row = item / t.size.x, z = row / t.size.y;
    v->z = t.min.z + z, v->y = t.min.y + row - z * t.size.y, v->x = t.min.x + item - row * t.size.x;
    return z < t.size.z;
}

// index_of is where channel 0 of a voxel is stored.
INLINE long index_of(Layout t, Int3 v) {
    return plane_at(t, v.z - t.min.z, 0) + (v.y - t.min.y) * t.size.x + v.x - t.min.x;
}

INLINE long area_of(Layout t) { return t.size.y * t.size.x; }

#define EACH_CHANNEL(c, count) for (int c = get_global_id(1) * RUN, end = min(c + RUN, count); c < end; c++)

// pointwise takes count channels from skip on, to those from first on. Unless factors
// is negative, it finds there a scale, a shift and a negative slope for each.
__kernel void pointwise(__global const float *restrict in, Layout i, __global float *restrict out, Layout o,
                        int skip, int first, int count, __global const float *restrict weights, int factors, Activation act) {
    Int3 v;
    if (!voxel_of(o, &v)) return;
    in += index_of(i, v), out += index_of(o, v);
    EACH_CHANNEL(c, count) {
        float value = in[(skip + c) * area_of(i)];
        if (factors >= 0) {
            __global const float *f = weights + factors + 3 * c;
            value = value * f[0] + f[1];
            if (value < 0) value *= f[2];
        }
        out[(first + c) * area_of(o)] = activate(value, act.kind, act.a, act.b);
    }
}

enum { ADD, SUBTRACT, MULTIPLY, DIVIDE };

// An input of one channel is combined with every channel of the other.
__kernel void combine(__global const float *left, Layout l, __global const float *right, Layout r,
                      __global float *restrict out, Layout o, int how, Activation act) {
    Int3 v;
    if (!voxel_of(o, &v)) return;
    left += index_of(l, v), right += index_of(r, v), out += index_of(o, v);
    EACH_CHANNEL(c, o.channels) {
        float a = left[min(c, l.channels - 1) * area_of(l)], b = right[min(c, r.channels - 1) * area_of(r)];
        float value = how == ADD ? a + b : how == SUBTRACT ? a - b : how == MULTIPLY ? a * b : a / b;
        out[c * area_of(o)] = activate(value, act.kind, act.a, act.b);
    }
}

// One item takes all channels.
__kernel void softmax(__global const float *restrict in, Layout i, __global float *restrict out, Layout o) {
    Int3 v;
    if (!voxel_of(o, &v)) return;
    in += index_of(i, v), out += index_of(o, v);
    float most = -INFINITY, sum = 0;
    for (int c = 0; c < o.channels; c++) most = fmax(most, in[c * area_of(i)]);
    for (int c = 0; c < o.channels; c++) sum += exp(in[c * area_of(i)] - most);
    for (int c = 0; c < o.channels; c++) out[c * area_of(o)] = exp(in[c * area_of(i)] - most) / sum;
}

// Along one axis, an output pools count samples from first on, and an average
// divides by the product of the three divisors.
typedef struct { int first, count, divisor; } Span;

// spans lists the output's planes, rows and columns, in that order.
__kernel void pool(__global const float *restrict in, Layout i, __global float *restrict out, Layout o,
                   __global const Span *restrict spans, Int3 dilation, int average) {
    Int3 v;
    if (!voxel_of(o, &v)) return;
    Span z = spans[v.z - o.min.z], y = spans[o.size.z + v.y - o.min.y], x = spans[o.size.z + o.size.y + v.x - o.min.x];
    out += index_of(o, v);
    EACH_CHANNEL(c, o.channels) {
        float value = average ? 0 : -INFINITY;
        for (int kz = 0; kz < z.count; kz++)
            for (int ky = 0; ky < y.count; ky++) {
                __global const float *row = in + plane_at(i, z.first + kz * dilation.z, c) + (y.first + ky * dilation.y) * i.size.x + x.first;
                for (int kx = 0; kx < x.count; kx++) {
                    float sample = row[kx * dilation.x];
                    value = average ? value + sample : sample > value || isnan(sample) ? sample : value;
                }
            }
        out[c * area_of(o)] = average ? value / ((float)z.divisor * y.divisor * x.divisor) : value;
    }
}

// Along one axis, an output lies a fraction of the way from sample index to the
// next. Where index is negative, it takes the fill value.
typedef struct { int index; float fraction; } Source;

INLINE float blend(float a, float b, float fraction) { return a * (1 - fraction) + b * fraction; }

INLINE float along_x(__global const float *at, Source x) {
    return x.fraction == 0 ? at[0] : blend(at[0], at[1], x.fraction);
}

INLINE float along_yx(__global const float *at, int width, Source y, Source x) {
    float value = along_x(at, x);
    return y.fraction == 0 ? value : blend(value, along_x(at + width, x), y.fraction);
}

// sources lists the output's planes, rows and columns, in that order.
__kernel void resample(__global const float *restrict in, Layout i, __global float *restrict out, Layout o,
                       __global const Source *restrict sources, float fill) {
    Int3 v;
    if (!voxel_of(o, &v)) return;
    Source z = sources[v.z - o.min.z], y = sources[o.size.z + v.y - o.min.y], x = sources[o.size.z + o.size.y + v.x - o.min.x];
    out += index_of(o, v);
    EACH_CHANNEL(c, o.channels) {
        float value = fill;
        if ((z.index | y.index | x.index) >= 0) {
            __global const float *at = in + plane_at(i, z.index, c) + y.index * i.size.x + x.index;
            value = along_yx(at, i.size.x, y, x);
            if (z.fraction != 0) value = blend(value, along_yx(at + plane_at(i, 1, 0), i.size.x, y, x), z.fraction);
        }
        out[c * area_of(o)] = value;
    }
}
