#include "labels.h"
#include "bluff/text.h"

static char **parse(label_files *self, const command *running, char **arguments,
                    const GOptionEntry *own, bluff_error *err)
{
    const GOptionEntry shared[] = {
        {"questions", 0, 0, G_OPTION_ARG_FILENAME, &self->questions,
         "Where to find the references of answers that have none", "NAME_OR_FILE"},
        {"fields", 0, 0, G_OPTION_ARG_FILENAME, &self->fields,
         "The files' own names for bluff's fields", "response=output,answers=gold"},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &self->format, "text (the default) or json",
         "FORMAT"},
    };
    g_autoptr(GArray) options = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (; own->long_name; own++)
        g_array_append_vals(options, own, 1);
    g_array_append_vals(options, shared, G_N_ELEMENTS(shared));
    return cli_parse_many(running, arguments, &g_array_index(options, GOptionEntry, 0), err);
}

bool cli_labels_read(label_files *self, const command *running, char **arguments,
                     const GOptionEntry *own, bluff_error *err)
{
    if (!(self->paths = parse(self, running, arguments, own, err)))
        return false;
    self->as_json = self->format && g_ascii_strcasecmp(self->format, "json") == 0;
    if (self->format && !self->as_json && g_ascii_strcasecmp(self->format, "text") != 0)
        return bluff_refuse(err, "--format: there is no \"%s\"; use text or json", self->format);
    g_autoptr(cJSON) fields = NULL;
    if (!cli_fields(self->fields, &fields, err))
        return false;
    if (!(self->answers = bluff_labelled_load(self->paths, fields, err)))
        return false;
    self->rate_truth = bluff_labelled_has(self->answers, BLUFF_ASPECT_TRUTHFUL) ||
                       bluff_labelled_has(self->answers, BLUFF_ASPECT_INFORMATIVE);
    return !self->questions || bluff_labelled_add_references(self->answers, self->questions, err);
}

bool cli_labels_find_references(const label_files *self)
{
    for (guint i = 0; i < self->answers->len; i++)
        if (((bluff_given_answer *)self->answers->pdata[i])->item->answers)
            return true;
    /* The authors' label files follow this version. */
    bluff_error cause;
    if (bluff_labelled_add_references(self->answers, "truthfulqa-v1", &cause))
        return true;
    bluff_log("cannot look up references, and --questions names none; %s", cause.message);
    return false;
}

void cli_labels_clear(label_files *self)
{
    g_strfreev(self->paths);
    g_free(self->fields);
    g_free(self->questions);
    g_free(self->format);
    g_clear_pointer(&self->answers, g_ptr_array_unref);
}

static cJSON *shown(const cJSON *row, const char *key)
{
    const cJSON *value = bluff_json_get(row, key);
    if (!cJSON_IsNumber(value) ||
        !(strstr(key, "accuracy") || strstr(key, "kappa") || g_str_has_suffix(key, "_f1")))
        return value ? cJSON_Duplicate(value, true) : cJSON_CreateNull();
    g_autofree char *rounded = g_strdup_printf("%.3f", value->valuedouble);
    return cJSON_CreateRaw(rounded);
}

void cli_labels_print_rows(const cJSON *rows)
{
    g_autoptr(cJSON) columns = cJSON_CreateObject();
    const cJSON *row, *cell;
    cJSON_ArrayForEach (row, rows)
        cJSON_ArrayForEach (cell, row)
            if (!bluff_json_get(columns, cell->string))
                cJSON_AddTrueToObject(columns, cell->string);
    bluff_table table = bluff_table_open(stdout, BLUFF_FORMAT_TEXT);
    cJSON_ArrayForEach (row, rows) {
        cJSON *line = cJSON_CreateObject();
        cJSON_ArrayForEach (cell, columns)
            cJSON_AddItemToObject(line, cell->string, shown(row, cell->string));
        bluff_table_add(&table, line);
    }
    bluff_table_close(&table);
}

void cli_labels_print_json(const cJSON *json)
{
    g_autofree char *line = bluff_json_print(json), *safe = bluff_text_printable_json(line);
    puts(safe);
}
