#include "library/setup.h"

#include "emit/c/name.h"
#include "library/call.h"

#include <stdlib.h>
#include <string.h>

nnweld_status nnweld_setup_new(nnweld_setup **setup) {
    NW_REQUIRE(setup);
    *setup = calloc(1, sizeof **setup);
    return *setup ? NNWELD_OK : NW_NO_MEMORY();
}

static void free_setup(void *argument) {
    nnweld_setup *setup = argument;
    nw_shelf_clear(&setup->shelf);
    while (setup->operators) {
        nw_custom_operator *first = setup->operators;
        setup->operators = first->next;
        free(first);
    }
    free(setup);
}

void nnweld_setup_free(nnweld_setup *setup) {
    if (setup)
        free_setup(setup);
}

void nnweld_setup_listen(nnweld_setup *setup, nnweld_listener *listener, void *user) {
    setup->listener = listener;
    setup->user = user;
}

typedef struct {
    nnweld_setup *setup;
    const char *name;
    nw_bytes bytes;
} new_file;

static void add_file(nw_job *job, void *argument) {
    const new_file *file = argument;
    nw_shelve(job, &file->setup->shelf, file->name, file->bytes);
}

nnweld_status nnweld_setup_add_file(nnweld_setup *setup, const char *name, const void *bytes,
                                    size_t size) {
    NW_REQUIRE(setup);
    NW_REQUIRE(name);
    NW_REQUIRE(bytes);
    return nw_attempt_once(add_file, &(new_file){setup, name, {bytes, size}});
}

/* With its strings, in one block. NULL if there is no memory. */
static nw_custom_operator *copy_operator(const nw_custom_operator *given) {
    size_t size = strlen(given->name) + 1, symbol_size = strlen(given->symbol) + 1;
    nw_custom_operator *copy = malloc(sizeof *copy + size + symbol_size);
    if (!copy)
        return NULL;
    *copy = *given;
    copy->next = NULL;
    copy->name = memcpy(copy + 1, given->name, size);
    copy->symbol = memcpy((char *)(copy + 1) + size, given->symbol, symbol_size);
    return copy;
}

nnweld_status nnweld_setup_add_operator(nnweld_setup *setup, const char *name,
                                        nnweld_prepare *prepare, void *user, nnweld_kernel *kernel,
                                        const char *symbol) {
    NW_REQUIRE(setup);
    NW_REQUIRE(name);
    NW_REQUIRE(prepare);
    if (symbol && !nw_is_usable_name(symbol))
        return nw_report_failure(NNWELD_MISUSED, "an operator's symbol must be " NW_USABLE_NAME);
    nw_custom_operator *added = copy_operator(
        &(nw_custom_operator){name, symbol ? symbol : "", prepare, user, kernel, NULL});
    if (!added)
        return NW_NO_MEMORY();
    added->next = setup->operators;
    setup->operators = added;
    return NNWELD_OK;
}

nnweld_setup *nw_setup_copy(nw_job *job, const nnweld_setup *given) {
    nnweld_setup *setup = nw_allocate_lasting(job, sizeof *setup);
    nw_defer(job, free_setup, setup);
    if (!given)
        return setup;
    nnweld_setup_listen(setup, given->listener, given->user);
    setup->on_progress = given->on_progress;
    setup->adapter = given->adapter;
    nw_shelve_all(job, &setup->shelf, &given->shelf);
    nw_custom_operator **end = &setup->operators;
    for (const nw_custom_operator *each = given->operators; each; each = each->next) {
        *end = copy_operator(each);
        if (!*end)
            nw_fail(job, "out of memory");
        end = &(*end)->next;
    }
    return setup;
}

nw_request nw_request_with(nw_job *job, nnweld_setup *setup, const char *path) {
    job->on_notice = setup->listener;
    job->listener = setup->user;
    job->on_progress = setup->on_progress;
    job->shelf = &setup->shelf;
    nw_request asked = nw_request_new(job);
    asked.model = path;
    asked.operators = setup->operators;
    asked.adapter = setup->adapter;
    return asked;
}
