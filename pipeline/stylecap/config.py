"""The schema of params.yaml, in the order of that file. store/params.py reads it.

The comments of params.yaml say what each key means. Those here explain the keys of the sections
that are null there.
"""

import shlex
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

Share = Annotated[float, Field(ge=0, le=1)]
Device = Literal["auto", "cpu", "cuda"]
Language = Literal["en", "zh"]
Precision = Literal["auto", "fp32", "bf16", "fp16"]
InferencePrecision = Literal[Precision, "int8"]


# The bounds of every setting, beside those of its own field. A whole number's goes by its key, in
# any section, and those listed here size an allocation.
MAX_BY_KEY = {
    "seed": 2**64 - 1,
    **dict.fromkeys(("batch_size", "micro_batch", "min_epoch"), 1_000_000),
    **dict.fromkeys(("feed_forward", "feature_width", "slots", "negative_count"), 16_384),
    **dict.fromkeys(("width", "heads", "embedding", "hidden", "attention", "lora_rank"), 4096),
    **dict.fromkeys(("beam_size", "samples", "rounds", "max_objects", "max_tokens"), 1000),
    **dict.fromkeys(("encoder_layers", "decoder_layers", "crops"), 100),
}
MAX_INT = 1_000_000_000
MIN_FLOAT, MAX_FLOAT = 1e-30, 1e30  # of a real number other than 0, with room to spare in float32
MAX_TEXT_LENGTH = 10_000


class Settings(BaseModel):
    """Immutable, and strict: an unknown key, `true` for a number or `.nan` is an error.

    A field has a default only if params files exist that lack it. The default is what they ran.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    @field_validator("*")
    @classmethod
    def _is_bounded(cls, value: Any, about: ValidationInfo) -> Any:
        most = MAX_BY_KEY.get(about.field_name or "", MAX_INT)
        for each in value.values() if isinstance(value, dict) else [value]:
            if isinstance(each, int) and each > most:
                raise ValueError(f"it should be at most {most:,}")
            if isinstance(each, float) and each and not MIN_FLOAT <= abs(each) <= MAX_FLOAT:
                raise ValueError(f"it should be between {MIN_FLOAT} and {MAX_FLOAT} in size")
            if isinstance(each, str) and ("\0" in each or len(each) > MAX_TEXT_LENGTH):
                raise ValueError(f"it should be at most {MAX_TEXT_LENGTH:,} characters, and no NUL")
        return value


# `methods`: which of them run.

Kind = Literal["showtell", "showatttell", "updown"]  # of a baseline


class Methods(Settings):
    """Each is a list, since `foreach` over an empty list is DVC's one way to leave stages out."""

    saco: list[Literal["saco"]] = Field(max_length=1)
    memcap: list[Literal["memcap"]] = Field(max_length=1)
    baselines: list[Kind]

    @model_validator(mode="after")
    def _one_is_on(self) -> Self:
        if not (self.saco or self.memcap or self.baselines):
            raise ValueError("switch at least one on, as in `saco: [saco]`")
        if len(set(self.baselines)) < len(self.baselines):
            raise ValueError("name each of the `baselines` once")
        return self


# `data` and `demo`: the data sets, and the one that stylecap draws itself.

# A published data set also needs a row in data/published/__init__.py. Sources are read in this
# order.
Source = Literal[
    "demo",
    "own",
    "flickrstyle",
    "flickr8k",
    "flickr30k",
    "coco",
    "senticap",
    "personality_captions",
    "flickr8k_cn",
    "msvd_cn",
]
Media = Literal["photos", "clips", "both"]


class DataSettings(Settings):
    root: str = Field(min_length=1)
    sources: list[Source] = Field(min_length=1)
    table: str | None
    language: Language = "en"
    media: Media = "photos"
    seed: NonNegativeInt
    val_share: Share
    test_share: Share
    max_skipped: Share
    train_photos: PositiveInt | None = None

    @model_validator(mode="after")
    def _leaves_photos_to_train_on(self) -> Self:
        if self.val_share + self.test_share >= 1:
            raise ValueError("val_share and test_share must add up to less than 1")
        return self


