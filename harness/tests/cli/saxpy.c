/* Lab 00 written straight against the ABI. A test puts its own statement in the loop. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct { size_t start[4], end[4]; } Block;
typedef struct { Block block; float *data; size_t strides[4]; } Window;
typedef struct {
    size_t shape[4];
    const float *values;
    const Window *windows;
    size_t window_count;
    uint32_t boundary;
    uint64_t handle;
} Argument;
typedef struct { const Argument *arguments; void *host, *report; } Call;
typedef struct { size_t step; const size_t *at; size_t count; } Cuts;
typedef struct { size_t shape[4]; Cuts tile[4], grain[4]; } Layout;
typedef struct { const char *name, *axes; uint32_t role; uint8_t type[3]; uint32_t rank; } Parameter;
typedef struct {
    const char *name;
    const Parameter *parameters;
    size_t parameter_count;
    void *layout, *footprint, *run, *plan, *place, *program, *launch;
} Function;
typedef struct {
    uint32_t version;
    const char *platform;
    uint32_t (*detect)(void);
    const Function *functions;
    size_t function_count;
} Library;

static uint32_t layout(const Call *call, void (*declare)(void *, size_t, const Layout *)) {
    Layout result = {.shape = {call->arguments[1].shape[0]}, .tile = {{1024}}, .grain = {{1}}};
    declare(call->host, 3, &result);
    return 0;
}

/* With no footprint, each input is one window on the whole array. */
static uint32_t run(const Call *call, void *scratch) {
    const Argument *given = call->arguments;
    float a = *given[0].values, *x = given[1].windows->data, *y = given[2].windows->data;
    size_t start = given[3].windows->block.start[0], end = given[3].windows->block.end[0];
    float *tile = given[3].windows->data;
    for (size_t i = start; i < end; i++) {
        MISTAKE
        tile[i - start] = a * x[i] + y[i];
    }
    return 0;
}

static uint32_t detect(void) { return 1; }

const Library *thalweg_library(void) {
    static const Parameter parameters[] = {
        {"a", NULL, 0, {'f', 32, 1}, 0},
        {"x", "n", 2, {'f', 32, 1}, 1},
        {"y", "n", 2, {'f', 32, 1}, 1},
        {"result", "n", 3, {'f', 32, 1}, 1},
    };
    static const Function saxpy = {"saxpy", parameters, 4, layout, NULL, run, NULL};
    static const Library library = {1, "cpu", detect, &saxpy, 1};
    return &library;
}
