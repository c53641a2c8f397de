#ifndef NW_KERNEL_GENERIC_FOURIER_H
#define NW_KERNEL_GENERIC_FOURIER_H

#include "kernel/generic/element.h"

typedef struct {
    nw_dtype dtype;
    int32_t length;
} nw_fourier_params;

/* `from` holds the transforms of radix * apart interleaved subsequences, and `to` gets those of
 * `apart` longer ones. This is Stockham's order, which needs no shuffle at the end. */
static inline void nw_fourier_merge(double *to, const double *from, const double *roots,
                                    ptrdiff_t length, ptrdiff_t radix, ptrdiff_t apart) {
    ptrdiff_t bins = length / apart;
    for (ptrdiff_t bin = 0; bin < bins; bin++)
        for (ptrdiff_t lane = 0; lane < apart; lane++, to += 2) {
            ptrdiff_t at = bin % (bins / radix) * radix * apart + lane, turn = 0;
            double real = 0, imaginary = 0;
            for (ptrdiff_t part = 0; part < radix; part++, at += apart) {
                const double *term = from + 2 * at, *root = roots + 2 * turn;
                real += term[0] * root[0] - term[1] * root[1];
                imaginary += term[0] * root[1] + term[1] * root[0];
                turn += bin * apart - (turn < length - bin * apart ? 0 : length);
            }
            to[0] = real;
            to[1] = imaginary;
        }
}

/* One pass for each prime factor of the length. The operands are complex signals and the powers of
 * a root of unity. An item is a signal, and the scratch holds two of them in double. */
static inline int nw_fourier_any(const nw_fourier_params *p, const nw_call *call) {
    ptrdiff_t numbers = 2 * (ptrdiff_t)p->length;
    for (int32_t item = call->begin; item < call->end; item++) {
        double *from = call->scratch, *to = from + numbers;
        for (ptrdiff_t i = 0; i < numbers; i++)
            from[i] = nw_load_real(p->dtype, call->in[0], item * numbers + i);
        for (int32_t apart = p->length, radix = 2; apart > 1;) {
            while (apart % radix != 0)
                radix++;
            apart /= radix;
            nw_fourier_merge(to, from, call->in[1], p->length, radix, apart);
            double *spent = from;
            from = to;
            to = spent;
        }
        for (ptrdiff_t i = 0; i < numbers; i++)
            nw_store_real(p->dtype, call->out[0], item * numbers + i, from[i]);
    }
    return NW_DONE;
}

#endif
