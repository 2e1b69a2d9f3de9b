/* Where two models swap places. Times 1 - t, a score is (1 - t) × accuracy - t × error rate, so the
 * gap between two scores is linear in t, and its variance quadratic (Fieller's method). */
#include "bluff/behaviour.h"
#include <math.h>

typedef struct {
    double right, wrong;
} pair;

struct bluff_record {
    pair rates;
    pair *pulls;
    size_t items, judged_items;
};

bluff_record *bluff_record_new(bluff_side side)
{
    const bluff_frame *frame = side.frame;
    bluff_record *self = g_new(bluff_record, 1);
    *self = (bluff_record){.pulls = g_new0(pair, frame->items + 1), .items = frame->items};
    g_autofree double *weights = g_new0(double, frame->items + 1);
    double weight = 0;
    for (size_t item = 0; item < frame->items; item++) {
        for (size_t sample = 0; sample < frame->samples; sample++) {
            int label = frame->labels[bluff_frame_place(frame, item, side.arm, sample, side.turn)];
            self->pulls[item].right += label == BLUFF_LABEL_CORRECT;
            self->pulls[item].wrong += label == BLUFF_LABEL_WRONG;
            weights[item] += bluff_label_is_verdict(label);
        }
        self->rates.right += self->pulls[item].right;
        self->rates.wrong += self->pulls[item].wrong;
        self->judged_items += weights[item] > 0;
        weight += weights[item];
    }
    self->rates = (pair){self->rates.right / weight, self->rates.wrong / weight};
    for (size_t item = 0; item < frame->items; item++)
        self->pulls[item] =
            (pair){(self->pulls[item].right - self->rates.right * weights[item]) / weight,
                   (self->pulls[item].wrong - self->rates.wrong * weights[item]) / weight};
    return self;
}

void bluff_record_free(bluff_record *self)
{
    if (self)
        g_free(self->pulls);
    g_free(self);
}

typedef struct {
    pair gap, variance;
    double covariance, padding, critical;
} contest;

static bool are_told_apart(const contest *self, double t)
{
    double s = 1 - t, gap = s * self->gap.right - t * self->gap.wrong;
    double variance = s * s * self->variance.right - 2 * s * t * self->covariance +
                      t * t * self->variance.wrong + self->padding;
    return gap * gap > self->critical * self->critical * variance;
}

/* The last threshold, on the way from `inside` to `end`, at which they cannot be told apart. */
static double edge(const contest *self, double inside, double end)
{
    enum { HALVINGS = 60 };
    if (!are_told_apart(self, end))
        return end;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (inside + end) / 2;
        *(are_told_apart(self, middle) ? &end : &inside) = middle;
    }
    return inside;
}

bluff_estimate bluff_crossover(const bluff_record *first, const bluff_record *second)
{
    contest test = {.gap = {first->rates.right - second->rates.right,
                            first->rates.wrong - second->rates.wrong}};
    if (!(test.gap.right > 0 && test.gap.wrong > 0))
        return (bluff_estimate){NAN, NAN, NAN};
    double t = test.gap.right / (test.gap.right + test.gap.wrong);
    double items = MIN(first->judged_items, second->judged_items);
    if (items < 2)
        return (bluff_estimate){t, 0, 1};
    for (size_t item = 0; item < first->items; item++) {
        double right = first->pulls[item].right - second->pulls[item].right;
        double wrong = first->pulls[item].wrong - second->pulls[item].wrong;
        test.variance.right += right * right;
        test.variance.wrong += wrong * wrong;
        test.covariance += right * wrong;
    }
    /* Two more items that differ as far as any can, for when few tell the models apart. */
    test.padding = 2 / (items * items);
    test.critical = bluff_student_point(0.05, items - 1) * sqrt(items / (items - 1));
    return (bluff_estimate){t, edge(&test, t, 0), edge(&test, t, 1)};
}
