"""Checks of the Faster R-CNN back end, for test_faster_rcnn.py to run in detectron2's Python."""

import pickle
import sys
from pathlib import Path
from unittest import TestCase, mock

import h5py
import numpy as np
import torch
from detectron2 import model_zoo
from detectron2.engine import DefaultPredictor
from detectron2.structures import pairwise_iou
from PIL import Image

from stylecap.errors import StylecapError
from stylecap.vision.objects import detect_objects, load_detector
from tests.vision.samples import make_photos, object_settings

MODEL = "COCO-Detection/faster_rcnn_R_101_C4_3x.yaml"
SIZE, MOST = 224, 36
CPU = torch.device("cpu")

refused = TestCase().assertRaisesRegex  # that Python has no pytest


def settings(**changes):
    usual = {"backend": "faster_rcnn", "model": MODEL, "weights": "random"}
    return object_settings(**usual | {"size": SIZE, "max_objects": MOST} | changes)


def save_as_the_zoo_does(network, path):
    arrays = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    path.write_bytes(pickle.dumps({"model": arrays, "__author__": "a test"}))


def zoo_serving(path):
    return mock.patch("detectron2.model_zoo.model_zoo.get_checkpoint_url", return_value=str(path))


def check_against_detectron2s_own_predictor(folder):
    photos = make_photos(folder, 1, size=(500, 260))  # wide enough to meet the longer side's limit
    detect_objects(photos, folder, folder / "objects.h5", settings(), "cpu")

    detector = load_detector(settings(), CPU)
    assert detector([Image.new("RGB", (3000, 2))])[0]["regions"].shape[1] == 2048  # very thin
    save_as_the_zoo_does(detector.network, folder / "model.pkl")
    config = model_zoo.get_config(MODEL)
    config.MODEL.WEIGHTS, config.MODEL.DEVICE = str(folder / "model.pkl"), "cpu"
    config.MODEL.PIXEL_STD = [57.0] * 3
    config.MODEL.ROI_HEADS.SCORE_THRESH_TEST, config.TEST.DETECTIONS_PER_IMAGE = 0.0, MOST
    config.MODEL.RPN.POST_NMS_TOPK_TEST = 300
    config.INPUT.MIN_SIZE_TEST, config.INPUT.MAX_SIZE_TEST = SIZE, SIZE * 5 // 3
    predictor, seen = DefaultPredictor(config), {}
    predictor.model.proposal_generator.register_forward_hook(
        lambda _, __, output: seen.update(boxes=output[0][0].proposal_boxes)
    )
    predictor.model.roi_heads.box_predictor.register_forward_hook(
        lambda _, inputs, output: seen.update(features=inputs[0], logits=output[0])
    )
    wanted = predictor(np.asarray(Image.open(folder / "0.png"))[:, :, ::-1])["instances"]

    confidence = seen["logits"].softmax(dim=1)[:, :80].amax(dim=1)
    overlap, kept = pairwise_iou(seen["boxes"], seen["boxes"]), []
    for box in confidence.argsort(descending=True, stable=True).tolist():
        if all(overlap[box, other] <= 0.7 for other in kept):
            kept.append(box)

    with h5py.File(folder / "objects.h5") as file:
        names = predictor.metadata.thing_classes
        assert file["tags"].asstr()[0].tolist() == [names[i] for i in wanted.pred_classes]
        np.testing.assert_allclose(file["scores"][0], wanted.scores, rtol=1e-4)
        np.testing.assert_allclose(file["boxes"][0], wanted.pred_boxes.tensor, atol=0.01)
        assert (file["regions"].shape, file["region_counts"][0]) == ((1, 36, 2048), 36)
        assert len(np.unique(file["regions"][0], axis=0)) == 36
        regions = seen["features"][kept[:MOST]]
        np.testing.assert_allclose(file["regions"][0], regions, rtol=2e-3, atol=1e-4)


def check_loading_the_zoos_checkpoint(folder):
    network, path = load_detector(settings(), CPU).network, folder / "model_final.pkl"
    for tensor in network.state_dict().values():
        tensor += 0.5
    save_as_the_zoo_does(network, path)
    with zoo_serving(path):
        loaded = load_detector(settings(weights="pretrained"), CPU).network
    torch.testing.assert_close(loaded.state_dict(), network.state_dict(), rtol=0, atol=0)
    assert loaded.pixel_std.flatten().tolist() == [1, 1, 1]  # what the zoo's weights expect

    del network.roi_heads.box_predictor
    save_as_the_zoo_does(network, path)
    with zoo_serving(path), refused(StylecapError, "lacks 4 of the weights of a Faster R-CNN"):
        load_detector(settings(weights="pretrained"), CPU)

    path.write_bytes(path.read_bytes()[:9999])
    with zoo_serving(path), refused(StylecapError, r"^objects\.model: cannot load [^\n]*\Z"):
        load_detector(settings(weights="pretrained"), CPU)


def check_models_that_cannot_serve(_):
    for model, message in {
        "COCO-Detection/faster_rcnn_R_50_FPN_3x.yaml": "Choose a C4 model",
        "COCO-Detection/retinanet_R_50_FPN_3x.yaml": "Choose a C4 model",
        "COCO-Detection/rpn_R_50_C4_1x.yaml": "Choose a C4 model",
        "common/models/mask_rcnn_c4.py": "Choose a C4 model",
        "facebook/detr-resnet-50": "not available in Model Zoo",
    }.items():
        with refused(StylecapError, rf"^objects\.model: .*{message}"):
            load_detector(settings(model=model), CPU)


if __name__ == "__main__":
    globals()[f"check_{sys.argv[1]}"](Path(sys.argv[2]))
