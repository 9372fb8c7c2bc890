"""What the MNIST training scripts share: the data, the training run and the ONNX export."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path

import torch
from fitting import fit, predict
from torch import Tensor, nn

from goldgate.data import InputSpec, Samples, fit_samples, read_samples
from goldgate.errors import InputError

HERE = Path(__file__).parent
IMAGE = InputSpec("image", (1, 28, 28))


def parser(description: str | None) -> argparse.ArgumentParser:
    """The arguments that every script here takes."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("mnist", type=Path, help="folder of the IDX files, plain or gzip")
    arguments.add_argument("--out", type=Path, default=HERE, help="folder to write to")
    return arguments


def read_split(folder: Path, split: str, limit: int | None = None) -> Samples:
    """`split` is "train" or "t10k"."""
    images, labels = (sorted(folder.glob(f"{split}-{part}*")) for part in ("images", "labels"))
    if not images or not labels:
        raise SystemExit(f"{folder} lacks {split}-images-idx3-ubyte or {split}-labels-idx1-ubyte")
    try:
        return read_samples(images[0], labels[0], limit)
    except InputError as error:
        raise SystemExit(str(error)) from error


def shift(images: Tensor, generator: torch.Generator) -> Tensor:
    """Moves each eighth of a batch by up to two pixels each way."""
    parts = []
    for part in nn.functional.pad(images, (2, 2, 2, 2)).chunk(8):
        top, left = torch.randint(5, (2,), generator=generator).tolist()
        parts.append(part[:, :, top : top + 28, left : left + 28])
    return torch.cat(parts)


def train(
    build: Callable[[], nn.Module],
    folder: Path,
    path: Path,
    *,
    epochs: int,
    learning_rate: float,
    shifted: bool = False,
) -> None:
    """Train on the 60,000 training images, score the final weights once, and write `path`."""
    training, test = (fit_samples(read_split(folder, part), [IMAGE]) for part in ("train", "t10k"))
    assert training.labels is not None
    torch.manual_seed(0)
    model = build()
    fit(
        model,
        training.inputs[IMAGE.name],
        training.labels,
        loss=nn.functional.cross_entropy,
        epochs=epochs,
        batch_size=128,
        learning_rate=learning_rate,
        augment=shift if shifted else None,
        on_epoch=lambda epoch, loss: print(f"epoch {epoch}: loss {loss:.4f}", flush=True),
    )
    right = predict(model, test.inputs[IMAGE.name]).argmax(dim=1).numpy() == test.labels
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        model,
        (torch.zeros(1, *IMAGE.shape),),
        path,
        input_names=[IMAGE.name],
        output_names=["scores"],
        dynamic_axes={IMAGE.name: {0: "batch"}, "scores": {0: "batch"}},
        dynamo=False,  # the other exporter writes source paths into the file
    )
    print(f"{path.name}: {right.mean():.2%} of {len(right):,} test images, in float")
