/* Guesses what a mistyped word was meant to be. */
#pragma once

/* The likeliest of `candidates`, which ends with NULL; or NULL if none is close. */
const char *suggest_word(const char *typed, const char *const *candidates);

/* "; did you mean 'X'?", or else "; choose from a, b, c". A new string, to end a message. */
char *suggest_ending(const char *typed, const char *const *candidates);
