/* A library written against the ABI by hand: squares() -> result: u32[10], in tiles of 4. */

#include <stddef.h>
#include <stdint.h>

typedef struct { size_t start[4], end[4]; uint32_t *data; size_t strides[4]; } Window;
typedef struct { size_t shape[4]; void *values; Window *windows; } Argument; /* and more */
typedef struct { Argument *arguments; void *host, *report; } Call;
typedef struct { size_t step, *at, count; } Cuts;
typedef struct { size_t shape[4]; Cuts tile[4], grain[4]; } Layout;

static uint32_t layout(const Call *call, void (*declare)(void *, size_t, const Layout *)) {
    declare(call->host, 0, &(Layout){{10, 1, 1, 1}, {{4}}, {{1}}});
    return 0;
}

static uint32_t run(const Call *call, void *scratch) {
    Window tile = call->arguments[0].windows[0];
    for (size_t i = tile.start[0]; i < tile.end[0]; i++) tile.data[i - tile.start[0]] = i * i;
    return 0;
}

static uint32_t detect(void) { return DEVICES; }

static struct {
    char *name, *axes;
    uint32_t role;
    uint8_t kind, bits, width;
    uint32_t rank;
} result = {"result", "10", 3, 'u', 32, 1, 1};

static struct {
    char *name;
    void *parameters;
    size_t count;
    void *layout, *footprint, *run, *plan, *place, *program, *launch;
} squares = {"squares", &result, 1, layout, NULL, run, NULL};

static struct {
    uint32_t version;
    char *platform;
    void *detect, *functions;
    size_t count;
} library = {VERSION, "cpu", detect, &squares, 1};

const void *ENTRY(void) { return &library; }
