#include "emit/c/threads.h"

#include "emit/c/excerpt.h"
#include "emit/c/steps.h"

static const char file_pattern[] = "$_threads.c";

static void define_functions(nw_emitter *emitter) {
    const nw_program *program = emitter->program;
    NW_EMIT(
        emitter,
        "\n"
        "typedef struct {\n"
        "    nw_team team;\n"
        "    nw_steps *steps;\n"
        "    nw_places places;\n"
        "    nw_pool *run_on_pool;\n"
        "    void *pool;\n"
        "#ifndef @_NO_PTHREADS\n"
        "    nw_crew crew;\n"
        "#endif\n"
        "} nw_threads;\n"
        "\n"
        "_Static_assert(sizeof(nw_threads) <= %zu, \"the threads outgrow their room\");\n"
        "\n"
        "NW_CODE static int nw_lead(void *room, int32_t part) {\n"
        "    nw_threads *threads = room;\n"
        "    (void)part;\n"
        "    return threads->steps(threads->places.arena, threads->places.state,\n"
        "            threads->places.weights, &threads->team);\n"
        "}\n"
        "\n"
        "NW_CODE void $_threads_start(void *room, nw_pool *run_on_pool, void *pool) {\n"
        "    nw_threads *threads = room;\n"
        "    *threads = (nw_threads){.run_on_pool = run_on_pool, .pool = pool};\n"
        "#ifndef @_NO_PTHREADS\n"
        "    nw_crew_start(&threads->crew, &threads->team, run_on_pool ? 0 : %d);\n"
        "#endif\n"
        "}\n"
        "\n"
        "NW_CODE int $_threads_run(void *room, nw_steps *steps, unsigned char *arena,\n"
        "        unsigned char *state, const unsigned char *weights) {\n"
        "    nw_threads *threads = room;\n"
        "    threads->steps = steps;\n"
        "    threads->places = (nw_places){arena, state, weights};\n"
        "    if (threads->run_on_pool) {\n"
        "        nw_pooled_run run = {.team = &threads->team, .lead = nw_lead, .state = room};\n"
        "        atomic_store(&threads->team.is_open, 1);\n"
        "        threads->run_on_pool(threads->pool, nw_pooled_task, &run, %d);\n"
        "        return run.status;\n"
        "    }\n"
        "#ifdef @_NO_PTHREADS\n"
        "    return nw_lead(room, 0);\n"
        "#else\n"
        "    return nw_crew_run(&threads->crew, nw_lead, room);\n"
        "#endif\n"
        "}\n"
        "\n"
        "NW_CODE void $_threads_stop(void *room) {\n"
        "#ifdef @_NO_PTHREADS\n"
        "    (void)room;\n"
        "#else\n"
        "    nw_crew_stop(&((nw_threads *)room)->crew);\n"
        "#endif\n"
        "}\n",
        nw_instance_bytes(program) - NW_THREADS_OFFSET, program->threads - 1, program->threads);
}

void nw_declare_threads(nw_emitter *emitter) {
    nw_emit_pattern(
        emitter,
        "typedef void nw_pool(void *pool, void (*task)(void *, int), void *argument, int count);\n"
        "\n"
        "void $_threads_start(void *room, nw_pool *run_on_pool, void *pool);\n"
        "int $_threads_run(void *room, nw_steps *steps, unsigned char *arena,\n"
        "        unsigned char *state, const unsigned char *weights);\n"
        "void $_threads_stop(void *room);\n");
}

/* The headers and the definitions of one more file, as far as these names need them. */
static void copy_from(nw_emitter *emitter, nw_source *source, const char *path, const char *names) {
    int known = source->system_headers.count;
    nw_source_read(source, path);
    for (int i = known; i < source->system_headers.count; i++)
        NW_EMIT(emitter, "#include <%s>\n", source->system_headers.items[i]);
    nw_emit_text(emitter, nw_excerpt(source, names));
}

void nw_emit_threads(nw_emitter *emitter) {
    const nw_program *program = emitter->program;
    nw_source *source = nw_source_new(emitter->job, NW_ISA_PORTABLE);
    nw_emit_begin_source(emitter, file_pattern);
    nw_emit_section_macro(emitter, "CODE");
    copy_from(emitter, source, "kernel/drive/team.h", "nw_places nw_pooled_task NW_MAX_THREADS");
    nw_emit_pattern(emitter, "\n#ifndef @_NO_PTHREADS\n");
    copy_from(emitter, source, "kernel/drive/crew.h", "nw_crew_start nw_crew_run nw_crew_stop");
    NW_EMIT(emitter, "#endif\n\ntypedef int nw_steps(%s);\n", nw_steps_parameters(program));
    nw_declare_threads(emitter);
    define_functions(emitter);
}

void nw_emit_remove_stale_threads(nw_emitter *emitter) {
    nw_emit_remove_stale(emitter, file_pattern);
}
