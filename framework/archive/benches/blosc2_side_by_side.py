"""Saves and loads the same arrays with Thalweg and with Blosc2, in turn, and compares them.

    pip install numpy blosc2
    python framework/archive/benches/blosc2_side_by_side.py target/fields

Both use zstd at level 1, the same threads, and memory for loading that is already mapped. Blosc2
is tried with many settings, and each of its three figures is the best of any. The exit status is 1
if Thalweg is behind on a figure.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import blosc2  # type: ignore[import-untyped, unused-ignore]
import numpy as np

# isort: split
from fields import Field, make

SERVE = "cargo bench -q --profile dev -p thalweg-archive --bench blosc2 -- --serve"
FILTERS = [["SHUFFLE"], ["SHUFFLE", "BYTEDELTA"], ["BITSHUFFLE"]]
SPLITS = ["ALWAYS_SPLIT", "NEVER_SPLIT"]
BLOCKS = [0, 1 << 18, 1 << 20]  # 0 lets Blosc2 choose.
CHUNK = 9 << 20  # It holds whole items of either size.


class Trial(NamedTuple):
    """Saving and loading in MB/s of values, and the ratio of compression."""

    save: float
    load: float
    ratio: float


def thalweg(server: subprocess.Popen[str], request: list[object], values: Field) -> Trial:
    """One trial of Thalweg, which times itself."""
    assert server.stdin and server.stdout
    rates = []
    for verb in ["save", "load"]:
        print(verb, *request, *values.shape, sep="\t", file=server.stdin, flush=True)
        seconds, size = map(float, server.stdout.readline().split())
        rates.append(values.nbytes / seconds / 1e6)
    return Trial(rates[0], rates[1], values.nbytes / size)


def blosc(settings: blosc2.CParams, file: Path | None, values: Field, loaded: Field) -> Trial:
    """One trial of Blosc2."""
    loaded.fill(np.nan)
    threads = blosc2.DParams(nthreads=settings.nthreads)
    started = time.perf_counter()
    stored = blosc2.SChunk(
        CHUNK, values, cparams=settings, dparams=threads, urlpath=file, contiguous=bool(file)
    )
    saved = time.perf_counter()
    stored.get_slice(out=loaded)
    ended = time.perf_counter()
    assert np.array_equal(values, loaded)
    megabytes = values.nbytes / 1e6
    return Trial(megabytes / (saved - started), megabytes / (ended - saved), stored.cratio)


def blosc_settings(values: Field, threads: int) -> dict[str, blosc2.CParams]:
    """Every setting to try, by name. Where a cell has nine numbers, it may be one item."""
    sizes = [4, 36] if values.shape[-1] == 9 else [4]
    return {
        f"{'+'.join(filters)}, {split}, block {block}, item {size}": blosc2.CParams(
            codec=blosc2.Codec.ZSTD,
            clevel=1,
            typesize=size,
            nthreads=threads,
            blocksize=block // size * size,
            splitmode=blosc2.SplitMode[split],
            filters=[blosc2.Filter[name] for name in filters],
            filters_meta=[size if name == "BYTEDELTA" else 0 for name in filters],
        )
        for filters, split, block, size in itertools.product(FILTERS, SPLITS, BLOCKS, sizes)
    }


def compare(sides: dict[str, Callable[[], Trial]], rounds: int, file: Path) -> bool:
    """Prints the medians of Thalweg and of Blosc2's best settings. Says if Thalweg kept up."""

    def run(name: str) -> Trial:
        file.unlink(missing_ok=True)
        return sides[name]()

    # One trial of each setting picks the two best at each figure. Those then take turns with ours.
    heats = {name: run(name) for name in sides if name != "Thalweg"}
    best = [sorted(heats, key=lambda name: -heats[name][figure])[:2] for figure in range(3)]
    finalists = ["Thalweg", *sorted(set(itertools.chain(*best)))]
    trials = [[run(name) for name in finalists] for _ in range(rounds)]
    medians = [Trial(*map(statistics.median, zip(*side))) for side in zip(*trials)]
    for name, (save, load, ratio) in zip(finalists, medians):
        print(f"  save {save:6.0f} MB/s  load {load:6.0f} MB/s  ratio {ratio:5.2f}  {name}")
    leads = [ours / max(theirs) for ours, *theirs in zip(*medians)]
    print("  Thalweg over the best: save {:.2f}, load {:.2f}, ratio {:.2f}".format(*leads))
    return bool(min(leads) >= 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder in which to keep the arrays")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--files", action="store_true", help="save to files, and not to memory")
    arguments = parser.parse_args()
    if not any(arguments.cache.glob("*.npy")):
        arguments.cache.mkdir(parents=True, exist_ok=True)
        for name, values in make().items():
            np.save(arguments.cache / name, values)

    kept_up, pipe = True, subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(SERVE.split(), stdin=pipe, stdout=pipe, text=True) as server,
    ):
        archive = Path(folder, "archive")
        file = archive if arguments.files else None
        for path in sorted(arguments.cache.glob("*.npy")):
            values, raw = np.load(path), Path(folder, path.stem)
            values.tofile(raw)
            loaded = np.empty_like(values)
            request = [arguments.threads, raw, file or "memory"]
            sides: dict[str, Callable[[], Trial]] = {
                name: partial(blosc, settings, file, values, loaded)
                for name, settings in blosc_settings(values, arguments.threads).items()
            }
            sides["Thalweg"] = partial(thalweg, server, request, values)
            print(f"{path.stem}: f32{list(values.shape)}, on {arguments.threads} threads")
            kept_up &= compare(sides, arguments.rounds, archive)
    return 0 if kept_up else 1


if __name__ == "__main__":
    sys.exit(main())
