// Folds a tile into a few records, which the host adds up: the sum, least and
// greatest of its finite samples, and the count and first index of the others.
// With PAIR, the same for the products or squared differences of two tiles.
//
// Samples are loaded CHUNK at a time, as one vector. On a GPU the items stride
// through the tile together, with AHEAD loads in flight each, and a group merges its
// items in local memory. On a CPU each item takes one stretch, with LANES independent sums.

typedef struct {
    wide sum, least, most;
    int skipped, first_skipped;
} record;

#if IN_IS_COMPLEX
#define PARTS 2
#else
#define PARTS 1
#endif

typedef PASTE(IN_T, LOADED) in_vector;
typedef union {
    in_vector all;
    IN_T each[LOADED];
} in_chunk;
#define CHUNK (LOADED / PARTS)

#if !PAIR
#define OTHER_T IN_T
#define OTHER_IS_INT 1
#endif
typedef PASTE(OTHER_T, LOADED) other_vector;
typedef union {
    other_vector all;
    OTHER_T each[LOADED];
} other_chunk;

// What is added up: squared differences, or products about two centres.
typedef struct {
    wide centre, other_centre;
    int differences;
} terms;

typedef struct {
    wide sum[LANES];
#if PAIR
    wide most[LANES];
#else
    IN_T least[LANES], most[LANES];
#endif
    int skipped[LANES], first_skipped[LANES];
} totals;

#if !IN_IS_INT
#define IN_MIN (-INFINITY)
#define IN_MAX INFINITY
#endif

// A complex sample counts as its real part, or as NaN if the other part is not finite.
#if IN_IS_COMPLEX
#define SAMPLE(p, i) ((p)[2 * (size_t)(i)] + 0 * (p)[2 * (size_t)(i) + 1])
#else
#define SAMPLE(p, i) (p)[i]
#endif

INLINE void take(totals *t, int lane, int index, IN_T a, OTHER_T b, terms of) {
    bool finite = true;
#if !IN_IS_INT
    finite = fabs(a) < INFINITY;
#endif
#if !OTHER_IS_INT
    finite &= fabs(b) < INFINITY;
#endif
    t->skipped[lane] += !finite;
    t->first_skipped[lane] = min(t->first_skipped[lane], finite ? INT_MAX : index);
#if PAIR
    wide p = wide_sub(WIDEN(a), of.differences ? WIDEN(b) : of.centre);
    wide q = of.differences ? p : wide_sub(WIDEN(b), of.other_centre);
#ifdef LIFT // keeps tiny products within a float's range
    p *= LIFT, q *= LIFT;
#endif
    wide term = finite ? wide_mul(p, q) : (wide)0;
    t->sum[lane] = wide_add(t->sum[lane], term);
    t->most[lane] = wide_max(term, t->most[lane]);
#else
    IN_T term = finite ? a : 0;
    t->sum[lane] = wide_add(t->sum[lane], WIDEN(term));
    t->least[lane] = finite & a < t->least[lane] ? a : t->least[lane];
    t->most[lane] = finite & a > t->most[lane] ? a : t->most[lane];
#endif
}

// take_quickly takes a whole chunk, if it can without a test for each sample.
INLINE bool take_quickly(totals *t, in_chunk a) {
#if PAIR || IN_IS_COMPLEX || LANES > 1 || IN_IS_INT && IN_BITS > 16
    return false;
#elif IN_IS_INT
    int sum = 0, least = t->least[0], most = t->most[0];
#pragma unroll
    for (int k = 0; k < CHUNK; k++) sum += a.each[k], least = min(least, (int)a.each[k]), most = max(most, (int)a.each[k]);
    t->sum[0] = wide_add(t->sum[0], WIDEN(sum)), t->least[0] = least, t->most[0] = most;
    return true;
#else
    IN_T zero = 0;
#pragma unroll
    for (int k = 0; k < CHUNK; k++) zero += 0 * a.each[k];
    if (zero != 0) return false;
#pragma unroll
    for (int k = 0; k < CHUNK; k++) {
        t->sum[0] = wide_add(t->sum[0], WIDEN(a.each[k]));
        t->least[0] = fmin(t->least[0], a.each[k]), t->most[0] = fmax(t->most[0], a.each[k]);
    }
    return true;
#endif
}

INLINE record lane_record(totals *t, int lane) {
#if PAIR
    record r = {t->sum[lane], (wide)0, t->most[lane], t->skipped[lane], t->first_skipped[lane]};
#else
    record r = {t->sum[lane], WIDEN(t->least[lane]), WIDEN(t->most[lane]), t->skipped[lane], t->first_skipped[lane]};
#endif
    return r;
}

INLINE record merge(record a, record b) {
    record r = {wide_add(a.sum, b.sum), wide_min(a.least, b.least), wide_max(a.most, b.most),
                a.skipped + b.skipped, min(a.first_skipped, b.first_skipped)};
    return r;
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void reduce(__global const IN_T *restrict in, __global const OTHER_T *restrict other, int count,
            wide centre, wide other_centre, int differences, __global record *restrict records) {
    terms of = {centre, other_centre, differences};
    totals t;
    for (int lane = 0; lane < LANES; lane++) {
        t.sum[lane] = (wide)0;
#if PAIR
        t.most[lane] = (wide)0;
#else
        t.least[lane] = IN_MAX;
        t.most[lane] = IN_MIN;
#endif
        t.skipped[lane] = 0;
        t.first_skipped[lane] = INT_MAX;
    }

    int chunks = count / CHUNK, item = get_global_id(0), items = get_global_size(0);
#if GROUP > 1
    int first = item, end = chunks, step = items;
#else
    int share = (chunks + items - 1) / items, first = item * share, end = min(first + share, chunks), step = 1;
#endif
    for (int c = first; c < end; c += AHEAD * step) {
        in_chunk a[AHEAD];
        other_chunk b[AHEAD];
#pragma unroll
        for (int j = 0; j < AHEAD; j++) {
            int at = j == 0 || c + j * step < end ? c + j * step : c;
            a[j].all = ((__global const in_vector *)in)[at];
            b[j].all = PAIR ? ((__global const other_vector *)other)[at] : (other_vector)0;
        }
#pragma unroll
        for (int j = 0; j < AHEAD; j++) {
            if (j > 0 && c + j * step >= end) break;
            if (take_quickly(&t, a[j])) continue;
#pragma unroll
            for (int k = 0; k < CHUNK; k++) take(&t, k % LANES, (c + j * step) * CHUNK + k, SAMPLE(a[j].each, k), b[j].each[k], of);
        }
    }
    for (int i = chunks * CHUNK + item; i < count; i += items) take(&t, 0, i, SAMPLE(in, i), PAIR ? other[i] : 0, of);

    record r = lane_record(&t, 0);
#pragma unroll
    for (int lane = 1; lane < LANES; lane++) r = merge(r, lane_record(&t, lane));
#if GROUP > 1
    __local record shared[GROUP];
    int me = get_local_id(0);
    shared[me] = r;
    for (int span = GROUP / 2; span > 0; span /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < span) shared[me] = merge(shared[me], shared[me + span]);
    }
    if (me == 0) records[get_group_id(0)] = shared[0];
#else
    records[item] = r;
#endif
}
