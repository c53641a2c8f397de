/* A beam search over each stretch of steps between two that steer. A set of steps is a word of
 * bits, so a longer stretch is taken in pieces, which also keeps the time linear. */
#include "plan/order.h"

#include "plan/lifetimes.h"

#include <string.h>

enum { MOST_STEPS = 64, BEAM = 24, OPERANDS = NW_MAX_INPUTS + 1 };

typedef uint64_t step_set;

typedef struct {
    const nw_step *steps;
    int first, count;
    step_set before[MOST_STEPS];          /* Those that must precede each. */
    step_set users[MOST_STEPS][OPERANDS]; /* Of each operand's buffer. */
} stretch;

typedef struct {
    step_set done;
    int64_t live, peak; /* Above what was alive at the start. */
    uint8_t order[MOST_STEPS];
} partial_order;

static const nw_buffer *operand_of(const nw_step *step, int index) {
    const nw_buffer *buffer =
        (index < NW_MAX_INPUTS ? &step->inputs[index] : &step->output)->buffer;
    return buffer && buffer->kind != NW_BUFFER_CONSTANT ? buffer : NULL;
}

static void relate(stretch *s, int later, int earlier) {
    for (int i = 0; i < OPERANDS; i++) {
        const nw_buffer *buffer = operand_of(&s->steps[later], i);
        for (int j = 0; buffer && j < OPERANDS; j++) {
            if (buffer != operand_of(&s->steps[earlier], j))
                continue;
            s->users[later][i] |= (step_set)1 << earlier;
            s->users[earlier][j] |= (step_set)1 << later;
            int writes = (i == NW_MAX_INPUTS) + (j == NW_MAX_INPUTS);
            if (later != earlier && (writes == 1 || (writes == 2 && nw_is_variable(buffer))))
                s->before[later] |= (step_set)1 << earlier;
        }
    }
}

static partial_order extended(const stretch *s, partial_order order, int length, int next) {
    const nw_step *step = &s->steps[next];
    const nw_buffer *output = step->output.buffer;
    if (output->first_step >= s->first && !(s->users[next][NW_MAX_INPUTS] & order.done))
        order.live += (int64_t)output->size;
    order.peak = order.live > order.peak ? order.live : order.peak;
    order.done |= (step_set)1 << next;
    order.order[length] = (uint8_t)next;
    for (int i = 0; i < OPERANDS; i++) {
        const nw_buffer *buffer = operand_of(step, i);
        for (int j = 0; buffer && j < i; j++)
            buffer = buffer == operand_of(step, j) ? NULL : buffer;
        if (buffer && buffer->last_step < s->first + s->count && !(s->users[next][i] & ~order.done))
            order.live -= (int64_t)buffer->size;
    }
    return order;
}

static bool is_better(const partial_order *a, const partial_order *b) {
    return a->peak != b->peak ? a->peak < b->peak : a->live < b->live;
}

/* Keeps the beam best first, with one order for each set of steps. Returns its size. */
static int admit(partial_order *beam, int size, const partial_order *order) {
    int place = 0;
    while (place < size && beam[place].done != order->done)
        place++;
    int grown = place == size && size < BEAM;
    place = nw_min(place, BEAM - 1);
    if (!grown && !is_better(order, &beam[place]))
        return size;
    for (; place > 0 && is_better(order, &beam[place - 1]); place--)
        beam[place] = beam[place - 1];
    beam[place] = *order;
    return size + grown;
}

static partial_order search(const stretch *s) {
    partial_order beam[BEAM] = {{0}}, longer[BEAM];
    int size = 1;
    for (int length = 0; length < s->count; length++) {
        int found = 0;
        for (const partial_order *order = beam; order < beam + size; order++) {
            for (int next = 0; next < s->count; next++) {
                if (order->done >> next & 1 || s->before[next] & ~order->done)
                    continue;
                partial_order candidate = extended(s, *order, length, next);
                found = admit(longer, found, &candidate);
            }
        }
        memcpy(beam, longer, (size_t)found * sizeof *beam);
        size = found;
    }
    return beam[0];
}

static bool reorder_stretch(nw_job *job, nw_program *program, int first, int count) {
    nw_step *steps = &program->steps.items[first];
    stretch s = {steps, first, count, {0}, {{0}}};
    partial_order given = {0};
    for (int later = 0; later < count; later++)
        for (int earlier = 0; earlier <= later; earlier++)
            relate(&s, later, earlier);
    for (int i = 0; i < count; i++)
        given = extended(&s, given, i, i);
    if (given.peak == 0 || given.peak == given.live) /* Every order starts and ends alike. */
        return false;
    partial_order best = search(&s);
    if (best.peak >= given.peak)
        return false;
    const nw_step *old = nw_duplicate(job, steps, (size_t)count * sizeof *steps);
    for (int i = 0; i < count; i++) {
        steps[i] = old[best.order[i]];
        steps[i].group.first = first + i;
    }
    return true;
}

bool nw_reorder_steps(nw_job *job, nw_program *program) {
    nw_find_lifetimes(program);
    bool changed = false;
    for (int first = 0, count; first < program->steps.count; first += nw_max(count, 1)) {
        count = 0;
        while (count < MOST_STEPS && first + count < program->steps.count &&
               !nw_step_steers(&program->steps.items[first + count]))
            count++;
        changed |= count > 2 && reorder_stretch(job, program, first, count);
    }
    return changed;
}
