/* The DSP instructions, which take a word as two halves. Words need no alignment, except in the
 * whole runs of a panel. */
#ifndef NW_KERNEL_SIMD_LEAN_CORTEX_M4_H
#define NW_KERNEL_SIMD_LEAN_CORTEX_M4_H

#include "kernel/simd/lean/scalar.h"

#include <arm_acle.h>

#define NW_LEAN_LANES 4

/* The bytes 0 and 2 of a word, and 1 and 3, as signed halves. */
typedef struct {
    int16x2_t even, odd;
} nw_halves;

static inline nw_halves nw_halves_of(uint32_t word) {
    nw_halves x = {__sxtb16((int8x4_t)word), 0};
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(x.odd) : "r"(word));
    return x;
}

static inline nw_halves nw_halves_onto(uint32_t word, nw_halves base) {
    nw_halves x = {__sxtab16(base.even, (int8x4_t)word), 0};
    __asm__("sxtab16 %0, %1, %2, ror #8" : "=r"(x.odd) : "r"(base.odd), "r"(word));
    return x;
}

static inline uint32_t nw_dot_halves(uint32_t sum, nw_halves a, nw_halves b) {
    return (uint32_t)__smlad(a.odd, b.odd, __smlad(a.even, b.even, (int32_t)sum));
}

static inline uint32_t nw_dot_filter(const int8_t *data, const int8_t *weights, int32_t depth) {
    uint32_t sum = 0;
    for (; depth >= 4; depth -= 4, data += 4, weights += 4)
        sum = nw_dot_halves(sum, nw_halves_of(nw_load_word(data)),
                            nw_halves_of(nw_load_word(weights)));
    for (; depth > 0; depth--)
        sum += (uint32_t)(*data++ * *weights++);
    return sum;
}

static inline uint32_t nw_total_bytes(const int8_t *data, int32_t count) {
    uint32_t sum = (uint32_t)(count & ~3) * (uint32_t)-128;
    for (; count >= 4; count -= 4, data += 4)
        sum = __usada8(nw_load_word(data) ^ 0x80808080U, 0, sum);
    for (; count > 0; count--)
        sum += (uint32_t)*data++;
    return sum;
}

/* Adds the products of a word of weights with the halves of a word of data. */
#define NW_DOT_WORD(sum, weights)                                                                  \
    "sxtb16 %[half], %[" weights "]\n"                                                             \
    "smlad %[" sum "], %[half], %[even], %[" sum "]\n"                                             \
    "sxtb16 %[half], %[" weights "], ror #8\n"                                                     \
    "smlad %[" sum "], %[half], %[odd], %[" sum "]\n"

#define NW_DOT_RUN                                                                                 \
    "ldr %[odd], [%[data]], #4\n"                                                                  \
    "sxtb16 %[even], %[odd]\n"                                                                     \
    "sxtb16 %[odd], %[odd], ror #8\n"                                                              \
    "ldrd %[v], %[w], [%[weights]], #8\n" NW_DOT_WORD("a", "v")                                    \
        NW_DOT_WORD("b", "w") "ldrd %[v], %[w], [%[weights]], #8\n" NW_DOT_WORD("c", "v")          \
            NW_DOT_WORD("d", "w")

/* Four to a turn while they last. */
#define NW_FOR_RUNS(count, run)                                                                    \
    "subs " count ", #4\n"                                                                         \
    "bmi 2f\n"                                                                                     \
    "1:\n" run run run run "subs " count ", #4\n"                                                  \
    "bpl 1b\n"                                                                                     \
    "2: adds " count ", #4\n"                                                                      \
    "beq 4f\n"                                                                                     \
    "3:\n" run "subs " count ", #1\n"                                                              \
    "bne 3b\n"                                                                                     \
    "4:\n"

/* The whole runs of one pixel. */
static inline void nw_dot_pixel(const nw_dots *dots, const int8_t *pixel, uint32_t *sums) {
    for (ptrdiff_t column = 0; column < dots->panels * NW_LEAN_PANEL; column += NW_LEAN_PANEL) {
        const int8_t *data = pixel, *weights = dots->weights + column * dots->depth;
        const uint32_t *biases = dots->biases + column;
        uint32_t a = biases[0], b = biases[1], c = biases[2], d = biases[3];
        uint32_t even, odd, half, v, w;
        int32_t runs = dots->depth >> 2;
        __asm__(NW_FOR_RUNS("%[runs]", NW_DOT_RUN)
                : [a] "+r"(a), [b] "+r"(b), [c] "+r"(c), [d] "+r"(d), [data] "+r"(data),
                  [weights] "+r"(weights), [runs] "+r"(runs), [even] "=&r"(even), [odd] "=&r"(odd),
                  [half] "=&r"(half), [v] "=&r"(v), [w] "=&r"(w)
                :
                : "cc", "memory");
        sums[column] = a;
        sums[column + 1] = b;
        sums[column + 2] = c;
        sums[column + 3] = d;
    }
}

