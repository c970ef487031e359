/* The key for digests of Secrets. It lives in a Secret of its own, NAME-digest-key, so that whoever
 * can read the state cannot test guesses against it. */
#pragma once

#include "state/state.h"

/* The key as text. With `create` it is made if it is missing. */
bool digest_key_load(const struct state *state, bool create, char **out, struct error *err);
