/* Start-up code. Newlib's semihosting library gives the program the host's files and streams. */
#include "board.h"

#include <stdlib.h>

// NOLINTBEGIN(performance-no-int-to-ptr,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#define REGISTER(address) (*(volatile uint32_t *)(address))
#define COPROCESSOR_ACCESS REGISTER(0xE000ED88)
#define CONFIGURATION REGISTER(0xE000ED14)

/* The up-counter of the board's FPGA. */
#ifdef __ARM_ARCH_8M_MAIN__
#define COUNTER REGISTER(0x49302018)
#define TICK_NANOSECONDS 50
#else
#define COUNTER REGISTER(0x40028018)
#define TICK_NANOSECONDS 40
#endif

enum { INSTRUCTION_NANOSECONDS = 128, FAULT_STATUS = 99 };

uint32_t board_ticks(void) { return COUNTER; }

/* An instruction takes over two ticks, so rounding is exact. */
uint32_t board_instructions(uint32_t ticks) {
    uint64_t nanoseconds = (uint64_t)ticks * TICK_NANOSECONDS;
    return (uint32_t)((nanoseconds + INSTRUCTION_NANOSECONDS / 2) / INSTRUCTION_NANOSECONDS);
}

extern char stack_top[];
int main(void);
void initialise_monitor_handles(void);
void reset(void);
void _fini(void);

/* Newlib's exit() calls it. */
void _fini(void) {}

void reset(void) {
    COPROCESSOR_ACCESS = 0xFU << 20; /* The FPU and Helium. */
    CONFIGURATION |= 1U << 19;       /* Low-overhead loops. */
    __asm__ volatile("dsb; isb");
    initialise_monitor_handles();
    exit(main());
}
// NOLINTEND(performance-no-int-to-ptr,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void fault(void) { _Exit(FAULT_STATUS); }

/* The other faults are not enabled, and so become hard faults. */
__attribute__((section(".vectors"), used)) static const struct {
    void *stack;
    void (*reset)(void), (*interrupt)(void), (*hard_fault)(void);
} vectors = {stack_top, reset, fault, fault};