/* Two pixels, whose halves are staged, by two filters: the next two of the panel are skipped. */
#define NW_DOT_PAIRS                                                                               \
    "ldm r4!, {r8-r11}\n"                                                                          \
    "ldr r12, [r5], #4\n" NW_DOT_BOTH("r0", "r2") "ldr r12, [r5], #12\n" NW_DOT_BOTH("r1", "r3")

#define NW_DOT_BOTH(first, second)                                                                 \
    "sxtb16 lr, r12\n"                                                                             \
    "sxtb16 r12, r12, ror #8\n"                                                                    \
    "smlad " first ", lr, r8, " first "\n"                                                         \
    "smlad " first ", r12, r9, " first "\n"                                                        \
    "smlad " second ", lr, r10, " second "\n"                                                      \
    "smlad " second ", r12, r11, " second "\n"

/* The whole runs of two pixels, which share the work of spreading the weights. The data is spread
 * once for all filters, a stretch of the depth at a time. */
static inline void nw_dot_two_pixels(const nw_dots *dots, const int8_t *pixel, uint32_t *sums) {
    enum { STRETCH = 16 };
    nw_halves staged[STRETCH][2];
    struct {
        const uint32_t *from[2]; /* The sums so far, of each pixel. */
        uint32_t *to[2];
        const nw_halves *staged;
        const int8_t *weights;
        int32_t runs, pairs;
        ptrdiff_t step, panel_bytes; /* To the next pair's weights, and to the pair after that. */
    } frame;
    for (int32_t done = 0; done < dots->depth >> 2; done += STRETCH) {
        frame.runs = nw_min((dots->depth >> 2) - done, STRETCH);
        const int8_t *data = pixel + 4 * done, *other = data + dots->pitch;
        for (ptrdiff_t i = 0; i < frame.runs; i++) {
            staged[i][0] = nw_halves_of(nw_load_word(data + 4 * i));
            staged[i][1] = nw_halves_of(nw_load_word(other + 4 * i));
        }
        for (int i = 0; i < 2; i++) {
            frame.to[i] = sums + i * dots->sums_pitch;
            frame.from[i] = done > 0 ? frame.to[i] : dots->biases;
        }
        frame.staged = staged[0];
        frame.weights = dots->weights + 4 * NW_LEAN_PANEL * done;
        frame.pairs = 2 * dots->panels;
        frame.step = 8;
        frame.panel_bytes = NW_LEAN_PANEL * dots->depth;
        register void *first __asm__("r0") = &frame;
        __asm__ volatile("push {r0, r7}\n"
                         "mov r7, r0\n"
                         "5: ldm r7, {r8, r9}\n"
                         "ldm r8!, {r0, r1}\n"
                         "ldm r9!, {r2, r3}\n"
                         "stm r7, {r8, r9}\n"
                         "ldrd r4, r5, [r7, #16]\n" /* staged, weights */
                         "ldrd r8, r9, [r7, #32]\n" /* step, panel_bytes */
                         "sub r9, r8\n"
                         "add r8, r5\n"
                         "str r8, [r7, #20]\n"
                         "str r9, [r7, #32]\n"
                         "ldr r6, [r7, #24]\n"           /* runs */
                         NW_FOR_RUNS("r6", NW_DOT_PAIRS) /* The sums are in r0 to r3. */
                         "ldrd r8, r9, [r7, #8]\n"       /* to */
                         "stm r8!, {r0, r1}\n"
                         "stm r9!, {r2, r3}\n"
                         "strd r8, r9, [r7, #8]\n"
                         "ldr r8, [r7, #28]\n" /* pairs */
                         "subs r8, #1\n"
                         "str r8, [r7, #28]\n"
                         "bne 5b\n"
                         "pop {r0, r7}\n"
                         :
                         : "r"(first)
                         : "r1", "r2", "r3", "r4", "r5", "r6", "r8", "r9", "r10", "r11", "r12",
                           "lr", "cc", "memory");
    }
}

