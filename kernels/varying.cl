// Spatially varying convolution: two steps for the row pass of the FFT (see fft_tiles.cl),
// and two kernels in which an item makes one voxel.
//
// In the steps, grid voxel p is the tile's voxel p + origin. Its weight is the product of
// one from each axis, which start at `starts` in the table.

#if defined(LOAD_WEIGHTED) || defined(ADD_WEIGHTED)

#define STEP_PARAMS __global float *tile, int4 size, int4 origin, __global const float *weights, int4 starts
#define STEP_ARGS tile, size, origin, weights, starts
typedef struct { float voxel, along_x; } StepInput;

INLINE bool is_inside(int x, int y, int z, STEP_PARAMS) {
    return (uint)(x + origin.x) < size.x & (uint)(y + origin.y) < size.y & (uint)(z + origin.z) < size.z;
}

INLINE int index_of(int x, int y, int z, STEP_PARAMS) { return ((z + origin.z) * size.y + y + origin.y) * size.x + x + origin.x; }

INLINE StepInput step_load(int x, int y, int z, STEP_PARAMS) {
    return (StepInput){is_inside(x, y, z, STEP_ARGS) ? tile[index_of(x, y, z, STEP_ARGS)] : 0, weights[starts.x + x]};
}

INLINE float step_apply(float v, StepInput in, int x, int y, int z, STEP_PARAMS) {
    const float weight = in.along_x * (weights[starts.y + y] * weights[starts.z + z]);
#ifdef LOAD_WEIGHTED
    return in.voxel * weight;
#else
    if (is_inside(x, y, z, STEP_ARGS)) tile[index_of(x, y, z, STEP_ARGS)] = in.voxel + v * weight;
    return v;
#endif
}

#else

__kernel void clear(__global float *dst, int count) {
    if (get_global_id(0) < count) dst[get_global_id(0)] = 0;
}

// fold adds up the voxels that an edge rule copies from each voxel of dst. For index i along
// an axis, their indexes are lists[lists[start + i]] up to lists[lists[start + i + 1]].
__kernel void fold(__global float *dst, __global const float *src, int4 size, int4 src_size, __global const int *lists, int4 starts) {
    const int index = get_global_id(0);
    if (index >= size.x * size.y * size.z) return;
    __global const int *x = lists + starts.x + index % size.x, *y = lists + starts.y + index / size.x % size.y;
    __global const int *z = lists + starts.z + index / size.x / size.y;
    float sum = 0;
    for (int k = z[0]; k < z[1]; k++)
        for (int j = y[0]; j < y[1]; j++) {
            float row = 0;
            for (int i = x[0]; i < x[1]; i++) row += src[(lists[k] * src_size.y + lists[j]) * src_size.x + lists[i]];
            sum += row;
        }
    dst[index] = sum;
}

#endif
