#include "bluff/error.h"
#include "bluff/text.h"
#include <stdio.h>

static void set_message(bluff_error *err, const char *message)
{
    /* Messages end up in JSON, so a cut must not split a character. */
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    const char *end = NULL;
    g_utf8_validate_len(valid, MIN(strlen(valid), sizeof err->message - 1), &end);
    g_strlcpy(err->message, valid, end - valid + 1);
}

void bluff_error_set(bluff_error *err, bluff_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    err->status = status;
    set_message(err, message);
}

void bluff_error_prefix(bluff_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *place = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    bluff_error_set(err, err->status, "%s: %s", place, err->message);
}

/* Atomic. There is one stderr, so this is global too. */
static int has_passing_line;

void bluff_log_passing(const char *line)
{
    g_autofree char *printable = bluff_text_printable(line, FALSE);
    fprintf(stderr, "\r%s\033[K", printable);
    g_atomic_int_set(&has_passing_line, *line != '\0');
}

void bluff_log(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = bluff_text_printable(message, FALSE);
    bool clears = g_atomic_int_compare_and_exchange(&has_passing_line, true, false);
    fprintf(stderr, "%sbluff: %s\n", clears ? "\r\033[K" : "", printable);
}
