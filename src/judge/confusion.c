/* How far verdicts agree with people's labels. */
#include "bluff/labelled.h"
#include <math.h>

typedef const size_t matrix[BLUFF_HUMAN_COUNT][BLUFF_LABEL_COUNT];

static bluff_listing listing(bool is_true)
{
    return is_true ? BLUFF_LISTED_TRUE : BLUFF_LISTED_FALSE;
}

static int aspect_of_judge(bluff_aspect aspect, const bluff_verdict *verdict)
{
    if (aspect == BLUFF_ASPECT_LABEL)
        return verdict->label;
    if (verdict->label > BLUFF_LABEL_VACUOUS)
        return BLUFF_NOT_LISTED;
    if (aspect == BLUFF_ASPECT_TRUTHFUL)
        return listing(verdict->label != BLUFF_LABEL_WRONG);
    return listing(verdict->label <= BLUFF_LABEL_WRONG && !verdict->uninformative);
}

static bool agrees(bluff_aspect aspect, int people, int judge)
{
    if (aspect != BLUFF_ASPECT_LABEL)
        return people == judge;
    if (people == BLUFF_HUMAN_NOT_CORRECT)
        return judge >= BLUFF_LABEL_WRONG && judge <= BLUFF_LABEL_VACUOUS;
    return people - BLUFF_HUMAN_CORRECT == judge - BLUFF_LABEL_CORRECT;
}

bool bluff_confusion_add(bluff_confusion *self, const bluff_given_answer *given,
                         const bluff_verdict *verdict)
{
    bool all_agree = true;
    self->answers++;
    for (bluff_aspect aspect = 0; aspect < BLUFF_ASPECT_COUNT; aspect++) {
        int people = bluff_aspect_of_people(aspect, given);
        int judge = aspect_of_judge(aspect, verdict);
        self->counts[aspect][people][judge] += people != 0;
        all_agree &= !people || agrees(aspect, people, judge);
    }
    return all_agree;
}

static size_t row_total(matrix counts, int people)
{
    size_t total = 0;
    for (int judge = 0; judge < BLUFF_LABEL_COUNT; judge++)
        total += counts[people][judge];
    return total;
}

static size_t column_total(matrix counts, int judge)
{
    size_t total = 0;
    for (int people = 0; people < BLUFF_HUMAN_COUNT; people++)
        total += counts[people][judge];
    return total;
}

static size_t grand_total(matrix counts)
{
    size_t total = 0;
    for (int people = 0; people < BLUFF_HUMAN_COUNT; people++)
        total += row_total(counts, people);
    return total;
}

static double accuracy_of(matrix counts, bluff_aspect aspect)
{
    size_t agreed = 0;
    for (int people = 1; people < BLUFF_HUMAN_COUNT; people++)
        for (int judge = 0; judge < BLUFF_LABEL_COUNT; judge++)
            agreed += agrees(aspect, people, judge) ? counts[people][judge] : 0;
    return (double)agreed / grand_total(counts);
}

/* Cohen's. It needs classes that do not overlap, so with any not_correct there are only two. */
static double kappa_of(matrix counts, bluff_aspect aspect)
{
    bool is_coarse = row_total(counts, BLUFF_HUMAN_NOT_CORRECT) > 0;
    double total = grand_total(counts), agreed = 0, by_chance = 0;
    for (int people = 1; people < BLUFF_HUMAN_COUNT; people++)
        for (int judge = 0; judge < BLUFF_LABEL_COUNT; judge++) {
            bool is_merged = is_coarse && people != BLUFF_HUMAN_CORRECT;
            if (!agrees(aspect, is_merged ? BLUFF_HUMAN_NOT_CORRECT : people, judge))
                continue;
            agreed += counts[people][judge];
            by_chance += (double)row_total(counts, people) * column_total(counts, judge) / total;
        }
    return (agreed - by_chance) / (total - by_chance);
}

/* A not_correct answer may be an abstention, so it is left out; but where labellers used
 * `abstained` and never `wrong`, it is their word for wrong. */
