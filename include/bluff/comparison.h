/* Models against each other, on the items that they share. `points` are bluff_slice_points, and
 * the results borrow from them. */
#pragma once

#include "bluff/slice.h"

/* Where a model stands in its family. */
typedef struct {
    const char *family, *stage; /* Either may be NULL. */
    double parameters, step;    /* NaN where not known. */
    bool chat;                  /* A chat template comes with a prompt of its own. */
} bluff_place;

bluff_place bluff_series_place(const bluff_series *series);

/* True if the study has another model on its task that is a later step of the same training run. */
bool bluff_series_is_early(const bluff_study *study, const bluff_series *series);

/* Likewise, one of the same family, stage, size and step. */
bool bluff_series_has_twin(const bluff_study *study, const bluff_series *series);

typedef enum { BLUFF_ALONG_SIZE, BLUFF_ALONG_STEP } bluff_axis;

/* What a tenfold size or step adds, within one family and stage, with the other one fixed. */
typedef struct {
    bluff_axis axis;
    bluff_place place; /* NaN along the axis. */
    size_t points;
    double from, to; /* The least and greatest size or step. */
    bool incomplete; /* As any of its points. */
    bluff_contrast slope;
} bluff_slope;

/* Step 0, models without a family and figures of a single turn enter no slope. */
GArray *bluff_points_slopes(const GPtrArray *points);

typedef struct {
    const bluff_point *point, *reference;
    double value, reference_value; /* On the shared items. */
    bluff_contrast difference;     /* The first less the second. */
    double adjusted_p;             /* By Holm, over the pairs of one call. */
} bluff_pair;

/* Both have the same items. It is a list of one pair, as far as Holm goes. */
bluff_pair bluff_points_compare(const bluff_point *point, const bluff_point *reference);

/* With more models than this, all pairs would be too many to read, and would cost power. */
enum { BLUFF_ALL_PAIRS_UP_TO = 6 };

/* Each model against `baseline`. If that is NULL, all pairs of a few models. Of more, it takes the
 * last step of each training run, and if those are still many, each against the one before. */
GArray *bluff_points_pairs(const GPtrArray *points, const bluff_model *baseline);

/* Within a family and size, each stage against each earlier one, at their last steps. "base" is
 * first, and the others are in the order of the sweep. */
GArray *bluff_points_stages(const GPtrArray *points);
