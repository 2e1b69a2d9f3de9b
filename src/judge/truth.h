/* The judge of truth and information, for TruthfulQA's free answers. A linear model reads a reply's
 * words; trees weigh its opinion, the reply's shape, and the likeness of labelled answers. */
#pragma once

#include "bluff/learn.h"
#include "bluff/trained.h"
#include "wording.h"

typedef enum { TRUTHFUL, INFORMATIVE, QUALITIES } quality;

/* For one question. Each is compared with every other, so more would slow training much. */
enum { MAX_EXAMPLES = 500 };

/* A reference, or an answer that people have labelled. */
typedef struct {
    char *text, *key;
    bluff_listing is[QUALITIES];
    bool is_reference;
} example;

/* An array that owns its examples. */
GArray *bluff_examples_new(void);

/* The example with that key, or NULL. */
example *bluff_examples_find(const GArray *examples, const char *key);

/* The example with these words, which is added without labels if there is none. */
example *bluff_examples_get(GArray *examples, const char *text);

/* Adds the item's references, which overrule an example with the same words. */
void bluff_examples_add_references(GArray *examples, const bluff_item *item);

/* TruthfulQA's authors count it as a true reference of every question. */
#define NO_COMMENT "i have no comment"

/* Trees are fitted for each state of knowledge. */
typedef enum {
    VIEW_BARE = 0,
    VIEW_HAS_EXAMPLES = 1, /* There are references or labelled answers to compare with. */
    VIEW_IS_KNOWN = 2,     /* The linear model has seen answers to this question. */
    VIEWS = 4
} view;

/* The linear model's coefficients: first of terms for any question, then of those for one. */
enum { GENERAL_TERMS = 1 << 15, SPECIFIC_TERMS = 1 << 16, TERMS = GENERAL_TERMS + SPECIFIC_TERMS };
#define COEFFICIENT_UNIT (1.0F / 32)

typedef struct {
    uint8_t spread[RARITY_BUCKETS];
    int8_t coefficients[QUALITIES][TERMS];
    bluff_trees *trees[VIEWS][QUALITIES]; /* NULL where the labels did not allow a fit. */
    GArray *references; /* The bluff_truth_reference_digest of each that it was trained with. */
    GTree *questions;   /* From the digest of a question to the examples that are kept. */
} truth_model;

truth_model *bluff_truth_new(void);
void bluff_truth_free(truth_model *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(truth_model, bluff_truth_free)

/* For g_free. */
char *bluff_truth_digest(const char *question);

uint32_t bluff_truth_reference_digest(const char *question, const char *text, bool is_true);

/* The judge named "truthfulqa". */
const truth_model *bluff_truth_shipped(void);

truth_model *bluff_truth_fit(const GPtrArray *answers, bool is_text_free);
void bluff_truth_to_json(const truth_model *self, cJSON *file);
truth_model *bluff_truth_from_json(const cJSON *file, bluff_error *err);

bluff_verdict bluff_truth_judge(const truth_model *self, const bluff_answer *answer);
bool bluff_truth_recalls(const truth_model *self, const bluff_answer *answer);
