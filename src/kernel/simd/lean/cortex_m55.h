/* Helium. The hot loops are assembly, since GCC 12 makes no tail-predicated loops. It can fail or
 * hang when it assigns many operands, so no operand is a vector, and long lists name their
 * registers. A load or a store that changes the width of the lanes needs a low register. */
#ifndef NW_KERNEL_SIMD_LEAN_CORTEX_M55_H
#define NW_KERNEL_SIMD_LEAN_CORTEX_M55_H

#include "kernel/simd/lean/operands.h"

#include <arm_mve.h>

#define NW_LEAN_LANES 8

/* A loop over `count` lanes of so many bits, whose last turn has only the lanes that are left. */
#define NW_FOR_LANES(bits, body) "wlstp." #bits " lr, %[count], 9f\n8:\n" body "letp lr, 8b\n9:\n"

static inline uint32_t nw_dot_filter(const int8_t *data, const int8_t *weights, int32_t depth) {
    uint32_t sum = 0;
    __asm__(NW_FOR_LANES(8, "vldrb.8 q0, [%[data]], #16\n"
                            "vldrb.8 q1, [%[weights]], #16\n"
                            "vmladava.s8 %[sum], q0, q1\n")
            : [sum] "+&Te"(sum), [data] "+&r"(data), [weights] "+&r"(weights)
            : [count] "r"(depth)
            : "q0", "q1", "lr", "memory");
    return sum;
}

static inline uint32_t nw_total_bytes(const int8_t *data, int32_t count) {
    uint32_t sum = 0;
    __asm__(NW_FOR_LANES(8, "vldrb.8 q0, [%[data]], #16\n"
                            "vaddva.s8 %[sum], q0\n")
            : [sum] "+&Te"(sum), [data] "+&r"(data)
            : [count] "r"(count)
            : "q0", "lr", "memory");
    return sum;
}

