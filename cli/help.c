#include "commands.h"
#include "emit/report/columns.h"

static const char *synopsis(nw_job *job, const command_info *command) {
    if (!command->subject)
        return command->name;
    return nw_format(job, "%s %s%s%s", command->name, command->subject, command->inputs ? " " : "",
                     command->inputs ? command->inputs : "");
}

static void add_option(nw_columns *table, nw_option id) {
    nw_job *job = table->job;
    const nw_option_info *option = &nw_options[id];
    nw_names choices = nw_option_choices(job, id);

    nw_text label = nw_text_new(job);
    if (option->letter && option->name)
        nw_text_print(&label, "-%c, ", option->letter);
    nw_text_print(&label, "%s", nw_option_spelling(job, id));
    bool attached = !option->name && choices.count > 0; /* As in -O0. */
    if (option->value)
        nw_text_print(&label, "%s%s", attached ? "" : " ", option->value);
    NW_ROW(table, label.chars, option->help);

    if (choices.count > 1) {
        nw_text line = nw_text_new(job);
        for (int i = 0; i < choices.count; i++)
            nw_text_print(&line, i ? ", %s" : "  %s (default)", choices.items[i]);
        NW_ROW(table, "", line.chars);
    }
}

/* The options that all of these commands take. */
static void print_options(nw_text *out, int takers) {
    nw_columns table = {.job = out->job, .alignments = "ll"};
    for (nw_option id = 0; id < NW_OPTION_COUNT; id++)
        if ((nw_options[id].takers & takers) == takers)
            add_option(&table, id);
    nw_columns_print(out, &table);
}

static void print_overview(nw_text *out) {
    nw_text_print(out, "Usage: nnweld COMMAND MODEL [OPTION...]\n\n"
                       "Compile neural networks to C, or run them.\n\nCommands:\n");
    nw_columns table = {.job = out->job, .alignments = "ll"};
    for (int i = 0; commands[i].name; i++)
        NW_ROW(&table, synopsis(out->job, &commands[i]), commands[i].help);
    nw_columns_print(out, &table);
    nw_text_print(out, "\nOptions of every command that takes a model:\n");
    print_options(out, NW_FOR_MODEL_COMMANDS);
    nw_text_print(out, "\n'nnweld COMMAND --help' adds the options of one command.\n");
}

void print_help(nw_text *out, const command_info *command) {
    if (!command) {
        print_overview(out);
        return;
    }
    nw_text_print(out, "Usage: nnweld %s [OPTION...]\n\n%s.\n", synopsis(out->job, command),
                  command->help);
    if (command->inputs)
        nw_text_print(out, "An INPUT is a .npy file or an ONNX .pb tensor, "
                           "in the model's order or as NAME=FILE.\n");
    nw_text_print(out, "\nOptions:\n");
    print_options(out, command->taker);
}
