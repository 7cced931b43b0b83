"""The step of examples/route_tokens.lua, in PyTorch."""

import torch


def route(logits: torch.Tensor, top_k: int, capacity: float) -> dict[str, torch.Tensor]:
    expert_count = logits.shape[1]
    probabilities = logits.softmax(1)
    gates, experts = probabilities.topk(top_k)
    experts = experts.flatten()
    load = torch.bincount(experts, minlength=expert_count)

    narrow = experts.to(torch.uint8) if expert_count <= 256 else experts  # which sorts faster
    order = narrow.argsort(stable=True)
    place_in_queue = torch.arange(len(order)) - (load.cumsum(0) - load)[experts[order]]
    gates = torch.where(place_in_queue < capacity, gates.flatten()[order], 0)

    loss = expert_count * (load / len(order) * probabilities.mean(0)).sum()
    return {"tokens": order // top_k, "gates": gates, "load": load, "loss": loss}
