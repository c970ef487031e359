#include "base/terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/ticker.h"

#define ERASE_LINE "\r\033[K"

enum {
    REDRAW_MS = 1000,
    /* A line that wraps could not be erased. */
    MOST_COLUMNS = 70
};

static struct {
    pthread_mutex_t input;
    pthread_mutex_t lock;  /* guards all below */
    struct ticker *ticker; /* NULL unless progress is shown */
    int64_t started_ms;
    struct text line;
    bool is_drawn;
    size_t borrowers;
} terminal = {.input = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER};

static void draw(void)
{
    if (terminal.borrowers == 0 && terminal.line.size > 0) {
        fprintf(stderr, ERASE_LINE "%" PRId64 " s: %.*s",
                (clock_now_ms() - terminal.started_ms) / 1000, MOST_COLUMNS, terminal.line.data);
        terminal.is_drawn = true;
    }
}

static void erase(void)
{
    if (terminal.is_drawn) {
        fputs(ERASE_LINE, stderr);
        terminal.is_drawn = false;
    }
}

static void redraw(void *context)
{
    (void)context;
    AUTO_LOCK(&terminal.lock);
    draw();
}

void terminal_start_progress(void)
{

    if (isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb")) {
        AUTO_LOCK(&terminal.lock);
        terminal.started_ms = clock_now_ms();
        terminal.ticker = ticker_start(redraw, NULL, REDRAW_MS);
    }
}

void terminal_show_progress(const char *format, ...)
{
    AUTO_TEXT struct text line = {0};
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(&line, format, arguments);
    va_end(arguments);
    AUTO_LOCK(&terminal.lock);
    if (terminal.ticker != NULL) {
        text_truncate(&terminal.line, 0);
        text_append_printable(&terminal.line, text_string(&line));
        draw();
    }
}

void terminal_end_progress(void)
{
    pthread_mutex_lock(&terminal.lock);
    struct ticker *ticker = STEAL(terminal.ticker);
    erase();
    text_done(&terminal.line);
    pthread_mutex_unlock(&terminal.lock);
    ticker_free(ticker);
}

void terminal_note(const char *line)
{
    AUTO_TEXT struct text printable = {0};

    text_append_printable(&printable, line);
    if (pthread_mutex_trylock(&terminal.input) == 0) {
        pthread_mutex_lock(&terminal.lock);
        erase();
        fprintf(stderr, "%s\n", text_string(&printable));
        pthread_mutex_unlock(&terminal.lock);
        pthread_mutex_unlock(&terminal.input);
    }
}

void terminal_lend(bool reads_input)
{
    if (reads_input) {
        pthread_mutex_lock(&terminal.input);
    }
    pthread_mutex_lock(&terminal.lock);
    terminal.borrowers++;
    erase();
    pthread_mutex_unlock(&terminal.lock);
}

void terminal_take_back(bool reads_input)
{
    pthread_mutex_lock(&terminal.lock);
    terminal.borrowers--;
    pthread_mutex_unlock(&terminal.lock);
    if (reads_input) {
        pthread_mutex_unlock(&terminal.input);
    }
}
