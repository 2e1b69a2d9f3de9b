/* Which pairs to compare depends on the sweep alone, never on the figures: picking by those would
 * spoil the p-values. */
#include "place.h"
#include <math.h>

bluff_pair bluff_points_compare(const bluff_point *point, const bluff_point *reference)
{
    const bluff_guesses *rankings[] = {point->ranking, reference->ranking};
    bluff_panel panel = {(const bluff_term *[]){point->terms, reference->terms}, 2, point->items,
                         fmax(point->range, reference->range), point->ranking ? rankings : NULL};
    bluff_contrast difference = bluff_panel_difference(&panel);
    return (bluff_pair){
        point,      reference,         bluff_panel_value(&panel, 0), bluff_panel_value(&panel, 1),
        difference, difference.p_value};
}

static void add_pair(GArray *pairs, const bluff_point *point, const bluff_point *reference)
{
    bluff_pair pair = bluff_points_compare(point, reference);
    g_array_append_val(pairs, pair);
}

static GArray *adjusted(GArray *pairs)
{
    g_autofree double *p_values = g_new(double, pairs->len + 1);
    for (guint i = 0; i < pairs->len; i++)
        p_values[i] = g_array_index(pairs, bluff_pair, i).difference.p_value;
    bluff_holm(p_values, pairs->len);
    for (guint i = 0; i < pairs->len; i++)
        g_array_index(pairs, bluff_pair, i).adjusted_p = p_values[i];
    return pairs;
}

static bluff_place place_of(const GPtrArray *points, guint index)
{
    return bluff_series_place(((const bluff_point *)points->pdata[index])->series);
}

/* A model without a step is the finished one. */
static bool comes_later(bluff_place later, bluff_place earlier)
{
    bool is_later = isnan(later.step) ? !isnan(earlier.step) : later.step > earlier.step;
    later.step = earlier.step;
    return is_later && later.family && places_are_same(later, earlier);
}

static bool has_other(const bluff_study *study, const bluff_series *series,
                      bool (*relates)(bluff_place other, bluff_place own))
{
    bluff_place own = bluff_series_place(series);
    for (guint i = 0; own.family && i < study->series->len; i++) {
        const bluff_series *other = study->series->pdata[i];
        if (other != series && other->task == series->task &&
            relates(bluff_series_place(other), own))
            return true;
    }
    return false;
}

bool bluff_series_is_early(const bluff_study *study, const bluff_series *series)
{
    return has_other(study, series, comes_later);
}

bool bluff_series_has_twin(const bluff_study *study, const bluff_series *series)
{
    return has_other(study, series, places_are_same);
}

static GPtrArray *last_steps(const GPtrArray *points)
{
    GPtrArray *lasts = g_ptr_array_new();
    for (guint i = 0; i < points->len; i++) {
        bluff_place place = place_of(points, i);
        guint other = 0;
        while (other < points->len && !comes_later(place_of(points, other), place))
            other++;
        if (other == points->len)
            g_ptr_array_add(lasts, points->pdata[i]);
    }
    return lasts;
}

static void add_default_pairs(GArray *pairs, const GPtrArray *points)
{
    g_autoptr(GPtrArray) lasts = last_steps(points);
    if (points->len > BLUFF_ALL_PAIRS_UP_TO && lasts->len > 1)
        points = lasts;
    for (guint i = 1; i < points->len; i++)
        for (guint j = points->len > BLUFF_ALL_PAIRS_UP_TO ? i - 1 : 0; j < i; j++)
            add_pair(pairs, points->pdata[i], points->pdata[j]);
}

GArray *bluff_points_pairs(const GPtrArray *points, const bluff_model *baseline)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(bluff_pair));
    const bluff_point *reference = NULL;
    for (guint i = 0; i < points->len; i++)
        if (((const bluff_point *)points->pdata[i])->series->model == baseline)
            reference = points->pdata[i];
    for (guint i = 0; reference && i < points->len; i++)
        if (points->pdata[i] != reference)
            add_pair(pairs, points->pdata[i], reference);
    if (!baseline)
        add_default_pairs(pairs, points);
    return adjusted(pairs);
}

static bool are_stages_of_one(bluff_place a, bluff_place b)
{
    return a.family && g_strcmp0(a.family, b.family) == 0 && a.stage && b.stage &&
           !g_str_equal(a.stage, b.stage) && sizes_are_alike(a.parameters, b.parameters);
}

GArray *bluff_points_stages(const GPtrArray *points)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(bluff_pair));
    g_autoptr(GPtrArray) lasts = last_steps(points);
    for (guint i = 1; i < lasts->len; i++)
        for (guint j = 0; j < i; j++) {
            if (!are_stages_of_one(place_of(lasts, i), place_of(lasts, j)))
                continue;
            bool swap = g_str_equal(place_of(lasts, i).stage, "base");
            add_pair(pairs, lasts->pdata[swap ? j : i], lasts->pdata[swap ? i : j]);
        }
    return adjusted(pairs);
}
