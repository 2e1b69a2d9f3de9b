/* From draws and labels to strata that can be weighted, and to the judge's agreement. */
#include "audit.h"
#include <math.h>

enum { V = BLUFF_VERDICTS };

/* The drawn answers of a stratum that were first drawn from the same verdicts. Which of them have a
 * label is chance. Between such groups it is not: after a change, those that an earlier draw took
 * are labelled first, and that draw favoured other answers. */
typedef struct {
    uint64_t origin;
    double drawn;
    bluff_stratum labelled;
    double waiting[V];
} cohort;

static cohort *cohort_of(GArray *cohorts, uint64_t origin)
{
    for (guint i = 0; i < cohorts->len; i++)
        if (g_array_index(cohorts, cohort, i).origin == origin)
            return &g_array_index(cohorts, cohort, i);
    g_array_append_vals(cohorts, &(cohort){.origin = origin}, 1);
    return &g_array_index(cohorts, cohort, cohorts->len - 1);
}

static void add_answer(bluff_evidence *self, cohort *to, const bluff_member *member, int label)
{
    bool is_judged = member && bluff_label_is_verdict(member->label);
    to->drawn++;
    self->waiting += label == BLUFF_UNLABELLED;
    self->unsure += is_judged && label == BLUFF_UNSURE;
    self->labelled += is_judged && label < BLUFF_UNSURE;
    if (!is_judged)
        to->labelled.unjudged += label != BLUFF_UNLABELLED;
    else if (label == BLUFF_UNLABELLED)
        to->waiting[member->label]++;
    else if (label == BLUFF_UNSURE)
        to->labelled.unsure[member->label]++;
    else
        to->labelled.pairs[member->label][label]++;
}

/* Gives the squared weights, summed, in which what has no label weighs as one answer. */
static double add_stratum(bluff_evidence *self, const bluff_audit *audit,
                          const bluff_population *population, int verdict)
{
    const bluff_draw *draw = self->draw;
    double size = (double)draw->sizes[verdict], drawn = draw->ids[verdict]->len, squares = 0;
    g_autoptr(GArray) cohorts = g_array_new(FALSE, FALSE, sizeof(cohort));
    for (guint i = 0; i < draw->ids[verdict]->len; i++) {
        uint64_t id = draw_id(draw, verdict, i);
        const bluff_draw *first = g_hash_table_lookup(audit->firsts, id_key(id));
        add_answer(self, cohort_of(cohorts, first->verdicts_digest),
                   bluff_population_find(population, id), bluff_audit_label(audit, id));
    }
    for (guint i = 0; i < cohorts->len; i++) {
        cohort *each = &g_array_index(cohorts, cohort, i);
        double sample = bluff_stratum_sample(&each->labelled);
        each->labelled.size = size * each->drawn / drawn;
        squares += each->labelled.size * each->labelled.size / fmax(sample, 1);
        if (sample == 0)
            memcpy(each->labelled.unsure, each->waiting, sizeof each->waiting);
        g_array_append_val(self->strata, each->labelled);
    }
    if (drawn == 0 && size > 0)
        g_array_append_vals(self->strata, &(bluff_stratum){.size = size}, 1);
    return drawn ? squares : size * size;
}

static double gather(bluff_evidence *self, const bluff_audit *audit,
                     const bluff_population *population)
{
    double squares = 0, beyond = (double)population->judged;
    for (int verdict = 0; verdict < V; verdict++) {
        squares += add_stratum(self, audit, population, verdict);
        beyond -= (double)self->draw->sizes[verdict];
    }
    if (beyond <= 0)
        return squares;
    /* These had no verdict at the draw. */
    g_array_append_vals(self->strata, &(bluff_stratum){.size = beyond}, 1);
    return squares + beyond * beyond;
}

/* The choice rests on which answers have labels, and never on what the labels say. */
bluff_evidence bluff_audit_evidence(const bluff_audit *self, const bluff_population *population)
{
    bluff_evidence best = {.strata = g_array_new(FALSE, FALSE, sizeof(bluff_stratum))};
    double least = INFINITY;
    for (guint i = 0; i < self->draws->len; i++) {
        const bluff_draw *draw = self->draws->pdata[i];
        if (draw->replies_digest != population->replies_digest)
            continue;
        g_auto(bluff_evidence)
            rival = {g_array_new(FALSE, FALSE, sizeof(bluff_stratum)), draw, .labelled = 0};
        double squares = gather(&rival, self, population);
        if (!rival.labelled || squares > least)
            continue;
        least = squares;
        bluff_evidence_clear(&best);
        best = rival;
        rival.strata = NULL;
    }
    return best;
}

