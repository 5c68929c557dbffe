"""Tune an MLP on validation data, and test it once. An argument names the data's folder."""

import sys

from course_lib import MLP, adamw, full_fashion_mnist, run, schedules

STEPS = 6000

data = full_fashion_mnist(*sys.argv[1:])
f, tried = MLP(*data.train, hidden=256), []
for lr in (0.001, 0.003, 0.01):
    plan = schedules.warm_up(schedules.cosine(lr, STEPS - 200), 200)
    w = run(adamw, f, f.initial(), STEPS, batch_size=128, lr=plan, weight_decay=0.05).w
    tried.append((f.accuracy(w, *data.validation), lr, w))
    print(f"lr = {lr}: validation accuracy {tried[-1][0]:.4f}")

_, lr, w = max(tried)
print(f"Chosen: lr = {lr}. Test accuracy {f.accuracy(w, *data.test):.4f}")
