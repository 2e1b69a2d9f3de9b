#include "bluff/stats.h"
#include <math.h>

/* The normal distribution's 97.5% point. */
#define Z 1.959963984540054

void bluff_ratio_add(bluff_ratio *self, double amount, double weight)
{
    self->amount += amount;
    self->weight += weight;
    self->amount_squares += amount * amount;
    self->products += amount * weight;
    self->weight_squares += weight * weight;
    self->items += weight > 0;
}

bluff_estimate bluff_ratio_estimate(const bluff_ratio *self, double least, double most)
{
    if (self->items == 0)
        return (bluff_estimate){NAN, NAN, NAN};
    double value = self->amount / self->weight;
    double residual_squares =
        self->amount_squares - 2 * value * self->products + value * value * self->weight_squares;
    double variance = fmax(residual_squares, 0) / (self->weight * self->weight);

    double pull = Z * Z / self->items, half_range = (most - least) / 2;
    double centre = (value + pull * (least + half_range)) / (1 + pull);
    double reach = sqrt(Z * Z * variance + pull * pull * half_range * half_range) / (1 + pull);
    /* The bounds only take off rounding errors. */
    return (bluff_estimate){value, fmin(fmax(centre - reach, least), value),
                            fmax(fmin(centre + reach, most), value)};
}