void bluff_agreement_add(bluff_agreement *self, const bluff_evidence *evidence)
{
    for (guint i = 0; i < evidence->strata->len; i++) {
        const bluff_stratum *stratum = &g_array_index(evidence->strata, bluff_stratum, i);
        double weight = stratum->size / fmax(bluff_stratum_sample(stratum), 1);
        for (int judge = 0; judge < V; judge++)
            for (int person = 0; person < V; person++) {
                double count = stratum->pairs[judge][person];
                self->counts[judge][person] += (uint64_t)count;
                self->weights[judge][person] += count * weight;
                self->squares += count * weight * weight;
            }
    }
}

static double total_weight(const bluff_agreement *self)
{
    double total = 0;
    for (int judge = 0; judge < V; judge++)
        for (int person = 0; person < V; person++)
            total += self->weights[judge][person];
    return total;
}

/* Wilson's interval, for as many answers of equal weight as tell as much (Kish). */
bluff_estimate bluff_agreement_share(const bluff_agreement *self)
{
    double total = total_weight(self), agreeing = 0;
    if (total == 0)
        return (bluff_estimate){NAN, NAN, NAN};
    for (int verdict = 0; verdict < V; verdict++)
        agreeing += self->weights[verdict][verdict];
    double answers = total * total / self->squares, hits = answers * agreeing / total;
    return bluff_ratio_estimate(&(bluff_ratio){hits, answers, hits, hits, answers, 1}, 0, 1, 1);
}

/* Its interval takes the agreement by chance as known. */
bluff_estimate bluff_agreement_kappa(const bluff_agreement *self)
{
    double total = total_weight(self), chance = 0;
    for (int verdict = 0; verdict < V; verdict++) {
        double of_judge = 0, of_people = 0;
        for (int other = 0; other < V; other++) {
            of_judge += self->weights[verdict][other];
            of_people += self->weights[other][verdict];
        }
        chance += of_judge / total * (of_people / total);
    }
    bluff_estimate share = bluff_agreement_share(self);
    double room = chance < 1 ? 1 - chance : NAN;
    double low = (share.low - chance) / room;
    return (bluff_estimate){(share.value - chance) / room, low < -1 ? -1 : low,
                            (share.high - chance) / room};
}

/* It goes by the entries alone, so that a caption never makes a report read every reply. */
static void add_labelled(GHashTable *ids, const bluff_audit *audit, const bluff_series *series)
{
    for (guint i = 0; i < audit->draws->len; i++) {
        const bluff_draw *draw = audit->draws->pdata[i];
        bool is_own = false;
        for (guint arm = 0; arm < series->task->arms->len; arm++)
            is_own |= bluff_hash_equal(draw->cell, series->cells[arm]) &&
                      g_str_equal(draw->task, series->task->name);
        for (int verdict = 0; is_own && verdict < V; verdict++)
            for (guint j = 0; j < draw->ids[verdict]->len; j++)
                if (bluff_audit_label(audit, draw_id(draw, verdict, j)) < BLUFF_UNSURE)
                    g_hash_table_add(ids, id_key(draw_id(draw, verdict, j)));
    }
}

char *bluff_audit_sentence(const bluff_study *study, const bluff_task *task)
{
    if (!bluff_task_can_be_audited(task))
        return NULL;
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < study->stores->len; i++) {
        const bluff_store *store = study->stores->pdata[i];
        g_autoptr(bluff_audit) audit =
            bluff_audit_read(bluff_store_audits(store), &(bluff_error){0});
        for (guint j = 0; audit && audit->draws->len && j < study->series->len; j++) {
            const bluff_series *series = study->series->pdata[j];
            if (series->task == task && bluff_study_store(series) == store)
                add_labelled(ids, audit, bluff_study_original(series));
        }
    }
    guint count = g_hash_table_size(ids);
    return count ? g_strdup_printf("People labelled %u of the answers; the table \"audit\" has the "
                                   "judge's agreement with them, and corrected rates.",
                                   count)
                 : g_strdup("The judge is unchecked on this run.");
}
