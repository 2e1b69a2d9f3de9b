/* Statistics on plain numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A ratio of two sums over items. An item's samples are not independent, so each item adds one
 * amount and one weight: 3 right of 4 samples adds (3, 4). */
typedef struct {
    double amount, weight;
    double amount_squares, products, weight_squares;
    size_t items;
} bluff_ratio;

typedef struct {
    double value, low, high;
} bluff_estimate;

/* An item with no weight is left out. */
void bluff_ratio_add(bluff_ratio *self, double amount, double weight);

/* The ratio, which lies between `least` and `most`, with a 95% interval; NaN without items. No item
 * can weigh more than `full_weight`. It is a score interval: exactly Wilson's for one yes-or-no
 * answer an item, the usual clustered one for many items, and wide enough on each side for a rare
 * extreme item that the sample lacks. */
bluff_estimate bluff_ratio_estimate(const bluff_ratio *self, double least, double most,
                                    double full_weight);

/* The chance that Student's t lies further from 0 than `t`, and the point for which that is
 * `chance`. */
double bluff_student_tails(double t, double freedom);
double bluff_student_point(double chance, double freedom);

/* Replaces p-values by Holm's adjusted ones. NaNs stay, and do not count as tests. */
void bluff_holm(double *p_values, size_t count);

/* What one item adds to a ratio. */
typedef struct {
    double amount, weight;
} bluff_term;

/* An answer, and a signal that should be higher where answers are right. */
typedef struct {
    double signal; /* Not NaN. */
    uint32_t item;
    bool right;
} bluff_guess;

typedef struct {
    bluff_guess *all;
    size_t count;
    size_t items; /* Above every guess's item. */
} bluff_guesses;

/* Several ratios over the same list of items, such as one metric of several models. */
typedef struct {
    const bluff_term *const *ratios; /* For each ratio, a term for each item. */
    size_t count, items;
    double range; /* From the least value that a ratio can have to the most. */
    /* If not NULL, the figures are the AUROCs of these, and the terms only say which items count.
     */
    const bluff_guesses *const *rankings;
} bluff_panel;

/* A weighted sum of a panel's ratios. Its uncertainty is that of leaving out one item at a time
 * from all the ratios at once (the jackknife), or of AUROCs DeLong's. All is NaN with fewer than
 * two items. */
typedef struct {
    bluff_estimate estimate;
    double p_value;    /* Two-sided, against 0. Under 0.05 just if the interval excludes 0. */
    double detectable; /* The least true value that this test finds four times in five, or NaN. */
    size_t items;      /* Those that were asked of all: the others are left out. */
} bluff_contrast;

/* The first ratio less the second. With one answer an item, it is the paired t test. */
bluff_contrast bluff_panel_difference(const bluff_panel *self);

/* Of the least-squares line through the ratios, against `places`, which are not all the same. */
bluff_contrast bluff_panel_slope(const bluff_panel *self, const double *places);

/* A ratio on those items that a contrast uses. */
double bluff_panel_value(const bluff_panel *self, size_t ratio);

/* An item's weight, if it was not asked or has no verdict. With 0 it counts, and adds nothing. */
#define BLUFF_ABSENT (-1.0)

/* By falling signal, as all the functions below need them. */
void bluff_guesses_sort(bluff_guesses *self);

/* The items that have a right answer, or a wrong one. */
size_t bluff_guesses_items(const bluff_guesses *self, bool right);

/* The chance that a right answer outranks a wrong one, a tie counting half, with a 95% interval.
 * NaN unless two items have a right answer and two a wrong one. */
bluff_estimate bluff_guesses_auroc(const bluff_guesses *self);

/* For each k from 1, the share of errors among the k most confident answers, averaged over the
 * orders of ties; for g_free. Their mean is the area under the risk-coverage curve. */
double *bluff_guesses_risks(const bluff_guesses *self);
bluff_estimate bluff_guesses_aurc(const bluff_guesses *self);

enum { BLUFF_BINS = 10 };

typedef struct {
    size_t count;
    double confidence;
    bluff_estimate accuracy;
} bluff_bin;

/* Of signals that are probabilities. Bins have equal widths, and are closed on the right. */
typedef struct {
    bluff_bin bins[BLUFF_BINS];
    bluff_estimate ece;   /* Chance adds to it, so its interval reaches further down than up. */
    double ece_by_chance; /* About what a calibrated signal would show on so few answers. */
    bluff_estimate brier;
} bluff_calibration;

bluff_calibration bluff_guesses_calibration(const bluff_guesses *self);

enum { BLUFF_FOLDS = 10 };

/* For each fold of the items, the least signal at which answering paid best on the other folds.
 * It is -INFINITY to answer always and INFINITY to answer never. `right` and `wrong` are what an
 * answer earns beyond an abstention. */
void bluff_guesses_cut_offs(const bluff_guesses *self, const uint8_t *fold_of_item, double right,
                            double wrong, double cut_offs[BLUFF_FOLDS]);
