// Prints the memory of the class `net`, given its weights.
#include "net.h"

#include <cstdio>

int main(int, char **argv) {
    const net::Memory memory = net(argv[1]).memory();
    std::printf("%zu %zu %zu\n", memory.tensors, memory.workspace, memory.host);
}
