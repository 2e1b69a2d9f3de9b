/* How failures travel. The function that detects one describes it (file, place, cause, remedy) and
 * returns false or NULL; callers may prefix their own place; only main prints it and exits. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The values are the program's exit statuses. */
typedef enum {
    BLUFF_OK = 0,
    BLUFF_FAILED = 1,
    BLUFF_BAD_INPUT = 2,
    BLUFF_STOPPED = 75,
} bluff_status;

typedef struct {
    bluff_status status;
    char message[1024];
} bluff_error;

void bluff_error_set(bluff_error *err, bluff_status status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Puts a place and ": " ahead of the message. */
void bluff_error_prefix(bluff_error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same as expressions that are false, for `return bluff_fail(...)`. */
#define bluff_fail(err, ...) (bluff_error_set(err, BLUFF_FAILED, __VA_ARGS__), false)
#define bluff_refuse(err, ...) (bluff_error_set(err, BLUFF_BAD_INPUT, __VA_ARGS__), false)
#define bluff_fail_in(err, ...) (bluff_error_prefix(err, __VA_ARGS__), false)

/* One line on stderr, with control characters made harmless. */
void bluff_log(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Draws a line on the terminal that the next one, or the next log line, replaces. */
void bluff_log_passing(const char *line);