class DemoSettings(Settings):
    photos: int = Field(ge=18, le=9999)  # 18 puts each of the six things in each split
    seed: NonNegativeInt


# `features`, `objects` and `describe`: what pretrained models compute once from each photo.

WeightSource = Literal["pretrained", "random"]


class FeatureSettings(Settings):
    backend: Literal["timm", "transformers", "siglip", "vlm", "none"] = "timm"
    backbone: str = Field(min_length=1)
    weights: WeightSource
    crops: NonNegativeInt
    precision: Precision
    batch_size: PositiveInt
    size: int | None = Field(default=None, ge=16, le=2048)  # None is the model's own

    @model_validator(mode="after")
    def _only_a_vlm_is_resized(self) -> Self:
        if self.size and self.backend != "vlm":
            raise ValueError("`size` serves only `backend: vlm`: set it to null")
        return self


class ObjectSettings(Settings):
    backend: Literal["detr", "faster_rcnn"]
    model: str = Field(min_length=1)
    weights: WeightSource
    size: int = Field(ge=64, le=2000)
    threshold: Share
    max_objects: PositiveInt
    precision: Precision
    batch_size: PositiveInt = 1


class DescribeSettings(Settings):
    model: str | None = Field(default=None, min_length=1)
    prompt: str = "Write a short caption for this image."
    max_tokens: PositiveInt = 40
    precision: InferencePrecision = "auto"
    drop_openings: bool = False  # such as "In this image we can see"
    as_factual: bool = True  # False describes only the photos that are to be captioned


# `training`, and the keys that the phases of training have in common.

FactualShare = Annotated[float | None, Field(ge=0, lt=1)]  # of an epoch; None takes them all


class TrainingSettings(Settings):
    """The settings that all phases of all methods share."""

    seed: NonNegativeInt
    precision: Precision
    val_size: PositiveInt
    trackers: list[Literal["tensorboard", "wandb", "mlflow"]] = Field(default_factory=list)


class PhaseSettings(Settings):
    epochs: NonNegativeInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    warmup: Share
    decay: Literal["linear", "stepped", "none"]
    weight_decay: NonNegativeFloat
    optimizer: Literal["adamw", "muon"] = "adamw"
    micro_batch: PositiveInt | None = None  # the most of a batch that a process takes at once


class LikelihoodSettings(PhaseSettings):
    """A phase that trains by cross-entropy."""

    label_smoothing: Share


class MixedLikelihoodSettings(LikelihoodSettings):
    """A phase that trains by cross-entropy on factual and stylized captions together."""

    factual_share: FactualShare


class SelfCriticalSettings(PhaseSettings):
    """A phase that trains on the rewards of sampled captions."""

    samples: PositiveInt
    baseline: Literal["greedy", "mean"]
    temperature: float = Field(default=1.0, ge=0.05, le=10)  # at which the samples are drawn

    @model_validator(mode="after")
    def _mean_needs_others(self) -> Self:
        if self.baseline == "mean" and self.samples < 2:
            raise ValueError("`baseline: mean` needs `samples` of at least 2")
        return self


class CiderFinetuneSettings(SelfCriticalSettings):
    factual_share: FactualShare
    style_reward: NonNegativeFloat = 0.0  # for a caption that the classifier finds in its own style


# `index`, `saco` and `saco_train`: SACO's retrieval, losses and network.


class IndexSettings(Settings):
    seed: NonNegativeInt
    min_rating: NonNegativeInt = 0
    factual_per_photo: PositiveInt | None = None
    teacher: bool = False


class MiningSettings(Settings):
    """The keys of `saco` that choose positive and negative examples."""

    theta: Share
    phi: Share
    omega: Share
    positives: Literal["any_style", "same_style"]
    negatives: Literal["hard", "sampled"]
    negative_count: PositiveInt
    neighbours: Literal["objects", "visual"] = "objects"
    style_negatives: bool = False
    drop_false_negatives: bool = False


