"""MemCap's captioner with its memory, and their folder on disk.

The paper hands `m` to the LSTMs once, as their first cell states, and little of it is left by the
end of a sentence, where most style phrases stand. With `every_step` it also joins e_c in Eq. 5,
together with a learnt vector for the style: `m` varies more between slots than between styles.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from stylecap.decoding.decoder import Decoder
from stylecap.memcap.copying import CopyingDecoder, Pointer
from stylecap.memcap.graph_encoder import GraphEncoder, embed_bags
from stylecap.memcap.memory import StyleMemory
from stylecap.memcap.settings import MemcapSettings
from stylecap.store.manifest import FACTUAL
from stylecap.store.models import VOCABULARY, load_weights, read_config, write_model
from stylecap.store.results import Request
from stylecap.text.graphs.graph import SceneGraph
from stylecap.text.vocabulary import Vocabulary
from stylecap.updown.lstm import TopDownLstm, mean_of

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
        self.pointer = Pointer(width, hidden, vocabulary) if settings.copies else None

    def read(self, graphs: Sequence[SceneGraph], styles: Sequence[str] | None) -> Decoder:
        """With no `styles` the captions are factual, and m is zero."""
        vectors, real = self.graph_encoder(graphs, self.lstm.embedding.weight)
        cells, e_c = None, mean_of(vectors, real)
        if styles is not None:
            ids = self.style_ids(styles)
            m = self.memory(ids, e_c) if self.settings.memory.enabled else torch.zeros_like(e_c)
            cells = self.to_cells(m)
            if self.settings.memory.every_step:
                e_c = e_c + self.to_input(m) + self.style(ids)
        if self.pointer is None:
            return self.lstm.read(vectors, real, cells, e_c)
        vocabulary, words = self.pointer.read(graphs, self.lstm.embedding.weight)
        attended = torch.cat([vectors, words.vectors], 1), torch.cat([real, words.ids >= 0], 1)
        inner = self.lstm.read(*attended, cells, e_c)
        return CopyingDecoder(inner, self.pointer, vocabulary, words)

    def read_photos(self, requests: Sequence[Request], graphs: Mapping[str, SceneGraph]) -> Decoder:
        """The requests are all stylized, or all factual."""
        styles = None if requests[0].style == FACTUAL else [style for _, style in requests]
        return self.read([graphs[photo] for photo, _ in requests], styles)

    def content_vectors(self, graphs: Sequence[SceneGraph]) -> Tensor:
        """e_c: the mean of each graph's vectors."""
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