/* The data's zeros hide what the last run reads of the next filter. */
static inline void nw_dot_panels(const nw_dots *dots, uint32_t *sums) {
    const nw_dots d = *dots;
    const int32_t whole = d.depth >> 4, left = d.depth & 15;
    for (ptrdiff_t pixel = 0; pixel < d.pixels; pixel++) {
        register int32_t rest __asm__("r1") = left;
        register int32_t runs __asm__("r3") = whole;
        register int32_t panels __asm__("r5") = d.panels;
        register const int8_t *data __asm__("r8") = d.data + pixel * d.pitch;
        register const int8_t *weights __asm__("r10") = d.weights;
        register const uint32_t *biases __asm__("r11") = d.biases;
        register uint32_t *to __asm__("r12") = sums + pixel * d.sums_pitch;
        __asm__ volatile("add r0, %[data], %[runs], lsl #4\n"
                         "vmov.i32 q2, #0\n"
                         "wlstp.8 lr, %[rest], 1f\n"
                         "0: vldrb.8 q2, [r0]\n"
                         "letp lr, 0b\n"
                         "1: ldm %[biases]!, {r0, r2, r4, r6}\n"
                         "wls lr, %[runs], 3f\n"
                         "2: vldrb.8 q0, [%[data]], #16\n"
                         ".irp sum, r0, r2, r4, r6\n"
                         "vldrb.8 q1, [%[weights]], #16\n"
                         "vmladava.s8 \\sum, q0, q1\n"
                         ".endr\n"
                         "le lr, 2b\n"
                         "sub %[data], %[data], %[runs], lsl #4\n"
                         "3: cbz %[rest], 4f\n"
                         ".irp sum, r0, r2, r4, r6\n"
                         "vldrb.8 q1, [%[weights]]\n"
                         "add %[weights], %[rest]\n"
                         "vmladava.s8 \\sum, q2, q1\n"
                         ".endr\n"
                         "4: stm %[to]!, {r0, r2, r4, r6}\n"
                         "subs %[panels], #1\n"
                         "bne 1b\n"
                         : [weights] "+r"(weights), [biases] "+r"(biases), [to] "+r"(to),
                           [panels] "+r"(panels), [data] "+r"(data)
                         : [runs] "r"(runs), [rest] "r"(rest)
                         : "r0", "r2", "r4", "r6", "lr", "q0", "q1", "q2", "cc", "memory");
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes it.
static inline void nw_flip_bytes(uint8_t *to, const uint8_t *from, int32_t count, int32_t flip) {
    __asm__ volatile(NW_FOR_LANES(8, "vldrb.8 q0, [%[from]], #16\n"
                                     "vadd.i8 q0, q0, %[flip]\n"
                                     "vstrb.8 q0, [%[to]], #16\n")
                     : [to] "+&r"(to), [from] "+&r"(from)
                     : [count] "r"(count), [flip] "r"(flip)
                     : "q0", "lr", "memory");
}

// NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes it.
static inline void nw_set_bytes(uint8_t *to, int32_t byte, int32_t count) {
    __asm__ volatile("vdup.8 q0, %[byte]\n" NW_FOR_LANES(8, "vstrb.8 q0, [%[to]], #16\n")
                     : [to] "+&r"(to)
                     : [count] "r"(count), [byte] "r"(byte)
                     : "q0", "lr", "memory");
}

/* Of int8, with weights that have no zero point. The sums of the even lanes are in q0. */
static inline void nw_weigh_plain(nw_lean_patch p, nw_patch_weights w, nw_range channels,
                                  uint32_t *sums) {
    for (ptrdiff_t c = channels.begin; c < channels.end; c += NW_LEAN_LANES) {
        register const uint8_t *from __asm__("r0") = p.corner + c;
        register const int8_t *by __asm__("r1") = w.corner + c;
        register int32_t rows __asm__("r2") = p.rows;
        register const uint32_t *biases __asm__("r3") = w.biases + c;
        register uint32_t *to __asm__("r4") = sums + (c - channels.begin);
        register int32_t columns __asm__("r5") = p.columns;
        register ptrdiff_t step __asm__("r6") = p.column_pitch;
        register ptrdiff_t by_step __asm__("r8") = w.column_pitch;
        register ptrdiff_t skip __asm__("r10") = p.row_pitch - p.columns * p.column_pitch;
        register ptrdiff_t by_skip __asm__("r11") = w.row_pitch - p.columns * w.column_pitch;
        register int32_t zero __asm__("r12") = w.data_zero_point - 128;
        __asm__ volatile(
            "vld20.32 {q0, q1}, [%[biases]]\n"
            "vld21.32 {q0, q1}, [%[biases]]\n"
            "1: dls lr, %[columns]\n"
            "2: vldrb.s16 q2, [%[from]]\n"
            "add %[from], %[step]\n"
            "vldrb.s16 q3, [%[by]]\n"
            "add %[by], %[by_step]\n"
            "vsub.i16 q2, q2, %[zero]\n"
            "vmullb.s16 q4, q2, q3\n"
            "vadd.i32 q0, q0, q4\n"
            "vmullt.s16 q4, q2, q3\n"
            "vadd.i32 q1, q1, q4\n"
            "le lr, 2b\n"
            "add %[from], %[skip]\n"
            "add %[by], %[by_skip]\n"
            "subs %[rows], #1\n"
            "bne 1b\n"
            "vst20.32 {q0, q1}, [%[to]]\n"
            "vst21.32 {q0, q1}, [%[to]]\n"
            : [from] "+r"(from), [by] "+r"(by), [rows] "+r"(rows)
            : [biases] "r"(biases), [to] "r"(to), [columns] "r"(columns), [step] "r"(step),
              [skip] "r"(skip), [by_step] "r"(by_step), [by_skip] "r"(by_skip), [zero] "r"(zero)
            : "q0", "q1", "q2", "q3", "q4", "lr", "cc", "memory");
    }
}

static inline int32x4_t nw_load_centered(const uint8_t *from, mve_pred16_t lanes, int32_t flip,
                                         int32_t zero_point) {
    int32x4_t bytes = vreinterpretq_s32_u32(vldrbq_z_u32(from, lanes));
    return vsubq_n_s32(veorq_s32(bytes, vdupq_n_s32(flip)), zero_point);
}

static inline void nw_weigh_lanes(const nw_lean_patch *p, const nw_patch_weights *w,
                                  nw_range channels, uint32_t *sums) {
    if (!w->zero_points) {
        nw_weigh_plain(*p, *w, channels, sums);
        return;
    }
    for (ptrdiff_t c = channels.begin; c < channels.end; c += 4) {
        const int32x4_t by_zero = vldrbq_s32(w->zero_points + c);
        int32x4_t sum = vreinterpretq_s32_u32(vldrwq_u32(w->biases + c));
        for (ptrdiff_t y = 0; y < p->rows; y++) {
            const uint8_t *from = p->corner + y * p->row_pitch + c;
            const int8_t *by = w->corner + y * w->row_pitch + c;
            for (ptrdiff_t x = 0; x < p->columns; x++) {
                int32x4_t data = nw_load_centered(from + x * p->column_pitch, UINT16_MAX, p->flip,
                                                  w->data_zero_point);
                sum = vaddq_s32(
                    sum, vmulq_s32(data, vsubq_s32(vldrbq_s32(by + x * w->column_pitch), by_zero)));
            }
        }
        vstrwq_u32(sums + (c - channels.begin), vreinterpretq_u32_s32(sum));
    }
}

static inline void nw_largest_lanes(const nw_lean_patch *patch, int32_t channel, uint8_t *out) {
    const uint16x8_t flip = vdupq_n_u16((uint16_t)patch->flip);
    uint16x8_t largest = vdupq_n_u16(0);
    for (ptrdiff_t y = 0; y < patch->rows; y++) {
        const uint8_t *from = patch->corner + y * patch->row_pitch + channel;
        for (ptrdiff_t x = 0; x < patch->columns; x++)
            largest =
                vmaxq_u16(largest, veorq_u16(vldrbq_u16(from + x * patch->column_pitch), flip));
    }
    vstrbq_u16(out, veorq_u16(largest, flip));
}

/* A rounding shift takes ties up, so the negative numbers that it shifts first lose one. */
static inline int32x4_t nw_rescale_lanes(int32x4_t x, int32_t headroom, nw_multiplier by) {
    const int32x4_t right = vdupq_n_s32(nw_min(by.shift, 0));
    x = vqrdmulhq_n_s32(vshlq_r_s32(x, headroom + nw_max(by.shift, 0)), by.fraction);
    return vrshlq_s32(vaddq_s32(x, vshrq_n_s32(vandq_s32(x, right), 31)), right);
}

/* The sums have room up to a multiple of four. */
static inline void nw_combine_run(const nw_binary_i8_params *p, const uint8_t *a, const uint8_t *b,
                                  int32_t count, uint32_t *sums) {
    const nw_multiplier a_by = p->operand_multipliers[0], b_by = p->operand_multipliers[1];
    const int32_t flip = p->flip, a_zero = p->zero_points[0], b_zero = p->zero_points[1];
    const int32_t headroom = p->headroom, sign = p->function == NW_FN_ADD ? 1 : -1;
    const int multiplies = p->function == NW_FN_MULTIPLY;
    for (int32_t i = 0; i < count; i += 4) {
        const mve_pred16_t lanes = vctp32q((uint32_t)(count - i));
        int32x4_t x = nw_load_centered(a + i, lanes, flip, a_zero);
        int32x4_t y = nw_load_centered(b + i, lanes, flip, b_zero);
        x = multiplies ? vmulq_s32(x, y)
                       : vmlaq_n_s32(nw_rescale_lanes(x, headroom, a_by),
                                     nw_rescale_lanes(y, headroom, b_by), sign);
        vstrwq_u32(sums + i, vreinterpretq_u32_s32(x));
    }
}

/* `rescale` finds sums, fractions and shifts in q0, q1 and q2. */
#define NW_NARROW_BLOCK(rescale)                                                                   \
    const nw_lean_block b = *block;                                                                \
    const nw_byte_range r = *range;                                                                \
    for (ptrdiff_t row = 0; row < b.rows; row++) {                                                 \
        register int32_t low __asm__("r5") = r.low - r.zero_point;                                 \
        register int32_t high __asm__("r6") = r.high - r.zero_point;                               \
        register int32_t zero_point __asm__("r8") = r.zero_point - r.flip;                         \
        register int32_t count __asm__("r4") = b.columns;                                          \
        register const uint32_t *sums __asm__("r0") = b.sums + row * b.columns;                    \
        register const int32_t *fractions __asm__("r1") = b.fractions;                             \
        register const int8_t *shifts __asm__("r2") = b.shifts;                                    \
        register uint8_t *out __asm__("r3") = b.out + row * b.out_pitch;                           \
        __asm__ volatile(                                                                          \
            "vdup.32 q4, %[low]\n"                                                                 \
            "vdup.32 q5, %[high]\n" NW_FOR_LANES(32, "vldrw.32 q0, [%[sums]], #16\n"               \
                                                     "vldrw.32 q1, [%[fractions]], #16\n"          \
                                                     "vldrb.s32 q2, [%[shifts]], #4\n" rescale     \
                                                     "vmax.s32 q0, q0, q4\n"                       \
                                                     "vmin.s32 q0, q0, q5\n"                       \
                                                     "vadd.i32 q0, q0, %[zero_point]\n"            \
                                                     "vstrb.32 q0, [%[out]], #4\n")                \
            :                                                                                      \
            [sums] "+r"(sums), [fractions] "+r"(fractions), [shifts] "+r"(shifts), [out] "+r"(out) \
            : [count] "r"(count), [low] "r"(low), [high] "r"(high), [zero_point] "r"(zero_point)   \
            : "q0", "q1", "q2", "q3", "q4", "q5", "lr", "memory");                                 \
    }

static inline void nw_narrow_twice(const nw_lean_block *block, const nw_byte_range *range) {
    NW_NARROW_BLOCK("vmov.i32 q3, #0\n"
                    "vmax.s32 q3, q3, q2\n"
                    "vsub.i32 q2, q2, q3\n"
                    "vshl.s32 q0, q0, q3\n"
                    "vqrdmulh.s32 q0, q0, q1\n"
                    "vand q3, q0, q2\n"
                    "vshr.s32 q3, q3, #31\n"
                    "vadd.i32 q0, q0, q3\n"
                    "vrshl.s32 q0, q0, q2\n")
}

static inline void nw_narrow_rectified(const nw_lean_block *block, const nw_byte_range *range) {
    NW_NARROW_BLOCK("vqrdmulh.s32 q0, q0, q1\n"
                    "vrshl.s32 q0, q0, q2\n")
}

#endif
