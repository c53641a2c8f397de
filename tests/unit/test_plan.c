/* The sizes that the planner reaches, and the faults that the checker catches. */
#include "graph/ops.h"
#include "plan/check.h"
#include "plan/place.h"
#include "support/execute.h"
#include "support/unit.h"

enum { FLOATS = 256, BYTES = FLOATS * sizeof(float) };

static nw_value *input(nw_graph *graph) {
    return nw_graph_add_input(graph, "x", (nw_type){NW_F32, NW_SHAPE(16, FLOATS / 16)});
}

static nw_value *negated(nw_graph *graph, nw_value *x) { return nw_unary(graph, NW_FN_NEGATE, x); }

static nw_value *joined(nw_graph *graph, nw_value *a, nw_value *b, int axis) {
    return nw_concat(graph, (nw_value *[]){a, b}, 2, axis);
}

static nw_program *finish(nw_graph *graph, nw_value *output) {
    nw_graph_add_output(graph, "y", output);
    return program_for(graph, nw_target_named("avx2"), &nw_backend_cpu);
}

static void elementwise_steps_run_in_place_but_spare_the_input(nw_job *job, void *unused) {
    (void)unused;
    nw_graph *graph = nw_graph_new(job);
    nw_value *x = input(graph);
    for (int i = 0; i < 5; i++)
        x = nw_reshape(graph, negated(graph, x),
                       i % 2 ? NW_SHAPE(FLOATS) : NW_SHAPE(2, FLOATS / 2));
    const nw_program *program = finish(graph, x);
    assert_int_equal(program->steps.count, 5);
    assert_int_equal(program->arena_bytes, 2 * BYTES);
    assert_int_equal(program->lower_bound_bytes, 2 * BYTES);
}

static void a_value_with_a_later_reader_is_not_overwritten(nw_job *job, void *unused) {
    (void)unused;
    nw_graph *graph = nw_graph_new(job);
    nw_value *a = negated(graph, input(graph));
    const nw_program *program = finish(graph, nw_binary(graph, NW_FN_ADD, negated(graph, a), a));
    assert_int_equal(program->arena_bytes, 3 * BYTES);
}

static void a_reversed_view_is_not_overwritten(nw_job *job, void *unused) {
    (void)unused;
    nw_graph *graph = nw_graph_new(job);
    nw_value *a = negated(graph, input(graph));
    nw_value *flipped = nw_slice(graph, a, (nw_slice_attrs){0, 15, 16, -1});
    const nw_program *program = finish(graph, nw_binary(graph, NW_FN_ADD, a, flipped));
    assert_int_equal(copies_in(program), 0);
    assert_int_equal(program->arena_bytes, 3 * BYTES);
}

static void nested_concats_and_splits_cost_nothing(nw_job *job, void *unused) {
    (void)unused;
    nw_graph *graph = nw_graph_new(job);
    nw_value *x = input(graph);
    nw_value *left = negated(graph, nw_slice(graph, x, (nw_slice_attrs){1, 0, 5, 1}));
    nw_value *right = negated(graph, nw_slice(graph, x, (nw_slice_attrs){1, 5, 11, 1}));
    nw_value *inner = joined(graph, right, left, 1);
    const nw_program *program = finish(graph, joined(graph, inner, negated(graph, inner), 0));
    assert_int_equal(program->steps.count, 3);
    assert_int_equal(program->arena_bytes, 3 * BYTES);
}

static void a_value_in_two_concats_is_copied_to_one(nw_job *job, void *unused) {
    (void)unused;
    nw_graph *graph = nw_graph_new(job);
    nw_value *x = input(graph);
    nw_value *shared = negated(graph, x);
    nw_graph_add_output(graph, "z", joined(graph, shared, negated(graph, x), 1));
    assert_int_equal(copies_in(finish(graph, joined(graph, negated(graph, x), shared, 1))), 1);
}

static void equal_constants_are_stored_once_outside_the_arena(nw_job *job, void *unused) {
    (void)unused;
    nw_graph *graph = nw_graph_new(job);
    nw_value *x = input(graph);
    for (int i = 0; i < 2; i++)
        x = nw_binary(graph, NW_FN_ADD, x, nw_constant(graph, x->type, NULL));
    nw_constant(graph, (nw_type){NW_F32, NW_SHAPE(1000)}, NULL);
    const nw_program *program = finish(graph, x);
    assert_int_equal(program->weights_bytes, BYTES);
    assert_int_equal(program->arena_bytes, 2 * BYTES);
}

