"""Scene graphs as sets of vectors (Eq. 3 and 4). A label of several words is their mean."""

from collections.abc import Sequence
from itertools import accumulate, chain

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stylecap.text.graphs.graph import SceneGraph
from stylecap.text.vocabulary import START, Vocabulary

PLACEHOLDER = SceneGraph(objects=(START,))  # stands in for a graph with no nodes


def embed_bags(bags: Sequence[Sequence[int]], embedding: Tensor, mode: str) -> Tensor:
    """The `sum` or `mean` of each bag's word embeddings; zero for an empty bag."""
    ids = torch.tensor(list(chain(*bags)), dtype=torch.long, device=embedding.device)
    offsets = torch.tensor([0, *accumulate(map(len, bags))][:-1]).to(ids)
    return F.embedding_bag(ids, embedding, offsets, mode=mode)


class GraphEncoder(nn.Module):
    def __init__(self, width: int, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.w_tr = nn.Linear(3 * width, width, bias=False)
        self.w_at = nn.Linear(2 * width, width, bias=False)

    def forward(self, graphs: Sequence[SceneGraph], embedding: Tensor) -> tuple[Tensor, Tensor]:
        """Each graph's u_o and then u_r, [graphs, K, width], and which of the K are real."""
        labels: list[str] = []  # of all the batch's nodes; the numbers below index it
        pairs: list[tuple[int, int]] = []  # object, attribute
        triples: list[tuple[int, int, int]] = []  # subject, relation, object
        members = []  # each graph's objects, and its entries in `triples`
        for given in graphs:
            graph = given if given.objects else PLACEHOLDER
            first = len(labels)
            attribute = first + len(graph.objects)
            relation, known = attribute + len(graph.attributes), len(triples)
            labels += graph.labels()
            pairs += [(first + o, attribute + k) for k, (o, _) in enumerate(graph.attributes)]
            triples += [
                (first + i, relation + k, first + j) for k, (i, _, j) in enumerate(graph.relations)
            ]
            members.append((range(first, attribute), range(known, len(triples))))

        nodes = embed_bags([self.vocabulary.word_ids(x.split()) for x in labels], embedding, "mean")
        vectors = torch.cat([self._objects(nodes, pairs), self._relations(nodes, triples)])
        rows = [torch.tensor([*own, *(len(nodes) + t for t in ties)]) for own, ties in members]
        padded = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1)
        padded = padded.to(nodes.device)
        return F.embedding(padded.clamp(min=0), vectors), padded >= 0

    def _relations(self, nodes: Tensor, triples: list[tuple[int, int, int]]) -> Tensor:
        """Eq. 3."""
        index = torch.tensor(triples, dtype=torch.long, device=nodes.device).view(-1, 3)
        return self.w_tr(F.embedding(index, nodes).flatten(1)).float()

    def _objects(self, nodes: Tensor, pairs: list[tuple[int, int]]) -> Tensor:
        """Eq. 4, for every node; only the objects' rows are used."""
        index = torch.tensor(pairs, dtype=torch.long, device=nodes.device).view(-1, 2)
        described = self.w_at(F.embedding(index, nodes).flatten(1)).float()
        counts = torch.bincount(index[:, 0], minlength=len(nodes))
        return nodes.index_add(0, index[:, 0], described) / (counts[:, None] + 1)
