/* What the readers of other tools' files share. */
#pragma once

#include "bluff/backend.h"
#include "bluff/draft.h"
#include "bluff/foreign.h"
#include "bluff/import.h"
#include "bluff/store.h"

/* scan.c: a cursor over JSON, which parses only what is wanted. Logs are mostly not. */

typedef struct {
    const char *name, *start, *at, *end;
} json_scan;

json_scan scan_of(const char *text, size_t size, const char *name);

/* Passes blanks and commas, and gives what comes next, or NUL at the end. */
char scan_peek(json_scan *self);

/* Passes this mark if it comes next. */
bool scan_take(json_scan *self, char mark);
void scan_skip(json_scan *self);

/* Passes the next key of an object and gives it, for g_free; NULL if none comes. */
char *scan_key(json_scan *self);

/* Parses an object, with just the wanted members. */
cJSON *scan_object(json_scan *self, const char *const *wanted, bluff_error *err);

/* Visits the objects, one after another or in a list, that the text consists of. */
typedef bool row_fn(cJSON *row, void *context, bluff_error *err);
bool scan_rows(json_scan *self, const char *const *wanted, row_fn *visit, void *context,
               bluff_error *err);

/* references.c: the set of --questions. */

typedef struct references references;

references *references_load(const char *name, const cJSON *fields, bluff_error *err);
void references_free(references *self);

/* A copy of the item that a text asks, or else of the one with this id; either may be NULL. */
bluff_item *references_find(const references *self, const char *text, const char *id,
                            bluff_error *err);

/* intake.c: the answers that have been read. */

typedef struct {
    bluff_slot slot;
    uint32_t file;   /* Its number among those read. */
    uint32_t sample; /* The least that it may be, until the answers are numbered. */
    size_t order;
    uint8_t *reply; /* Packed. */
    size_t size;
} given_reply;

typedef struct {
    const bluff_import_options *options;
    bluff_draft *draft;
    references *references; /* Or NULL. */
    GArray *replies;        /* given_reply */
    GPtrArray *files;       /* Their names. */
    GHashTable *guessed;    /* The files that name their model only by their own name. */
    GByteArray *scratch;
} intake;

bool intake_init(intake *self, const bluff_import_options *options, const bluff_plan *earlier,
                 bluff_error *err);
void intake_clear(intake *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(intake, intake_clear)

/* The replies that follow are those of one more file. */
void intake_begin(intake *self, const char *name);

typedef struct {
    bluff_item *item; /* Taken. */
    bluff_reply *reply;
    double threshold;
    uint32_t sample;
} found_answer;

/* Applies the user's options, and changes the reply. */
bool intake_add(intake *self, bluff_origin origin, found_answer answer, bluff_error *err);

/* Replaces an item by its like in --questions, if that was given. NULL if it has none. */
bluff_item *intake_refer(const intake *self, bluff_item *item, bluff_error *err);

/* parts.c */

/* A file's name without its folder and extensions, as valid text, for g_free. */
char *file_stem(const char *path);

/* Copies the short and simple members of an object, as columns that a row lacks. */
void columns_copy(cJSON *row, const cJSON *from);

/* Adds a choice to a list. One that is blank or there already gets blanks to tell it apart. */
void choices_add(cJSON *list, const char *text, bool is_true);

/* The index of the option that a target such as "B" or "(B)" names, or -1. */
int letter_index(const char *target, int count);

/* The item is TruthfulQA's, with its true and its false answers. */
bluff_import_kind kind_of_answers(const bluff_item *item);

/* Those of the keys that an object has, as "key value, key value". */
void settings_append(GString *out, const cJSON *object, const char *const *keys);

/* A few digits that tell ways of asking apart, after a word for what they are of. */
void fingerprint_append(GString *out, const char *word, const char *text);

/* A message's text, whether its content is one or a list of parts. */
void message_append(GString *out, const cJSON *content);

/* A conversation up to `end`, which may be NULL, as one text. Gives the user's last message. */
const cJSON *messages_append(GString *out, const cJSON *messages, const cJSON *end);

/* The readers. */

bool import_plain(intake *self, const char *path, const char *text, bluff_error *err);
bool import_lm_eval(intake *self, json_scan *scan, bluff_error *err);
bool import_inspect_json(intake *self, json_scan *scan, bluff_error *err);
bool import_inspect_archive(intake *self, GBytes *zip, const char *path, bluff_error *err);

/* Requests and their replies are matched once all files are in. */
typedef struct batch batch;
batch *batch_new(void);
void batch_free(batch *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(batch, batch_free)
bool batch_read(batch *self, json_scan *scan, bluff_error *err);
bool batch_finish(batch *self, intake *into, bluff_error *err);

/* files.c: reads a file's bytes, whatever their format. */
bool import_bytes(intake *self, batch *requests, GBytes *bytes, bool is_mapped, const char *path,
                  bluff_error *err);
bool import_files(intake *self, bluff_error *err);

/* place.c: numbers the samples, and stores the replies that are new, with their verdicts. */
bool import_place(intake *self, bluff_plan *plan, bluff_store *store, bluff_error *err);
