// Separable filters on a GPU, with the number of taps compiled in.
//
// An item makes RUN outputs along y or z in registers, loading each input once;
// neighbouring items take neighbouring x, so loads coalesce. With TAPS_X set, the
// results stay in local memory and are filtered along x too, so that three axes
// take two trips through device memory, or with TAPS_Z one. The weights are a by-value
// argument: they sit in constant memory, and cost no load. FILLS is set where the edge
// rule may ask for the fill value.

#define SPAN (RUN + TAPS - 1)

typedef struct {
    float of[MODE == MODE_WEIGH ? TAPS + TAPS_X + TAPS_Z : 1];
} weights_t;

// SLIDE sets out[0..count) to the windows of taps samples in READ(0), READ(1), ….
// The order of operations is the same for every output, so tiles change no bit.
#if MODE == MODE_WEIGH
#define SLIDE(out, count, READ, taps, first_weight)                                     \
    UNROLL for (int o = 0; o < count; o++) out[o] = 0;                                  \
    UNROLL for (int j = 0; j < count + taps - 1; j++) {                                 \
        acc_t v = READ(j);                                                              \
        UNROLL for (int o = 0; o < count; o++) if (j >= o && j - o < taps)              \
            out[o] = MULTIPLY_ADD(weights.of[first_weight + j - o], v, out[o]);         \
    }
#else
// Windows of 1, 2, 4, … samples are built by doubling. A sum adds those that make
// up taps in binary; a minimum or maximum needs only two, which overlap.
#define SLIDE(out, count, READ, taps, first_weight)                                     \
    acc_t v[count + taps - 1];                                                          \
    UNROLL for (int j = 0; j < count + taps - 1; j++) v[j] = READ(j);                   \
    UNROLL for (int level = 0; level < 8; level++) {                                    \
        const int width = 1 << level, done = taps & (width - 1);                        \
        UNROLL for (int o = 0; o < count; o++) {                                        \
            if (PICKS && taps >> level == 1) out[o] = COMBINE(v[o], v[o + done]);       \
            if (!PICKS && (taps & width)) out[o] = done ? out[o] + v[o + done] : v[o];  \
        }                                                                               \
        UNROLL for (int j = 0; j < count + taps - 1; j++)                               \
            if (j + 2 * width < count + taps) v[j] = COMBINE(v[j], v[j + width]);       \
    }
#endif

// find_rows applies the edge rule once for the whole group. Each entry is an offset
// in the input, or negative for the fill value.
INLINE void find_rows(__local int *rows, pass_t pass, int first) {
    for (int j = get_local_id(0); j < SPAN; j += GROUP)
        rows[j] = edge_index(pass.offset + first + j, pass.in_length, pass.edge) * (pass.inner / W);
    barrier(CLK_LOCAL_MEM_FENCE);
}

// SETTLE keeps NVIDIA's compiler from taking a pointer apart again, after which it would
// spend four instructions on each address, and not one.
#if NVIDIA
#define SETTLE(pointer) asm("" : "+l"(pointer))
#else
#define SETTLE(pointer)
#endif

#define READ_COLUMN(j) (FILLS && rows[j] < 0 ? (acc_t)(fill) : to_acc(in[(uint)rows[j]]))

// STORE_RUN stores READ(0), READ(1), … in up to RUN rows. A whole run needs no tests.
#define STORE_RUN(READ, rows_left, pitch)                                                          \
    if (rows_left >= RUN) {                                                                        \
        UNROLL for (uint o = 0; o < RUN; o++) out[o * pitch] = from_acc(divide(READ(o), divisor), &clipped); \
    } else {                                                                                       \
        UNROLL for (uint o = 0; o < RUN - 1; o++)                                                  \
            if (o < rows_left) out[o * pitch] = from_acc(divide(READ(o), divisor), &clipped);      \
    }

#if TAPS_X == 0

