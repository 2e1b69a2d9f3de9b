#include "place.h"
#include <math.h>

bluff_place bluff_series_place(const bluff_series *series)
{
    const bluff_model *model = series->model;
    double counted = model->parameters ? (double)model->parameters : NAN;
    return (bluff_place){bluff_json_text(model->entry, "family"),
                         bluff_json_text(model->entry, "stage"),
                         bluff_json_number(model->entry, "parameters", counted),
                         bluff_json_number(model->entry, "step", NAN), series->chat};
}

static bool is_same_number(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

bool places_are_same(bluff_place a, bluff_place b)
{
    return g_strcmp0(a.family, b.family) == 0 && g_strcmp0(a.stage, b.stage) == 0 &&
           a.chat == b.chat && is_same_number(a.parameters, b.parameters) &&
           is_same_number(a.step, b.step);
}

bool sizes_are_alike(double a, double b)
{
    return fabs(a - b) <= 0.02 * fmax(a, b);
}
