/* Question files in JSON: objects one after another, a list of them, or an object around that list.
 * Lists are parsed an element at a time, since cJSON's trees take several times the text's size. */
#include "internal.h"

typedef struct {
    bluff_set *set;
    const char *at;
    size_t line;
    size_t copied_bytes; /* Of passages, which each of their questions holds. */
} cursor;

static char next_mark(cursor *in)
{
    for (; g_ascii_isspace(*in->at); in->at++)
        in->line += *in->at == '\n';
    return *in->at;
}

/* Finds where a value ends if it is valid, which is for cJSON to say. */
static void pass_value(cursor *in)
{
    bool in_string = false;
    for (ptrdiff_t depth = 0; *in->at;) {
        char mark = *in->at++;
        in->line += mark == '\n';
        if (mark == '\\' && *in->at)
            in->at++;
        else if (mark == '"')
            in_string = !in_string;
        else if (!in_string)
            depth += (mark == '{' || mark == '[') - (mark == '}' || mark == ']');
        if (depth <= 0 && !in_string && (mark == '}' || mark == ']' || strchr(",]\n", *in->at)))
            return;
    }
}

static cJSON *parse_value(cursor *in, bluff_error *err)
{
    cursor start = *in;
    pass_value(in);
    return (in->set->is_lenient ? bluff_json_parse_lenient : bluff_json_parse)(
        start.at, in->at - start.at, in->set->name, start.line, err);
}

static bool has_question(const bluff_set *set, const cJSON *object)
{
    for (const cJSON *member = object->child; member; member = member->next)
        if (bluff_mapping_is_question(&set->mapping, member->string))
            return true;
    return false;
}

static bool inherit(cursor *in, cJSON *child, const cJSON *parent, const char *key,
                    bluff_error *err)
{
    const char *text = bluff_json_text(parent, key);
    if (!text || !cJSON_IsObject(child) || bluff_row_get(child, key))
        return true;
    cJSON_AddStringToObject(child, key, text);
    return (in->copied_bytes += strlen(text)) <= BLUFF_MAX_QUESTION_BYTES ||
           bluff_refuse(
               err, "%s is over the limit of %d MiB once each question has its passage; split it",
               in->set->name, BLUFF_MAX_QUESTION_BYTES >> 20);
}

/* SQuAD nests questions in paragraphs, and those in articles. */
static bool add_row(cursor *in, cJSON *row, size_t line, bluff_error *err)
{
    const cJSON *children = bluff_json_get(row, "qas");
    children = children ? children : bluff_json_get(row, "paragraphs");
    if (!cJSON_IsArray(children) || has_question(in->set, row))
        return bluff_set_add(in->set, row, line, err);
    for (cJSON *child = children->child; child; child = child->next)
        if (!inherit(in, child, row, "context", err) || !inherit(in, child, row, "title", err) ||
            !add_row(in, child, line, err))
            return false;
    return true;
}

static bool read_list(cursor *in, bluff_error *err)
{
    cursor start = *in;
    in->at++;
    for (bool is_first = true; next_mark(in) != ']'; is_first = false) {
        bool is_apart = is_first || (*in->at == ',' && (in->at++, next_mark(in)));
        size_t line = in->line;
        g_autoptr(cJSON) row = is_apart ? parse_value(in, err) : NULL;
        if (!row) {
            /* Parsing the whole list describes the fault, with its true column. */
            g_autoptr(cJSON) whole =
                bluff_json_parse(start.at, strlen(start.at), in->set->name, start.line, err);
            /* cJSON takes any control character for a blank. */
            return whole &&
                   bluff_refuse(err,
                                "%s:%zu: a control character lies between the items; remove it",
                                in->set->name, line);
        }
        if (!add_row(in, row, line, err))
            return false;
    }
    in->at++;
    return true;
}

static bool is_list_of_objects(const cJSON *value)
{
    return cJSON_IsArray(value) && cJSON_IsObject(value->child);
}

/* The file is one object. Unless it is an item, its one list of objects holds the items. */
static bool read_wrapper(cursor *in, cJSON *object, size_t line, bluff_error *err)
{
    const cJSON *list = NULL;
    for (const cJSON *member = object->child; member; member = member->next) {
        if (list && is_list_of_objects(member))
            return bluff_refuse(err,
                                "%s has lists under both \"%s\" and \"%s\"; save the one with the "
                                "questions as a file of its own",
                                in->set->name, list->string, member->string);
        list = is_list_of_objects(member) ? member : list;
    }
    if (!list || g_str_equal(list->string, "qas") || g_str_equal(list->string, "paragraphs"))
        return add_row(in, object, line, err);
    for (cJSON *row = list->child; row; row = row->next)
        if (!add_row(in, row, 0, err))
            return false;
    return true;
}

static bool read_object(cursor *in, bluff_error *err)
{
    size_t line = in->line;
    g_autoptr(cJSON) row = parse_value(in, err);
    if (!row)
        return false;
    bool is_whole_file = in->set->items->len == 0 && !next_mark(in);
    if (is_whole_file && cJSON_IsObject(row) && !has_question(in->set, row))
        return read_wrapper(in, row, line, err);
    return add_row(in, row, line, err);
}

bool bluff_read_json(bluff_set *set, const char *text, bluff_error *err)
{
    cursor in = {.set = set, .at = text, .line = 1};
    for (char mark; (mark = next_mark(&in));) {
        /* Files that were joined end to end each bring their byte-order mark. */
        if (g_str_has_prefix(in.at, "\xef\xbb\xbf"))
            in.at += 3;
        else if (!(mark == '[' ? read_list : read_object)(&in, err))
            return false;
    }
    return true;
}
