"""Threads, in the runtime and in generated C."""

import platform

import numpy as np
import pytest
from support import Model, check, inspect, nnweld, require_tool, run, run_generated
from support.generated import WARNINGS, generate, run_application, start
from support.model import model_path
from support.program import STRICT_FLAGS, save_inputs


def busy() -> Model:
    """A stream, Winograd, products split either way, attention, a loop and an index."""
    m = Model()
    x = m.Relu(m.Conv(m.input("image", (1, 3, 96, 96)), m.weight(48, 3, 3, 3), pads=[1] * 4))
    x = m.Tanh(m.Conv(x, m.weight(48, 1, 3, 3), group=48, strides=[2, 2], pads=[1] * 4))
    x = m.MaxPool(m.Conv(x, m.weight(32, 48, 1, 1)), kernel_shape=[2, 2], strides=[2, 2])
    x = m.Tanh(m.Mul(m.Conv(x, m.weight(32, 32, 3, 3), pads=[1] * 4), 0.005))
    rows = m.Gather(m.Reshape(x, [4, 72, 64]), m.input("order", np.array([3, 0, 2, 1])))
    scores = m.Softmax(m.Mul(m.MatMul(rows, m.Transpose(rows, perm=[0, 2, 1])), 0.1))
    weights = (m.constant(m.random(1, 4 * 160, size) / 30) for size in (64, 160))
    states = m.LSTM(m.MatMul(scores, rows), *weights, hidden_size=160)
    return m.output(states, m.MatMul(m.Reshape(x, [2, -1]), m.weight(9216, 40)))


def assert_same_bits(got, want):
    assert [a.tobytes() for a in got] == [a.tobytes() for a in want]


def test_the_model_has_streams_and_shared_steps():
    steps = inspect(busy(), "--threads", "2", "--target", "avx2")["steps"]
    assert steps[0]["stream"] == steps[1]["stream"] == 0
    shared = {step["kernel"] for step in steps if step["parts"] == 2}
    assert {"conv_narrow_f32", "winograd_f32", "gemm_f32", "attention_f32"} <= shared


def test_tiny_steps_are_not_shared():
    m = Model()
    m.output(m.Softmax(m.MatMul(m.input("x", (4, 16)), m.weight(16, 64))))
    assert {step["parts"] for step in inspect(m, "--threads", "8")["steps"]} == {1}


@pytest.mark.parametrize("backend", ["cpu", "ref"])
def test_run_gives_the_same_bits_at_any_count(backend):
    m = busy()
    check(m, "--threads", "2", "--backend", backend)
    alone = run(m, "--backend", backend)
    for threads in ("2", "3", "64"):
        assert_same_bits(run(m, "--threads", threads, "--backend", backend), alone)


def test_a_failure_in_any_part_fails_the_run(tmp_path):
    m = Model()
    indices = np.zeros(4000, np.int64)
    indices[-1] = 7
    m.output(m.Gather(m.weight(7, 64), m.input("indices", indices), name="lookup"))
    assert inspect(m, "--threads", "4")["steps"][0]["parts"] == 4
    files = save_inputs(m.feeds, tmp_path)
    result = nnweld("run", model_path(m, tmp_path), *files, "--threads", "4", status=1)
    assert "'lookup': an index is out of range" in result.stderr


def test_generated_c_gives_the_bits_of_one_thread():
    m = busy()
    flags = [*STRICT_FLAGS, "-pthread"]
    assert_same_bits(run_generated(m, "--threads", "3", flags=flags), run_generated(m))


