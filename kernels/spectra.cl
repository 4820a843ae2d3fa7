// Work on whole spectra. An item makes one sample, and neighbouring items neighbouring
// samples, so these run at the speed of memory.

INLINE int4 place_of(int index, int4 size) { return (int4)(index % size.x, index / size.x % size.y, index / size.x / size.y, 0); }

// centred_magnitude moves frequency 0 to size/2 along the axes that are 1 in `chosen`.
// A frequency that a half spectrum lacks has the magnitude of its negative.
__kernel void centred_magnitude(__global float *dst, __global const float2 *src, int4 size, int4 stored, int4 chosen) {
    const int index = get_global_id(0);
    if (index >= size.x * size.y * size.z) return;
    int4 k = place_of(index, size) - chosen * (size / 2);
    k += k < 0 ? size : (int4)0;
    if (k.x >= stored.x || k.y >= stored.y || k.z >= stored.z) k = chosen != 0 & k != 0 ? size - k : k;
    const float2 v = src[(k.z * stored.y + k.y) * stored.x + k.x];
    dst[index] = hypot(v.x, v.y);
}

// taper makes (src - mean) times a weight for each x, then each y, then each z.
__kernel void taper(__global float *dst, __global const float *src, __global const float *weights, int4 size, float mean) {
    const int index = get_global_id(0);
    if (index >= size.x * size.y * size.z) return;
    const int4 p = place_of(index, size);
    dst[index] = (src[index] - mean) * weights[p.x] * (weights[size.x + p.y] * weights[size.x + size.y + p.z]);
}

// In the kernels below an item walks down one column (z, x), and leaves its result in
// an array [z][x] that is small enough for the host to finish.
#define FIND_COLUMN                          \
    const int column = get_global_id(0);     \
    if (column >= size.x * size.z) return;   \
    const int top = column / size.x * size.y * size.x + column % size.x

// cross_power multiplies a by the conjugate of b, and sums the magnitudes.
__kernel void cross_power(__global float *sums, __global float2 *a, __global const float2 *b, int4 size) {
    FIND_COLUMN;
    float sum = 0;
    for (int y = 0, i = top; y < size.y; y++, i += size.x) {
        const float2 p = a[i], q = b[i], product = (float2)(p.x * q.x + p.y * q.y, p.y * q.x - p.x * q.y);
        a[i] = product;
        sum += sqrt(product.x * product.x + product.y * product.y);
    }
    sums[column] = sum;
}

// whiten divides each sample by its magnitude plus a floor, and sums the new magnitudes.
__kernel void whiten(__global float *sums, __global float2 *a, int4 size, float least) {
    FIND_COLUMN;
    float sum = 0;
    for (int y = 0, i = top; y < size.y; y++, i += size.x) {
        const float magnitude = sqrt(a[i].x * a[i].x + a[i].y * a[i].y), weight = 1 / (magnitude + least);
        a[i] *= weight;
        sum += magnitude * weight;
    }
    sums[column] = sum;
}

// column_peak finds the first largest voxel of each column, and its y.
__kernel void column_peak(__global float *values, __global int *places, __global const float *image, int4 size) {
    FIND_COLUMN;
    float best = image[top];
    int place = 0;
    for (int y = 1; y < size.y; y++) {
        const float v = image[top + y * size.x];
        if (v > best) best = v, place = y;
    }
    values[column] = best, places[column] = place;
}

// weigh_columns makes [z][count][x] from [z][y][x] and count rows of size.y weights.
__kernel void weigh_columns(__global float2 *dst, __global const float2 *src, __global const float2 *weights, int4 size, int count) {
    FIND_COLUMN;
    const int row = get_global_id(1);
    float2 sum = 0;
    for (int y = 0; y < size.y; y++) {
        const float2 v = src[top + y * size.x], w = weights[row * size.y + y];
        sum += (float2)(v.x * w.x - v.y * w.y, v.x * w.y + v.y * w.x);
    }
    dst[(column / size.x * count + row) * size.x + column % size.x] = sum;
}