/* The last bytes of a pixel. The data's zeros hide what is read of the next filter. */
static inline void nw_dot_rest(const nw_dots *dots, const int8_t *pixel, uint32_t *sums) {
    const ptrdiff_t depth = dots->depth, rest = depth & 3;
    uint32_t word = 0;
    for (ptrdiff_t k = depth - 1; k >= depth - rest; k--)
        word = word << 8 | (uint8_t)pixel[k];
    const nw_halves x = nw_halves_of(word);
    const int8_t *weights = dots->weights + NW_LEAN_PANEL * (depth - rest);
    for (int32_t panels = dots->panels; panels > 0; panels--, sums += NW_LEAN_PANEL) {
        _Pragma("GCC unroll 4") for (ptrdiff_t i = 0; i < NW_LEAN_PANEL; i++) sums[i] =
            nw_dot_halves(sums[i], x, nw_halves_of(nw_load_word(weights + i * rest)));
        weights += NW_LEAN_PANEL * depth;
    }
}

static inline void nw_dot_panels(const nw_dots *dots, uint32_t *sums) {
    const ptrdiff_t paired = dots->depth >= 4 ? dots->pixels & ~1 : 0;
    for (ptrdiff_t pixel = 0; pixel < dots->pixels; pixel++) {
        const int8_t *data = dots->data + pixel * dots->pitch;
        uint32_t *to = sums + pixel * dots->sums_pitch;
        if (pixel >= paired)
            nw_dot_pixel(dots, data, to);
        else if (pixel % 2 == 0)
            nw_dot_two_pixels(dots, data, to);
        if (dots->depth & 3)
            nw_dot_rest(dots, data, to);
    }
}

/* Of any patch. */
static inline void nw_weigh_word(const nw_lean_patch *p, const nw_patch_weights *w, ptrdiff_t at,
                                 int16x2_t zero, uint32_t *sums) {
    const uint32_t flip = (uint32_t)(p->flip ^ 128) * 0x01010101U;
    nw_halves by_zero = nw_halves_of(w->zero_points ? nw_load_word(w->zero_points + at) : 0);
    by_zero = (nw_halves){__ssub16(0, by_zero.even), __ssub16(0, by_zero.odd)};
    uint32_t a = w->biases[at], b = w->biases[at + 1], c = w->biases[at + 2], d = w->biases[at + 3];
    for (ptrdiff_t y = 0; y < p->rows; y++) {
        const uint8_t *from = p->corner + y * p->row_pitch + at;
        const int8_t *by = w->corner + y * w->row_pitch + at;
        for (ptrdiff_t x = 0; x < p->columns; x++) {
            nw_halves u = nw_halves_onto(nw_load_word(from + x * p->column_pitch) ^ flip,
                                         (nw_halves){zero, zero});
            nw_halves v = nw_halves_onto(nw_load_word(by + x * w->column_pitch), by_zero);
            a += (uint32_t)((int16_t)u.even * (int16_t)v.even);
            b += (uint32_t)((int16_t)u.odd * (int16_t)v.odd);
            c += (uint32_t)((u.even >> 16) * (v.even >> 16));
            d += (uint32_t)((u.odd >> 16) * (v.odd >> 16));
        }
    }
    sums[0] = a;
    sums[1] = b;
    sums[2] = c;
    sums[3] = d;
}

/* Of int8 whose taps lie as far apart as their weights, so that one offset serves both. The loops
 * need every register, so those around a row keep their state in a frame. */