// Consecutive groups move along the axis, and find their halo in the cache.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void columns(__global const L(IN_T) *restrict in, __global L(OUT_T) *restrict out, weights_t weights, pass_t pass,
             ACC_T fill, float divisor, __global uint *counter) {
    __local int rows[SPAN] __attribute__((aligned(16)));
    int inner = pass.inner / W;
    uint id = get_group_id(0), runs = (pass.out_length + RUN - 1) / RUN, strips = (inner + GROUP - 1) / GROUP;
    int first = id % runs * RUN, x = id / runs % strips * GROUP + get_local_id(0), outer = id / runs / strips;
    find_rows(rows, pass, first);
    if (x >= inner) return;
    in += outer * pass.in_length * inner + x;
    out += (outer * pass.out_length + first) * inner + x;
    SETTLE(in);
    SETTLE(out);
    acc_t sums[RUN];
    SLIDE(sums, RUN, READ_COLUMN, TAPS, 0)
#define READ_SUM(o) sums[o]
    uint clipped = 0;
    STORE_RUN(READ_SUM, pass.out_length - first, inner)
    report_clipped(counter, clipped);
}

#else

// Along x, an item makes 8 outputs in every eighth row. Eight neighbouring items
// take different rows, which an odd number of 16-byte words apart share no bank.
#define PITCH (GROUP + 4)
#define QUADS ((8 + TAPS_X - 1 + 3) / 4)
#define READ_LINE(j) line[j]

typedef PASTE(ACC_T, 4) quad_t;

#define SLIDE_ROW(sums, from)                                                                             \
    acc_t line[4 * QUADS];                                                                                \
    UNROLL for (int q = 0; q < QUADS; q++) {                                                              \
        quad_t quad = (from)[q];                                                                          \
        line[4 * q] = quad.x, line[4 * q + 1] = quad.y, line[4 * q + 2] = quad.z, line[4 * q + 3] = quad.w; \
    }                                                                                                     \
    SLIDE(sums, 8, READ_LINE, TAPS_X, TAPS)

INLINE void store_eight(__local quad_t *to, const acc_t *sums) {
    to[0] = (quad_t)(sums[0], sums[1], sums[2], sums[3]);
    to[1] = (quad_t)(sums[4], sums[5], sums[6], sums[7]);
}

#if TAPS_Z == 0

