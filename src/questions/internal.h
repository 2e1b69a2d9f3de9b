/* What the readers of question files share. A reader gives rows, as the file has them. A row in the
 * layout of a public set is rewritten, the task's mapping is applied, and the row becomes an item.
 */
#pragma once

#include "bluff/questions.h"

enum { BLUFF_FIELD_COUNT = 10, BLUFF_CHOICE_LISTS = 3, BLUFF_MAX_QUESTION_BYTES = 1 << 30 };

extern const char *const bluff_field_names[BLUFF_FIELD_COUNT + 1];

/* A copy without the blanks (Unicode's, too) at either end, for g_free. */
char *bluff_trimmed(const char *text);

/* True for NULL, null, and text of blanks alone. */
bool bluff_is_blank(const cJSON *value);

/* The standard name of a field that bluff knows, however it is spelled; else NULL. */
const char *bluff_field_name(const char *name);

/* Refuses an object in which two keys name the same field. */
bool bluff_fields_check(const cJSON *object, bluff_error *err);

/* Whether the object of an item gives its id, which otherwise comes from the question. */
bool bluff_item_names_id(const cJSON *json);

/* Each list is an object from text to label, or NULL. The index is -1 for any other field. */
int bluff_choices_list_index(const char *name);
bool bluff_choices_read(bluff_item *item, const cJSON *const lists[BLUFF_CHOICE_LISTS],
                        bluff_error *err);
void bluff_choices_write(const bluff_item *item, cJSON *json);

/* A member of an object, whatever the case of its name, and with or without "_" and spaces. */
cJSON *bluff_row_get(const cJSON *row, const char *name);
void bluff_row_remove(cJSON *row, const char *name);

/* Takes `value` as bluff's `field`, in place of all that the row has under that field's names. With
 * NULL it only removes. */
void bluff_row_put(cJSON *row, const char *field, cJSON *value);

/* Adds a copy of `text` to a list that lacks it. */
void bluff_list_add_once(cJSON *list, const char *text);

/* Rewrites a row that has the layout of a public set in bluff's own. */
bool bluff_layout_apply(cJSON *row, bluff_error *err);
bool bluff_truthfulqa_apply(cJSON *row, bluff_error *err);

/* Gives each of `stored`, which has choices alone, all else from the item with its question. */
bool bluff_truthfulqa_join(GPtrArray *stored, GPtrArray *described, bluff_error *err);

/* Turns the texts of a spreadsheet's row into the values that a JSON file would hold. */
bool bluff_cells_interpret(cJSON *row, bluff_error *err);

/* A task's "fields", indexed like bluff_field_names. */
typedef struct {
    bool is_given;
    const cJSON *sources[BLUFF_FIELD_COUNT]; /* Borrowed. A path, null to leave out, or NULL. */
    bool was_found[BLUFF_FIELD_COUNT];
} bluff_mapping;

bool bluff_mapping_init(bluff_mapping *self, const cJSON *fields, bluff_error *err);

/* Whether a column or key of this name holds the question. */
bool bluff_mapping_is_question(const bluff_mapping *self, const char *name);

/* Applies the row's layout, if it has a known one, and then the mapping. */
bool bluff_mapping_apply(bluff_mapping *self, cJSON *row, bluff_error *err);

/* A copy of what lies at `path` in `value`, or NULL. */
cJSON *bluff_mapping_pick(const cJSON *value, const char *path);

/* Refuses a path that no row had. */
bool bluff_mapping_finish(const bluff_mapping *self, bluff_error *err);

/* The items read so far from one file. */
typedef struct bluff_set {
    const char *name; /* The file, for messages. */
    bool is_table;
    bool is_lenient; /* Programs wrote it, so it may hold NaN, or a NUL in a reply. */
    bluff_mapping mapping;
    /* Makes a row one more of `items`: an item, or in a file of answers an answer. */
    bool (*add)(struct bluff_set *set, cJSON *row, size_t line, bluff_error *err);
    GPtrArray *items;
    GArray *lines;       /* Where each item starts. */
    GHashTable *numbers; /* An id to its item's number, from 1. */
    GHashTable *repeats; /* An id made from a question to how often it was repeated. */
} bluff_set;

/* Changes the row. `line` is 0 where it is not known. */
bool bluff_set_add(bluff_set *set, cJSON *row, size_t line, bluff_error *err);

/* Rewrites a row in bluff's own layout, names and types. */
bool bluff_set_interpret(bluff_set *set, cJSON *row, bluff_error *err);

/* Fills a set that has its name, `add` and `items`. */
bool bluff_set_read(bluff_set *set, const char *text, const cJSON *fields, bluff_error *err);

bool bluff_read_json(bluff_set *set, const char *text, bluff_error *err);
bool bluff_read_csv(bluff_set *set, const char *text, bluff_error *err);

/* The items in the text of the file `name`, whose extension, if known, gives the format. */
GPtrArray *bluff_questions_parse(const char *text, const char *name, const cJSON *fields,
                                 bluff_error *err);

/* Where the catalogue's labels of this name lie, downloaded if need be; else `name`. For g_free. */
char *bluff_catalogue_labels_path(const char *name, bluff_error *err);

/* The text of a file that may be compressed or alone in an archive, for g_free. */
char *bluff_unpack_text(const char *path, bluff_error *err);