static inline void
nw_weigh_dense_words(const nw_lean_patch *p, const nw_patch_weights *w,
                     // NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes it.
                     nw_range channels, int16x2_t zero, uint32_t *sums) {
    struct {
        const void *from, *by;
        int32_t rows;
        const uint32_t *biases;
        uint32_t *sums;
        int32_t words;
        ptrdiff_t last, row_pitch, by_row_pitch, step;
        int16x2_t zero;
    } frame = {p->corner + channels.begin,
               w->corner + channels.begin,
               p->rows,
               w->biases + channels.begin,
               sums,
               (channels.end - channels.begin) >> 2,
               (p->columns - 1) * p->column_pitch,
               p->row_pitch,
               w->row_pitch,
               p->column_pitch,
               zero};
    register void *first __asm__("r0") = &frame;
    __asm__ volatile("push {r0, r7}\n"
                     "mov r7, r0\n"
                     "ldr lr, [r7, #40]\n"
                     "1: ldm r7, {r4, r5, r6, r8}\n" /* from, by, rows, biases */
                     "ldm r8!, {r0-r3}\n"
                     "add r9, r4, #4\n"
                     "add r10, r5, #4\n"
                     "stm r7, {r9, r10}\n"
                     "str r8, [r7, #12]\n"
                     "2: ldr r8, [r7, #24]\n"
                     "3: ldr r9, [r4, r8]\n"
                     "ldr r10, [r5, r8]\n"
                     "sxtab16 r11, lr, r9\n"
                     "sxtb16 r12, r10\n"
                     "smlabb r0, r11, r12, r0\n"
                     "smlatt r2, r11, r12, r2\n"
                     "sxtab16 r11, lr, r9, ror #8\n"
                     "sxtb16 r12, r10, ror #8\n"
                     "smlabb r1, r11, r12, r1\n"
                     "smlatt r3, r11, r12, r3\n"
                     "ldr r9, [r7, #36]\n"
                     "subs r8, r9\n"
                     "bpl 3b\n"
                     "ldrd r9, r10, [r7, #28]\n"
                     "add r4, r9\n"
                     "add r5, r10\n"
                     "subs r6, #1\n"
                     "bne 2b\n"
                     "ldrd r4, r5, [r7, #16]\n" /* sums, words */
                     "stm r4!, {r0-r3}\n"
                     "subs r5, #1\n"
                     "strd r4, r5, [r7, #16]\n"
                     "bne 1b\n"
                     "pop {r0, r7}\n"
                     :
                     : "r"(first)
                     : "r1", "r2", "r3", "r4", "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr",
                       "cc", "memory");
}

static inline void nw_weigh_lanes(const nw_lean_patch *patch, const nw_patch_weights *weights,
                                  nw_range channels, uint32_t *sums) {
    const int16x2_t zero = (int16x2_t)((uint16_t)(128 - weights->data_zero_point) * 0x10001U);
    if (!weights->zero_points && patch->column_pitch == weights->column_pitch &&
        patch->column_pitch > 0) {
        nw_weigh_dense_words(patch, weights, channels, zero, sums);
        return;
    }
    for (ptrdiff_t c = channels.begin; c < channels.end; c += 4)
        nw_weigh_word(patch, weights, c, zero, sums + (c - channels.begin));
}

static inline void nw_largest_lanes(const nw_lean_patch *patch, int32_t channel, uint8_t *out) {
    const uint32_t flip = (uint32_t)patch->flip * 0x01010101U;
    uint32_t largest = 0;
    for (ptrdiff_t y = 0; y < patch->rows; y++) {
        const uint8_t *from = patch->corner + y * patch->row_pitch + channel;
        for (ptrdiff_t x = 0; x < patch->columns; x++)
            largest += __uqsub8(nw_load_word(from + x * patch->column_pitch) ^ flip, largest);
    }
    nw_store_word(out, largest ^ flip);
}

/* SMMLA drops 32 bits, so it takes twice the fraction. Where that wraps, x makes up for it. */
static inline void nw_narrow_rectified(const nw_lean_block *block, const nw_byte_range *range) {
    if (range->low > 0 || range->high < UINT8_MAX) {
        nw_narrow_twice(block, range);
        return;
    }
    const nw_lean_block b = *block;
    const int32_t flip = range->flip;
    const uint32_t *sums = b.sums;
    for (ptrdiff_t row = 0; row < b.rows; row++) {
        const int32_t *fractions = b.fractions;
        const int8_t *shifts = b.shifts;
        uint8_t *out = b.out + row * b.out_pitch, *end = out + b.columns;
        do {
            int32_t x;
            __asm__("and %0, %1, %2, asr #31\n"
                    "smmlar %0, %1, %2, %0\n"
                    "asr %0, %3\n"
                    "add %0, #1\n"
                    "usat %0, #8, %0, asr #1\n"
                    : "=&r"(x)
                    : "r"(*sums++), "r"((uint32_t)*fractions++ << 1), "r"(~*shifts++));
            *out++ = (uint8_t)(x ^ flip);
        } while (out != end);
    }
}

#endif