class SacoNetworkSettings(Settings):
    pretrained: str | None
    width: PositiveInt
    heads: PositiveInt
    encoder_layers: NonNegativeInt
    decoder_layers: PositiveInt
    feed_forward: PositiveInt
    dropout: float = Field(ge=0, lt=1)
    cell_dropout: float = Field(ge=0, lt=1)
    min_count: PositiveInt
    decoder_reads_style: bool
    centred: bool = False
    feature_dropout: float = Field(default=0.0, ge=0, lt=1)
    word_prior: bool = False
    lora_rank: PositiveInt | None = None  # None tunes the whole of a pretrained decoder

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"`heads` ({self.heads}) must divide `width` ({self.width})")
        return self

    @model_validator(mode="after")
    def _prior_needs_whole_words(self) -> Self:
        if self.word_prior and self.pretrained:
            raise ValueError("`word_prior` needs whole words, so `pretrained` must be null")
        return self

    @model_validator(mode="after")
    def _lora_needs_a_base(self) -> Self:
        if self.lora_rank and not self.pretrained:
            raise ValueError(
                "`lora_rank` adapts a `pretrained` decoder: name one, or set it to null"
            )
        return self


class SacoSettings(MiningSettings):
    alpha: NonNegativeFloat
    beta: NonNegativeFloat
    tau: PositiveFloat
    triplet_loss: Literal["contrastive", "pointwise", "comp"]
    projection_head: bool = False
    losses: dict[str, NonNegativeFloat] = Field(default_factory=dict)  # of own_losses.py
    network: SacoNetworkSettings


class SacoTrainSettings(MixedLikelihoodSettings):
    anchor_share: float = Field(gt=0, le=1)
    contrast_weight: PositiveFloat | None = None  # None takes `anchor_share`


# `parse` and `decompose`: how MemCap splits a sentence into its content and its style.

PARSER_MODELS = {
    "spacy": {"en": "en_core_web_sm", "zh": "zh_core_web_sm"},
    "stanza": {"en": "en", "zh": "zh-hans"},
}


class ParseSettings(Settings):
    backend: Literal["spacy", "stanza"]
    model: str | None = Field(min_length=1)  # a folder, spaCy's name or stanza's language code


def for_language(settings: ParseSettings, language: Language) -> ParseSettings:
    """The settings with the language's own model, if they name none."""
    model = settings.model or PARSER_MODELS[settings.backend][language]
    return ParseSettings(backend=settings.backend, model=model)


class DecomposeSettings(Settings):
    labels: Literal["pruned", "random"]
    margin: NonNegativeFloat  # in nats of negative log-likelihood, for each word that is cut
    model: str | None = Field(default=None, min_length=1)  # writes contents, in place of pruning
    max_lines: PositiveInt | None = None  # of each style, for that model; None is all


# `updown` and `image_graphs`: the factual captioner through which MemCap sees, and its search.

Reads = Literal["features", "objects"]


class LstmSettings(Settings):
    embedding: PositiveInt
    hidden: PositiveInt
    attention: PositiveInt
    dropout: float = Field(ge=0, lt=1)
    min_count: PositiveInt


class UpDownSettings(LikelihoodSettings):
    reads: Reads
    network: LstmSettings


class SearchSettings(Settings):
    """A beam search."""

    beam_size: PositiveInt
    max_words: int = Field(ge=1, le=90)
    length_penalty: float = Field(ge=0, le=10)
    batch_size: PositiveInt = 100


# Training samples and validates with this, whatever `generate` is set to.
GREEDY = SearchSettings(beam_size=1, max_words=30, length_penalty=0)


# `memcap` and its phases, and `baseline`.


class MemorySettings(Settings):
    enabled: bool
    slots: PositiveInt
    write: Literal["mean", "literal"]
    temperature: PositiveFloat
    decay: Share
    every_step: bool


