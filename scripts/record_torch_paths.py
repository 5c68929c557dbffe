"""Record the paths of torch.optim that the tests compare with. Needs `pip install torch`."""

import json
from pathlib import Path

import torch

STEPS, START = 100, [-1.2, 0.7]
MOMENTS = dict(lr=0.03, beta1=0.8, beta2=0.95, eps=1e-3)
TORCH_MOMENTS = dict(lr=0.03, betas=(0.8, 0.95), eps=1e-3)
RULES = {  # our settings, torch's class, and its settings
    "gd": (dict(lr=7e-4), "SGD", dict(lr=7e-4)),
    "momentum": (dict(lr=4e-4, rho=0.8), "SGD", dict(lr=4e-4, momentum=0.8)),
    "nesterov": (dict(lr=4e-4, rho=0.8), "SGD", dict(lr=4e-4, momentum=0.8, nesterov=True)),
    "adagrad": (dict(lr=0.2, eps=1e-3), "Adagrad", dict(lr=0.2, eps=1e-3)),
    "rmsprop": (dict(lr=0.002, beta=0.8, eps=1e-3), "RMSprop", dict(lr=0.002, alpha=0.8, eps=1e-3)),
    "adam": (MOMENTS, "Adam", TORCH_MOMENTS),
    "adamw": (MOMENTS | dict(weight_decay=0.2), "AdamW", TORCH_MOMENTS | dict(weight_decay=0.2)),
}


def path(loss, start, steps, optimizer, **settings):
    w = torch.tensor(start, dtype=torch.float64, requires_grad=True)
    stepper, points = getattr(torch.optim, optimizer)([w], **settings), [w.tolist()]
    for _ in range(steps):
        stepper.zero_grad()
        loss(w).backward()
        stepper.step()
        points.append(w.tolist())
    return points


def rosenbrock(w):
    return (1 - w[0]) ** 2 + 100 * (w[1] - w[0] ** 2) ** 2


def muon_record(shape):
    target = torch.randn(shape, dtype=torch.float64) * 3
    settings = dict(lr=0.05, momentum=0.8, weight_decay=0.3)
    points = path(
        lambda W: ((W - target) ** 2).sum() / 2, torch.ones(shape).tolist(), 10, "Muon", **settings
    )
    return dict(target=target.tolist(), path=points)


if __name__ == "__main__":
    torch.manual_seed(0)
    rules = {
        name: dict(settings=ours, path=path(rosenbrock, START, STEPS, optimizer, **theirs))
        for name, (ours, optimizer, theirs) in RULES.items()
    }
    record = dict(
        torch=torch.__version__, rules=rules, muon=[muon_record(s) for s in ((3, 5), (6, 2))]
    )
    (Path(__file__).parents[1] / "tests/mathematics/torch_paths.json").write_text(
        json.dumps(record)
    )
