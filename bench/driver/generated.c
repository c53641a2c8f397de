/* The worker for C that was generated with `--name net --weights file`. */
#include <stdlib.h>
#include <string.h>

#include "net.h"
#include "turns.h"

static _Alignas(NET_MEMORY_ALIGN) unsigned char memory[NET_MEMORY_BYTES];

static bool run(void *model) { return net_run(model) == 0; }

static const void *output(void *model, int index) { return net_output(model, index); }

int main(int argc, char **argv) {
    if (argc < 2)
        bench_fail("usage", "worker WEIGHTS INPUT.npy...");
    net *model = net_init(memory, bench_map_file(argv[1]).data);
    if (!model)
        bench_fail(argv[1], "wrong weights, or a target that this processor cannot run");
    for (int index = 0; index < argc - 2; index++) {
        bench_bytes elements = bench_map_npy(argv[2 + index]);
        void *input = net_input(model, index);
        if (!input)
            bench_fail(argv[2 + index], "the model has no such input");
        memcpy(input, elements.data, elements.size);
    }
    bench_serve(&(bench_engine){model, run, output});
    net_close(model);
    return EXIT_SUCCESS;
}