class WriterSettings(Settings):
    """Pretrained models in the place of the paper's graph encoder and LSTMs."""

    model: str = Field(min_length=1)  # a Llama-like language model
    lora_rank: PositiveInt | None  # of the adapter that `memcap_train` trains; None trains nothing
    examples: int = Field(ge=1, le=32)  # the most similar lines that a prompt holds as examples
    max_share: Share | None  # of a style's lines that may add the same word; None keeps all
    embedder: str = Field(min_length=1)  # a sentence-transformers model, which finds those examples
    checker: str = Field(min_length=1)  # a model of natural language inference, which checks drafts
    precision: InferencePrecision  # of `model`


class MemcapSettings(Settings):
    styles: list[str] | None = Field(min_length=1)
    network: LstmSettings
    memory: MemorySettings
    copies: bool = False
    min_epoch: PositiveInt = 1
    writer: WriterSettings | None = None


class MemcapPretrainSettings(LikelihoodSettings):
    graphs: Literal["caption", "image"]


class RewardWeights(Settings):
    cider: NonNegativeFloat
    cls: NonNegativeFloat
    ppl: NonNegativeFloat


class MemcapFinetuneSettings(SelfCriticalSettings):
    rewards: RewardWeights
    rival_styles: bool


class BaselineSettings(Settings):
    network: LstmSettings


# `generate`: how each finished model writes.

MIN_STRENGTH, MAX_STRENGTH = -1, 3


class RankingSettings(Settings):
    """Chooses among many candidates, by their CIDEr against one another plus these weighted scores.

    The `cider` size has it on, and compat/ranker.py computes the scores.
    """

    samples: int = Field(ge=0, le=1000)  # candidates that are sampled, beside the beam's
    temperature: PositiveFloat  # at which they are sampled
    style: NonNegativeFloat  # the classifier's log-probability of the style, against its nearest
    variety: NonNegativeFloat  # minus the log of how many training sentences have the same ending
    fluency: NonNegativeFloat  # the words' mean log-probability
    closure: NonNegativeFloat = 0.0  # the log of how often the last word ends a training sentence
    plain: NonNegativeFloat = 0.0  # CIDEr against factual captions that the model samples
    match: NonNegativeFloat = 0.0  # the words' match with the photo, by `saco.network.word_prior`
    neighbours: NonNegativeFloat = 0.0  # the CIDEr that similar training photos predict; SACO only
    plain_samples: int | None = Field(default=None, ge=1, le=1000)  # None is half of `samples`
    stems: int = Field(default=0, ge=0, le=50)  # factual captions that are continued in the style
    grafts: int = Field(default=8, ge=1, le=50)  # continuations that are sampled for each of those


class SelectionSettings(Settings):
    """Chooses among a few captions, by their mean log-probability and their style."""

    samples: int = Field(ge=1, le=1000)  # captions that are sampled, beside the beam's
    temperature: PositiveFloat  # at which they are sampled
    style: NonNegativeFloat  # the weight of the style's log-probability


class DraftSettings(Settings):
    """MemCap's pretrained writer samples drafts in rounds, until one keeps the description."""

    samples: int = Field(ge=1, le=100)  # in each round
    rounds: PositiveInt  # at most
    temperature: PositiveFloat
    entailment: Share  # the least probability that a draft entails the description
    new_words: NonNegativeInt  # the content words that a draft should add to the description


class WritingSettings(SearchSettings):
    """How a finished model writes in a style."""

    strength: float = Field(default=0.0, ge=MIN_STRENGTH, le=MAX_STRENGTH)
    ranking: RankingSettings | None = None
    selection: SelectionSettings | None = None
    drafts: DraftSettings | None = None
    photo_size: int | None = Field(default=None, ge=16, le=2048)  # None is that of training

    @model_validator(mode="after")
    def _one_way_to_choose(self) -> Self:
        if self.ranking and self.selection:
            raise ValueError("`ranking` and `selection` both choose the caption: set one to null")
        return self


class GenerateSettings(Settings):
    split: Literal["val", "test"]
    saco: WritingSettings
    memcap: WritingSettings
    baseline: WritingSettings

    @model_validator(mode="after")
    def _some_settings_are_sacos_alone(self) -> Self:
        for name, own in (("memcap", self.memcap), ("baseline", self.baseline)):
            if own.ranking and own.ranking.neighbours:
                raise ValueError(f"only SACO keeps photos: set `{name}.ranking.neighbours` to 0")
            if own.photo_size:
                raise ValueError(f"only SACO sees at another size: set `{name}.photo_size` to null")
        if self.saco.drafts or self.baseline.drafts:
            raise ValueError("only MemCap's pretrained writer has `drafts`: set the others to null")
        return self