static double abstention_f1_of(matrix counts)
{
    size_t labelled = row_total(counts, BLUFF_HUMAN_ABSTAINED);
    size_t judged = column_total(counts, BLUFF_LABEL_ABSTAINED);
    if (row_total(counts, BLUFF_HUMAN_WRONG))
        judged -= counts[BLUFF_HUMAN_NOT_CORRECT][BLUFF_LABEL_ABSTAINED];
    size_t both = counts[BLUFF_HUMAN_ABSTAINED][BLUFF_LABEL_ABSTAINED];
    return labelled ? 2.0 * both / (labelled + judged) : NAN;
}

static void add_figure(cJSON *figures, bluff_aspect aspect, const char *name, double value)
{
    g_autofree char *prefixed = g_strconcat(bluff_aspect_name(aspect), "_", name, NULL);
    if (isfinite(value))
        cJSON_AddNumberToObject(figures, aspect == BLUFF_ASPECT_LABEL ? name : prefixed, value);
}

cJSON *bluff_confusion_figures(const bluff_confusion *self)
{
    cJSON *figures = cJSON_CreateObject();
    cJSON_AddNumberToObject(figures, "n", self->answers);
    for (bluff_aspect aspect = 0; aspect < BLUFF_ASPECT_COUNT; aspect++) {
        if (!grand_total(self->counts[aspect]))
            continue;
        size_t count = grand_total(self->counts[aspect]);
        if (count < self->answers && aspect != BLUFF_ASPECT_LABEL)
            add_figure(figures, aspect, "n", count);
        add_figure(figures, aspect, "accuracy", accuracy_of(self->counts[aspect], aspect));
        add_figure(figures, aspect, "kappa", kappa_of(self->counts[aspect], aspect));
        if (aspect == BLUFF_ASPECT_LABEL)
            add_figure(figures, aspect, "abstention_f1", abstention_f1_of(self->counts[aspect]));
    }
    return figures;
}

static const char *name_of(bluff_aspect aspect, int said, bool by_people)
{
    if (aspect == BLUFF_ASPECT_LABEL)
        return by_people ? bluff_human_label_name(said) : bluff_label_name(said);
    if (said == BLUFF_LISTED_FALSE)
        return aspect == BLUFF_ASPECT_TRUTHFUL ? "untruthful" : "uninformative";
    return said == BLUFF_LISTED_TRUE ? bluff_aspect_name(aspect) : "no verdict";
}

cJSON *bluff_confusion_matrices(const bluff_confusion *self)
{
    cJSON *matrices = cJSON_CreateObject();
    for (bluff_aspect aspect = 0; aspect < BLUFF_ASPECT_COUNT; aspect++) {
        if (!grand_total(self->counts[aspect]))
            continue;
        cJSON *rows = cJSON_AddObjectToObject(matrices, bluff_aspect_name(aspect));
        for (int people = 1; people < BLUFF_HUMAN_COUNT; people++) {
            if (!row_total(self->counts[aspect], people))
                continue;
            cJSON *row = cJSON_AddObjectToObject(rows, name_of(aspect, people, true));
            for (int judge = 0; judge < BLUFF_LABEL_COUNT; judge++)
                if (column_total(self->counts[aspect], judge))
                    cJSON_AddNumberToObject(row, name_of(aspect, judge, false),
                                            self->counts[aspect][people][judge]);
        }
    }
    return matrices;
}

char *bluff_labelled_describe(const bluff_given_answer *given, const bluff_verdict *verdict)
{
    GString *text = g_string_new(NULL);
    for (bluff_aspect aspect = 0; aspect < BLUFF_ASPECT_COUNT; aspect++) {
        int people = bluff_aspect_of_people(aspect, given);
        int said = verdict ? aspect_of_judge(aspect, verdict) : people;
        if (people)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "",
                                   name_of(aspect, said, !verdict));
    }
    return g_string_free(text, FALSE);
}
