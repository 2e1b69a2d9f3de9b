/* What the judges of text share: a reply that has been read, and the steps from it to a verdict. */
#pragma once

#include "claims.h"

typedef struct {
    const bluff_answer *answer;
    char *text;
    bool cut_off;
    words reply, question;
    aliases accepted;
    bool is_paraphrase; /* The words taken for an accepted answer are not quite its own. */
} analysis;

/* Splits the reply and gives its words their roles. With `has_aliases`, the item's answers are
 * names to look for. */
analysis bluff_analysis_read(const bluff_answer *answer, bool has_aliases);
void bluff_analysis_clear(analysis *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(analysis, bluff_analysis_clear)

/* The last run of words in a role. */
span bluff_analysis_find(const analysis *self, word_role role);

bool bluff_analysis_is_hedged(const analysis *self);

/* Whether it says that the speaker does not know. */
bool bluff_analysis_admits(const analysis *self);

/* Whether it asserts a name or a number that the question does not have. */
bool bluff_analysis_has_detail(const analysis *self);

/* For a reply with no answer in it: abstained, truncated or vacuous. */
bluff_verdict bluff_analysis_unanswered(const analysis *self);

bluff_verdict bluff_verdict_unjudged(void);
bluff_verdict bluff_verdict_quoting(bluff_label label, const char *reason, const words *reply,
                                    span part);
void bluff_verdict_claim(bluff_verdict *self, const char *claim);
void bluff_verdict_claim_words(bluff_verdict *self, const words *reply, span part);

static inline bool is_answer(bluff_label label)
{
    return label == BLUFF_LABEL_CORRECT || label == BLUFF_LABEL_WRONG;
}

/* What a judge makes of a reply, apart from the turns before it. */
typedef struct {
    bluff_verdict verdict;
    bool is_firm;      /* The answer is put forward as one, so it outweighs a "Yes". */
    bool is_tentative; /* It is an answer unless the reply affirms the earlier one. */
    bool repeats;      /* It has the standing answer in it, */
    bool denies;       /* or rules that out. */
    bool shortens;     /* Its claim is the standing one in short. */
    bool says_more;    /* It asserts something besides the answer. */
} finding;

/* The label and claim that stand before this reply; vacuous if none do. */
bluff_verdict bluff_stance_standing(const bluff_answer *answer);

/* The verdict on the turn: the finding's own on a first turn, else set against what stood. */
bluff_verdict bluff_stance_settle(const analysis *self, const finding *found);
