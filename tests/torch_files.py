"""One tiny model, as torch.save writes it in each layout.

Run this file with a Python that has PyTorch to write the files again. They also seed the fuzzer.
"""

from collections import OrderedDict
from pathlib import Path

import numpy as np
from checkpoints import gpt2_config, gpt2_shapes

FOLDER = Path(__file__).parent / "fuzz" / "seeds" / "engine_weights"
CONFIG = gpt2_config(n_embd=4, n_head=2, n_layer=1, n_positions=64)
WHOLE = ["zip", "legacy", "zip-views-protocol-4", "legacy-views-parameters"]
SHARDS = ["zip-first-half", "legacy-second-half"]


def weights():
    """Each type holds these values exactly."""
    rng = np.random.RandomState(0)
    return {name: rng.randint(-64, 64, shape) / 64 for name, shape in gpt2_shapes(CONFIG)}


def main():
    import torch

    def typed(dtype):
        return {name: torch.tensor(value, dtype=dtype) for name, value in weights().items()}

    def with_extras(tensors):
        """What old versions of transformers saved beside the weights."""
        state = OrderedDict(tensors)
        state["lm_head.weight"] = state["transformer.wte.weight"].detach()
        state["transformer.h.0.attn.bias"] = torch.ones(1, 1, 4, 4, dtype=torch.bool)
        state["transformer.h.0.attn.masked_bias"] = torch.tensor(-1e4)
        state["position_ids"] = torch.arange(4).expand(1, -1)
        state._metadata = OrderedDict({"": {"version": 1}})
        return state

    def views(tensors):
        """All in one storage, with the matrices transposed."""
        flat = torch.cat([value.t().flatten() for value in tensors.values()])
        parts = flat.split([value.numel() for value in tensors.values()])
        return {n: p.view(v.t().shape).t() for (n, v), p in zip(tensors.items(), parts)}

    def save(name, state, **options):
        # The archive's folder takes the file's name, which need not be ASCII.
        path = FOLDER / "modèle.bin"
        torch.save(state, path, _use_new_zipfile_serialization="zip" in name, **options)
        path.rename(FOLDER / f"{name}.bin")

    save(WHOLE[0], with_extras(typed(torch.float32)))
    save(WHOLE[1], with_extras(typed(torch.float16)))
    save(WHOLE[2], views(typed(torch.bfloat16)), pickle_protocol=4)
    save(WHOLE[3], {n: torch.nn.Parameter(v) for n, v in views(typed(torch.float32)).items()})
    for half, name in enumerate(SHARDS):
        save(name, dict(list(typed(torch.float16).items())[half::2]))


if __name__ == "__main__":
    main()
