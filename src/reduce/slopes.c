#include "place.h"
#include <math.h>

static double *coordinate(bluff_place *place, bluff_axis axis)
{
    return axis == BLUFF_ALONG_SIZE ? &place->parameters : &place->step;
}

/* The points that differ only along an axis. */
typedef struct {
    bluff_slope fit;
    const bluff_point *first;
    GPtrArray *terms, *rankings;
    GArray *logs;
    bool has_repeats;
} line;

static void line_free(line *self)
{
    g_ptr_array_unref(self->terms);
    g_ptr_array_unref(self->rankings);
    g_array_unref(self->logs);
    g_free(self);
}

static line *line_at(GPtrArray *lines, bluff_place place, bluff_axis axis, const bluff_point *point)
{
    for (guint i = 0; i < lines->len; i++)
        if (places_are_same(((line *)lines->pdata[i])->fit.place, place))
            return lines->pdata[i];
    line *added = g_new(line, 1);
    *added = (line){{axis, place, .from = INFINITY},
                    point,
                    g_ptr_array_new(),
                    g_ptr_array_new(),
                    .logs = g_array_new(FALSE, FALSE, sizeof(double))};
    g_ptr_array_add(lines, added);
    return added;
}

static void add_point(GPtrArray *lines, const bluff_point *point, bluff_axis axis)
{
    bluff_place place = bluff_series_place(point->series);
    double position = *coordinate(&place, axis), log = log10(position);
    if (!place.family || isnan(position) || place.step == 0 || point->n < 2)
        return;
    *coordinate(&place, axis) = NAN;
    line *to = line_at(lines, place, axis, point);
    for (guint i = 0; i < to->logs->len; i++)
        to->has_repeats |= g_array_index(to->logs, double, i) == log;
    g_ptr_array_add(to->terms, point->terms);
    g_ptr_array_add(to->rankings, point->ranking);
    g_array_append_val(to->logs, log);
    to->fit.points++;
    to->fit.from = fmin(to->fit.from, position);
    to->fit.to = fmax(to->fit.to, position);
    to->fit.incomplete |= point->incomplete;
}

static bool can_be_fitted(const line *self)
{
    if (self->fit.axis == BLUFF_ALONG_SIZE)
        return !sizes_are_alike(self->fit.from, self->fit.to);
    /* Two models of unknown size at one step are likely to be two sizes. */
    return self->fit.from < self->fit.to &&
           !(isnan(self->fit.place.parameters) && self->has_repeats);
}

GArray *bluff_points_slopes(const GPtrArray *points)
{
    GArray *slopes = g_array_new(FALSE, FALSE, sizeof(bluff_slope));
    for (bluff_axis axis = BLUFF_ALONG_SIZE; axis <= BLUFF_ALONG_STEP; axis++) {
        g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func((GDestroyNotify)line_free);
        for (guint i = 0; i < points->len; i++)
            add_point(lines, points->pdata[i], axis);
        for (guint i = 0; i < lines->len; i++) {
            line *each = lines->pdata[i];
            if (!can_be_fitted(each))
                continue;
            bluff_panel panel = {
                (const bluff_term *const *)each->terms->pdata, each->terms->len, each->first->items,
                each->first->range,
                each->first->ranking ? (const bluff_guesses *const *)each->rankings->pdata : NULL};
            each->fit.slope = bluff_panel_slope(&panel, &g_array_index(each->logs, double, 0));
            g_array_append_val(slopes, each->fit);
        }
    }
    return slopes;
}
