"""SACO's batched losses against the paper's equations, computed one triplet at a time."""

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from stylecap.saco.encoder import SelfAttention
from stylecap.saco.index import training_triplets
from stylecap.saco.losses import contrast
from stylecap.saco.model import Saco
from stylecap.saco.retrieval import TripletIndex
from stylecap.saco.train import SacoTraining
from stylecap.store.manifest import Request
from stylecap.train.step import TrainStep
from tests import toy


def stirred(module):
    """The encoder's layers start as the identity, which would hide any fault in them."""
    for weight in module.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    return module


def make_task(data, **sections):
    torch.manual_seed(0)
    sections["saco"] = {"neighbours": "objects"} | sections.get("saco", {})
    params, triplets = toy.params(**sections), training_triplets(data.captions)
    network = Saco.untrained(params.saco.network, triplets, data.grids)
    stirred(network.encoder.layers)
    found = data.objects.classes([row.image for row in triplets])
    index = TripletIndex.of_objects(found, toy.THINGS + toy.PLACES, np.random.default_rng(0))
    return SacoTraining(
        network, triplets, data.grids, index, None, params.saco, params.saco_train
    ).eval()


def plan(task, epoch):
    with torch.no_grad():
        return task.plan(epoch, np.random.default_rng(0))


def literal(task, row, caption_of=None):
    """r, s^v, h and the caption's loss."""
    network, (photo, style) = task.network, task.requests[row]
    encoder, caption = network.encoder, task.captions[row if caption_of is None else caption_of]
    grid = torch.from_numpy(task.grids.read([photo])[0]).float()
    v = encoder.project((grid - grid.mean()) / grid.std(correction=0))  # Eq. 3
    one_hot = F.one_hot(torch.tensor(network.styles.index(style)), len(network.styles)).float()
    s = one_hot @ encoder.style.weight  # Eq. 2
    both = encoder.layers(torch.cat([v, s[None]])[None])  # Eq. 4
    tokens = torch.tensor([[network.vocabulary.start, *caption[:-1]]])
    hidden = network.gpt2(tokens, encoder_hidden_states=both).last_hidden_state[0]  # Eq. 6
    p = (hidden @ network.gpt2.wte.weight.T).softmax(dim=1)  # Eq. 7
    loss = -sum(p[i, token].log() for i, token in enumerate(caption)) / len(caption)  # Eq. 8
    h = sum(network.triplet(state) for state in hidden) / len(caption)  # Eq. 9
    return both[0, :49].mean(dim=0), both[0, 49], h, loss


def literal_contrast(anchor, positive, negatives, tau):
    def weight(other):
        return (anchor @ other / anchor.norm() / other.norm() / tau).exp()

    return -(weight(positive) / (weight(positive) + sum(map(weight, negatives)))).log()


@pytest.mark.parametrize(("negatives", "projected"), [("hard", True), ("sampled", False)])
def test_a_batchs_losses_are_those_of_eq_5_8_and_10(toy_data, negatives, projected):
    whole = {"anchor_share": 1.0, "contrast_weight": 1.0}
    saco = {"negatives": negatives, "alpha": 0.3, "beta": 0.7, "projection_head": projected}
    task = make_task(toy_data, saco=saco, saco_train=whole)
    batch = plan(task, 1).batches[0]
    each = [literal(task, row) for row in range(len(task.requests))]
    if projected:
        of_r, of_s = task.objective.heads
        each = [(of_r[2](F.gelu(of_r[0](r))), of_s(s), *rest) for r, s, *rest in each]

    def pulled(part):
        return torch.stack(
            [
                literal_contrast(
                    each[a][part], each[p][part], [each[n][part] for n in ns if n >= 0], 0.08
                )
                for a, p, ns in zip(*batch.examples, strict=True)
            ]
        ).mean()

    caption = torch.stack([each[row][3] for row in batch.rows]).mean()
    expected = {"caption": caption, "svc": pulled(0) + pulled(1), "stc": pulled(2)}
    torch.testing.assert_close(task(batch), expected, atol=1e-4, rtol=1e-4)
    assert task.weights == {"caption": 1, "svc": 0.3, "stc": 0.7}  # Eq. 15


@pytest.mark.parametrize("kind", ["pointwise", "comp"])
def test_table_5s_losses_score_a_true_triplet_and_a_mismatched_one(toy_data, kind):
    task = make_task(toy_data, saco={"triplet_loss": kind})
    batch, losses = plan(task, 0).batches[0], []
    for anchor, negatives in zip(batch.examples.anchors, batch.examples.negatives, strict=True):
        true = task.network.match(literal(task, anchor)[2])
        false = task.network.match(literal(task, anchor, caption_of=negatives[0])[2])
        if kind == "comp":
            losses.append((1 + (false - true).exp()).log())
        else:
            losses.append(-(true.sigmoid().log() + (1 - false.sigmoid()).log()) / 2)
    torch.testing.assert_close(task(batch)["stc"], torch.cat(losses).mean())


def test_a_missing_negative_counts_for_nothing():
    vectors = torch.randn(4, 5, generator=torch.Generator().manual_seed(0))
    loss = contrast(vectors, torch.tensor([1]), torch.tensor([2]), torch.tensor([[3, -1]]), 0.5)
    torch.testing.assert_close(loss, literal_contrast(vectors[1], vectors[2], [vectors[3]], 0.5))


