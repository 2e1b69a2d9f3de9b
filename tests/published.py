"""Tiny checkpoints on a Hub of the test's own, as the steps of one training run."""

from checkpoints import random_model
from hub_server import Hub

REPO, WEIGHTS = "org/tiny", "model.safetensors"


class TrainingRun(Hub):
    def __init__(self, folder):
        super().__init__(REPO)
        self.folder, self.cache = folder, folder / "cache"
        self.env = {"HF_ENDPOINT": self.url, "HF_HUB_CACHE": str(self.cache)}
        self.env |= {"HF_HUB_OFFLINE": "", "HF_TOKEN": "", "OMP_NUM_THREADS": "1"}
        # Drawing a report's figures would take longer than all the rest.
        self.env["BLUFF_PYTHON"] = "/bin/false"

    def add(self, step, seed=None, **options):
        """Publishes a step, and gives its entry for a sweep."""
        seed = step if seed is None else seed
        made = random_model(self.folder / f"source-{len(self.commits)}", seed=seed, **options)
        self.publish({file.name: file.read_bytes() for file in made.iterdir()}, f"step{step}")
        return {"name": f"s{step}", "hf": REPO, "revision": f"step{step}", "step": step}

    def weight_bytes(self):
        return len(next(iter(self.commits.values()))[WEIGHTS])

    def cached_steps(self):
        snapshots = self.cache / "models--org--tiny" / "snapshots"
        return [name for name, at in self.refs.items() if (snapshots / at / WEIGHTS).exists()]
