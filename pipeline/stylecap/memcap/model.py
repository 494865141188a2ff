"""MemCap's captioner: a scene graph's vectors (Eq. 3 and 4) and the memory go to the LSTMs.

It departs from the paper in these ways:

- A label of several words is embedded as their mean, and an empty graph gets a placeholder node.
- `m` reaches the LSTMs' cell states through a linear map, since their widths differ.
- The paper hands `m` over once, and little of it is left by the end of a sentence, where most style
  phrases stand. With `memory.every_step` it also joins e_c in Eq. 5, together with a learnt vector
  for the style: `m` varies more between slots than between styles.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stylecap import compat
from stylecap.config import MemcapSettings
from stylecap.lm.decoder import Decoder
from stylecap.lm.lstm import TopDownLstm, mean_of
from stylecap.memcap.memory import StyleMemory
from stylecap.store.manifest import FACTUAL, Request
from stylecap.store.models import VOCABULARY, load_weights, read_config, write_model
from stylecap.text.scene_graph import SceneGraph
from stylecap.text.vocabulary import START, Vocabulary

PLACEHOLDER = SceneGraph(objects=(START,))  # stands in for a graph with no nodes


CARD = """\
# MemCap captioner

Writes a caption in a chosen style from a scene graph. It learnt the styles from text alone, by the
method of Zhao, Wu and Zhang, "MemCap: Memorizing Style Knowledge for Image Captioning" (2020).

- Styles: {styles}
- A finished model turns a photo into its scene graph with `parser/`, and with `updown/` or else the
  pretrained captioner that `photo_reader.json` names.

The terms of the training data, of the parser and of the image model apply to this model. It can
name things that are not in the photo, and it repeats the biases of its training text.
"""


def embed_bags(bags: Sequence[Sequence[int]], embedding: Tensor, mode: str) -> Tensor:
    """The `sum` or `mean` of each bag's word embeddings; zero for an empty bag."""
    ids = torch.tensor(list(chain(*bags)), dtype=torch.long, device=embedding.device)
    offsets = torch.tensor([0, *accumulate(map(len, bags))][:-1]).to(ids)
    return F.embedding_bag(ids, embedding, offsets, mode=mode)


class GraphEncoder(nn.Module):
    """Turns each scene graph into a set of vectors: one for each object and each relation."""

    def __init__(self, width: int, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.w_tr = nn.Linear(3 * width, width, bias=False)
        self.w_at = nn.Linear(2 * width, width, bias=False)

    def forward(self, graphs: Sequence[SceneGraph], embedding: Tensor) -> tuple[Tensor, Tensor]:
        """Each graph's u_o and then u_r, [graphs, K, width], and their mask, [graphs, K]."""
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
        """Eq. 3: u_r, from the embeddings of a relation's subject, predicate and object."""
        index = torch.tensor(triples, dtype=torch.long, device=nodes.device).view(-1, 3)
        return self.w_tr(F.embedding(index, nodes).flatten(1)).float()

    def _objects(self, nodes: Tensor, pairs: list[tuple[int, int]]) -> Tensor:
        """Eq. 4: u_o, from an object and its attributes. Other nodes' rows are never read."""
        index = torch.tensor(pairs, dtype=torch.long, device=nodes.device).view(-1, 2)
        described = self.w_at(F.embedding(index, nodes).flatten(1)).float()
        counts = torch.bincount(index[:, 0], minlength=len(nodes))
        return nodes.index_add(0, index[:, 0], described) / (counts[:, None] + 1)


class Memcap(nn.Module):
    def __init__(
        self, settings: MemcapSettings, vocabulary: Vocabulary, styles: Sequence[str]
    ) -> None:
        super().__init__()
        self.settings, self.vocabulary, self.styles = settings, vocabulary, list(styles)
        width = settings.network.embedding
        self.lstm = TopDownLstm(settings.network, vocabulary, width)
        self.graph_encoder = GraphEncoder(width, vocabulary)
        self.memory = StyleMemory(settings.memory, len(styles), width)
        self.to_cells = nn.Linear(width, 2 * settings.network.hidden, bias=False)
        self.to_input = nn.Linear(width, width, bias=False)
        nn.init.zeros_(self.to_input.weight)
        self.style = nn.Embedding(len(styles), width)
        hidden = settings.network.hidden
        self.pointer = compat.new_pointer(vocabulary, width, hidden) if settings.copies else None

    def read(self, graphs: Sequence[SceneGraph], styles: Sequence[str] | None) -> Decoder:
        """A decoder for each graph in its style. Without `styles` it is factual, and m is zero."""
        vectors, mask = self.graph_encoder(graphs, self.lstm.embedding.weight)
        cells, e_c = None, mean_of(vectors, mask)
        if styles is not None:
            ids = self.style_ids(styles)
            m = self.memory(ids, e_c) if self.settings.memory.enabled else torch.zeros_like(e_c)
            cells = self.to_cells(m)
            if self.settings.memory.every_step:
                e_c = e_c + self.to_input(m) + self.style(ids)
        if self.pointer:
            return self.pointer.decoder(self.lstm, graphs, vectors, mask, cells, e_c)
        return self.lstm.read(vectors, mask, cells, e_c)

    def read_photos(self, requests: Sequence[Request], graphs: Mapping[str, SceneGraph]) -> Decoder:
        """`read`, of each photo's graph. The requests are all stylized, or all factual."""
        styles = None if requests[0].style == FACTUAL else [style for _, style in requests]
        return self.read([graphs[photo] for photo, _ in requests], styles)

    def content_vectors(self, graphs: Sequence[SceneGraph]) -> Tensor:
        """Eq. 1's e_c: the mean of each graph's vectors."""
        return mean_of(*self.graph_encoder(graphs, self.lstm.embedding.weight))

    def style_vectors(self, style_words: Sequence[Sequence[str]]) -> Tensor:
        """Eq. 1's e_s: the sum of the embeddings of each sentence's style words."""
        bags = [self.vocabulary.word_ids(words) for words in style_words]
        return embed_bags(bags, self.lstm.embedding.weight, "sum")

    def style_ids(self, styles: Sequence[str]) -> Tensor:
        ids = [self.styles.index(style) for style in styles]
        return torch.tensor(ids, device=self.to_cells.weight.device)

    def save(self, folder: Path) -> None:
        config = {"styles": self.styles, "network": self.settings.model_dump()}
        self.vocabulary.save(folder / VOCABULARY)
        write_model(folder, "memcap", self, config, CARD.format(styles="; ".join(self.styles)))

    @classmethod
    def load(cls, folder: Path) -> "Memcap":
        config, vocabulary = read_config(folder, "memcap"), Vocabulary.load(folder / VOCABULARY)
        network = cls(MemcapSettings(**config["network"]), vocabulary, config["styles"])
        load_weights(folder, network)
        return network.eval()
