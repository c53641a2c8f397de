/* The emulated machine's whole firmware. It enters long mode, runs one program in ring 3, and
 * stops in the debugger at each system call or fault so that the host can deal with it.
 * bochs.py is the other half of this protocol, and shares the addresses below. */

#define FRAME_END 0x9000     /* The registers of the stopped program lie just below. */
#define FRAME_BYTES (17 * 8)
#define PAGE_TABLES 0x200000 /* One flat array of entries for 1 GiB, which the host fills. */
#define SYSTEM_CALL 256      /* In place of an exception's vector. */
#define RECORD_COPY 1
#define RECORD_CLEAR 2
#define RECORD_RESUME 3

#define ROM 0xF0000
#define OFFSET(label) (label - start)
#define PML4 0x1000
#define PDPT 0x2000
#define DIRECTORY 0x3000
#define SAVED_STACK 0x4000
#define OPEN_TABLE 7         /* Present, writable, user. */
#define KERNEL_2MB_PAGE 0x83
#define KERNEL_CODE 0x08
#define USER_DATA 0x1B
#define USER_CODE 0x23
#define TASK 0x28
#define ATA 0x1F0

.macro write_msr register, low, high=0
    mov $\register, %ecx
    mov $\low, %eax
    mov $\high, %edx
    wrmsr
.endm

.macro write_ata register, value
    mov $ATA + \register, %dx
    mov $\value, %al
    out %al, %dx
.endm

    .text
    .code16
start:
    xor %ax, %ax
    mov %ax, %ds
    movl $PDPT + OPEN_TABLE, PML4
    movl $DIRECTORY + OPEN_TABLE, PDPT
    mov $DIRECTORY, %di
    mov $PAGE_TABLES + OPEN_TABLE, %eax
1:  mov %eax, (%di)
    add $4096, %eax
    add $8, %di
    cmp $DIRECTORY + 4096, %di
    jne 1b
    movl $KERNEL_2MB_PAGE, DIRECTORY
    movl $PAGE_TABLES + KERNEL_2MB_PAGE, DIRECTORY + 8
    mov $PML4, %eax
    mov %eax, %cr3
    mov $0x50620, %eax            /* PAE, OSFXSR, OSXMMEXCPT, FSGSBASE, OSXSAVE */
    mov %eax, %cr4
    write_msr 0xC0000080, 0x101   /* EFER: long mode, SYSCALL */
    lgdtl %cs:OFFSET(gdt_pointer)
    mov $0x80000023, %eax         /* Without WP, so that records can fill read-only pages. */
    mov %eax, %cr0
    ljmpl $KERNEL_CODE, $ROM + OFFSET(long_mode)

    .code64
long_mode:
    mov $FRAME_END - FRAME_BYTES, %esp
    lidt idt_pointer(%rip)
    mov $TASK, %ax
    ltr %ax
    write_msr 0xC0000081, 0, KERNEL_CODE               /* STAR */
    write_msr 0xC0000082, (ROM + OFFSET(system_call))  /* LSTAR */
    fninit
    xor %ecx, %ecx
    xor %edx, %edx
    mov $0xE7, %eax               /* XCR0: x87, SSE, AVX and the three AVX-512 states */
    xsetbv
    jmp wait_for_host

/* Builds the frame that an exception would. */
system_call:
    mov %rsp, SAVED_STACK
    mov $FRAME_END, %esp
    push $USER_DATA
    push SAVED_STACK
    push %r11
    push $USER_CODE
    push %rcx
    push $0
    push $SYSTEM_CALL
save_registers:
    .irp register, rax, rdi, rsi, rdx, r10, r8, r9, rcx
    push %\register
    .endr
    mov %cr2, %rax
    push %rax
    rdfsbase %rax
    push %rax
wait_for_host:
    xchg %bx, %bx                 /* Bochs's breakpoint. */

/* The host answers on the disk, with records of three 32-bit words: kind, address, length. */
    cld
    write_ata 6, 0xE0             /* The first drive, by LBA. */
    .irp register, 2, 2, 3, 3, 4, 4, 5, 5
    write_ata \register, 0        /* 65536 sectors from sector 0. */
    .endr
    write_ata 7, 0x24             /* READ SECTORS EXT */
1:  in %dx, %al
    test $0x80, %al
    jnz 1b
    mov $ATA, %dx
next_record:
    .irp register, r8d, edi, esi
    in %dx, %eax
    mov %eax, %\register
    .endr
    mov %esi, %ecx
    cmp $RECORD_COPY, %r8d
    je copy
    cmp $RECORD_CLEAR, %r8d
    je clear
    cmp $RECORD_RESUME, %r8d
    jne wait_for_host

    mov %cr3, %rax                /* The host may have changed the page tables. */
    mov %rax, %cr3
    pop %rax
    wrfsbase %rax
    pop %rax
    .irp register, rcx, r9, r8, r10, rdx, rsi, rdi, rax
    pop %\register
    .endr
    add $16, %rsp
    iretq

/* The bytes follow the record, padded with one to four more. */
copy:
    shr $2, %ecx
    rep insl
    in %dx, %eax
    and $3, %esi
1:  jz next_record
    stosb
    shr $8, %eax
    dec %esi
    jmp 1b

clear:
    shr $3, %ecx
    xor %eax, %eax
    rep stosq
    jmp next_record

    .balign 16
exceptions:
    .set vector, 0
    .rept 32
    .balign 16
    .if !((0x27D00 >> vector) & 1) /* Those for which the processor pushes no error code. */
    push $0
    .endif
    push $vector
    jmp save_registers
    .set vector, vector + 1
    .endr

    .balign 16
idt:
    .set vector, 0
    .rept 32
    .word OFFSET(exceptions) + 16 * vector, KERNEL_CODE, 0x8E00, ROM >> 16
    .quad 0
    .set vector, vector + 1
    .endr
gdt:
    .quad 0
    .quad 0x00209B0000000000, 0x0000930000000000 /* Kernel code and data. */
    .quad 0x0000F30000000000, 0x0020FB0000000000 /* User data and code. */
    .word 103, OFFSET(task_state), 0x8900 + (ROM >> 16), 0
    .quad 0
gdt_pointer:
    .word gdt_pointer - gdt - 1
    .quad ROM + OFFSET(gdt)
idt_pointer:
    .word gdt - idt - 1
    .quad ROM + OFFSET(idt)
task_state:
    .long 0
    .quad FRAME_END
    .fill 90
    .word 104

    .org 0xFFF0                   /* Where the processor starts. */
    .code16
    ljmp $ROM >> 4, $0
    .org 0x10000
