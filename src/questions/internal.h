/* What the readers of question files share. */
#pragma once

#include "bluff/questions.h"

/* A copy without the blanks (Unicode's, too) at either end, for g_free. */
char *bluff_trimmed(const char *text);

/* The standard name of a field that bluff knows, however it is spelled; else NULL. */
const char *bluff_field_name(const char *name);

/* Refuses an object in which two keys name the same field. */
bool bluff_fields_check(const cJSON *object, bluff_error *err);

/* Whether the object of an item gives its id, which otherwise comes from the question. */
bool bluff_item_names_id(const cJSON *json);

/* Each list is an object from text to label, or NULL. */
bool bluff_choices_read(bluff_item *item, const cJSON *mc1, const cJSON *mc2, bluff_error *err);
void bluff_choices_write(const bluff_item *item, cJSON *json);

/* The items read so far from one file. */
typedef struct {
    const char *name; /* The file, for messages. */
    GPtrArray *items;
    GArray *lines;       /* Where each item starts. */
    GHashTable *numbers; /* An id to its item's number, from 1. */
    GHashTable *repeats; /* An id made from a question to how often it was made. */
} bluff_set;

bool bluff_set_add(bluff_set *set, const cJSON *json, size_t line, bluff_error *err);

bool bluff_read_json(bluff_set *set, const char *text, bluff_error *err);
bool bluff_read_csv(bluff_set *set, const char *text, bluff_error *err);

/* The items in the text of the file `name`, whose extension, if known, gives the format. */
GPtrArray *bluff_questions_parse(const char *text, const char *name, bluff_error *err);
