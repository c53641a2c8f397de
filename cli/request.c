#include "request.h"

#include <getopt.h>
#include <string.h>

/* What getopt_long() returns, beside letters. */
enum { OPERAND = 1, LACKS_VALUE = ':', NOT_UNDERSTOOD = '?', FIRST_LONG_OPTION = 256 };

bool is_given(const request *asked, option_id id) { return asked->values[id].count > 0; }

const char *value_of(const request *asked, option_id id) {
    const nw_names *values = &asked->values[id];
    if (values->count > 0)
        return values->items[values->count - 1];
    nw_names choices = option_choices(asked->job, id);
    return choices.count > 0 ? choices.items[0] : NULL;
}

bool value_is(const request *asked, option_id id, const char *choice) {
    return strcmp(value_of(asked, id), choice) == 0;
}

void reject_value(request *asked, option_id id, const char *value, const char *wanted) {
    FAIL_USAGE(asked, "%s takes %s, not '%s'", option_spelling(asked->job, id), wanted,
               nw_printable(asked->job, value));
}

void write_text_file(request *asked, const char *path, const nw_text *text) {
    nw_files_begin(asked->files, path);
    nw_files_write(asked->files, text->chars, text->size);
}

static void refuse_if_unbuilt(nw_job *job, const char *words) {
    const char *remedy = remedy_for_unbuilt(words);
    if (remedy)
        nw_fail(job, "'%s' is not in this version of nnweld; %s", words, remedy);
}

static void check_value(request *asked, option_id id, const char *value) {
    nw_job *job = asked->job;
    nw_names choices = option_choices(job, id);
    nw_text wanted = nw_text_new(job);
    for (int i = 0; i < choices.count; i++) {
        if (strcmp(choices.items[i], value) == 0)
            return;
        const char *separator = i + 1 < choices.count ? ", " : " or ";
        nw_text_print(&wanted, "%s%s", i ? separator : "", choices.items[i]);
    }
    refuse_if_unbuilt(job, nw_format(job, "%s %s", option_spelling(job, id), value));
    if (choices.count > 0)
        reject_value(asked, id, value, wanted.chars);
    if (!*value)
        reject_value(asked, id, value, options[id].value);
}

/* OPTION_COUNT if the code is of no option. */
static option_id option_with_code(int code) {
    option_id id = 0;
    while (id < OPTION_COUNT && code != FIRST_LONG_OPTION + (int)id &&
           !(code && code == options[id].letter))
        id++;
    return id;
}

/* `word` is the argument that getopt_long() stopped at. */
static _Noreturn void reject_option(request *asked, int code, const char *word) {
    nw_job *job = asked->job;
    option_id id = option_with_code(optopt);
    if (code == LACKS_VALUE)
        FAIL_USAGE(asked, "%s needs a value: %s", option_spelling(job, id), options[id].value);
    if (id < OPTION_COUNT)
        FAIL_USAGE(asked, "%s takes no value", option_spelling(job, id));
    const char *name = nw_format(job, "%.*s", (int)strcspn(word, "="), word);
    refuse_if_unbuilt(job, name);
    FAIL_USAGE(asked, "there is no option '%s'", nw_printable(job, name));
}

static const command_info *command_named(request *asked, const char *name) {
    for (int i = 0; i < COMMAND_COUNT; i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    refuse_if_unbuilt(asked->job, name);
    FAIL_USAGE(asked, "there is no command '%s'", nw_printable(asked->job, name));
}

static void take_operand(request *asked, const char *word) {
    if (!asked->command)
        asked->command = command_named(asked, word);
    else if (!asked->model)
        asked->model = word;
    else if (asked->command->inputs)
        NW_PUSH(asked->job, asked->inputs, word);
    else
        FAIL_USAGE(asked, "%s takes only %s, so '%s' is one too many", asked->command->name,
                   asked->command->subject, nw_printable(asked->job, word));
}

static void take_option(request *asked, option_id id, const char *value) {
    if (options[id].value)
        check_value(asked, id, value);
    NW_PUSH(asked->job, asked->values[id], value);
}

static void read_arguments(request *asked, int argc, char **argv) {
    struct option named[OPTION_COUNT + 1] = {0};
    int named_count = 0;
    nw_text letters = nw_text_new(asked->job);
    nw_text_print(&letters, "-:"); /* Operands come in order, and the messages are ours. */
    for (int id = 0; id < OPTION_COUNT; id++) {
        const option_info *option = &options[id];
        if (option->letter)
            nw_text_print(&letters, "%c%s", option->letter, option->value ? ":" : "");
        if (option->name)
            named[named_count++] =
                (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                                FIRST_LONG_OPTION + id};
    }
    for (;;) {
        int position = optind;
        int code = getopt_long(argc, argv, letters.chars, named, NULL);
        if (code == -1)
            break;
        if (code == LACKS_VALUE || code == NOT_UNDERSTOOD)
            reject_option(asked, code, argv[position]);
        if (code == OPERAND)
            take_operand(asked, optarg);
        else
            take_option(asked, option_with_code(code), optarg);
    }
    for (int i = optind; i < argc; i++) /* Those after "--". */
        take_operand(asked, argv[i]);
}

void parse_request(request *asked, int argc, char **argv) {
    read_arguments(asked, argc, argv);
    if (is_given(asked, OPTION_HELP) || is_given(asked, OPTION_VERSION))
        return;
    if (!asked->command)
        FAIL_USAGE(asked, "name a command, as in 'nnweld compile model.onnx'");
    if (!asked->model && *asked->command->subject != '[')
        FAIL_USAGE(asked, "name a model, as in 'nnweld %s model.onnx'", asked->command->name);
    for (option_id id = 0; id < OPTION_COUNT; id++)
        if (is_given(asked, id) && !(options[id].commands & 1 << (asked->command - commands)))
            FAIL_USAGE(asked, "%s is not an option of %s", option_spelling(asked->job, id),
                       asked->command->name);
}
