/* An exact count of instructions, on QEMU's MPS2 and MPS3 boards under `-icount shift=7`. */
#ifndef NW_RIGS_CORTEX_M_BOARD_H
#define NW_RIGS_CORTEX_M_BOARD_H

#include <stdint.h>

uint32_t board_ticks(void);

/* Between two readings that are under a billion instructions apart. */
uint32_t board_instructions(uint32_t ticks);

#endif
