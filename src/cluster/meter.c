#include "meter.h"
#include "bluff/error.h"
#include <inttypes.h>
#include <math.h>

enum { REDRAW_MS = 200, FIRST_LINE_SECONDS = 5, LINE_SECONDS = 60, LONGEST_BAR = 40 };

meter meter_start(int terminal_width, bluff_progress progress)
{
    gint64 now = g_get_monotonic_time();
    return (meter){terminal_width, progress, now,
                   now + (terminal_width ? 0 : FIRST_LINE_SECONDS * G_TIME_SPAN_SECOND)};
}

static double seconds_since(gint64 start)
{
    return (double)(g_get_monotonic_time() - start + 1) / G_TIME_SPAN_SECOND;
}

static void append_duration(GString *text, double seconds)
{
    long whole = CLAMP(seconds + 0.5, 0, 1e9);
    g_string_append_printf(text, "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
}

static GString *describe(const meter *self, bluff_progress progress)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRIu64 "/%" PRIu64 " units, %.1f/s", progress.done, progress.total,
                    (progress.done - self->at_start.done) / seconds_since(self->start));
    return text;
}

static void draw(const meter *self, double share, const char *text)
{
    int length = CLAMP(self->width - (int)strlen(text) - 4, 0, LONGEST_BAR);
    g_autofree char *bar = g_strnfill(length, '-');
    memset(bar, '#', share * length);
    g_autofree char *line = g_strdup_printf("[%s] %s", bar, text);
    line[MIN(strlen(line), (size_t)self->width - 1)] = '\0';
    bluff_log_passing(line);
}

/* By cost, not by count: the units of a large model take longer. NaN if it is too early to say. */
static double seconds_left(const meter *self, bluff_progress progress)
{
    double longest = 0, elapsed = seconds_since(self->start);
    for (bluff_lane lane = 0; lane < BLUFF_LANES; lane++) {
        double left = progress.cost_left[lane], done = self->at_start.cost_left[lane] - left;
        if (left <= 0)
            continue;
        /* The first units of a batch come late and alone, and would give a wild estimate. */
        if (done <= (elapsed > LINE_SECONDS ? 0 : left / 20))
            return NAN;
        longest = fmax(longest, elapsed * left / done);
    }
    return longest;
}

bool meter_is_due(const meter *self)
{
    return g_get_monotonic_time() >= self->next_update;
}

void meter_update(meter *self, bluff_progress progress, const char *remark)
{
    gint64 now = g_get_monotonic_time();
    g_autoptr(GString) text = describe(self, progress);
    double left = seconds_left(self, progress);
    if (!isnan(left)) {
        append_duration(g_string_append(text, ", "), left);
        g_string_append(text, " left");
    }
    g_string_append(text, remark);
    if (self->width)
        draw(self, (double)progress.done / progress.total, text->str);
    else
        bluff_log("%s", text->str);
    self->next_update =
        now + (self->width ? REDRAW_MS * G_TIME_SPAN_MILLISECOND
                           : MIN(now - self->start, LINE_SECONDS * G_TIME_SPAN_SECOND));
}

void meter_finish(const meter *self, bluff_progress progress, const char *remark)
{
    if (self->width)
        bluff_log_passing("");
    if (progress.done == self->at_start.done)
        return;
    g_autoptr(GString) text = describe(self, progress);
    append_duration(g_string_append(text, ", in "), seconds_since(self->start));
    bluff_log("%s%s", text->str, remark);
}
