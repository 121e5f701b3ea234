/* One version of triple(x: u32[n]) -> result: u32[n], for the tests of selection.
 *
 * It sleeps for NAP milliseconds on an array of 1,000 cells, and is wrong where WRONG holds. With
 * FUNCTIONS=2 it also has triple_inputs(size: u64) -> x: u32[size], and so is a reference. */

#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

typedef struct { size_t start[4], end[4]; uint32_t *data; size_t strides[4]; } Window;
typedef struct { size_t shape[4], *values; Window *windows; size_t rest[3]; } Argument;
typedef struct { Argument *arguments; void *host, *report; } Call;
typedef struct { size_t step, *at, count; } Cuts;
typedef struct { size_t shape[4]; Cuts tile[4], grain[4]; } Layout;

static uint32_t layout(const Call *call, void (*declare)(void *, size_t, const Layout *)) {
    Argument first = call->arguments[0];
    size_t n = first.values ? *first.values : first.shape[0];
    declare(call->host, 1, &(Layout){{n, 1, 1, 1}, {{1 << 30}}, {{1 << 30}}});
    return 0;
}

static uint32_t triple(const Call *call, void *scratch) {
    size_t n = call->arguments[0].shape[0];
    uint32_t *x = call->arguments[0].windows[0].data, *result = call->arguments[1].windows[0].data;
    if (NAP && n == 1000) usleep(NAP * 1000);
    for (size_t i = 0; i < n; i++) result[i] = 3 * x[i] + (WRONG);
    return 0;
}

static uint32_t inputs(const Call *call, void *scratch) {
    Argument x = call->arguments[1];
    for (size_t i = 0; i < x.shape[0]; i++) x.windows[0].data[i] = i * 2654435761u;
    return 0;
}

static uint32_t detect(void) { return DEVICES; }

static struct {
    char *name, *axes;
    uint32_t role;
    uint8_t kind, bits, width;
    uint32_t rank;
} parameters[2][2] = {
    {{"x", "n", 2, 'u', 32, 1, 1}, {"result", "n", 3, 'u', 32, 1, 1}},
    {{"size", "", 0, 'u', 64, 1, 0}, {"x", "size", 3, 'u', 32, 1, 1}},
};

static struct {
    char *name;
    void *parameters;
    size_t count;
    void *layout, *footprint, *run, *plan, *place, *program, *launch;
} functions[] = {
    {"triple", parameters[0], 2, layout, NULL, triple},
    {"triple_inputs", parameters[1], 2, layout, NULL, inputs},
};

static struct {
    uint32_t version;
    char *platform;
    void *detect, *functions;
    size_t count;
} library = {VERSION, PLATFORM, detect, functions, FUNCTIONS};

const void *thalweg_library(void) { return &library; }
