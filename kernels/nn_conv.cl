// The convolution layer of a neural network, with its bias and activation.
//
// An item makes ROWS rows of BLOCK output channels in registers: one voxel of each
// row on a GPU, where neighbouring items take neighbouring x, and one vector on a
// CPU. It walks the kernel in patches of TAPS_Y by TAPS_X taps. Each sample that
// it loads serves BLOCK channels and up to TAPS_Y rows, and each weight serves ROWS
// rows, so nearly every instruction is a multiply-add. Items share samples through
// the cache, so any stride, dilation and width works. On a GPU they share weights
// through local memory, from which the stream of samples cannot evict them.
//
// Dimension 1 counts the blocks of output channels. A block's weights are BLOCK
// biases, then [patch][input channel][TAPS_X][TAPS_Y][BLOCK].

// Output j of count lies at to + j*step in the output's box. Its tap k of size
// reads from + j*stride + k*dilation in the input's, and 0 outside that.
typedef struct {
    Layout in, out;
    Int3 count, size, stride, dilation, from, to, step;
    int inputs, outputs; // channels in a group
    int weights;         // where the first block starts
} Pass;

// With several taps in a patch, stride and dilation are 1 along y, and dilation
// is 1 along x.
#define STRIDE_Y (TAPS_Y > 1 ? 1 : p->stride.y)
#define LOADS (ROWS + TAPS_Y - 1)
#define PATCH (TAPS_X * TAPS_Y * BLOCK)
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

INLINE bool below(int i, int n) { return (uint)i < (uint)n; }

#if GPU

#define LANES 1
typedef float Lanes;

// CHUNK input channels have their weights in local memory at a time.
#define CHUNK (288 / (TAPS_X * TAPS_Y))

// add_patch adds one patch of some input channels. Its first sample is at (y, x).
INLINE void add_patch(float sums[BLOCK][ROWS], __global const float *in, __local const float *w,
                      int inputs, int y, int x, const Pass *p) {
    int width = p->in.size.x, height = p->in.size.y;
    in += (long)y * width + x;
    ROLLED for (int i = 0; i < inputs; i++, in += width * height)
        UNROLL for (int k = 0; k < TAPS_X; k++) {
            float column[LOADS];
            UNROLL for (int r = 0; r < LOADS; r++)
                column[r] = below(x + k, width) && below(y + r * STRIDE_Y, height) ? in[r * STRIDE_Y * width + k] : 0;
            UNROLL for (int t = 0; t < TAPS_Y; t++, w += BLOCK) {
#if BLOCK % 4 == 0
                UNROLL for (int c = 0; c < BLOCK; c += 4) {
                    float4 four = *(__local const float4 *)(w + c);
                    float weights[4] = {four.x, four.y, four.z, four.w};
                    UNROLL for (int j = 0; j < 4; j++)
                        UNROLL for (int r = 0; r < ROWS; r++) sums[c + j][r] += column[r + t] * weights[j];
                }
#else
                UNROLL for (int c = 0; c < BLOCK; c++)
                    UNROLL for (int r = 0; r < ROWS; r++) sums[c][r] += column[r + t] * w[c];
#endif
            }
        }
}

INLINE void store(__global float *out, float sums[BLOCK][ROWS], int channels, int rows, int columns, const Pass *p, Activation act) {
    long area = p->out.size.y * p->out.size.x;
    int pitch = p->step.y * p->out.size.x;
    float slope = act.kind == ACT_LEAKY ? act.a : 1;
    float least = act.kind == ACT_CLIP ? act.a : -INFINITY, most = act.kind == ACT_CLIP ? act.b : INFINITY;
    UNROLL for (int c = 0; c < BLOCK; c++)
        UNROLL for (int r = 0; r < ROWS; r++) {
            float v = activate(activate(sums[c][r], ACT_LEAKY, slope, 0), ACT_CLIP, least, most);
            if (c < channels && r < rows) out[c * area + r * pitch] = v;
        }
    // The other functions are too long to repeat for every register.
    if (act.kind >= ACT_ELU)
        ROLLED for (int c = 0; c < channels; c++, out += area)
            ROLLED for (int r = 0; r < rows; r++) out[r * pitch] = activate(out[r * pitch], act.kind, act.a, act.b);
}

#else

#define LANES VW
typedef V(float) Lanes;

