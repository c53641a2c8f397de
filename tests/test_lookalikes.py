"""Files that are taken for a model or a tensor are named for what they are."""

import gzip
import io
import pickle
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import nnweld, refusal
from support.samples import small_network

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"
TENSORS = b'{"w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}'


def zipped(*members: str) -> bytes:
    """The names are those that PyTorch 2 writes. Weights push them far from the start."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("m/data/0", bytes(1_200_000))
        for member in members:
            archive.writestr(member, "")
    return stream.getvalue()


FILES = {
    "from torch.save(); load it in PyTorch": zipped("m/data.pkl"),
    "a TorchScript model": zipped("m/data.pkl", "m/constants.pkl"),
    "(.pt2)": zipped("m/archive_format"),
    "a zip archive; unpack it": zipped("m/model.onnx"),
    "torch.onnx.export": pickle.dumps(0x1950A86A20F9469CFC6C, 2),
    "a Python pickle": pickle.dumps({"weights": [1]}, 4),
    "a safetensors file": len(TENSORS).to_bytes(8, "little") + TENSORS + bytes(4),
    "a GGUF file": b"GGUF\3\0\0\0" + bytes(16),
    "git lfs pull": POINTER,
    "an HTML page": b'\n\n\n\n<!DOCTYPE html>\n<html lang="en">',
    "the link to the raw file": b"<HTML><HEAD><TITLE>Moved</TITLE></HEAD></HTML>",
    "a gzip archive": gzip.compress(b"model"),
    "a tar archive": tarfile.TarInfo("model.onnx").tobuf(),
    "a PNG image; name the model first": b"\x89PNG\r\n\x1a\n",
}


@pytest.mark.parametrize("message", FILES)
def test_as_a_model(message: str, tmp_path: Path) -> None:
    (tmp_path / "model.onnx").write_bytes(FILES[message])
    assert message in refusal(tmp_path / "model.onnx")


def test_as_an_input(tmp_path: Path) -> None:
    model = small_network().save(tmp_path / "m.onnx")
    np.savez(tmp_path / "a.npz", image=np.zeros(3))
    np.savez_compressed(tmp_path / "b.npz", np.zeros(3))
    (tmp_path / "a.pt").write_bytes(zipped("a/data.pkl"))
    (tmp_path / "a.npy").write_bytes(POINTER)
    for name, message in [
        ("a.npz", "an .npz archive of NumPy arrays; unzip it"),
        ("b.npz", "an .npz archive"),
        ("a.pt", "numpy.save(FILE, tensor.numpy())"),
        ("a.npy", "git lfs pull"),
    ]:
        assert message in nnweld("run", model, tmp_path / name, status=1).stderr


def test_a_pointer_in_place_of_external_data(tmp_path: Path) -> None:
    path = tmp_path / "m.onnx"
    onnx.save(small_network().proto(), path, save_as_external_data=True, location="m.data")
    (tmp_path / "m.data").write_bytes(POINTER)
    assert "'m.data' is a Git LFS pointer" in refusal(path)


@pytest.mark.filterwarnings("ignore")
def test_what_tensorflow_saves(tmp_path: Path) -> None:
    import keras
    import tensorflow as tf

    model = keras.Sequential([keras.Input([3]), keras.layers.Dense(2)])
    model.save(tmp_path / "m.keras")
    model.save(tmp_path / "m.h5")
    tf.saved_model.save(tf.Module(), tmp_path / "saved")
    graph = tf.function(tf.abs).get_concrete_function(tf.TensorSpec([3])).graph.as_graph_def()
    (tmp_path / "frozen.pb").write_bytes(graph.SerializeToString())
    for name, message in [
        ("m.keras", "a Keras model; load it in Keras"),
        ("m.h5", "as Keras saves; load it in Keras"),
        ("saved", "a TensorFlow SavedModel"),
        ("saved/saved_model.pb", "from_saved_model"),
        ("frozen.pb", "a TensorFlow GraphDef"),
    ]:
        assert message in refusal(tmp_path / name)
