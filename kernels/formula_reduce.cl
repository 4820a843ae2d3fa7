// Folds the finite values of several expressions into a record for each group,
// which the host adds up. No value is ever stored.
//
// On a GPU the items stride through the tile's chunks together, and a group merges
// its items in local memory. On a CPU each item takes one stretch, with a sum for
// each lane so that the additions vectorise.

#define SUMS (GROUP > 1 ? 1 : VW)

typedef struct {
    wide sum;
    float least, most;
    long count;
} Record;

typedef struct {
    wide sum[SUMS];
    floats least, most;
    ints count;
} Running;

INLINE void take(Running *t, floats value, ints wanted) {
    ints finite = wanted & (fabs(value) < INFINITY);
    t->count -= finite;
    t->least = select(t->least, value, finite & (value < t->least));
    t->most = select(t->most, value, finite & (value > t->most));
    float each[VW];
    VSTORE(select((floats)0, value, finite), each);
#pragma unroll
    for (int lane = 0; lane < VW; lane++) t->sum[lane % SUMS] = wide_add(t->sum[lane % SUMS], WIDEN(each[lane]));
}

INLINE Record merge(Record a, Record b) {
    Record r = {wide_add(a.sum, b.sum), fmin(a.least, b.least), fmax(a.most, b.most), a.count + b.count};
    return r;
}

INLINE Record record_of(const Running *t) {
    float least[VW], most[VW];
    int count[VW];
    VSTORE(t->least, least);
    VSTORE(t->most, most);
    VSTORE(t->count, count);
    Record r = {(wide)0, INFINITY, -INFINITY, 0};
#pragma unroll
    for (int lane = 0; lane < VW; lane++) {
        Record own = {lane < SUMS ? t->sum[lane % SUMS] : (wide)0, least[lane], most[lane], count[lane]};
        r = merge(r, own);
    }
    return r;
}

#define EACH_RESULT _Pragma("unroll") for (int i = 0; i < RESULTS; i++)

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void totals(PARAMETERS, Numbers numbers, __global Record *restrict records) {
    Running running[RESULTS];
    floats values[RESULTS];
    EACH_RESULT {
        Running none = {{(wide)0}, (floats)INFINITY, (floats)(-INFINITY), (ints)0};
        running[i] = none;
    }
    int chunks = voxels(size) / VW, tail = voxels(size) % VW, item = get_global_id(0), items = get_global_size(0);
#if GROUP > 1
    int first = item, end = chunks, step = items;
#else
    int share = (chunks + items - 1) / items, first = item * share, end = min(first + share, chunks), step = 1;
#endif
#if UNROLL > 1
#pragma unroll 4
#endif
    for (int c = first; c < end; c += step) {
        evaluate_chunk(ARGUMENTS, &numbers, c * VW, true, values);
        EACH_RESULT take(&running[i], values[i], (ints)(-1));
    }
    if (item == 0 && tail) {
        evaluate_chunk(ARGUMENTS, &numbers, chunks * VW, false, values);
        EACH_RESULT take(&running[i], values[i], lane_numbers() < tail);
    }

    Record own[RESULTS];
    EACH_RESULT own[i] = record_of(&running[i]);
#if GROUP > 1
    __local Record shared[GROUP];
    int me = get_local_id(0);
    for (int i = 0; i < RESULTS; i++) {
        shared[me] = own[i];
        for (int span = GROUP / 2; span > 0; span /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (me < span) shared[me] = merge(shared[me], shared[me + span]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me == 0) records[get_group_id(0) * RESULTS + i] = shared[0];
    }
#else
    EACH_RESULT records[item * RESULTS + i] = own[i];
#endif
}
