/* A thread that calls a function over and over, with a pause in between.  */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct ticker;

typedef void ticker_work(void *context);

/* The first call comes at once. NULL if the system refuses a thread. */
struct ticker *ticker_start(ticker_work *work, void *context, int64_t pause_ms);

/* Cuts a pause short, but waits for a call that is under way. */
void ticker_free(struct ticker *ticker);
