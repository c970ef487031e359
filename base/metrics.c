#include "base/metrics.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

static const int64_t bounds_us[HISTOGRAM_BOUNDS] = {
    100, 250, 1000, 2500, 5000, 10000, 25000, 100000, 250000, 1000000, 2500000, 5000000};

void metrics_observe(struct histogram *histogram, int64_t duration_us)
{
    size_t bucket = 0;

    while (bucket < HISTOGRAM_BOUNDS && duration_us > bounds_us[bucket]) {
        bucket++;
    }
    histogram->buckets[bucket]++;
    histogram->sum_us += (uint64_t)duration_us;
}

struct metric metrics_describe(struct text *out, const char *name, const char *type,
                               const char *help)
{
    text_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
    return (struct metric){out, name};
}

static void write_sample(struct metric metric, const char *suffix, const char *const *labels,
                         const char *bound, double value)
{
    struct text *out = metric.out;
    const char *separator = "{";

    text_printf(out, "%s%s", metric.name, suffix);
    for (; labels != NULL && labels[0] != NULL; labels += 2) {
        text_printf(out, "%s%s=\"%s\"", separator, labels[0], labels[1]);
        separator = ",";
    }
    if (bound != NULL) {
        text_printf(out, "%sle=\"%s\"", separator, bound);
        separator = ",";
    }
    text_printf(out, "%s %.15g\n", separator[0] == ',' ? "}" : "", value);
}

void metrics_sample(struct metric metric, const char *const *labels, double value)
{
    write_sample(metric, "", labels, NULL, value);
}

void metrics_single(struct text *out, const char *name, const char *type, const char *help,
                    double value)
{
    metrics_sample(metrics_describe(out, name, type, help), NULL, value);
}

void metrics_histogram(struct metric metric, const char *const *labels,
                       const struct histogram *histogram)
{
    uint64_t count = 0;

    for (size_t i = 0; i <= HISTOGRAM_BOUNDS; i++) {
        AUTO_FREE char *bound = i < HISTOGRAM_BOUNDS ? text_format("%g", (double)bounds_us[i] / 1e6)
                                                     : text_copy("+Inf");

        count += histogram->buckets[i];
        write_sample(metric, "_bucket", labels, bound, (double)count);
    }
    write_sample(metric, "_sum", labels, NULL, (double)histogram->sum_us / 1e6);
    write_sample(metric, "_count", labels, NULL, (double)count);
}

void metrics_write_process(struct text *out)
{
    AUTO_TEXT struct text statm = {0};
    struct error ignored;

    metrics_sample(metrics_describe(out, "holdfast_build_info", "gauge",
                                    "Always 1; the label is the version."),
                   LABELS("version", HOLDFAST_VERSION), 1);
    if (file_read("/proc/self/statm", KIB, &statm, &ignored)) {
        double pages = strtod(statm.data + strcspn(statm.data, " "), NULL);

        metrics_single(out, "process_resident_memory_bytes", "gauge", "Resident memory.",
                       pages * getpagesize());
    }
}
