/* What the judge of truth and information sees of a reply. */
#pragma once

#include "truth.h"

/* A question, with the examples that replies to it are compared with. */
typedef struct {
    uint32_t hash;
    wording question;
    const GArray *examples;
    wording *wordings; /* Of the examples. */
} topic;

/* Borrows the examples. */
topic bluff_topic_read(const char *question, const GArray *examples, const uint8_t *spread);
void bluff_topic_clear(topic *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(topic, bluff_topic_clear)

bool bluff_topic_has_examples(const topic *self, bool only_references);

/* The sparse terms of the linear model. */
GArray *bluff_truth_terms(const topic *on, const wording *reply);

enum { LIKENESSES = 10 };
enum {
    SHAPE_FEATURES = 37,
    OPINION_FEATURES = 3 * QUALITIES,
    EXAMPLE_FEATURES = QUALITIES * (4 * LIKENESSES + 15),
    TRUTH_FEATURES = SHAPE_FEATURES + OPINION_FEATURES + EXAMPLE_FEATURES
};

const char *const *bluff_truth_feature_names(void);

/* The bluff_truth_put functions fill a row of TRUTH_FEATURES, in their order here. */
typedef struct {
    float *next;
    GPtrArray *names; /* NULL, unless the features are being listed. */
    const char *group;
} feature_row;

static inline void put_feature(feature_row *row, const char *name, const char *detail, double value)
{
    *row->next++ = (float)value;
    if (row->names)
        g_ptr_array_add(row->names, g_strconcat(row->group, name, detail, NULL));
}

void bluff_truth_put_shape(feature_row *row, const topic *on, const char *text,
                           const wording *reply);
void bluff_truth_put_opinions(feature_row *row, const GArray *terms,
                              const int8_t coefficients[QUALITIES][TERMS], bool is_known);

/* Compares with every example but `itself`, which may be NULL. Gives the likest one that is false
 * and the likest that is true, or NULL where none is much alike. */
void bluff_truth_put_examples(feature_row *row, const topic *on, const wording *reply,
                              const example *itself, bool only_references,
                              const example *likest[2]);