def test_self_attention_is_torchs_transformer_layer():
    torch.manual_seed(0)
    ours, x = SelfAttention(toy.params().saco.network).eval(), torch.randn(3, 50, 16)
    assert torch.equal(ours(x), x)
    stirred(ours)
    theirs = torch.nn.TransformerEncoderLayer(
        16, 2, 16, 0, "gelu", batch_first=True, norm_first=True
    )
    theirs.self_attn.in_proj_weight, theirs.self_attn.in_proj_bias = ours.qkv.weight, ours.qkv.bias
    theirs.self_attn.out_proj, theirs.linear1, theirs.linear2 = ours.out, ours.mlp[0], ours.mlp[2]
    theirs.norm1, theirs.norm2 = ours.attention_norm, ours.mlp_norm
    torch.testing.assert_close(ours(x), theirs(x))


def test_the_index_is_rebuilt_from_the_networks_own_vectors_after_the_first_epoch(toy_data):
    task = make_task(toy_data)
    first = task.index
    assert plan(task, 0).metrics["object_weight"] == 1
    assert task.index is first
    assert plan(task, 2).metrics["object_weight"] == 0.81
    r, _, h, _ = literal(task, 17)
    expected = torch.cat([r / r.norm(), h / h.norm()]).detach()
    np.testing.assert_allclose(task.index.vectors[17, -32:], expected, atol=1e-5)


def test_with_both_weights_at_zero_nothing_is_mined(toy_data):
    task = make_task(toy_data, saco={"alpha": 0, "beta": 0})
    epoch = plan(task, 1)
    assert not epoch.metrics
    assert set(task(epoch.batches[0])) == {"caption"}


@pytest.mark.parametrize(("share", "anchors"), [(1.0, 96), (0.25, 24)])
def test_the_share_of_anchors_and_their_weight_are_settings(toy_data, share, anchors):
    settings = {"anchor_share": share, "contrast_weight": 0.5, "factual_share": None}
    task = make_task(toy_data, saco={"alpha": 0.5, "beta": 0.7}, saco_train=settings)
    assert plan(task, 1).metrics["anchors"] == anchors
    assert task.weights == {"caption": 1, "svc": 0.25, "stc": 0.35}


@pytest.mark.parametrize(("reads_style", "attended"), [(True, 50), (False, 49)])
def test_the_decoder_can_be_kept_from_the_style_feature(toy_data, reads_style, attended):
    network = make_task(toy_data, saco__network={"decoder_reads_style": reads_style}).network
    requests = [Request("03.jpg", "romantic")]
    encoded = network.encode(requests, toy_data.grids.of(requests))
    assert torch.equal(network.decoder(encoded).memory, encoded[:, :attended])
    two = [*requests, Request("04.jpg", "humorous")]
    decoding_state = network.read(two, toy_data.grids.of(two)).decoding_state()
    assert decoding_state.step(torch.tensor([network.vocabulary.start] * 2)).isfinite().all()


def test_cells_are_dropped_in_training_only(toy_data):
    network = make_task(toy_data, saco__network={"cell_dropout": 0.5}).network
    requests = [Request("03.jpg", "romantic")]
    grids = toy_data.grids.of(requests)
    assert network.eval().encode(requests, grids).shape[1] == 50
    assert network.train().encode(requests, grids).shape[1] == 26


@pytest.mark.parametrize("negatives", ["hard", "sampled"])
def test_micro_batches_give_the_whole_batchs_losses_and_gradient(toy_data, tmp_path, negatives):
    found = []
    for most in (None, 5):
        task = make_task(toy_data, saco={"negatives": negatives}, saco_train={"micro_batch": most})
        step, gradients = TrainStep(task, task.settings, toy.run(tmp_path)), []
        step.optimizers[0].register_step_pre_hook(
            lambda *_, kept=gradients, task=task: kept.extend(w.grad for w in task.parameters())
        )
        ((batch, parts),) = step.load(plan(task, 1).batches[:1])
        found.append((len(parts), step(batch, parts, 0, 0.0), gradients))
    (one, whole, expected), (five, divided, gradients) = found
    assert (one, five) == (1, 5)
    assert divided == pytest.approx(whole, abs=1e-5)
    torch.testing.assert_close(gradients, expected, atol=1e-5, rtol=1e-4)


def test_the_styles_attention_is_what_torchs_layer_pays(toy_data):
    network = make_task(toy_data).network
    requests, (layer, _) = [Request("03.jpg", "romantic")], network.encoder.layers
    grids, inputs = toy_data.grids.of(requests), []
    layer.attention_norm.register_forward_hook(lambda _, __, normed: inputs.append(normed))
    ours = network.style_attention(requests, grids)
    theirs = torch.nn.MultiheadAttention(16, 2, batch_first=True)
    theirs.in_proj_weight, theirs.in_proj_bias = layer.qkv.weight, layer.qkv.bias
    _, expected = theirs(inputs[0][:, -1:], inputs[0][:, :-1], inputs[0][:, :-1])
    torch.testing.assert_close(ours, expected[:, 0])
