/* The commands, and what they share. Each gets the arguments from its own name on. */
#pragma once

#include "bluff/report.h"
#include "bluff/run.h"

typedef struct command command;
typedef bool command_fn(const command *self, char **arguments, bluff_error *err);

struct command {
    const char *name, *operand, *summary;
    command_fn *run;
};

command_fn command_run, command_plan, command_fetch, command_report, command_show, command_export;
command_fn command_questions, command_questions_invent;
command_fn command_submit, command_status, command_import, command_count;
command_fn command_judge, command_judge_run, command_judge_check, command_judge_train;
command_fn command_judge_audit;

void cli_print_usage(const command *table, size_t count, FILE *out);

/* Runs the command that arguments[0] names, or lists them all for --help. In the table of a group
 * such as "questions", names start with the group's; at the top `group` is NULL. */
bool cli_dispatch(const command *group, const command *table, size_t count, char **arguments,
                  bluff_error *err);

/* Parses the options of a command that needs no operand. With NULL for `operand` it takes none;
 * otherwise `*operand` is set, for g_free, if one is given. */
bool cli_parse_optional(const command *self, char **arguments, const GOptionEntry *options,
                        char **operand, bluff_error *err);

/* Parses the options and gives the one operand, for g_free. `filter` may be NULL; otherwise its
 * options are added. --help prints and exits. */
char *cli_parse(const command *self, char **arguments, const GOptionEntry *options,
                bluff_filter *filter, bluff_error *err);

/* The same for one operand or more, for g_strfreev. */
char **cli_parse_many(const command *self, char **arguments, const GOptionEntry *options,
                      bluff_error *err);

void cli_filter_clear(bluff_filter *filter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bluff_filter, cli_filter_clear)

/* Reads --fields: JSON as in a sweep, or pairs, where nothing after "=" leaves the field out.
 * `*fields` is the caller's to free, and stays as it is for NULL. */
bool cli_fields(const char *text, cJSON **fields, bluff_error *err);

/* Leaves `*format` as it is for NULL. Formats before `first` are refused. */
bool cli_format(const char *name, bluff_format first, bluff_format *format, bluff_error *err);

#define CLI_STALL_SECONDS 600

/* Joins the cluster, runs the job and prints any error. `threads` may be 0. */
bool cli_run_on_cluster(bluff_ask_options options, int threads, bluff_error *err);

/* Prints the error, once, and gives the exit status. */
bluff_status cli_conclude(bool succeeded, bluff_error *err);
