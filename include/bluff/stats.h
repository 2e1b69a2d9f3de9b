/* Statistics on plain numbers. */
#pragma once

#include <stddef.h>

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
