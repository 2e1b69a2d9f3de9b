/* How nearly one word stands for another, from 0 to 1. */
#pragma once

#include "reply.h"

#define LIKENESS_SAME 1.0f
#define LIKENESS_VARIANT 0.9f /* Another spelling, a synonym, or a converted quantity. */
#define LIKENESS_DERIVED 0.8f /* "Colombian" for "Colombia", or a year for its decade. */
#define LIKENESS_WEAK 0.6f

/* For words that are not numbers. */
float bluff_likeness(const word *a, const word *b);

/* An initial, a short form or a slip, which counts only beside a word that matches. */
bool bluff_likeness_is_weak(const word *a, const word *b);

/* The value of digits, an ordinal, or the numeral of "Henry VIII"; else NaN. */
double bluff_number_at(const words *text, size_t index);

/* For the numbers at two places, with their units. */
float bluff_likeness_of_numbers(const words *reply, size_t said, const words *alias, size_t wanted);
