// The parts of deconvolution that do not ride on an FFT pass. Each is optional or
// runs once, so all are plain: one item to a voxel, or to a line.

// Turns an OTF into a Wiener filter's conjugate, rolled off by a Butterworth
// window if steepness is not 0. scale takes a frequency's index to units of the cutoff.
__kernel void wiener_filter(__global float2 *filter, __global const float2 *otf, int4 grid, int pitch, float alpha,
                            float steepness, float4 scale) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x > grid.x / 2) return;
    int i = (z * grid.y + y) * pitch + x;
    float2 o = otf[i];
    float gain = (1 + alpha) / (o.x * o.x + o.y * o.y + alpha);
    if (steepness > 0) {
        float fx = x * scale.x, fy = min(y, grid.y - y) * scale.y, fz = min(z, grid.z - z) * scale.z;
        float q = fx * fx + fy * fy + fz * fz, q2 = q * q, q4 = q2 * q2;
        gain /= sqrt(1 + steepness * q4 * q4 * q2);
    }
    filter[i] = o * gain;
}

__kernel void keep_where(__global float *out, __global const float *in, __global const float *mask, int count, float fill) {
    int i = get_global_id(0);
    if (i < count) out[i] = mask[i] != 0 ? in[i] : fill;
}

typedef struct {
    __global const float *now, *before;
    float momentum, least;
    int4 grid;
    float4 scale;
} Point;

INLINE float point_at(Point p, int i) { return fmax(p.now[i] + p.momentum * (p.now[i] - p.before[i]), p.least); }

// normal is the direction of the forward differences, shortened where they are tiny.
INLINE float4 normal(Point p, int x, int y, int z) {
    int area = p.grid.x * p.grid.y, i = z * area + y * p.grid.x + x;
    float4 ahead = (float4)(point_at(p, x + 1 < p.grid.x ? i + 1 : i), point_at(p, y + 1 < p.grid.y ? i + p.grid.x : i),
                            point_at(p, z + 1 < p.grid.z ? i + area : i), 0);
    float4 g = (ahead - point_at(p, i)) * p.scale;
    return g / sqrt(g.x * g.x + g.y * g.y + g.z * g.z + 1);
}

// Stores the total-variation factor, 1 / (1 - div(normal)), with the regulariser's
// strength and the voxel size in pull.
__kernel void smoothing(__global float *out, __global const float *now, __global const float *before, int4 grid,
                        float momentum, float least, float4 scale, float4 pull) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= grid.x) return;
    Point p = {now, before, momentum, least, grid, scale};
    float4 n = normal(p, x, y, z);
    if (x > 0) n.x -= normal(p, x - 1, y, z).x;
    if (y > 0) n.y -= normal(p, x, y - 1, z).y;
    if (z > 0) n.z -= normal(p, x, y, z - 1).z;
    out[(z * grid.y + y) * grid.x + x] = 1 / (1 - (pull.x * n.x + pull.y * n.y + pull.z * n.z));
}

// Sums the squares of an estimate and of its change along each line of a box. size
// and stride go across the lines (x), along them (y) and through the planes (z): a
// GPU takes columns, so that neighbouring items read together, and a CPU rows.
__kernel void line_squares(__global float *squares, __global float *changes, __global const float *now,
                           __global const float *before, int first, int4 size, int4 stride, float scale) {
    int line = get_global_id(0), z = get_global_id(1);
    if (line >= size.x) return;
    float square = 0, change = 0;
    for (int k = 0; k < size.y; k++) {
        int i = first + z * stride.z + line * stride.x + k * stride.y;
        float v = now[i] * scale, d = (now[i] - before[i]) * scale;
        square += v * v;
        change += d * d;
    }
    squares[z * size.x + line] = square;
    changes[z * size.x + line] = change;
}
