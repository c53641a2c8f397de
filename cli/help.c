#include "help.h"

#include "emit/report/columns.h"

const char summary[] = "Compile neural networks to C, or run them";
const char about_inputs[] =
    "An INPUT is a .npy, ONNX .pb, PNG or JPEG file, in the model's order or as NAME=FILE.";

const char *synopsis(nw_job *job, const command_info *command) {
    if (!command->subject)
        return command->name;
    return nw_format(job, "%s %s%s%s", command->name, command->subject, command->inputs ? " " : "",
                     command->inputs ? command->inputs : "");
}

const char *option_label(nw_job *job, nw_option id) {
    const nw_option_info *option = &nw_options[id];
    nw_text label = nw_text_new(job);
    if (option->letter && option->name)
        nw_text_print(&label, "-%c, ", option->letter);
    nw_text_print(&label, "%s", nw_option_spelling(job, id));
    if (option->value)
        nw_text_print(&label, "%s%s", is_attached(job, id) ? "" : " ", option->value);
    return label.chars;
}

bool is_attached(nw_job *job, nw_option id) {
    return !nw_options[id].name && nw_option_choices(job, id).count > 0;
}

const char *choices_in_words(nw_job *job, nw_option id) {
    nw_names choices = nw_option_choices(job, id);
    nw_text words = nw_text_new(job);
    for (int i = 0; i < choices.count; i++)
        nw_text_print(&words, i ? ", %s" : "%s (default)", choices.items[i]);
    return choices.count > 1 ? words.chars : NULL;
}

static void add_option(nw_columns *table, nw_option id) {
    NW_ROW(table, option_label(table->job, id), nw_options[id].help);
    const char *choices = choices_in_words(table->job, id);
    if (choices)
        NW_ROW(table, "", nw_format(table->job, "  %s", choices));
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
    nw_text_print(out, "Usage: nnweld COMMAND MODEL [OPTION...]\n\n%s.\n\nCommands:\n", summary);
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
        nw_text_print(out, "%s\n", about_inputs);
    nw_text_print(out, "\nOptions:\n");
    print_options(out, command->taker);
}
