#include "bluff/stats.h"
#include <glib.h>
#include <math.h>

static int by_value(const void *a, const void *b)
{
    double first = **(double *const *)a, second = **(double *const *)b;
    return (first > second) - (first < second);
}

void bluff_holm(double *p_values, size_t count)
{
    g_autofree double **tests = g_new(double *, count + 1);
    size_t tested = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(p_values[i]))
            tests[tested++] = &p_values[i];
    qsort(tests, tested, sizeof *tests, by_value);
    double highest = 0;
    for (size_t i = 0; i < tested; i++)
        *tests[i] = highest = fmax(highest, fmin(*tests[i] * (tested - i), 1));
}
