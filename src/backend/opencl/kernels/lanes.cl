/* Work along the middle axis of [batches, length, columns]. A work-group is a team that does one
 * piece, a step of it at a time each. A step is a vector across the columns or, if there is only
 * one column, along the length. */

/* A sum is made of sums of so many steps, which keeps a long one accurate. */
#define BLOCK 64

/* Where a function that takes local memory stays a call, PoCL 3 lets work-groups share that. */
#define INLINED static inline __attribute__((always_inline))

typedef struct {
    piece at;
    bool along;
    int length, steps, start, pitch;
} lane;

#define FOR_EACH_STEP(step, l)                                                                     \
    for (int step = get_local_id(0); step < (l).steps; step += get_local_size(0))

static inline lane lane_of(const nw_cl_lanes_params *p) {
    const piece at = piece_at(&p->work, get_group_id(0));
    const bool along = p->work.columns == 1;
    return (lane){at,
                  along,
                  p->length,
                  along ? nw_divide_up(p->length, WIDTH) : p->length,
                  at.batch * p->length * p->work.columns + at.column,
                  along ? WIDTH : p->work.columns};
}

static inline int count_of(lane l, int step) {
    return l.along ? min(WIDTH, l.length - step * WIDTH) : l.at.count;
}

static inline vector load_step(global const float *data, lane l, int step, float filling) {
    return load_or(data + l.start + step * l.pitch, 1, count_of(l, step), filling);
}

static inline void store_step(vector value, global float *output, lane l, int step) {
    store(value, output + l.start + step * l.pitch, 1, count_of(l, step));
}

static inline float nothing_of(nw_reduction reduction) {
    return reduction == NW_MAXIMUM   ? -INFINITY
           : reduction == NW_MINIMUM ? INFINITY
                                     : reduction == NW_PRODUCT;
}

static inline vector combine(nw_reduction reduction, vector a, vector b) {
    switch (reduction) {
    case NW_MAXIMUM: return larger(a, b);
    case NW_MINIMUM: return smaller(a, b);
    case NW_PRODUCT: return a * b;
    default: return a + b;
    }
}

/* Gives each work-item the whole team's total, and each lane that of its column. */
INLINED vector share_total(nw_reduction reduction, vector total, lane l, local vector *room) {
#if TEAM > 1
    const int member = get_local_id(0);
    room[member] = total;
    for (int reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < reach)
            room[member] = combine(reduction, room[member], room[member + reach]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    total = room[0];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    if (!l.along)
        return total;
#if WIDTH == 16
    total = combine(reduction, total, (vector)(total.hi, total.lo));
    total = combine(reduction, total, total.s4567012345670123);
    total = combine(reduction, total, total.s2301230123012301);
    return combine(reduction, total, total.s1010101010101010);
#else
    total = combine(reduction, total, total.s2301);
    return combine(reduction, total, total.s1010);
#endif
}

typedef enum { PLAIN, SQUARE, EXPONENTIAL } term_kind;

/* Of the elements, or of a function of their distance from the centre. */
INLINED vector total_of(nw_reduction reduction, term_kind kind, vector centre,
                        global const float *data, lane l, local vector *room) {
    const float nothing = nothing_of(reduction);
    const float filling = kind == SQUARE ? centre.s0 : kind == EXPONENTIAL ? -INFINITY : nothing;
    vector total = nothing, block = nothing;
    int turns = 0;
    FOR_EACH_STEP (step, l) {
        vector term = load_step(data, l, step, filling);
        if (kind != PLAIN)
            term = kind == SQUARE ? (term - centre) * (term - centre) : exp(term - centre);
        block = combine(reduction, block, term);
        if (++turns % BLOCK == 0)
            total = combine(reduction, total, block), block = nothing;
    }
    return share_total(reduction, combine(reduction, total, block), l, room);
}
