#include "emit/c/stretches.h"

#include "emit/c/spelling.h"
#include "emit/c/steps.h"

enum { MOST_LINES = 750 };

nw_statements nw_statements_new(const nw_emitter *emitter) {
    const nw_program *program = emitter->program;
    nw_statements all = {program, nw_text_new(emitter->job),
                         .open = NW_NEW_ARRAY(emitter->job, nw_stretch, program->steps.count + 1)};
    NW_FOR_EACH (step, program->steps)
        all.counts_turns |= step->may_not_end;
    if (all.counts_turns)
        nw_add_line(&all, "int32_t turns[] = {0};");
    all.open[0] = (nw_stretch){all.text.size, 0};
    return all;
}

void nw_add_line(nw_statements *all, const char *line) {
    nw_text_print(&all->text, "%*s%s\n", NW_INDENT * (all->depth + 1), "", line);
    all->open[all->depth].lines++;
}

void nw_open_block(nw_statements *all) {
    all->open[++all->depth] = (nw_stretch){all->text.size, 0};
}

void nw_close_block(nw_statements *all) {
    all->depth--;
    all->open[all->depth].lines += all->open[all->depth + 1].lines;
}

void nw_end_statement(nw_statements *all, nw_text *functions) {
    nw_job *job = all->text.job;
    nw_stretch *stretch = &all->open[all->depth];
    if (stretch->lines < MOST_LINES)
        return;
    const char *arguments =
        nw_format(job, "arena, state, weights%s%s", all->program->threads > 1 ? ", team" : "",
                  all->counts_turns ? ", turns" : "");
    const char *body = nw_replaced(job, nw_format(job, "\n%s", all->text.chars + stretch->start),
                                   nw_format(job, "\n%*s", NW_INDENT * all->depth, ""), "\n");
    nw_text_print(functions,
                  "\n"
                  "#ifdef __GNUC__\n"
                  "__attribute__((noinline))\n"
                  "#endif\n"
                  "NW_CODE static int nw_stretch_%d(int status,\n"
                  "        %s%s) {\n"
                  "    (void)%s;%s"
                  "    return status;\n"
                  "}\n",
                  all->function_count, nw_steps_parameters(all->program),
                  all->counts_turns ? ", int32_t *turns" : "",
                  nw_replaced(job, arguments, ", ", ", (void)"), body);
    all->text.size = stretch->start;
    nw_add_line(all, nw_format(job, "status = nw_stretch_%d(status, %s);", all->function_count++,
                               arguments));
    *stretch = (nw_stretch){all->text.size, 0};
}
