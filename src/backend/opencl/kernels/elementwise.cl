/* The operands of an elementwise kernel, whose columns are its last loop. */

static inline int offset_of(const nw_cl_chain_params *p, int operand, piece at) {
    const int last = p->loops.rank - 1;
    return nw_offset_at(&p->loops, last, &p->strides[operand], at.row) +
           at.column * p->strides[operand].of[last];
}

static inline int stride_of(const nw_cl_chain_params *p, int operand) {
    return p->strides[operand].of[p->loops.rank - 1];
}
