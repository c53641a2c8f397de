/* nnweld completion: the tables of --help, as a script for each shell. */
#include "help.h"
#include "import/catalog.h"

#include <ctype.h>
#include <string.h>

/* What can stand in one place of a command line. */
typedef struct {
    enum { ANY_TEXT, WORDS, FILES, FOLDERS } kind;
    const char *words; /* With spaces between. */
} offer;

static offer words_of(nw_job *job, nw_names words) {
    nw_text text = nw_text_new(job);
    NW_FOR_EACH (word, words)
        nw_text_print(&text, "%s%s", text.size > 0 ? " " : "", *word);
    for (char *at = text.chars; *at; at++)
        *at = (char)(*at == '|' ? ' ' : tolower((unsigned char)*at));
    return (offer){WORDS, text.chars};
}

static offer values_of(nw_job *job, nw_option id) {
    nw_names choices = nw_option_choices(job, id);
    const char *value = nw_options[id].value;
    if (choices.count > 0)
        return words_of(job, choices);
    if (strcmp(value, "DIR") == 0)
        return (offer){FOLDERS, ""};
    return (offer){strstr(value, "FILE") ? FILES : ANY_TEXT, ""};
}

static offer operands_of(nw_job *job, const command_info *command) {
    if (takes_model(command))
        return (offer){FILES, ""};
    if (!command->subject)
        return (offer){ANY_TEXT, ""};
    if (command->perform == operators_command)
        return words_of(job, nw_format_names(job));
    return words_of(job, (nw_names){(const char *[]){command->subject}, 1});
}

/* The text, with a backslash before each of these characters. */
static const char *escaped(nw_job *job, const char *text, const char *special) {
    nw_text result = nw_text_new(job);
    for (; *text; text++)
        nw_text_print(&result, "%s%c", strchr(special, *text) ? "\\" : "", *text);
    return result.chars;
}

/* As it is completed: "-O0" is one word. */
static const char *word_for(nw_job *job, nw_option id) {
    return is_attached(job, id) ? option_label(job, id) : nw_option_spelling(job, id);
}

static bool is_followed_by_value(nw_job *job, nw_option id) {
    return nw_options[id].value && !is_attached(job, id);
}

static const char *bash_action(nw_job *job, offer offered) {
    static const char *const actions[] = {
        [ANY_TEXT] = ":", [FILES] = "compopt -o default", [FOLDERS] = "compopt -o dirnames"};
    return offered.kind == WORDS ? nw_format(job, "words='%s'", offered.words)
                                 : actions[offered.kind];
}

static void print_bash(nw_text *out) {
    nw_job *job = out->job;
    nw_text_print(out, "_nnweld() {\n"
                       "    local current=$2 previous=$3 command= words= word\n"
                       "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD-2]}\n"
                       "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
                       "        case $word in ");
    nw_names names = {0};
    for (const command_info *command = commands; command->name; command++) {
        nw_text_print(out, "%s%s", names.count > 0 ? "|" : "", command->name);
        NW_PUSH(job, names, command->name);
    }
    nw_text_print(out, ") command=$word && break ;; esac\n"
                       "    done\n"
                       "    case $command,$previous,$current in\n");
    for (nw_option id = 0; id < NW_OPTION_COUNT; id++)
        if (nw_options[id].takers & NW_FOR_COMMANDS && is_followed_by_value(job, id))
            nw_text_print(out, "    *,%s,*) %s ;;\n", word_for(job, id),
                          bash_action(job, values_of(job, id)));
    for (const command_info *command = commands; command->name; command++) {
        nw_text_print(out, "    %s,*,-*) words='", command->name);
        for (nw_option id = 0; id < NW_OPTION_COUNT; id++)
            if (nw_options[id].takers & command->taker)
                nw_text_print(out, " %s", word_for(job, id));
        nw_text_print(out, "' ;;\n    %s,*) %s ;;\n", command->name,
                      bash_action(job, operands_of(job, command)));
    }
    nw_text_print(out,
                  "    *,-*) words='--help --version' ;;\n"
                  "    *) %s ;;\n"
                  "    esac\n"
                  "    COMPREPLY=($(compgen -W \"$words\" -- \"$current\"))\n"
                  "}\n"
                  "complete -F _nnweld nnweld\n",
                  bash_action(job, words_of(job, names)));
}

static const char *zsh_action(nw_job *job, offer offered) {
    static const char *const actions[] = {
        [ANY_TEXT] = " ", [FILES] = "_files", [FOLDERS] = "_files -/"};
    return offered.kind == WORDS ? nw_format(job, "(%s)", offered.words) : actions[offered.kind];
}

