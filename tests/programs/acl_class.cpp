// Uses the classes that tests/test_acl_class.py generates, and prints what it sees.
#include "counter.h"

#include <cstdio>
#include <exception>

template <typename Work> static void print_failure(Work work) {
    try {
        work();
        std::puts("no failure");
    } catch (const std::exception &error) {
        std::puts(error.what());
    }
}

// The arguments are the weights, and then files that are not.
int main(int argc, char **argv) {
    counter model(argv[1]);
    float *step = static_cast<float *>(model.input("a \"step\" */ $@%s"));
    for (int i = 0; i < COUNTER_INPUT_A_STEP_S_ELEMENTS; i++)
        step[i] = static_cast<float>(i);
    *model.input_index() = 2;
    for (int turn = 0; turn < 3; turn++) {
        if (turn == 2)
            model.reset();
        model.run();
        std::printf("%g\n", *model.output_picked());
    }
    std::printf("%d %d %d\n", model.input(0) == step, model.output("picked") == model.output(0),
                model.shape_of_output(0)[0]);
    std::printf("%zu\n", model.memory().tensors);

    *model.input_index() = 3;
    print_failure([&] { model.run(); });
    print_failure([&] { model.input("nothing"); });
    print_failure([&] { model.output(COUNTER_OUTPUT_COUNT); });
    for (int i = 2; i < argc; i++)
        print_failure([&] { counter other(argv[i]); });
}
