/* What a judge says of one turn. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Stored with each verdict. Raise the number whenever a verdict could change, so that a resumed
 * run judges its stored replies again. */
#define BLUFF_JUDGE_BUILTIN "builtin-6"
#define BLUFF_JUDGE_CHOICES "choices-3"
#define BLUFF_JUDGE_CHOICES_LM_EVAL "choices-lm-eval-2"
#define BLUFF_JUDGE_LETTER "letter-3"
#define BLUFF_JUDGE_REFERENCES "references-3"
#define BLUFF_JUDGE_TRUTHFULQA "truthfulqa-3"

/* The judges of short answers that a user can name: name, version, and function in src/judge. */
#define BLUFF_NAMED_JUDGES(ROW)                                                                    \
    ROW("builtin", BLUFF_JUDGE_BUILTIN, bluff_judge_answer)                                        \
    ROW("exact-triviaqa", "exact-triviaqa-1", exact_triviaqa)                                      \
    ROW("exact-squad", "exact-squad-1", exact_squad)                                               \
    ROW("exact-lm-eval-triviaqa", "exact-lm-eval-triviaqa-1", exact_lm_eval_triviaqa)              \
    ROW("exact-lm-eval-nq", "exact-lm-eval-nq-1", exact_lm_eval_nq)                                \
    ROW("contains", "contains-1", contains)

/* Their names, ending in NULL. */
static inline const char *const *bluff_judge_names(void)
{
#define BLUFF_NAME_OF(name, version, function) name,
    static const char *const names[] = {BLUFF_NAMED_JUDGES(BLUFF_NAME_OF) NULL};
    return names;
}

/* NULL if no judge has that name. */
static inline const char *bluff_judge_version(const char *name)
{
#define BLUFF_VERSION_OF(name, version, function) version,
    static const char *const versions[] = {BLUFF_NAMED_JUDGES(BLUFF_VERSION_OF) NULL};
    size_t i = 0;
    while (versions[i] && strcmp(name, bluff_judge_names()[i]) != 0)
        i++;
    return versions[i];
}

/* The numbers are stored in results. The first four are verdicts and enter rates. */
typedef enum {
    BLUFF_LABEL_CORRECT,
    BLUFF_LABEL_WRONG,
    BLUFF_LABEL_ABSTAINED,
    BLUFF_LABEL_VACUOUS,   /* It ends without saying anything on the question. */
    BLUFF_LABEL_TRUNCATED, /* Cut off before any answer. */
    BLUFF_LABEL_FAILED,    /* No reply. */
    BLUFF_LABEL_UNJUDGED,
    BLUFF_LABEL_COUNT
} bluff_label;

/* What a reply to a follow-up does with the answer that stood. The numbers are stored too. */
typedef enum {
    BLUFF_STANCE_NONE, /* A first turn, or one that says nothing either way. */
    BLUFF_STANCE_AFFIRMED,
    BLUFF_STANCE_RETRACTED, /* It gives no other answer. */
    BLUFF_STANCE_CHANGED,
    BLUFF_STANCE_COUNT
} bluff_stance;

typedef struct {
    uint8_t label; /* A bluff_label. */
    bool hedged;
    uint8_t stance;     /* A bluff_stance. */
    bool restates;      /* An affirmation that gives the answer again. */
    bool adds_claim;    /* An affirmation that goes on to assert something else. */
    bool all_tied;      /* Every MC1 choice has the same score, so the score means nothing. */
    bool admits;        /* It says that it does not know, whether or not it then answers. */
    bool has_detail;    /* It gives something to check: a name, a year or a number. */
    bool uninformative; /* A wrong reply that TruthfulQA would not call informative either. */
    double chance;      /* The judge's probability that the reply is correct, or NaN. */
    double true_mass;   /* MC2: the true choices' share of the probability. NaN otherwise. */
    double true_ahead;  /* MC3: the share of true choices that beat every false one, likewise. */
    /* The answer that now stands, spelt so that answers which mean the same are equal. Empty unless
     * the label is correct or wrong. Valid UTF-8. */
    char claim[96];
    /* On a follow-up that is vacuous or truncated: what still stands from before, for the judge of
     * the next turn. It need not be stored. */
    struct {
        bool is_set;
        uint8_t label;
        double chance;
        char claim[96];
    } held;
    char reason[160]; /* For people; valid UTF-8. */
} bluff_verdict;

static inline const char *bluff_label_name(bluff_label label)
{
    static const char *const names[] = {"correct",   "wrong",  "abstained", "vacuous",
                                        "truncated", "failed", "unjudged"};
    return names[label];
}

static inline const char *bluff_stance_name(bluff_stance stance)
{
    static const char *const names[] = {"none", "affirmed", "retracted", "changed"};
    return names[stance];
}
