// Folds the finite values of several expressions into a record for each group,
// which the host adds up. No value is ever stored.
//
// On a GPU the items stride through the tile's chunks together, and a group merges
// its items in local memory. On a CPU each item takes one stretch, with a sum for
// each lane so that the additions vectorise.

typedef struct {
    wide sum;
    float least, most;
    long count;
} Record;

INLINE Record merge(Record a, Record b) {
    Record r = {wide_add(a.sum, b.sum), fmin(a.least, b.least), fmax(a.most, b.most), a.count + b.count};
    return r;
}

#define LANES (GROUP > 1 ? 1 : VW)
#define EACH_LANE(end) _Pragma("unroll") for (int lane = 0; lane < (end); lane++)

typedef struct {
    wide sum[LANES];
    float least[LANES], most[LANES];
    int count[LANES];
} Running;

INLINE void start(Running *t) {
    EACH_LANE(LANES) {
        t->sum[lane] = (wide)0;
        t->least[lane] = INFINITY;
        t->most[lane] = -INFINITY;
        t->count[lane] = 0;
    }
}

INLINE void take(Running *t, floats value) {
    float each[VW];
#if GROUP > 1
    VSTORE(value, each);
    EACH_LANE(VW) {
        if (!(fabs(each[lane]) < INFINITY)) continue;
        t->sum[0] = wide_add(t->sum[0], WIDEN(each[lane]));
        t->least[0] = fmin(t->least[0], each[lane]);
        t->most[0] = fmax(t->most[0], each[lane]);
        t->count[0]++;
    }
#else
    ints finite = fabs(value) < INFINITY;
    floats least = VLOAD(t->least), most = VLOAD(t->most);
    VSTORE(VLOAD(t->count) - finite, t->count);
    VSTORE(select(least, value, finite & (value < least)), t->least);
    VSTORE(select(most, value, finite & (value > most)), t->most);
    VSTORE(select((floats)0, value, finite), each);
    EACH_LANE(VW) t->sum[lane] = wide_add(t->sum[lane], WIDEN(each[lane]));
#endif
}

INLINE Record record_of(const Running *t) {
    Record r = {(wide)0, INFINITY, -INFINITY, 0};
    EACH_LANE(LANES) {
        Record own = {t->sum[lane], t->least[lane], t->most[lane], t->count[lane]};
        r = merge(r, own);
    }
    return r;
}

#define EACH_RESULT _Pragma("unroll") for (int i = 0; i < RESULTS; i++)

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void totals(PARAMETERS, Numbers numbers, __global Record *restrict records) {
    Running running[RESULTS];
    floats v[BATCH][VARIABLE_COUNT], values[RESULTS];
    EACH_RESULT start(&running[i]);
    int count = voxels(size), item = get_global_id(0);
#if GROUP > 1
    int first = (get_group_id(0) * GROUP * BATCH + get_local_id(0)) * VW, end = count;
    int apart = GROUP * VW, step = get_global_size(0) * BATCH * VW;
#else
    int share = (count / VW / get_global_size(0) + 1) * VW, first = item * share, end = min(first + share, count);
    int step = VW;
#endif
#if BATCH > 1
    for (; first + (BATCH - 1) * apart + VW <= end; first += step) {
        EACH_OF_BATCH load_chunk(ARGUMENTS, first + b * apart, true, v[b]);
        EACH_OF_BATCH {
            evaluate_chunk(v[b], &numbers, values);
            EACH_RESULT take(&running[i], values[i]);
        }
    }
    step = apart;  // for what is left of the last batch
    end = min(end, first + BATCH * apart);
#endif
#pragma unroll 1
    for (; first < end; first += step) {
        load_chunk(ARGUMENTS, first, first + VW <= count, v[0]);
        evaluate_chunk(v[0], &numbers, values);
        EACH_RESULT take(&running[i], select((floats)NAN, values[i], lane_numbers() < count - first));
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
