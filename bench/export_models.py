"""Exports and quantises those of the benchmark's ONNX models that it cannot download.

    pip install -r bench/requirements.txt
    python bench/export_models.py [NAME...]

The files go into the project's cache. Those that are there already are kept.
"""

import argparse
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from onnxruntime.quantization import (
    CalibrationDataReader,
    quantize_dynamic,
    quantize_static,
)
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from optimum.exporters.onnx import main_export

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
EXPORTED = CACHE / "tfjs-wasm-kernels" / "exported"


class Stripes(CalibrationDataReader):
    """Three images, of stripes from wide to narrow."""

    def __init__(self) -> None:
        self.frequencies = [0.011, 0.037, 0.21]

    def get_next(self) -> dict[str, np.ndarray] | None:
        if not self.frequencies:
            return None
        positions = np.arange(3 * 224 * 224, dtype=np.float32).reshape(1, 3, 224, 224)
        return {"pixel_values": np.sin(self.frequencies.pop(0) * positions)}


def to_calibrated(source: Path, target: Path) -> None:
    quantize_static(source, target, Stripes(), per_channel=True)


def to_eight_bits(source: Path, target: Path) -> None:
    quantize_dynamic(
        source,
        target,
        op_types_to_quantize=["MatMul", "Gather"],
        per_channel=True,
        extra_options={"EnableSubgraph": True, "MatMulConstBOnly": True},
    )


def to_four_bits(source: Path, target: Path) -> None:
    quantiser = MatMulNBitsQuantizer(str(source), block_size=32, is_symmetric=True)
    quantiser.process()
    quantiser.model.save_model_to_file(str(target))


QUANTISERS: dict[str, Callable[[Path, Path], None]] = {
    "qdq": to_calibrated,
    "quantized": to_eight_bits,
    "q4": to_four_bits,
}


@dataclass(frozen=True)
class Model:
    repository: str
    task: str
    versions: tuple[str, ...]
    stem: str = "model"


MODELS = {
    "resnet50": Model("microsoft/resnet-50", "image-classification", ("qdq",)),
    "whisper": Model(
        "openai/whisper-tiny",
        "automatic-speech-recognition",
        ("quantized",),
        stem="encoder_model",
    ),
    "smollm": Model(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "text-generation-with-past",
        ("quantized", "q4"),
    ),
}


def write(model: Model, folder: Path) -> None:
    """A file is moved into the folder only once it is complete."""
    folder.mkdir(parents=True, exist_ok=True)
    original = folder / f"{model.stem}.onnx"
    with TemporaryDirectory(dir=folder) as scratch:
        if not original.exists():
            main_export(model.repository, scratch, task=model.task, do_validation=False)
            Path(scratch, original.name).rename(original)
        for version in model.versions:
            target = original.with_stem(f"{model.stem}_{version}")
            if not target.exists():
                QUANTISERS[version](original, Path(scratch, target.name))
                Path(scratch, target.name).rename(target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help=f"of {', '.join(MODELS)}")
    names = parser.parse_args().names or list(MODELS)
    if unknown := [name for name in names if name not in MODELS]:
        parser.error(f"there is no model {', '.join(unknown)}")
    for name in names:
        write(MODELS[name], EXPORTED / name)
        print(f"{name} is in {EXPORTED / name}")


if __name__ == "__main__":
    main()
