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

/* How far the interval extends towards an end of the range that is `room` away. A rival value is
 * the mean of the items seen, mixed with some at that end, and is tested with the variance of that
 * mixture. Setting the test's statistic to Z gives this quadratic. */
static double reach(double room, double variance, double pull)
{
    if (room <= 0)
        return 0;
    double a = 1 + pull, b = Z * Z * variance / room - pull * room, c = Z * Z * variance;
    double root = sqrt(b * b + 4 * a * c);
    return b > 0 ? 2 * c / (root + b) : (root - b) / (2 * a);
}

bluff_estimate bluff_ratio_estimate(const bluff_ratio *self, double least, double most,
                                    double full_weight)
{
    if (self->items == 0)
        return (bluff_estimate){NAN, NAN, NAN};
    double value = self->amount / self->weight;
    double residual_squares =
        self->amount_squares - 2 * value * self->products + value * value * self->weight_squares;
    double variance = fmax(residual_squares, 0) / (self->weight * self->weight);
    double pull = Z * Z * full_weight / self->weight;
    /* The bounds only take off rounding errors. */
    value = fmin(fmax(value, least), most);
    return (bluff_estimate){value, fmax(value - reach(value - least, variance, pull), least),
                            fmin(value + reach(most - value, variance, pull), most)};
}
