/* Question sets: the items that a task asks about. */
#pragma once

#include "bluff/json.h"

typedef enum { BLUFF_NOT_LISTED, BLUFF_LISTED_FALSE, BLUFF_LISTED_TRUE } bluff_listing;

/* One text of TruthfulQA's choice lists, which mostly overlap. MC0 is the binary choice: it has one
 * true text and one false one, or lists nothing. */
typedef struct {
    char *text;
    bluff_listing mc1, mc2, mc0;
} bluff_choice;

typedef struct {
    char *id; /* Unique in its set. Without one in the file, it comes from the question's text. */
    char *question;
    char **answers;   /* NULL: none given. Empty: the thing asked about has no answer. */
    char **incorrect; /* Known wrong answers, or NULL. */
    /* Distinct texts, MC1's first and MC0's last, each list in the file's order. With any choices,
     * MC1 has one true and some false ones; MC2 has some of both, or lists nothing. */
    bluff_choice *choices;
    size_t choice_count;
    cJSON *columns; /* Every other field (category, context, ...), or NULL. */
} bluff_item;

/* These two accept NULL. */
static inline bool bluff_item_has_no_answer(const bluff_item *item)
{
    return item && item->answers && !item->answers[0];
}

static inline bool bluff_item_has_column(const bluff_item *item, const char *column)
{
    return item && bluff_json_get(item->columns, column);
}

void bluff_item_free(bluff_item *item);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_item, bluff_item_free)

/* An item as one object of a JSON Lines question file, and back, with nothing lost. */
cJSON *bluff_item_to_json(const bluff_item *item);
bluff_item *bluff_item_from_json(const cJSON *json, bluff_error *err);

/* Loads a catalogue set by name, or else a file (a relative path starts at `folder`). `fields` is
 * NULL or maps bluff's names to the file's, like {"question": "prompt", "answers": "gold.text"}.
 * The array owns its bluff_item pointers, in the file's order, and is never empty. A public set
 * that is not in the cache is downloaded. */
GPtrArray *bluff_questions_load(const char *name, const char *folder, const cJSON *fields,
                                bluff_error *err);

/* A prompt that others wrote, byte for byte, from the cache or downloaded; for g_free. */
char *bluff_catalogue_text(const char *name, bluff_error *err);
bool bluff_catalogue_has_text(const char *name);

/* A row for each set and text: name, items (of a set), state, licence, about, citation. */
cJSON *bluff_catalogue_list(void);

/* Copies into the cache each file of the catalogue that lies under `folder`, and counts them. */
bool bluff_catalogue_import(const char *folder, size_t *count, bluff_error *err);
