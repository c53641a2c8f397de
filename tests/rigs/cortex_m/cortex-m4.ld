/* QEMU's mps2-an386. Constants lie in its 16 MB of PSRAM, which stands for a large flash. */
MEMORY {
    CODE (rx) : ORIGIN = 0, LENGTH = 4M
    CONSTANTS (r) : ORIGIN = 0x21000000, LENGTH = 16M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}
INCLUDE sections.ld
