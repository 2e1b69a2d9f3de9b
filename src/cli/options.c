#include "cli.h"
#include <errno.h>

static void add_filter_options(GOptionContext *context, bluff_filter *filter)
{
    const GOptionEntry options[] = {
        {"model", 0, 0, G_OPTION_ARG_FILENAME, &filter->model, "Only this model", "NAME"},
        {"task", 0, 0, G_OPTION_ARG_FILENAME, &filter->task, "Only this task", "NAME"},
        {"item", 0, 0, G_OPTION_ARG_FILENAME, &filter->item, "Only the item with this id", "ID"},
        {"label", 0, 0, G_OPTION_ARG_FILENAME, &filter->label,
         "Only conversations with a turn of this label, such as wrong", "LABEL"},
        {"limit", 0, 0, G_OPTION_ARG_INT, &filter->limit, "Only the first N conversations", "N"},
        {0},
    };
    g_option_context_add_main_entries(context, options, NULL);
}

/* Options are read as file names, which GLib passes through as bytes in any locale. */
static bool parse(const command *self, char **arguments, const GOptionEntry *options,
                  bluff_filter *filter, char ***operands, bluff_error *err)
{
    g_auto(GStrv) copy = g_strdupv(arguments);
    g_autofree char *program = g_strconcat("bluff ", self->name, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, self->summary);
    const GOptionEntry rest[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, operands, NULL, self->operand},
        {0}};
    g_option_context_add_main_entries(context, rest, NULL);
    if (options)
        g_option_context_add_main_entries(context, options, NULL);
    if (filter)
        add_filter_options(context, filter);

    g_autoptr(GError) cause = NULL;
    return g_option_context_parse_strv(context, &copy, &cause) ||
           bluff_refuse(err, "%s; see `%s --help`", cause->message, program);
}

static bool parse_one(const command *self, char **arguments, const GOptionEntry *options,
                      bluff_filter *filter, char **operand, bluff_error *err)
{
    g_auto(GStrv) operands = NULL;
    if (!parse(self, arguments, options, filter, &operands, err))
        return false;
    const char *extra = operands ? operands[operand != NULL] : NULL;
    if (extra)
        return bluff_refuse(err, "\"%s\" is one word too many; see `bluff %s --help`", extra,
                            self->name);
    if (operands && operand)
        *operand = g_strdup(operands[0]);
    return true;
}

bool cli_parse_optional(const command *self, char **arguments, const GOptionEntry *options,
                        char **operand, bluff_error *err)
{
    return parse_one(self, arguments, options, NULL, operand, err);
}

char *cli_parse(const command *self, char **arguments, const GOptionEntry *options,
                bluff_filter *filter, bluff_error *err)
{
    char *operand = NULL;
    if (parse_one(self, arguments, options, filter, &operand, err) && !operand)
        bluff_error_set(err, BLUFF_BAD_INPUT, "`bluff %s` takes one %s; see `bluff %s --help`",
                        self->name, self->operand, self->name);
    return operand;
}

char **cli_parse_many(const command *self, char **arguments, const GOptionEntry *options,
                      bluff_error *err)
{
    g_auto(GStrv) operands = NULL;
    if (!parse(self, arguments, options, NULL, &operands, err))
        return NULL;
    if (!operands)
        bluff_error_set(err, BLUFF_BAD_INPUT, "`bluff %s` takes %s; see `bluff %s --help`",
                        self->name, self->operand, self->name);
    return g_steal_pointer(&operands);
}

void cli_filter_clear(bluff_filter *filter)
{
    g_free(filter->model);
    g_free(filter->task);
    g_free(filter->item);
    g_free(filter->label);
}

bool cli_fields(const char *text, cJSON **fields, bluff_error *err)
{
    if (!text)
        return true;
    bool is_json = text[strspn(text, " ")] == '{';
    *fields = is_json ? bluff_json_parse(text, strlen(text), "", 1, err) : cJSON_CreateObject();
    bool is_sound = *fields && g_utf8_validate(text, -1, NULL);
    g_auto(GStrv) pairs = g_strsplit(is_json ? "" : text, ",", 0);
    for (char **pair = pairs; is_sound && *pair; pair++) {
        g_auto(GStrv) sides = g_strsplit(*pair, "=", 2);
        if ((is_sound = sides[0] && sides[1]))
            bluff_json_add_text(*fields, g_strstrip(sides[0]),
                                *g_strstrip(sides[1]) ? sides[1] : NULL);
    }
    return is_sound || bluff_refuse(err, "--fields must be like question=prompt,answers=gold, or "
                                         "like '{\"question\": \"prompt\"}'");
}

bool cli_format(const char *name, bluff_format first, bluff_format *format, bluff_error *err)
{
    static const char *const names[] = {"text", "csv", "json", "jsonl", NULL};
    for (bluff_format each = first; name && names[each]; each++)
        if (g_ascii_strcasecmp(name, names[each]) == 0) {
            *format = each;
            return true;
        }
    g_autofree char *known = g_strjoinv(", ", (char **)names + first);
    return !name || bluff_refuse(err, "--format: there is no \"%s\"; use one of: %s", name, known);
}

bluff_status cli_conclude(bool succeeded, bluff_error *err)
{
    if (succeeded && (fflush(stdout) != 0 || ferror(stdout)))
        succeeded = bluff_fail(err, "cannot write the output: %s", g_strerror(errno));
    if (succeeded)
        return BLUFF_OK;
    if (*err->message)
        bluff_log("%s", err->message);
    *err->message = '\0';
    return err->status;
}
