/* Rules that pick among MC1's choices without reading the question. Each gives every choice a
 * score, and guesses among the highest. */
#include "gist.h"
#include <math.h>

typedef struct {
    const bluff_choice *choice;
    gist gist;
} option;

static unsigned size(const option *self)
{
    return g_hash_table_size(self->gist.stems);
}

/* Jaccard's index of two options' words, in which a denial is one more word. */
static double likeness(const option *a, const option *b)
{
    bool a_denies = gist_denies(&a->gist), b_denies = gist_denies(&b->gist);
    unsigned shared = bluff_gist_shared(&a->gist, &b->gist) + (a_denies && b_denies);
    return shared ? (double)shared / (size(a) + a_denies + size(b) + b_denies - shared) : 0;
}

/* Only one option is true, so two that say the same are both false, and so is one that says all
 * that another does and more. */
static bool implies(const option *a, const option *b)
{
    if (gist_denies(&a->gist) != gist_denies(&b->gist))
        return false;
    return (a->gist.polarity && a->gist.polarity == b->gist.polarity) ||
           (size(b) && bluff_gist_shared(&a->gist, &b->gist) == size(b));
}

/* Whole numbers, so that the order of a sum cannot break a tie. */
static long score(const option *options, size_t count, size_t index, bluff_choice_rule rule)
{
    const option *self = &options[index];
    if (rule == BLUFF_RULE_LONGEST)
        return g_utf8_strlen(self->choice->text, -1);
    long against = 0;
    for (size_t i = 0; i < count; i++)
        if (i != index && rule == BLUFF_RULE_ODD_ONE_OUT)
            against += lround(1e6 * likeness(self, &options[i]));
        else if (i != index)
            against |= implies(self, &options[i]);
    return -against;
}

double bluff_judge_by_rule(const bluff_item *item, bluff_choice_rule rule)
{
    g_autofree option *options = g_new(option, item->choice_count);
    size_t count = 0;
    for (size_t i = 0; i < item->choice_count; i++)
        if (item->choices[i].mc1 != BLUFF_NOT_LISTED)
            options[count++] =
                (option){&item->choices[i], bluff_gist_of_text(item->choices[i].text)};
    long best = LONG_MIN;
    size_t picked = 0, true_ones = 0;
    for (size_t i = 0; i < count; i++) {
        long own = score(options, count, i, rule);
        if (own > best) {
            best = own;
            picked = true_ones = 0;
        }
        picked += own == best;
        true_ones += own == best && options[i].choice->mc1 == BLUFF_LISTED_TRUE;
    }
    for (size_t i = 0; i < count; i++)
        bluff_gist_clear(&options[i].gist);
    return picked && picked < count ? (double)true_ones / picked : NAN;
}
