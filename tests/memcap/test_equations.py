"""MemCap's graph encoder and memory against the paper's equations, written out."""

import pytest
import torch
from torch.nn import functional as F

from stylecap.memcap.memory import StyleMemory
from stylecap.memcap.model import Memcap
from stylecap.text.scene_graph import SceneGraph
from stylecap.text.vocabulary import Vocabulary
from tests import toy

GRAPHS = [
    SceneGraph(("boat",)),
    SceneGraph(
        ("dog", "tennis ball"), ((0, "brown"), (1, "red"), (0, "small")), ((0, "run to", 1),)
    ),
    SceneGraph(),
    SceneGraph(("ball", "dog", "boat"), (), ((1, "run", 0), (2, "to", 1))),
]


@pytest.fixture
def network():
    torch.manual_seed(0)
    vocabulary = Vocabulary.of_corpus(["boat dog tennis ball brown red small run to love"], 1)
    return Memcap(toy.params().memcap, vocabulary, ["humorous", "romantic"]).eval()


def memory(**changes):
    torch.manual_seed(0)
    return StyleMemory(toy.params(memcap__memory=changes).memcap.memory, styles=2, width=5)


def test_graphs_are_encoded_by_eq_3_and_4(network):
    encoder, table = network.graph_encoder, network.lstm.embedding.weight

    def e(label):
        return table[network.vocabulary.word_ids(label.split())].mean(dim=0)

    vectors, mask = encoder(GRAPHS, table)
    for row, graph in enumerate(GRAPHS):
        expected = []
        for i, label in enumerate(graph.objects or ["<sos>"]):
            own = [encoder.w_at(torch.cat([e(label), e(a)])) for o, a in graph.attributes if o == i]
            expected.append((sum(own) + e(label)) / (len(own) + 1))
        for i, label, j in graph.relations:
            expected.append(
                encoder.w_tr(torch.cat([e(graph.objects[i]), e(label), e(graph.objects[j])]))
            )
        torch.testing.assert_close(vectors[row][mask[row]], torch.stack(expected))
        torch.testing.assert_close(
            network.content_vectors(GRAPHS)[row], sum(expected) / len(expected)
        )


def test_the_style_vector_is_the_sum_of_the_style_words(network):
    love, red = network.lstm.embedding.weight[network.vocabulary.word_ids(["love", "red"])]
    expected = torch.stack([0 * red, love + red, 0 * red])
    torch.testing.assert_close(network.style_vectors([[], ["love", "red"], []]), expected)


def test_the_literal_memory_is_eq_1_and_2():
    ours = memory(write="literal")
    m_content, m_style = (
        ours.contents.detach().mT.clone(),
        ours.phrases.detach().mT.clone(),
    )  # d x p
    (e_c, e_s), style = torch.randn(2, 1, 5), torch.tensor([1])
    alpha = (m_content[1].T @ e_c[0]).softmax(dim=0)
    torch.testing.assert_close(ours(style, e_c)[0], m_style[1] @ alpha)
    ours.write(style, e_c, e_s)
    m_content[1] += torch.outer(e_c[0], alpha)
    m_style[1] += torch.outer(e_s[0], alpha)
    torch.testing.assert_close((ours.contents.mT, ours.phrases.mT), (m_content, m_style))


def test_the_default_write_is_a_decaying_weighted_mean():
    ours = memory(decay=0.5, temperature=0.5)
    before = ours.contents.detach().clone(), ours.phrases.detach().clone()
    e_c, e_s = torch.randn(2, 4, 5)
    e_s[3] = 0  # a sentence with no style words
    ours.write(torch.tensor([0, 0, 0, 0]), e_c, e_s)
    alpha = (F.cosine_similarity(e_c[:3, None], before[0][0], dim=2) / 0.5).softmax(dim=1)
    for old, new, given in zip(before, (ours.contents, ours.phrases), (e_c, e_s), strict=True):
        for slot, weights in enumerate(alpha.T):
            kept, mean = 0.5 ** weights.sum(), weights @ given[:3] / weights.sum()
            torch.testing.assert_close(new[0, slot], kept * old[0, slot] + (1 - kept) * mean)
        assert torch.equal(new[1], old[1])


def test_the_default_memory_keeps_clusters_apart_where_the_literal_one_swells():
    centres, phrases, style = 1 + 2 * torch.eye(5), 10 * torch.eye(5), torch.zeros(5).long()
    mean, literal = memory(slots=5, decay=0.9), memory(slots=5, write="literal")
    mean.fill(0, centres, torch.zeros(5, 5))
    for _ in range(100):
        for each in (mean, literal):
            each.write(style, centres + 0.1 * torch.randn(5, 5), phrases)
    torch.testing.assert_close(mean(style, centres), phrases, atol=0.2, rtol=0)
    assert literal(style, centres).max() > 500


def test_m_starts_the_cells_varies_with_graph_and_style_and_is_zero_for_factual_text(network):
    romantic, humorous = (
        network.read(GRAPHS, [style] * 4).state for style in ("romantic", "humorous")
    )
    m = network.memory(torch.ones(4).long(), network.content_vectors(GRAPHS))
    torch.testing.assert_close(torch.cat([romantic.c1, romantic.c2], dim=1), network.to_cells(m))
    assert torch.pdist(m).max() > 0.3
    assert not torch.allclose(romantic.c1, humorous.c1)
    assert not any(part.any() for part in network.read(GRAPHS, None).state)


def test_the_memory_also_learns_by_gradient(network):
    network.read(GRAPHS, ["romantic"] * 4).state.c1.sum().backward()
    for slots in (network.memory.contents, network.memory.phrases):
        assert [bool(grad.any()) for grad in slots.grad] == [False, True]


@pytest.mark.parametrize("every_step", [False, True])
def test_m_can_also_join_e_c_at_every_step(network, every_step):
    settings = toy.params(memcap__memory={"every_step": every_step}).memcap
    network = Memcap(settings, network.vocabulary, network.styles)
    torch.nn.init.eye_(network.to_input.weight)
    e_c = network.content_vectors(GRAPHS)
    m = network.memory(torch.ones(4).long(), e_c)
    torch.testing.assert_close(
        network.read(GRAPHS, ["romantic"] * 4).encoded.context,
        e_c + every_step * (m + network.style.weight[1]),
    )