// add_patch adds one patch of every input channel. Its first sample is at (y, x).
INLINE void add_patch(Lanes sums[BLOCK][ROWS], __global const float *in, long plane,
                      __global const float *w, int y, int x, const Pass *p) {
    int width = p->in.size.x, height = p->in.size.y;
    const int counting[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    V(int) xs = x + VLOAD(counting);
    // A whole vector may be read across the end of a row, and masked, but not across
    // an end of the buffer.
    long start = plane + (long)y * width + x, span = (long)(LOADS - 1) * STRIDE_Y * width + TAPS_X + VW;
    long last = p->stride.x == 1 ? plane_at(p->in, p->in.size.z, 0) - span : -1;
    for (int i = 0; i < p->inputs; i++, start += width * height)
        ROLLED for (int k = 0; k < TAPS_X; k++) {
            Lanes column[LOADS];
            if (start >= 0 && start <= last) {
                V(int) inside = AS(V(uint))(xs + k) < (uint)width;
                UNROLL for (int r = 0; r < LOADS; r++) {
                    V(int) bits = AS(V(int))(VLOAD(in + start + r * STRIDE_Y * width + k));
                    column[r] = AS(V(float))(bits & inside & -(int)below(y + r * STRIDE_Y, height));
                }
            } else {
                float gathered[LOADS][VW];
                ROLLED for (int r = 0; r < LOADS; r++)
                    ROLLED for (int lane = 0, dx = k; lane < VW; lane++, dx += p->stride.x) {
                        bool inside = below(x + dx, width) && below(y + r * STRIDE_Y, height);
                        gathered[r][lane] = inside ? in[start + r * STRIDE_Y * width + dx] : 0;
                    }
                UNROLL for (int r = 0; r < LOADS; r++) column[r] = VLOAD(gathered[r]);
            }
            UNROLL for (int t = 0; t < TAPS_Y; t++, w += BLOCK)
                UNROLL for (int c = 0; c < BLOCK; c++)
                    UNROLL for (int r = 0; r < ROWS; r++) sums[c][r] += column[r + t] * w[c];
        }
}

INLINE void store(__global float *out, Lanes sums[BLOCK][ROWS], int channels, int rows, int columns, const Pass *p, Activation act) {
    // A copy can be indexed in a loop, which leaves the sums themselves in registers.
    Lanes results[BLOCK][ROWS];
    UNROLL for (int c = 0; c < BLOCK; c++)
        UNROLL for (int r = 0; r < ROWS; r++) results[c][r] = sums[c][r];
    ROLLED for (int c = 0; c < channels; c++, out += p->out.size.y * p->out.size.x)
        ROLLED for (int r = 0; r < rows; r++) {
            Lanes v = activate_v(results[c][r], act.kind, act.a, act.b);
            __global float *row = out + r * p->step.y * p->out.size.x;
            if (p->step.x == 1 && columns == VW) {
                VSTORE(v, row);
                continue;
            }
            float lanes[VW];
            VSTORE(v, lanes);
            ROLLED for (int lane = 0; lane < columns; lane++) row[lane * p->step.x] = lanes[lane];
        }
}

#endif

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void convolve(__global const float *restrict in, __global float *restrict out, __global const float *restrict w,
              Pass p, Activation act) {
    uint item = get_global_id(0), across = (p.count.x + LANES - 1) / LANES, down = (p.count.y + ROWS - 1) / ROWS;
    int x = item % across * LANES, y = item / across % down * ROWS, z = item / across / down;
    int block = get_global_id(1), blocks = (p.outputs + BLOCK - 1) / BLOCK;
    int group = block / blocks, first = block % blocks * BLOCK;
    int patches_y = p.size.y / TAPS_Y, patches_x = p.size.x / TAPS_X, patches = p.size.z * patches_y * patches_x;
    w += p.weights + block * (BLOCK + patches * p.inputs * PATCH);

    Lanes sums[BLOCK][ROWS];
    UNROLL for (int c = 0; c < BLOCK; c++)
        UNROLL for (int r = 0; r < ROWS; r++) sums[c][r] = w[c];
    w += BLOCK;
#if GPU
    __local float staged[CHUNK * PATCH] __attribute__((aligned(16)));
#endif
    // One loop takes the patches, and on a GPU the chunks of each.
    ROLLED for (int kz = 0, ky = 0, kx = 0, input = 0; patches > 0 && kz < p.size.z;) {
        int iz = p.from.z + z * p.stride.z + kz * p.dilation.z;
        int iy = p.from.y + y * p.stride.y + ky * p.dilation.y, ix = p.from.x + x * p.stride.x + kx * p.dilation.x;
        bool inside = z < p.count.z && below(iz, p.in.size.z);
        long plane = plane_at(p.in, iz, group * p.inputs + input);
#if GPU
        int inputs = min(CHUNK, p.inputs - input);
        for (int i = get_local_id(0); i < inputs * PATCH; i += GROUP) staged[i] = w[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (inside) add_patch(sums, in + plane, staged, inputs, iy, ix, &p);
        barrier(CLK_LOCAL_MEM_FENCE);
#else
        int inputs = p.inputs;
        if (inside) add_patch(sums, in, plane, w, iy, ix, &p);
#endif
        w += inputs * PATCH, input += inputs;
        if (input == p.inputs) input = 0, kx += TAPS_X;
        if (kx == p.size.x) kx = 0, ky += TAPS_Y;
        if (ky == p.size.y) ky = 0, kz++;
    }

    if (z >= p.count.z) return;
    out += plane_at(p.out, p.to.z + z * p.step.z, group * p.outputs + first);
    out += (p.to.y + y * p.step.y) * p.out.size.x + p.to.x + x * p.step.x;
    store(out, sums, min(BLOCK, p.outputs - first), min(ROWS, p.count.y - y), min(LANES, p.count.x - x), &p, act);
}
