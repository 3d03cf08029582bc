"""Native PyTorch, eager and on one thread: the outside reference.

The argument is a job in JSON. It prints its first losses, then the times of some slices for each line that it reads.
"""
import itertools
import json
import math
import sys
import time

import numpy as np
import torch
import torch.nn.functional as F


def uniform(seed, shape, lo, hi):
    """The same values as uniform() in lib/workloads.js."""
    h = np.arange(math.prod(shape), dtype=np.uint32) + np.uint32(seed * 0x9E3779B1 % 2**32)
    h = (h ^ (h >> 16)) * np.uint32(0x85EBCA6B)
    h = (h ^ (h >> 13)) * np.uint32(0xC2B2AE35)
    return torch.from_numpy(lo + (hi - lo) * ((h ^ (h >> 16)) >> 8).astype(float) / 2**24).float().reshape(shape)


def make_forward(workload, p):
    def recurrent(module):
        module.weight_ih_l0, module.weight_hh_l0, module.bias_ih_l0 = p["wx"], p["wh"], p["b"]
        module.bias_hh_l0.requires_grad_(False).zero_()
        return module

    def dense(x, name):
        return F.linear(x, p["w" + name], p["b" + name])

    def conv_block(x, name):
        return F.max_pool2d(F.conv2d(x, p["w" + name], p["b" + name]).relu(), 2)

    if workload == "spiral":
        return lambda x: dense(dense(dense(x, "1").tanh(), "2").tanh(), "o")
    if workload == "mlp":
        return lambda x: dense(dense(x, "1").relu(), "o")
    if workload == "cnn":
        return lambda x: dense(conv_block(conv_block(x.permute(0, 3, 1, 2), "1"), "2").permute(0, 2, 3, 1).flatten(1), "o")
    if workload == "lstm":
        lstm = recurrent(torch.nn.LSTM(32, 128, batch_first=True))
        return lambda x: dense(lstm(F.embedding(x, p["emb"]))[0].flatten(0, 1), "o")
    gru = recurrent(torch.nn.GRU(28, 64, batch_first=True))
    return lambda x: dense(gru(x)[1][0], "o")


def prepare(job):
    spec, adam = job["spec"], job["adam"]
    p = {}
    for i, (name, shape) in enumerate(spec["params"].items()):
        r = 0.05 if len(shape) == 1 else math.sqrt(3 / math.prod(shape[:-1]))
        w = uniform(1 + i, shape, -r, r)
        if len(shape) == 4:
            w = w.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
        elif len(shape) == 2 and name != "emb":
            w = w.T.contiguous()
        p[name] = torch.nn.Parameter(w)

    def labels(seed, shape):
        return (uniform(seed, shape, 0, 1).double() * spec["classes"]).long()

    batches = itertools.cycle([
        (labels(100 + i, spec["x"]) if spec.get("tokens") else uniform(100 + i, spec["x"], -1, 1),
         labels(200 + i, spec["y"]).flatten())
        for i in range(job["batches"])
    ])
    forward = make_forward(job["workload"], p)
    optimizer = torch.optim.Adam(p.values(), adam["lr"], (adam["beta1"], adam["beta2"]), adam["eps"], fused=True)

    def step():
        x, y = next(batches)
        optimizer.zero_grad()
        loss = F.cross_entropy(forward(x), y)
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def time_slice(step, ms):
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < ms / 1000:
        step()
        count += 1
    return (time.perf_counter() - start) * 1000 / count


def main():
    job = json.loads(sys.argv[1])
    torch.set_num_threads(1)
    step = prepare(job)
    print(json.dumps([step() for _ in range(job["checkedSteps"])]), flush=True)
    for line in sys.stdin:
        slices, until = [], time.perf_counter() + float(line) / 1000
        while time.perf_counter() < until:
            slices.append(time_slice(step, job["sliceMs"]))
        print(json.dumps({"slices": slices}), flush=True)


if __name__ == "__main__":
    main()
