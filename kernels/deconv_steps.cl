// The pointwise parts of a Richardson-Lucy iteration. STEP picks one, which is
// compiled into an x pass of the FFT, between the inverse transform of a row and
// its next forward transform. So neither the blurred estimate, nor the ratio, nor
// the correction ever goes to memory.
//
// x, y and z are positions on the padded grid.

#define START 0
#define RATIO 1
#define UPDATE 2
#define EXTRAPOLATE 3
#define WEIGH 4

// at_least keeps a NaN, unlike fmax, so that an overflow shows in the result.
INLINE float at_least(float v, float least) { return v < least ? least : v; }

INLINE bool inside(int x, int y, int z, int4 first, int4 size) {
    return ((uint)(x - first.x) < (uint)size.x) & ((uint)(y - first.y) < (uint)size.y) & ((uint)(z - first.z) < (uint)size.z);
}

INLINE int index_of(int x, int y, int z, int4 size) { return (z * size.y + y) * size.x + x; }

// mirrored reflects once at each end of [0, n), and repeats sample 0 beyond that.
INLINE int mirrored(int i, int n) { return max(n - 1 - (int)abs(n - 1 - (int)abs(i)), 0); }

INLINE int data_index(int x, int y, int z, int4 origin, int4 size) {
    return index_of(mirrored(x - origin.x, size.x), mirrored(y - origin.y, size.y), mirrored(z - origin.z, size.z), size);
}

INLINE float extrapolated(float now, float before, float momentum, float least) {
    return at_least(now + momentum * (now - before), least);
}

#if STEP == START

// Stores the first estimate: the data, or level if there are none.
#define STEP_PARAMS \
    __global float *estimate, __global const float *data, int4 grid, int4 origin, int4 size, int4 first, \
        int4 unknowns, float level, float least
#define STEP_ARGS estimate, data, grid, origin, size, first, unknowns, level, least
typedef float StepInput;

INLINE StepInput step_load(int x, int y, int z, STEP_PARAMS) { return data ? data[data_index(x, y, z, origin, size)] : level; }

INLINE float step_apply(float v, StepInput in, int x, int y, int z, STEP_PARAMS) {
    v = inside(x, y, z, first, unknowns) ? at_least(in < INFINITY ? in : level, least) : 0;
    estimate[index_of(x, y, z, grid)] = v;
    return v;
}

#elif STEP == RATIO

// Divides the data by the blurred estimate. A ratio of 1 says nothing either way,
// so it stands for a voxel that is saturated or empty.
#define STEP_PARAMS \
    __global const float *data, int4 origin, int4 size, int4 first, int4 observed, float background, float eps, \
        float outside, float saturated, float empty
#define STEP_ARGS data, origin, size, first, observed, background, eps, outside, saturated, empty
typedef float StepInput;

INLINE StepInput step_load(int x, int y, int z, STEP_PARAMS) { return data[data_index(x, y, z, origin, size)]; }

INLINE float step_apply(float v, StepInput in, int x, int y, int z, STEP_PARAMS) {
    float ratio = at_least(in, 0) / at_least(v + background, eps);
    ratio = (in >= saturated) | (in == empty) ? 1 : ratio;
    return inside(x, y, z, first, observed) ? ratio : outside;
}

#elif STEP == UPDATE

// Applies the correction v, and returns the point at which the next step is taken.
// This step's own point is recomputed from the last two estimates, which saves
// writing and reading it. next may be now or before, and change may be smoothing.
//
// Away from the borders the weights do not vary, so their table leaves out skip
// equal layers after layer cut, and stays in the cache.
#define STEP_PARAMS \
    __global float *next, __global const float *now, __global const float *before, __global float *change, \
        __global const float *smoothing, __global const float *weights, int4 grid, int4 cut, int4 skip, \
        int4 first, int4 unknowns, float momentum, float next_momentum, float least, float lowest, float unseen
#define STEP_ARGS \
    next, now, before, change, smoothing, weights, grid, cut, skip, first, unknowns, momentum, next_momentum, least, lowest, unseen
typedef struct { float now, before, weight, smoothing; } StepInput;

INLINE int folded(int i, int cut, int skip) { return max(min(i, cut), i - skip); }

INLINE StepInput step_load(int x, int y, int z, STEP_PARAMS) {
    int i = index_of(x, y, z, grid);
    StepInput in = {now[i], 0, 1, 1};
    if (before) in.before = before[i];
    if (weights) in.weight = weights[index_of(folded(x, cut.x, skip.x), folded(y, cut.y, skip.y), folded(z, cut.z, skip.z), grid - skip)];
    if (smoothing) in.smoothing = smoothing[i];
    return in;
}

INLINE float step_apply(float v, StepInput in, int x, int y, int z, STEP_PARAMS) {
    int i = index_of(x, y, z, grid);
    bool unknown = inside(x, y, z, first, unknowns);
    float point = extrapolated(in.now, in.before, momentum, least);
    v = in.weight == 0 ? unseen : at_least(point * v * in.weight * in.smoothing, lowest);
    next[i] = unknown ? v : 0;
    if (change) change[i] = unknown ? v - point : 0;
    return unknown ? extrapolated(v, in.now, next_momentum, least) : 0;
}

#elif STEP == EXTRAPOLATE

// Returns the next point, where its momentum is not known until all voxels are updated.
#define STEP_PARAMS \
    __global const float *now, __global const float *before, int4 grid, int4 first, int4 unknowns, float momentum, float least
#define STEP_ARGS now, before, grid, first, unknowns, momentum, least
typedef struct { float now, before; } StepInput;

INLINE StepInput step_load(int x, int y, int z, STEP_PARAMS) {
    int i = index_of(x, y, z, grid);
    StepInput in = {now[i], before[i]};
    return in;
}

INLINE float step_apply(float v, StepInput in, int x, int y, int z, STEP_PARAMS) {
    return inside(x, y, z, first, unknowns) ? extrapolated(in.now, in.before, momentum, least) : 0;
}

#elif STEP == WEIGH

// Gives ones, or turns their adjoint into Bertero's weights.
#define STEP_PARAMS int ones, float least_seen
#define STEP_ARGS ones, least_seen
typedef float StepInput;

INLINE StepInput step_load(int x, int y, int z, STEP_PARAMS) { return 0; }

INLINE float step_apply(float v, StepInput in, int x, int y, int z, STEP_PARAMS) { return ones ? 1 : v > least_seen ? 1 / v : 0; }

#endif

#ifdef ALONE

// Runs the step as a pass of its own, on voxels that fill a box of the grid.
__kernel void apply_step(__global float *voxels, int4 corner, int4 box, STEP_PARAMS) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= box.x) return;
    int i = index_of(x, y, z, box);
    x += corner.x, y += corner.y, z += corner.z;
    voxels[i] = step_apply(voxels[i], step_load(x, y, z, STEP_ARGS), x, y, z, STEP_ARGS);
}

#endif
