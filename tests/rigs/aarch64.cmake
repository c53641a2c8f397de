# A toolchain file that builds for AArch64 against CMAKE_SYSROOT, which arm64-sysroot has filled.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${CMAKE_SYSROOT})

# The Python tests start the command through this script.
set(script ${CMAKE_BINARY_DIR}/emulated/nnweld)
file(WRITE ${script}
  "#!/bin/sh\nexec qemu-aarch64 -L '${CMAKE_SYSROOT}' '${CMAKE_BINARY_DIR}/nnweld' \"$@\"\n")
file(CHMOD ${script} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
