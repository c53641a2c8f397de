/* QEMU's mps3-an547. Constants lie in 16 MB of its DDR, which stands for a large flash. */
MEMORY {
    CODE (rx) : ORIGIN = 0, LENGTH = 512K
    CONSTANTS (r) : ORIGIN = 0x60000000, LENGTH = 16M
    RAM (rw) : ORIGIN = 0x21000000, LENGTH = 4M
}
INCLUDE sections.ld
