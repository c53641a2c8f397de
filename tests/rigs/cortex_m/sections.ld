/* QEMU loads every section in place, and clears the RAM, so start-up copies nothing. */
ENTRY(reset)
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) KEEP(*(.init)) KEEP(*(.fini)) } > CODE
    .ARM.exidx : { *(.ARM.exidx*) } > CODE
    .rodata : { *(.rodata*) } > CONSTANTS
    .data : { *(.data*) } > RAM
    .bss : { *(.bss*) *(COMMON) . = ALIGN(8); end = .; } > RAM
    stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