static void random_blocks_never_overlap_and_come_near_the_bound(nw_job *job, void *unused) {
    (void)unused;
    enum { COUNT = 60, ROUNDS = 50 };
    double ratios = 0;
    for (int round = 0; round < ROUNDS; round++) {
        nw_block blocks[COUNT];
        size_t live[2 * COUNT] = {0};
        size_t bound = 0;
        for (int i = 0; i < COUNT; i++) {
            blocks[i] = (nw_block){(size_t)random_int(0, 1000), i, i + 1, .offset = 0};
            blocks[i].last_step += one_in(3) ? random_int(0, 8) : 0;
            for (int step = i; step <= blocks[i].last_step; step++)
                live[step] += blocks[i].size;
            bound = live[i] > bound ? live[i] : bound;
        }
        size_t total = nw_place_blocks(job, blocks, COUNT);
        for (const nw_block *a = blocks; a < blocks + COUNT; a++) {
            assert_true(a->offset + a->size <= total);
            for (const nw_block *b = a + 1; b < blocks + COUNT && b->first_step <= a->last_step;
                 b++)
                assert_true(a->size == 0 || b->size == 0 || a->offset + a->size <= b->offset ||
                            b->offset + b->size <= a->offset);
        }
        ratios += (double)total / (double)bound;
    }
    assert_true(ratios / ROUNDS < 1.005);
}

/* Too many are alive together for the search to take them all. */
static void crowds_of_blocks_never_overlap_and_take_turns(nw_job *job, void *unused) {
    (void)unused;
    enum { CROWD = 1500, CROWDS = 4, COUNT = CROWD * CROWDS, LARGEST = 4 };
    nw_block *blocks = NW_NEW_ARRAY(job, nw_block, COUNT);
    for (int i = 0; i < COUNT; i++)
        blocks[i] =
            (nw_block){(size_t)random_int(1, LARGEST), i, (i / CROWD + 1) * CROWD, .offset = 0};
    size_t total = nw_place_blocks(job, blocks, COUNT);
    assert_true(total < (size_t)CROWD * LARGEST);
    int *taken_until = NW_NEW_ARRAY(job, int, total);
    for (const nw_block *block = blocks; block < blocks + COUNT; block++) {
        assert_true(block->offset + block->size <= total);
        for (size_t byte = block->offset; byte < block->offset + block->size; byte++) {
            assert_true(taken_until[byte] <= block->first_step);
            taken_until[byte] = block->last_step + 1;
        }
    }
}

typedef enum {
    OVERLAP,
    NOT_IN_PLACE,
    EARLY_RELEASE,
    NO_RELEASE,
    SMALL_ARENA,
    WIDE_VIEW,
    PARTS_COLLIDE,
    STEP_MISSING,
    INPUT_CLOBBERED
} fault;

/* Steps 0 and 1 write the halves of a concat, 2 doubles it, and 3 adds the two. */
static void check_spoiled_plan(nw_job *job, void *argument) {
    nw_graph *graph = nw_graph_new(job);
    nw_value *x = input(graph);
    nw_value *half = negated(graph, x);
    nw_value *whole = joined(graph, half, negated(graph, x), 1);
    nw_value *doubled = nw_binary(graph, NW_FN_ADD, whole, whole);
    nw_program *program = finish(graph, nw_binary(graph, NW_FN_ADD, doubled, whole));
    nw_step *steps = program->steps.items;
    nw_buffer *concat = steps[0].output.buffer;
    switch (*(const fault *)argument) {
    case OVERLAP: steps[2].output.buffer->offset = concat->offset; break;
    case NOT_IN_PLACE: steps[3].in_place = 0; break;
    case EARLY_RELEASE: concat->last_step = 2; break;
    case NO_RELEASE: concat->last_step = 9; break;
    case SMALL_ARENA: program->arena_bytes--; break;
    case WIDE_VIEW: steps[1].output.layout.offset++; break;
    case PARTS_COLLIDE: steps[1].output.layout.offset--; break;
    case STEP_MISSING: steps[1].output.layout.shape.dims[0]--; break;
    case INPUT_CLOBBERED: steps[0].output = steps[0].inputs[0]; break;
    }
    nw_check_plan(job, program);
}

static void the_checker_catches_each_planted_fault(void **unused) {
    (void)unused;
    static const char *const words[] = {
        [OVERLAP] = "overlaps one that is live",
        [NOT_IN_PLACE] = "overlaps one that is live",
        [EARLY_RELEASE] = "is read while it is not live",
        [NO_RELEASE] = "is never released",
        [SMALL_ARENA] = "leaves the arena",
        [WIDE_VIEW] = "is too small",
        [PARTS_COLLIDE] = "is written twice",
        [STEP_MISSING] = "is read before it is written",
        [INPUT_CLOBBERED] = "is written twice",
    };
    for (fault planted = OVERLAP; planted <= INPUT_CLOBBERED; planted++)
        expect_failure(check_spoiled_plan, &planted, words[planted]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JOB_TEST(elementwise_steps_run_in_place_but_spare_the_input),
        JOB_TEST(a_value_with_a_later_reader_is_not_overwritten),
        JOB_TEST(a_reversed_view_is_not_overwritten),
        JOB_TEST(nested_concats_and_splits_cost_nothing),
        JOB_TEST(a_value_in_two_concats_is_copied_to_one),
        JOB_TEST(equal_constants_are_stored_once_outside_the_arena),
        JOB_TEST(random_blocks_never_overlap_and_come_near_the_bound),
        JOB_TEST(crowds_of_blocks_never_overlap_and_take_turns),
        cmocka_unit_test(the_checker_catches_each_planted_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
