/* Linked with --wrap=net_run, it prints the instructions and the bytes of stack of each run. */
#include "board.h"

#include <stdio.h>

enum { PAINTED_WORDS = 16384, PAINT = 0x5ac3a53c };

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __real_net_run(void *instance);
int __wrap_net_run(void *instance);

int __wrap_net_run(void *instance) {
    volatile uint32_t *stack = NULL;
    __asm__ volatile("mov %0, sp" : "=r"(stack));
    for (int i = 1; i <= PAINTED_WORDS; i++)
        stack[-i] = PAINT;

    uint32_t start = board_ticks();
    uint32_t before = board_ticks();
    int status = __real_net_run(instance);
    uint32_t after = board_ticks();

    int words = PAINTED_WORDS;
    while (words > 0 && stack[-words] == PAINT)
        words--;
    unsigned long instructions =
        board_instructions(after - before) - board_instructions(before - start);
    printf("%lu %d\n", instructions, words * (int)sizeof *stack);
    return status;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