POOLS = """
#include <pthread.h>

static void in_reverse(void *calls, void (*task)(void *, int), void *argument, int count) {
    ++*(int *)calls;
    while (count-- > 0)
        task(argument, count);
}

typedef struct { void (*task)(void *, int); void *argument; int index; pthread_t thread; } job;

static void *do_job(void *given) {
    job *mine = given;
    mine->task(mine->argument, mine->index);
    return NULL;
}

static void at_once(void *calls, void (*task)(void *, int), void *argument, int count) {
    job jobs[NET_THREADS];
    assert(count == NET_THREADS);
    ++*(int *)calls;
    for (int i = 0; i < count; i++) {
        jobs[i] = (job){.task = task, .argument = argument, .index = i};
        assert(pthread_create(&jobs[i].thread, NULL, do_job, &jobs[i]) == 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(jobs[i].thread, NULL);
}

static double sum_of_a_run(net *instance) {
    for (int i = 0; i < NET_INPUT_IMAGE_ELEMENTS; i++)
        net_input_image(instance)[i] = (float)(i % 23) / 23;
    for (int i = 0; i < NET_INPUT_ORDER_ELEMENTS; i++)
        net_input_order(instance)[i] = i;
    assert(net_run(instance) == 0);
    double sum = 0;
    for (int i = 0; i < 160; i++)
        sum += ((const float *)net_output(instance, 0))[i] * (i + 1.0);
    return sum;
}
"""

EVERY_WAY = (
    start()
    + """
    double sum = sum_of_a_run(the_net);
    assert(sum != 0 && sum_of_a_run(the_net) == sum);
    net_close(the_net);
    assert(sum_of_a_run(the_net) == sum);
    net_pool *pools[] = {in_reverse, at_once};
    int calls = 0;
    for (int i = 0; i < 2; i++) {
        the_net = net_init_with_pool(&memory_of_net, NULL, pools[i], &calls);
        assert(sum_of_a_run(the_net) == sum && sum_of_a_run(the_net) == sum);
        net_close(the_net);
    }
    assert(calls == 4);
    """
)


def test_own_threads_and_pools_agree_and_are_free_of_races(tmp_path):
    out = generate(busy(), tmp_path, "--threads", "3", "--target", "portable")
    flags = [*WARNINGS, "-O1", "-pthread", "-fsanitize=thread"]
    # ThreadSanitizer cannot lay out its memory under the widest address randomization.
    runner = [require_tool("setarch"), platform.machine(), "--addr-no-randomize"]
    run_application(out, EVERY_WAY, flags=flags, before=POOLS, runner=runner)


def test_it_builds_without_posix_threads(tmp_path):
    out = generate(busy(), tmp_path, "--threads", "2", "--target", "portable")
    poison = tmp_path / "poison.h"
    poison.write_text("#pragma GCC poison pthread_create sched_yield\n")
    body = start() + "memset(net_input(the_net, 1), 0, NET_INPUT_ORDER_BYTES);"
    body += "assert(net_run(the_net) == 0); net_close(the_net);"
    run_application(out, body, flags=[*WARNINGS, "-DNET_NO_PTHREADS", "-include", str(poison)])


def test_idle_threads_sleep(tmp_path):
    m = Model()
    m.output(m.MatMul(m.input("x", (64, 64)), m.weight(64, 64)))
    out = generate(m, tmp_path, "--threads", "2", "--target", "portable")
    body = """
    assert(net_run(the_net) == 0);
    for (int tries = 0; !all_others_sleep(); tries++)
        assert(tries < 1000 && usleep(10000) == 0);
    net_close(the_net);
    """
    before = """
    #include <glob.h>
    #include <unistd.h>

    static int all_others_sleep(void) {
        glob_t found;
        size_t sleeping = 0;
        assert(glob("/proc/self/task/*/stat", 0, NULL, &found) == 0);
        for (size_t i = 0; i < found.gl_pathc; i++) {
            char state = 0;
            FILE *file = fopen(found.gl_pathv[i], "r");
            sleeping += fscanf(file, "%*d %*s %c", &state) == 1 && state == 'S';
            fclose(file);
        }
        return sleeping == found.gl_pathc - 1;
    }
    """
    run_application(out, start() + body, flags=[*WARNINGS, "-pthread"], before=before)


def test_one_thread_leaves_no_file_of_threads(tmp_path):
    m = busy()
    assert (generate(m, tmp_path, "--threads", "2") / "net_threads.c").exists()
    assert not (generate(m, tmp_path) / "net_threads.c").exists()
