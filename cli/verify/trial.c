#include "trial.h"

#include "driver/tasks.h"
#include "emit/c/spelling.h"
#include "import/tensor_file.h"
#include "system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *compiler, *usual_compiler, *flags;
    const char *standard, *libraries, *ending;
} language;

static const language *language_of(const nw_target *target) {
    static const language c = {"CC", "cc", "CFLAGS", "", "-lm", ".c"};
    static const language cxx = {
        "CXX", "c++", "CXXFLAGS", "-std=c++17", "-larm_compute -larm_compute_core", ".cpp"};
    return target->library ? &cxx : &c;
}

static nw_isa least_isa(const nw_target *target) { return target->isas[target->isa_count - 1]; }

static void add_variable(nw_job *job, nw_names *words, const char *name, const char *otherwise) {
    int count = words->count;
    add_words(job, words, getenv(name), name);
    if (words->count == count)
        add_words(job, words, otherwise, name);
}

void choose_tools(verification *self) {
    nw_job *job = self->job;
    const nw_target *target = self->build.lower.target;
    const language *spoken = language_of(target);
    add_variable(job, &self->compiler, spoken->compiler, spoken->usual_compiler);
    add_words(job, &self->compiler, spoken->standard, spoken->flags);
    add_variable(job, &self->compiler, spoken->flags, NULL);
    bool has_level = false;
    NW_FOR_EACH (word, self->compiler)
        has_level |= strncmp(*word, "-O", 2) == 0;
    if (!has_level)
        NW_PUSH(job, self->compiler, "-O2");
    if (self->build.lower.threads > 1)
        NW_PUSH(job, self->compiler, "-pthread");
    add_variable(job, &self->libraries, "LDFLAGS", NULL);
    add_variable(job, &self->libraries, "LDLIBS", spoken->libraries);

    add_words(job, &self->runner, nw_value_of(self->asked, NW_OPTION_RUNNER), "--runner");
    if (self->runner.count == 0 && !nw_isa_runs_here(least_isa(target)))
        nw_fail(job,
                "this processor cannot run the target %s; add --runner with an emulator's "
                "command, and set %s to a compiler for that target",
                target->name, spoken->compiler);
}

nw_names write_tensors(nw_job *job, nw_files *files, const char *folder, const char *stem,
                       tensors all) {
    nw_names paths = {0};
    for (int i = 0; i < all.count; i++) {
        const char *path = nw_format(job, "%s/%s_%d.npy", folder, stem, i);
        NW_PUSH(job, paths, path);
        nw_files_begin(files, path);
        nw_write_npy(job, files, &all.items[i]);
    }
    return paths;
}

typedef struct {
    const verification *of;
    const nw_program *program;
    turns **by_step;
    const char *folder;
    nw_names input_paths;
    tensors outputs;
} trial;

static const char *path_in(const trial *self, const char *name) {
    return nw_format(self->of->job, "%s/%s", self->folder, name);
}

static bool is_harnessed(const trial *self) { return self->by_step || self->of->runs > 1; }

static void write_files(trial *self) {
    nw_job *job = self->of->job;
    nw_files *files = nw_files_new(job);
    nw_emit_options emit = self->of->emit;
    emit.folder = self->folder;
    nw_emit_code(job, self->program, &emit, files);
    self->input_paths = write_tensors(job, files, self->folder, "input", self->of->inputs);
    if (is_harnessed(self)) {
        const char *source = harness_source(self->of, path_in(self, "records"));
        nw_files_begin(files, path_in(self, HARNESS_FILE));
        nw_files_write(files, source, strlen(source));
    }
    nw_files_commit(files);
}

static void append(nw_job *job, nw_names *words, nw_names more) {
    NW_FOR_EACH (word, more)
        NW_PUSH(job, *words, *word);
}