static const char *zsh_text(nw_job *job, const char *text) {
    return escaped(job, text, "\\\"$`[]:");
}

static void print_zsh_arguments(nw_text *out, const command_info *command) {
    nw_job *job = out->job;
    nw_text_print(out, "    %s) _arguments -S", command->name);
    for (nw_option id = 0; id < NW_OPTION_COUNT; id++) {
        const nw_option_info *option = &nw_options[id];
        if (!(option->takers & command->taker))
            continue;
        bool has_value = is_followed_by_value(job, id);
        nw_text_print(out, " \\\n        \"*%s%s[%s]", word_for(job, id),
                      has_value && option->name ? "=" : "", zsh_text(job, option->help));
        if (has_value)
            nw_text_print(out, ":%s:%s", zsh_text(job, option->value),
                          zsh_action(job, values_of(job, id)));
        nw_text_print(out, "\"");
    }
    nw_text_print(out, " \\\n        \"*:operand:%s\" ;;\n",
                  zsh_action(job, operands_of(job, command)));
}

static void print_zsh(nw_text *out) {
    nw_text_print(out, "#compdef nnweld\n\n_nnweld() {\n    local -a names=(\n");
    for (const command_info *command = commands; command->name; command++)
        nw_text_print(out, "        \"%s:%s\"\n", command->name, zsh_text(out->job, command->help));
    nw_text_print(out, "    )\n"
                       "    if (( CURRENT == 2 )); then\n"
                       "        _describe command names\n"
                       "        return\n"
                       "    fi\n"
                       "    shift words\n"
                       "    (( CURRENT-- ))\n"
                       "    case $words[1] in\n");
    for (const command_info *command = commands; command->name; command++)
        print_zsh_arguments(out, command);
    nw_text_print(out, "    esac\n"
                       "}\n\n"
                       "# This file is either sourced, or loaded from fpath at the first Tab.\n"
                       "compdef _nnweld nnweld\n"
                       "[[ $funcstack[1] != _nnweld ]] || _nnweld \"$@\"\n");
}

static const char *fish_action(nw_job *job, offer offered) {
    static const char *const actions[] = {
        [ANY_TEXT] = "-f", [FILES] = "-F", [FOLDERS] = "-f -a '(__fish_complete_directories)'"};
    return offered.kind == WORDS ? nw_format(job, "-f -a '%s'", offered.words)
                                 : actions[offered.kind];
}

static void print_fish_option(nw_text *out, nw_option id) {
    nw_job *job = out->job;
    const nw_option_info *option = &nw_options[id];
    nw_text_print(out, "complete -c nnweld -n '__fish_seen_subcommand_from");
    for (const command_info *command = commands; command->name; command++)
        if (option->takers & command->taker)
            nw_text_print(out, " %s", command->name);
    const char *word = word_for(job, id);
    const char *style = option->name ? "-l" : is_attached(job, id) ? "-o" : "-s";
    nw_text_print(out, "' %s %s", style, word + strspn(word, "-"));
    if (is_followed_by_value(job, id))
        nw_text_print(out, " -r %s", fish_action(job, values_of(job, id)));
    nw_text_print(out, " -d '%s'\n", escaped(job, option->help, "\\'"));
}

static void print_fish(nw_text *out) {
    nw_job *job = out->job;
    for (const command_info *command = commands; command->name; command++) {
        nw_text_print(out, "complete -c nnweld -n __fish_use_subcommand -f -a %s -d '%s'\n",
                      command->name, escaped(job, command->help, "\\'"));
        /* Files are the default, and forcing them would add them to every option's values. */
        offer operands = operands_of(job, command);
        if (operands.kind != FILES)
            nw_text_print(out, "complete -c nnweld -n '__fish_seen_subcommand_from %s' %s\n",
                          command->name, fish_action(job, operands));
    }
    for (nw_option id = 0; id < NW_OPTION_COUNT; id++)
        if (nw_options[id].takers & NW_FOR_COMMANDS)
            print_fish_option(out, id);
}

void completion_command(nw_request *asked) {
    static const struct {
        const char *name;
        void (*print)(nw_text *out);
    } shells[] = {{"bash", print_bash}, {"zsh", print_zsh}, {"fish", print_fish}};
    for (int i = 0; asked->model && i < NW_COUNT_OF(shells); i++)
        if (strcmp(asked->model, shells[i].name) == 0)
            shells[i].print(&asked->out);
    if (asked->out.size == 0)
        NW_MISUSE(asked->job, "name one of the shells bash, zsh and fish");
}
