"""A PyTorch module as an objective. It always holds the weights that were evaluated last."""

from collections.abc import Iterable

import numpy as np

from course_lib.engine.tables import refuse_missing
from course_lib.gradients import Array
from course_lib.models import Model, split

try:
    import torch
except ModuleNotFoundError:
    raise ModuleNotFoundError("This needs PyTorch. In a cell, type: %pip install torch") from None


class TorchModel(Model):
    """loss(module(X), y), as a function of the module's trainable weights in one flat vector.

    PyTorch keeps a layer's outputs on the first axis. In w they are on the last, as in our models.
    """

    def __init__(self, module: torch.nn.Module, loss: torch.nn.Module, X: Array, y: Array):
        self.module, self.loss = module, loss
        self.X, self.y = np.ascontiguousarray(X), np.ascontiguousarray(y)
        refuse_missing(~np.isfinite(self.X), "X")
        refuse_missing(~np.isfinite(self.y), "y")
        self.trained = [p for p in module.parameters() if p.requires_grad]
        if len(X) != len(y) or not self.trained:
            raise ValueError("Give a y for each row of X, and a module with weights to train.")
        self.shapes = [(p[0].numel(), len(p)) if p.ndim > 1 else (p.numel(),) for p in self.trained]
        self.start = _flat(self.trained)
        self.d = len(self.start)

    def initial(self) -> Array:
        """The weights that the module had when it was handed over."""
        return self.start.copy()

    def __call__(self, w: Array) -> float:
        # Only a gradient is a step of training, so dropout and batch norm must not move on here.
        buffers = {name: buffer.clone() for name, buffer in self.module.named_buffers()}
        with torch.no_grad(), torch.random.fork_rng([]):
            return self._loss_at(w, buffers).item()

    def grad(self, w: Array) -> Array:
        return _flat(
            torch.autograd.grad(self._loss_at(w, {}), self.trained, materialize_grads=True)
        )

    def _loss_at(self, w: Array, buffers: dict[str, torch.Tensor]) -> torch.Tensor:
        for p, part in zip(self.trained, split(np.reshape(w, self.d), self.shapes), strict=True):
            p.detach().copy_(torch.tensor(part.T).reshape(p.shape))
        precision = self.trained[0].dtype
        X, y = (
            torch.tensor(a, dtype=precision if a.dtype.kind == "f" else torch.int64)
            for a in (self.X, self.y)
        )
        return self.loss(torch.func.functional_call(self.module, buffers, X), y)


def _flat(tensors: Iterable[torch.Tensor]) -> Array:
    return np.concatenate([tensor.detach().movedim(0, -1).ravel().numpy() for tensor in tensors])