static void build(const trial *self) {
    nw_job *job = self->of->job;
    const nw_target *target = self->program->target;
    const language *spoken = language_of(target);
    const char *name = self->of->emit.name;
    nw_names words = {0};
    append(job, &words, self->of->compiler);
    if (self->by_step)
        NW_PUSH(job, words, nw_format(job, "-D%s_HOOK=" HARNESS_HOOK, nw_capitals(job, name)));
    nw_names sources = files_ending(job, self->folder, spoken->ending);
    NW_FOR_EACH (source, sources)
        if (!is_harnessed(self) || strcmp(*source, nw_format(job, "%s_main.c", name)) != 0)
            NW_PUSH(job, words, path_in(self, *source));
    NW_PUSH(job, words, "-o");
    NW_PUSH(job, words, path_in(self, "program"));
    append(job, &words, self->of->libraries);

    outcome ended = execute(job, words);
    const char *compiler = nw_printable(job, words.items[0]);
    const char *needs = nw_isas[least_isa(target)].flags;
    if (ended.cause != 0)
        nw_fail(job, "cannot start the compiler '%s': %s; install it, or set %s to another",
                compiler, ended.failure, spoken->compiler);
    if (ended.failure)
        nw_fail(job,
                "the generated code does not build: '%s' %s; see its messages above, and check "
                "that %s, %s and LDFLAGS suit the target %s%s%s",
                compiler, ended.failure, spoken->compiler, spoken->flags, target->name,
                needs ? ", which needs " : "", needs ? needs : "");
    if (!nw_os_real_path(job, path_in(self, "program")))
        nw_fail(job, "'%s' made no program; set %s to a compiler that links", compiler,
                spoken->compiler);
}

static void run(const trial *self) {
    nw_job *job = self->of->job;
    const nw_names runner = self->of->runner;
    nw_names words = {0};
    append(job, &words, runner);
    NW_PUSH(job, words, path_in(self, "program"));
    if (self->of->emit.weights_file || self->program->target->library) {
        NW_PUSH(job, words, "--weights");
        NW_PUSH(job, words, path_in(self, nw_format(job, "%s.weights", self->of->emit.name)));
    }
    NW_PUSH(job, words, "-o");
    NW_PUSH(job, words, self->folder);
    append(job, &words, self->input_paths);

    outcome ended = execute(job, words);
    if (ended.cause != 0 && runner.count > 0)
        nw_fail(job, "cannot start the runner '%s': %s; install it, or correct --runner",
                nw_printable(job, words.items[0]), ended.failure);
    if (ended.cause != 0)
        nw_fail(job, "cannot start the generated program: %s; %s", ended.failure,
                ended.cause == EACCES ? "set TMPDIR to a folder whose programs may run"
                                      : "if it is built for another processor, add --runner");
    if (ended.failure)
        nw_fail(job,
                "the generated program %s; see any message above, and check that the compiler's "
                "flags%s suit the target %s, or keep the code with 'nnweld compile --main' and "
                "debug it",
                ended.failure, runner.count > 0 ? " and --runner" : "",
                self->program->target->name);
}

static const char *result_path(const trial *self, const char *name) {
    nw_job *job = self->of->job;
    const char *path = path_in(self, name);
    if (!nw_os_real_path(job, path))
        nw_fail(job,
                "the generated program did not write '%s'; --runner must start it with all its "
                "arguments, and let it reach that folder",
                nw_printable(job, path));
    return path;
}

static void try_in(void *state, const char *folder) {
    trial *self = state;
    nw_job *job = self->of->job;
    self->folder = folder;
    write_files(self);
    nw_announce(job, "building the code");
    build(self);
    nw_announce(job, "running the code");
    run(self);
    for (int i = 0; i < self->program->outputs.count; i++)
        NW_PUSH(job, self->outputs,
                nw_import_tensor(job, result_path(self, nw_format(job, "output_%d.npy", i))));
    if (self->by_step)
        *self->by_step = read_records(self->of, nw_os_map_file(job, result_path(self, "records")));
}

tensors run_trial(const verification *self, const nw_program *program, turns **by_step) {
    trial attempt = {self, program, .by_step = by_step};
    in_temporary_folder(self->job, try_in, &attempt);
    return attempt.outputs;
}
