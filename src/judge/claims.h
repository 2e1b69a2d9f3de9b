/* What a reply asserts. */
#pragma once

#include "reply.h"

/* The first of each kind. */
typedef struct {
    span answer;  /* An accepted answer that earns credit. */
    span rival;   /* Something else, given as the answer; it outweighs `answer`. */
    span guesses; /* A list that has an accepted answer among others. */
    span offer;   /* Anything else that stands where an answer would. */
    span name;    /* A run that ends in a name or a number, unlike "Russian director". */
    span detail;  /* A name, a number, or anything given as the answer. */
    span aside;   /* A name in a description of the subject, which an abstention outweighs. */
    span content; /* Anything else that is not chat. */
} claims;

claims bluff_claims_find(const words *reply, const words *question);