# `judge` and `evaluate`: how captions are scored.

CocoMetric = Literal["bleu", "meteor", "rouge_l", "cider", "spice"]
Metric = Literal[CocoMetric, "tuple_f", "own_style", "cls", "cls_bert", "ppl", "sense", "relevance"]
COCO_METRICS: tuple[Metric, ...] = get_args(CocoMetric)
METRICS: tuple[Metric, ...] = get_args(Metric)


class JudgeSettings(PhaseSettings):
    model: Annotated[str, Field(min_length=1)] | None
    seed: NonNegativeInt


class EvaluateSettings(Settings):
    metrics: list[Metric]
    relevance_model: str = "google/siglip-base-patch16-224"
    relevance_prompt: str = ""
    sense_model: str = "HuggingFaceTB/SmolLM2-360M-Instruct"


# The whole file, with the rules that span its sections.


class Params(Settings):
    methods: Methods
    device: Device
    launcher: str | None = Field(default=None, min_length=1)
    data: DataSettings
    demo: DemoSettings
    features: FeatureSettings
    objects: ObjectSettings
    describe: DescribeSettings = DescribeSettings()
    training: TrainingSettings
    index: IndexSettings
    saco: SacoSettings
    saco_train: SacoTrainSettings
    saco_finetune: CiderFinetuneSettings
    parse: ParseSettings
    decompose: DecomposeSettings
    updown: UpDownSettings
    image_graphs: SearchSettings
    memcap: MemcapSettings
    memcap_pretrain: MemcapPretrainSettings
    memcap_train: LikelihoodSettings
    memcap_finetune: MemcapFinetuneSettings
    baseline: BaselineSettings
    baseline_train: MixedLikelihoodSettings
    baseline_finetune: CiderFinetuneSettings
    generate: GenerateSettings
    judge: JudgeSettings
    evaluate: EvaluateSettings

    def parser(self) -> ParseSettings:
        return for_language(self.parse, self.data.language)

    def pretrained_models(self) -> dict[str, str]:
        """The pretrained models that a run loads, each under the key that names it."""
        methods, metrics = self.methods, self.evaluate.metrics
        detects = methods.saco or (methods.memcap and self.updown.reads == "objects")
        updown = self.updown.reads == "features" and not self.describe.model
        on_grids = methods.saco or methods.baselines or updown
        writer = self.memcap.writer if methods.memcap else None
        parses = (methods.memcap and not writer) or "tuple_f" in metrics
        extracts = self.features.backend != "none" and on_grids
        prior = methods.saco and self.saco.network.word_prior
        english = self.data.language == "en"
        senses, relates = (english and name in metrics for name in ("sense", "relevance"))
        named = {
            "features.backbone": extracts and self.features.backbone,
            "objects.model": detects and self.objects.model,
            "describe.model": (methods.memcap or self.describe.as_factual) and self.describe.model,
            "decompose.model": writer and self.decompose.model,
            "memcap.writer.model": writer and writer.model,
            "memcap.writer.embedder": writer and writer.embedder,
            "memcap.writer.checker": writer and writer.checker,
            "saco.network.pretrained": methods.saco and self.saco.network.pretrained,
            "saco.network.word_prior": prior and self.features.backbone,
            "parse.model": parses and self.parser().model,
            "judge.model": self.judge.model,
            "evaluate.relevance_model": relates and self.evaluate.relevance_model,
            "evaluate.sense_model": senses and self.evaluate.sense_model,
        }
        return {key: name for key, name in named.items() if isinstance(name, str)}

    def unused(self) -> list[str]:
        """The sections and keys that no stage of a run reads, since their method is off."""
        methods, writer, loaded = self.methods, self.memcap.writer, self.pretrained_models()
        cases = {
            "index saco saco_train saco_finetune generate.saco": not methods.saco,
            "baseline baseline_train baseline_finetune generate.baseline": not methods.baselines,
            "features": "features.backbone" not in loaded,
            "objects": "objects.model" not in loaded,
            "parse": "parse.model" not in loaded,
            "decompose memcap generate.memcap": not methods.memcap,
            "updown image_graphs": not methods.memcap or self.describe.model,
            "memcap_pretrain memcap_finetune": not methods.memcap or writer,
            "memcap_train": not methods.memcap or (writer and not writer.lora_rank),
            "decompose.labels decompose.margin memcap.network memcap.memory memcap.copies "
            "memcap.min_epoch generate.memcap.beam_size generate.memcap.ranking": writer,
        }
        return [key for keys, off in cases.items() if off for key in keys.split()]

    @field_validator("launcher")
    @classmethod
    def _is_a_command(cls, launcher: str | None) -> str | None:
        try:
            if launcher is None or shlex.split(launcher):
                return launcher
        except ValueError as error:
            raise ValueError(f"a shell could not read it ({str(error).lower()})") from None
        raise ValueError("name a program, or set it to null")

    @model_validator(mode="after")
    def _the_writer_has_its_parts(self) -> Self:
        parts = {
            "describe.model": self.describe.model,
            "decompose.model": self.decompose.model,
            "generate.memcap.drafts": self.generate.memcap.drafts,
        }
        if not self.methods.memcap:
            return self
        if self.memcap.writer and (lacking := [key for key, part in parts.items() if not part]):
            raise ValueError(f"`memcap.writer` needs `{lacking[0]}`, as the `voice` size sets it.")
        if not self.memcap.writer and (self.decompose.model or not self.describe.as_factual):
            raise ValueError(
                "MemCap's LSTMs need `decompose.model: null` and `describe.as_factual: true`. Set "
                "those, or a `memcap.writer`."
            )
        return self

    @model_validator(mode="after")
    def _only_a_vlm_is_resized(self) -> Self:
        if self.methods.saco and self.generate.saco.photo_size and self.features.backend != "vlm":
            raise ValueError(
                "`generate.saco.photo_size` serves only `features.backend: vlm`: set it to null."
            )
        return self

    @model_validator(mode="after")
    def _models_know_the_language(self) -> Self:
        language, model = self.data.language, self.parse.model
        if any(model in own.values() and model != own[language] for own in PARSER_MODELS.values()):
            raise ValueError(
                f"`parse.model: {model}` is not for `data.language: {language}`. Set it to null, "
                "which takes the language's own."
            )
        if language == "zh" and self.methods.saco and self.saco.network.pretrained:
            raise ValueError(
                "a pretrained decoder's word pieces cannot write Chinese: set "
                "`saco.network.pretrained: null`, as `stylecap use chinese` does."
            )
        return self

    @model_validator(mode="after")
    def _regions_exist(self) -> Self:
        reads_regions = self.methods.memcap and self.updown.reads == "objects"
        if reads_regions and self.objects.backend != "faster_rcnn":
            raise ValueError(
                "`updown.reads: objects` needs the region features of `objects.backend: "
                "faster_rcnn`. With DETR, set `updown.reads: features`."
            )
        return self

    @model_validator(mode="after")
    def _prior_has_siglip(self) -> Self:
        features, used = self.features, self.methods.saco and self.saco.network.word_prior
        if used and (features.backend, features.weights) != ("siglip", "pretrained"):
            raise ValueError(
                "`saco.network.word_prior` compares words with SigLIP's vector of a photo: set it "
                "to false, or set `features.backend: siglip` with `features.weights: pretrained`."
            )
        return self

    @model_validator(mode="after")
    def _features_exist(self) -> Self:
        updown = self.methods.memcap and not self.describe.model and self.updown.reads == "features"
        needed = self.methods.saco or self.methods.baselines or updown
        if needed and self.features.backend == "none":
            raise ValueError(
                "`features.backend: none` serves only MemCap with a `describe.model`. Name a back "
                "end, or switch the other methods off."
            )
        return self
