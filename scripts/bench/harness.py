"""What the benchmark's rows share. Each folder beside this file has a rows.py that lists its rows in ROWS."""

import json
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

C_FLAGS = ["-O3", "-march=native", "-fopenmp", "-fcx-limited-range", "-fno-math-errno"]
if "avx512f" in Path("/proc/cpuinfo").read_text().split():  # as neap's kernels are compiled
    C_FLAGS.append("-mprefer-vector-width=512")


@dataclass(frozen=True)
class Bench:
    """The program under test, its device, and a folder for the files that the two sides compare."""

    program: str
    device: str
    folder: Path
    launcher: tuple[str, ...] = ()

    def neap(self, script: Path, **parameters: object) -> dict[str, float]:
        """Runs a Lua script, and returns what it gave to timing.report."""
        words = [*self.launcher, self.program, "run", str(script), "--device", self.device, "--quiet"]
        words += ["--out", str(self.folder)]
        words += [f"{name}={value}" for name, value in parameters.items()]
        environment = os.environ | {"LUA_PATH": f"{Path(__file__).parent}/?.lua"}
        output = subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, env=environment).stdout
        return {name: float(value) for name, value in json.loads(output.splitlines()[-1]).items()}

    def c_peer(self, source: Path, libraries: list[str], *arguments: object) -> float:
        """Builds and runs a C program in the folder, and returns the seconds that it prints."""
        program = self.folder / source.stem
        subprocess.run(["cc", *C_FLAGS, str(source), "-o", str(program), *libraries, "-lm"], check=True)
        words = [str(program), *map(str, arguments)]
        return float(subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, cwd=self.folder).stdout)


@dataclass(frozen=True)
class Work:
    """The least that one unit takes by the row's method, from which its floor follows."""

    instructions: float = 0  # arithmetic on one number, a fused multiply-add counting as one
    bytes: float = 0  # read and written by the passes over memory that no fusion can spare
    precision: str = "double"
    units_a_pass: int = 1  # where several units can share those passes


@dataclass(frozen=True)
class Timing:
    """Seconds for one unit of work, and how far neap's result is from the peers'."""

    neap: float
    peers: dict[str, float]
    difference: float
    notes: dict[str, str] = field(default_factory=dict)
    work: Work | None = None
    peak: float | None = None  # bytes of device memory that one call takes: see timing.peak


@dataclass(frozen=True)
class Row:
    name: str
    device: str  # "cpu" or "cuda"
    measure: Callable[[Bench], Timing]
    tolerance: float  # on the difference
    required: float | None = None  # ratios to the fastest peer
    goal: float | None = None


def fft_instructions(points: int) -> float:
    """For a complex transform: 8/3 N log2 N, which is split radix with fused multiply-adds."""
    return 8 / 3 * points * float(np.log2(points))


def difference(got: ArrayLike, expected: ArrayLike) -> float:
    """‖got - expected‖ / ‖expected‖."""
    got, expected = np.asarray(got), np.asarray(expected)
    if got.shape != expected.shape:
        raise ValueError(f"the shapes {got.shape} and {expected.shape} differ")
    return float(np.linalg.norm(got - expected) / np.linalg.norm(expected))
