#include "meter.h"
#include "bluff/error.h"
#include <inttypes.h>
#include <stdio.h>

enum { REDRAW_MS = 200, FIRST_LINE_SECONDS = 5, LINE_SECONDS = 60, LONGEST_BAR = 40 };

meter meter_start(int terminal_width, bluff_progress progress)
{
    gint64 now = g_get_monotonic_time();
    return (meter){terminal_width, progress, now,
                   now + (terminal_width ? 0 : FIRST_LINE_SECONDS * G_TIME_SPAN_SECOND), false};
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

static void draw(meter *self, double share, const char *text)
{
    int length = CLAMP(self->width - (int)strlen(text) - 4, 0, LONGEST_BAR);
    g_autofree char *bar = g_strnfill(length, '-');
    memset(bar, '#', share * length);
    g_autofree char *line = g_strdup_printf("[%s] %s", bar, text);
    fprintf(stderr, "\r%.*s\033[K", self->width - 1, line);
    self->drawn = true;
}

void meter_update(meter *self, bluff_progress progress)
{
    gint64 now = g_get_monotonic_time();
    if (now < self->next_update || progress.done == progress.total)
        return;
    g_autoptr(GString) text = describe(self, progress);
    /* By cost, not by count: the units of a large model take longer. */
    double cost_done = self->at_start.cost_left - progress.cost_left;
    /* The first units of a batch come late and alone, and would give a wild estimate. */
    bool has_basis =
        cost_done > progress.cost_left / 20 || seconds_since(self->start) > LINE_SECONDS;
    if (progress.done > self->at_start.done && has_basis) {
        append_duration(g_string_append(text, ", "),
                        seconds_since(self->start) * progress.cost_left / cost_done);
        g_string_append(text, " left");
    }
    if (self->width)
        draw(self, (double)progress.done / progress.total, text->str);
    else
        bluff_log("%s", text->str);
    self->next_update =
        now + (self->width ? REDRAW_MS * G_TIME_SPAN_MILLISECOND
                           : MIN(now - self->start, LINE_SECONDS * G_TIME_SPAN_SECOND));
}

void meter_clear(meter *self)
{
    if (self->drawn)
        fputs("\r\033[K", stderr);
    self->drawn = false;
}

void meter_finish(meter *self, bluff_progress progress)
{
    meter_clear(self);
    if (progress.done == self->at_start.done)
        return;
    g_autoptr(GString) text = describe(self, progress);
    append_duration(g_string_append(text, ", in "), seconds_since(self->start));
    bluff_log("%s", text->str);
}
