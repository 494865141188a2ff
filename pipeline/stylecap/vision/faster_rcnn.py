"""Object detection and region features by detectron2's Faster R-CNN (Ren et al., 2015)."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL.Image import Image, Resampling
from torch import Tensor

from stylecap.config import ObjectSettings
from stylecap.errors import StylecapError, UnavailableError
from stylecap.hub import loading, refuse_missing
from stylecap.store.cache import Arrays, cache_root
from stylecap.store.models import load_weights

try:
    from detectron2 import model_zoo
    from detectron2.checkpoint import DetectionCheckpointer
    from detectron2.config import CfgNode
    from detectron2.data import MetadataCatalog
    from detectron2.data.transforms import ResizeShortestEdge
    from detectron2.layers import nms
    from detectron2.modeling import build_model
    from detectron2.modeling.postprocessing import detector_postprocess
    from detectron2.utils.file_io import PathManager
except ImportError as error:
    raise UnavailableError(
        f"objects.backend is `faster_rcnn`, but detectron2 cannot be imported ({error}). Install "
        "it with\n  CUDA_VISIBLE_DEVICES= pip install --no-build-isolation "
        "'git+https://github.com/facebookresearch/detectron2.git' 'setuptools<82'\n"
        "or set `objects.backend: detr` and `objects.model: facebook/detr-resnet-50`."
    ) from error

PROPOSALS = 300
REGION_OVERLAP = 0.7


class FasterRcnn:
    dtype = torch.float32  # which detectron2's box operators need

    def __init__(
        self, settings: ObjectSettings, device: torch.device, saved: Path | None = None
    ) -> None:
        """`saved` is a folder with this network's weights, to read in place of the zoo's."""
        self.sources = [Path(__file__)]
        pretrained = settings.weights == "pretrained"
        PathManager.set_logging(False)  # iopath 0.1.9's telemetry fails, and logs a traceback
        with loading(settings.model, "objects.model"):
            config = model_zoo.get_config(settings.model, trained=pretrained)
        if not _is_c4_detector(config):
            raise StylecapError(
                f"objects.model: `{settings.model}` has no 2048-wide region features. Choose a C4 "
                "model, such as COCO-Detection/faster_rcnn_R_101_C4_3x.yaml."
            )
        config.MODEL.DEVICE = str(device)
        config.MODEL.RPN.POST_NMS_TOPK_TEST = PROPOSALS
        config.MODEL.ROI_HEADS.SCORE_THRESH_TEST = 0.0
        config.TEST.DETECTIONS_PER_IMAGE = settings.max_objects
        self.network = build_model(config).eval()
        if pretrained and not saved:
            os.environ.setdefault("FVCORE_CACHE", str(cache_root() / "models" / "detectron2"))
            with loading(config.MODEL.WEIGHTS, "objects.model"):
                self._load_whole(config.MODEL.WEIGHTS)
        elif not pretrained:
            self._tame_random_weights()
        if saved:
            load_weights(saved, self.network.requires_grad_())  # so that none may be missing
        self.sides = settings.size, settings.size * 5 // 3  # the shorter; the longer at most
        self.bgr: bool = config.INPUT.FORMAT == "BGR"
        self.names: list[str] = MetadataCatalog.get(config.DATASETS.TRAIN[0]).thing_classes
        self.most = settings.max_objects

    def _load_whole(self, address: str) -> None:
        """Loads every weight or fails. detectron2 only logs missing ones, so all start as NaN."""
        weights = dict(self.network.named_parameters())
        for weight in weights.values():
            weight.data.fill_(torch.nan)
        DetectionCheckpointer(self.network).load(address)
        refuse_missing([name for name, own in weights.items() if own.isnan().any()], "Faster R-CNN")

    def __call__(self, photos: Sequence[Image]) -> list[Arrays]:
        return list(map(self._detect, photos))

    @torch.no_grad()
    def _detect(self, photo: Image) -> Arrays:
        height, width = ResizeShortestEdge.get_output_shape(photo.height, photo.width, *self.sides)
        resized = photo.resize((max(width, 1), max(height, 1)), Resampling.BILINEAR)
        pixels = np.asarray(resized)[:, :, :: -1 if self.bgr else 1]
        image = torch.from_numpy(pixels.astype(np.float32)).permute(2, 0, 1)
        images = self.network.preprocess_image([{"image": image}])
        maps = self.network.backbone(images.tensor)
        proposals, _ = self.network.proposal_generator(images, maps)

        heads, boxes = self.network.roi_heads, proposals[0].proposal_boxes
        pooled = heads.pooler([maps[name] for name in heads.in_features], [boxes])
        features = heads.res5(pooled).mean(dim=(2, 3))  # [proposals, 2048]
        predictions = heads.box_predictor(features)
        (found,), _ = heads.box_predictor.inference(predictions, proposals)
        found = detector_postprocess(found, photo.height, photo.width).to("cpu")
        regions = features[self._salient(boxes.tensor, predictions[0])]
        return {
            "tags": np.array([self.names[label] for label in found.pred_classes.tolist()], str),
            "scores": found.scores.numpy(),
            "boxes": found.pred_boxes.tensor.numpy(),
            "regions": regions.half().cpu().numpy(),
        }

    def _salient(self, boxes: Tensor, logits: Tensor) -> Tensor:
        """The proposals likeliest to hold some object, without near copies."""
        confidence = logits.softmax(dim=1)[:, :-1].amax(dim=1)  # the last class is background
        return nms(boxes, confidence, REGION_OVERLAP)[: self.most]

    def _tame_random_weights(self) -> None:
        """With frozen batch norms, a random ResNet overflows and proposes nothing."""
        self.network.pixel_std.fill_(57.0)
        for name, tensor in self.network.state_dict().items():
            if name.endswith("conv3.norm.weight"):
                tensor.zero_()


def _is_c4_detector(config: object) -> bool:
    """Whether it is a C4 Faster R-CNN. The zoo also has .py configs and bare proposal networks."""
    return (
        isinstance(config, CfgNode)
        and config.MODEL.META_ARCHITECTURE == "GeneralizedRCNN"
        and config.MODEL.ROI_HEADS.NAME == "Res5ROIHeads"
    )