// A group makes RUN rows of width outputs, from up to GROUP columns of input.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void planes(__global const IN_T *restrict in, __global OUT_T *restrict out, weights_t weights, pass_t pass, ACC_T fill,
            float divisor, __global uint *counter, pass_t pass_x, ACC_T fill_x, int width) {
    __local int rows[SPAN] __attribute__((aligned(16)));
    __local quad_t quads[RUN * PITCH / 4];
    __local ACC_T *tile = (__local ACC_T *)quads;
    uint id = get_group_id(0), runs = (pass.out_length + RUN - 1) / RUN, strips = (pass_x.out_length + width - 1) / width;
    int item = get_local_id(0), left = id % strips * width, first = id / strips % runs * RUN, z = id / strips / runs;
    width = min(width, pass_x.out_length - left);
    find_rows(rows, pass, first);

    if (item < width + TAPS_X - 1) {
        int x = edge_index(pass_x.offset + left + item, pass_x.in_length, pass_x.edge);
        in += z * pass.in_length * pass.inner + max(x, 0);
        SETTLE(in);
        acc_t column[RUN];
        SLIDE(column, RUN, READ_COLUMN, TAPS, 0)
        UNROLL for (int o = 0; o < RUN; o++) tile[o * PITCH + item] = FILLS && x < 0 ? fill_x : column[o];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    __local quad_t *mine = quads + item % 8 * (PITCH / 4) + item / 8 * 2;
    bool active = item / 8 * 8 < width;
    acc_t sums[RUN / 8][8];
    if (active) {
        UNROLL for (int r = 0; r < RUN / 8; r++) {
            SLIDE_ROW(sums[r], mine + r * 2 * PITCH)
        }
    }
    // Back through local memory, so that stores coalesce at any row length.
    barrier(CLK_LOCAL_MEM_FENCE);
    if (active) {
        UNROLL for (int r = 0; r < RUN / 8; r++) store_eight(mine + r * 2 * PITCH, sums[r]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (item >= width) return;
    out += (z * pass.out_length + first) * pass_x.out_length + left + item;
    SETTLE(out);
#define READ_TILE(o) tile[o * PITCH + item]
    uint clipped = 0;
    STORE_RUN(READ_TILE, pass.out_length - first, pass_x.out_length)
    report_clipped(counter, clipped);
}

#else

#define LOAD_PLANE(k)                                                                 \
    if (item < width + TAPS_X - 1) {                                                  \
        int z = edge_index(pass_z.offset + top + (k), pass_z.in_length, pass_z.edge); \
        __global const IN_T *plane = in + z * pass.in_length * pass.inner;            \
        SETTLE(plane);                                                                \
        UNROLL for (int j = 0; j < SPAN; j++) loaded[j] = plane[(uint)rows[j]];       \
    }

#if NVIDIA && IN_BITS < 32 && !PICKS
// NVIDIA's GPUs convert an int four times as fast as a narrower integer.
typedef int loaded_t;
INLINE float from_loaded(int v) {
    float converted;
    asm("cvt.rn.f32.s32 %0, %1;" : "=f"(converted) : "r"(v));
    return converted;
}
#else
typedef IN_T loaded_t;
#define from_loaded to_acc
#endif
#define READ_LOADED(j) from_loaded(loaded[j])

// Like planes, but a group goes on through depth planes, and its items keep the unfinished
// windows along z in registers. So a short filter takes one trip through device memory.
// The next plane loads while this one is filtered. No edge rule here asks for the fill value.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void blocks(__global const IN_T *restrict in, __global OUT_T *restrict out, weights_t weights, pass_t pass, ACC_T fill,
            float divisor, __global uint *counter, pass_t pass_x, ACC_T fill_x, int width, pass_t pass_z, int depth) {
    __local int rows[SPAN] __attribute__((aligned(16)));
    __local quad_t along_y[RUN * PITCH / 4], along_x[RUN * PITCH / 4];
    uint id = get_group_id(0), runs = (pass.out_length + RUN - 1) / RUN, strips = (pass_x.out_length + width - 1) / width;
    int item = get_local_id(0), left = id % strips * width, first = id / strips % runs * RUN, top = id / strips / runs * depth;
    int mine = item % 8 * (PITCH / 4) + item / 8 * 2, planes = min(depth, pass_z.out_length - top) + TAPS_Z - 1;
    width = min(width, pass_x.out_length - left);
    find_rows(rows, pass, first);
    in += edge_index(pass_x.offset + left + item, pass_x.in_length, pass_x.edge);
    out += (top * pass.out_length + first) * pass_x.out_length + left + item;

    loaded_t loaded[SPAN] = {0};
    acc_t windows[TAPS_Z][RUN] = {{0}};
    uint clipped = 0;
    LOAD_PLANE(0)
    NO_UNROLL for (int k = 0; k < planes; k++) {
        if (item < width + TAPS_X - 1) {
            acc_t column[RUN];
            SLIDE(column, RUN, READ_LOADED, TAPS, 0)
            UNROLL for (int o = 0; o < RUN; o++) ((__local ACC_T *)along_y)[o * PITCH + item] = column[o];
        }
        if (k + 1 < planes) LOAD_PLANE(k + 1)
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item / 8 * 8 < width) {
            UNROLL for (int r = 0; r < RUN / 8; r++) {
                acc_t sums[8];
                SLIDE_ROW(sums, along_y + mine + r * 2 * PITCH)
                store_eight(along_x + mine + r * 2 * PITCH, sums);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < width) {
            UNROLL for (int o = 0; o < RUN; o++) {
                acc_t v = ((__local ACC_T *)along_x)[o * PITCH + item];
                UNROLL for (int tap = TAPS_Z - 1; tap > 0; tap--) {
                    windows[tap][o] = windows[tap - 1][o];
                    ACCUMULATE(windows[tap][o], v, weights.of[TAPS + TAPS_X + tap]);
                }
#if MODE == MODE_WEIGH
                v *= weights.of[TAPS + TAPS_X];
#endif
                windows[0][o] = v;
            }
            if (k >= TAPS_Z - 1) {
                SETTLE(out);
#define READ_WINDOW(o) windows[TAPS_Z - 1][o]
                STORE_RUN(READ_WINDOW, pass.out_length - first, pass_x.out_length)
                out += pass.out_length * pass_x.out_length;
            }
        }
    }
    report_clipped(counter, clipped);
}

#endif
#endif
