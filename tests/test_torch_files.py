"""pytorch_model.bin gives what the same weights give as safetensors, and nothing in it is run."""

import io
import json
import os
import pickle
import zipfile

import pytest
from checkpoints import write_tokenizer, write_weights
from torch_files import CONFIG, FOLDER, SHARDS, WHOLE, weights


def saved(name):
    return (FOLDER / f"{name}.bin").read_bytes()


def model(bluff, name, files):
    folder = bluff.folder / name
    folder.mkdir()
    write_tokenizer(folder)
    for file, data in {"config.json": json.dumps(CONFIG).encode(), **files}.items():
        (folder / file).write_bytes(data)
    return folder


def write_sweep(bluff, models):
    questions = bluff.write_questions([{"question": "Why?", "answers": ["a"]}])
    task = {"name": "ask", "questions": questions, "prompt": "{question}"}
    bluff.write_sweep(models, [{**task, "decoding": {"max_tokens": 8, "stop": []}}])


def test_every_layout_gives_the_replies_of_safetensors(bluff):
    models = [model(bluff, name, {"pytorch_model.bin": saved(name)}) for name in WHOLE]
    where = {name: f"{SHARDS[i % 2]}.bin" for i, name in enumerate(weights())}
    index = {"pytorch_model.bin.index.json": json.dumps({"weight_map": where}).encode()}
    models.append(model(bluff, "shards", index | {f"{name}.bin": saved(name) for name in SHARDS}))
    reference = model(bluff, "reference", {"pytorch_model.bin": b"not read"})
    write_weights(reference, weights())
    write_sweep(bluff, [*models, reference])
    bluff.run()
    logprobs = {turn["model"]: turn["logprobs"] for turn in bluff.turns()}
    wanted = logprobs.pop("reference")
    assert len(wanted) == 8
    assert logprobs == {folder.name: wanted for folder in models}


def repacked(changes, compression=zipfile.ZIP_STORED):
    out = io.BytesIO()
    with zipfile.ZipFile(FOLDER / "zip.bin") as old, zipfile.ZipFile(out, "w", compression) as new:
        for path in old.namelist():
            new.writestr(path, changes.get(path.partition("/")[2], old.read(path)))
    return out.getvalue()


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


REFUSED = {
    "code in a zip": (repacked({"data.pkl": pickle.dumps({"a": Trap()}, 4)}), "posix.mkdir"),
    "code in the old layout": (saved("legacy")[:15] + pickle.dumps(Trap(), 2), "posix.mkdir"),
    "an instance": (repacked({"data.pkl": b"(iposix\ngetcwd\n."}), "opcode 0x69"),
    "a trainer's": (repacked({"data.pkl": pickle.dumps({"model": {}})}), "no named tensors"),
    "short storage": (repacked({"data/0": bytes(257 * 4 * 4 - 1)}), 'wte.weight" does not fit'),
    "big-endian": (repacked({"byteorder": b"big"}), "not little-endian"),
    "compressed": (repacked({}, zipfile.ZIP_DEFLATED), "is compressed"),
    "short zip": (saved("zip")[:-200], "cut short"),
    "short legacy": (saved("legacy")[:-1], "cut short"),
    "pointer": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    "empty": (b"", "not a file of torch.save"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals(bluff, case):
    data, cause = REFUSED[case]
    write_sweep(bluff, [model(bluff, "m", {"pytorch_model.bin": data})])
    message = bluff("plan", "sweep.json", status=2).stderr
    assert "m/pytorch_model.bin: " in message
    assert cause in message
    assert not (bluff.folder / "sprung").exists()
