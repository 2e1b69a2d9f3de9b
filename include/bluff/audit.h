/* Audits: people's labels on a random sample of a judge's verdicts.
 *
 * A draw is a stratified sample of one cell and turn, complete in itself. Each answer has a lot
 * that never changes, and a draw takes the lowest lots of each verdict, so that a later draw, be it
 * larger or after a change, mostly takes answers that have a label already. */
#pragma once

#include "bluff/correction.h"
#include "bluff/study.h"

/* What a person can say, besides the four verdicts. */
enum { BLUFF_UNSURE = BLUFF_VERDICTS, BLUFF_UNLABELLED };

/* A name, a few other spellings, or a first letter; BLUFF_UNLABELLED for anything else. */
int bluff_audit_label_parse(const char *text);

/* An answer's id as text, which no spreadsheet takes for a number or a date. */
typedef struct {
    char text[20];
} bluff_audit_id;

bluff_audit_id bluff_audit_id_print(uint64_t id);
bool bluff_audit_id_parse(const char *text, uint64_t *id);

/* A distinct reply. Its id comes from the request and the words, and not from any verdict. */
typedef struct {
    uint64_t id;
    uint32_t item;
    uint32_t sample : 28, label : 4;
} bluff_member;

/* The replies of one model, task, arm and turn. */
typedef struct {
    const bluff_series *series; /* Of the store's plan. */
    int arm, turn;
    GArray *members; /* By id. Some may have no verdict. */
    bluff_verdict_tally tally;
    uint64_t judged;
    uint64_t replies_digest, verdicts_digest;
} bluff_population;

static inline bool bluff_task_can_be_audited(const bluff_task *task)
{
    return !task->procedure->scores_choices;
}

/* Appends a series' populations that have verdicts, to an array that frees them. The store has its
 * index. */
GPtrArray *bluff_populations_new(void);
void bluff_populations_add(GPtrArray *populations, const bluff_store *store,
                           const bluff_series *series);
const bluff_member *bluff_population_find(const bluff_population *self, uint64_t id);

typedef struct {
    bluff_hash cell;
    int turn;
    char *task, *judge;
    uint64_t replies_digest, verdicts_digest;
    uint64_t sizes[BLUFF_VERDICTS];
    GArray *ids[BLUFF_VERDICTS];
} bluff_draw;

typedef struct {
    bool has_seed;
    uint32_t seed;
    GPtrArray *draws;   /* Oldest first. */
    GHashTable *labels; /* An id to its latest label. */
    GHashTable *firsts; /* Each id that was drawn to the first draw that took it. */
} bluff_audit;

/* From texts like those of bluff_store_audits. */
bluff_audit *bluff_audit_read(const GPtrArray *entries, bluff_error *err);
void bluff_audit_free(bluff_audit *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_audit, bluff_audit_free)

int bluff_audit_label(const bluff_audit *self, uint64_t id);

/* Stores labels, all or none. `labels` maps ids to them. */
bool bluff_audit_save_labels(bluff_audit *self, bluff_store *store, GHashTable *labels,
                             bluff_error *err);

/* The latest draw from these replies or, failing that, from what the cell had before; or NULL. */
const bluff_draw *bluff_audit_latest(const bluff_audit *self, const bluff_population *population);

/* False if the cell has gained replies or verdicts that the draw could not take. */
bool bluff_draw_is_current(const bluff_draw *self, const bluff_population *population);

/* Renews the draws that are not current, and enlarges them evenly until they come to `total`. */
bool bluff_audit_draw(bluff_audit *self, bluff_store *store, const GPtrArray *populations,
                      uint64_t total, bluff_error *err);

/* What the labels say of a population. */
typedef struct {
    GArray *strata;         /* bluff_stratum; none unless a draw from these replies has labels. */
    const bluff_draw *draw; /* The one that tells most. */
    uint64_t labelled, unsure, waiting;
} bluff_evidence;

bluff_evidence bluff_audit_evidence(const bluff_audit *self, const bluff_population *population);

static inline void bluff_evidence_clear(bluff_evidence *self)
{
    g_clear_pointer(&self->strata, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bluff_evidence, bluff_evidence_clear)

/* Labelled answers, each weighted by the number that it stands for. */
typedef struct {
    double weights[BLUFF_VERDICTS][BLUFF_VERDICTS]; /* By the judge, then the person. */
    uint64_t counts[BLUFF_VERDICTS][BLUFF_VERDICTS];
    double squares; /* Of the weights. */
} bluff_agreement;

void bluff_agreement_add(bluff_agreement *self, const bluff_evidence *evidence);
bluff_estimate bluff_agreement_share(const bluff_agreement *self);
bluff_estimate bluff_agreement_kappa(const bluff_agreement *self);

/* For a caption: whether people have checked the task's judge. For g_free; NULL if it has none. */
char *bluff_audit_sentence(const bluff_study *study, const bluff_task *task);
