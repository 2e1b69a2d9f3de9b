#include "bluff/stats.h"
#include <math.h>

/* The regularised incomplete beta function, by Lentz's method on the continued fraction DLMF
 * 8.17.22. It converges fast while x < (a + 1) / (a + b + 2). `rest` is 1 - x. */
static double incomplete_beta(double a, double b, double x, double rest)
{
    double fraction = 1, upper = 1, lower = 0;
    for (int step = 1; step < 10000; step++) {
        int m = step / 2;
        double term =
            (step % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x / ((a + step - 1) * (a + step));
        lower = 1 / (1 + term * lower);
        upper = 1 + term / upper;
        fraction *= upper * lower;
        if (fabs(upper * lower - 1) < 1e-15)
            break;
    }
    double log_beta = lgamma(a) + lgamma(b) - lgamma(a + b);
    return exp(a * log(x) + b * log(rest) - log_beta) / (a * fraction);
}

double bluff_student_tails(double t, double freedom)
{
    double a = freedom / 2, x = freedom / (freedom + t * t), rest = t * t / (freedom + t * t);
    return x < (a + 1) / (a + 2.5) ? incomplete_beta(a, 0.5, x, rest)
                                   : 1 - incomplete_beta(0.5, a, rest, x);
}

double bluff_student_point(double chance, double freedom)
{
    /* The tails are heaviest with one degree of freedom. */
    double low = 0, high = 1 / tan(M_PI_2 * chance);
    for (int halving = 0; halving < 48; halving++) {
        double middle = (low + high) / 2;
        *(bluff_student_tails(middle, freedom) > chance ? &low : &high) = middle;
    }
    return high;
}
