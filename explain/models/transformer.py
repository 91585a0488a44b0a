"""Text and image classifiers of the transformers library. The recipe holds all that is needed to make one offline."""

import json
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

import torch
from PIL import Image
from torch import nn

from explain.errors import ExplainError
from explain.modalities import Prepared, Preparer
from explain.modalities.text import words_of
from explain.models.classifier import Classifier
from explain.models.labels import checked_classes, imagenet_classes, is_imagenet
from explain.models.transforms import Logits, Transform


def load(name: str, folder: Path, config: Mapping[str, Any], classes: Sequence[str] | None) -> Classifier:
    library = _library()
    architecture = (config.get("architectures") or ["model of unknown kind"])[0]
    if "auto_map" in config and not hasattr(library, architecture):
        raise ExplainError(f"{name} needs Python code of its own, which is never run. Load it with a factory.")
    if not architecture.endswith(("ForSequenceClassification", "ForImageClassification")):
        raise ExplainError(f"{name} is a {architecture}, not a text or image classifier.")
    recipe: dict[str, Any] = {"source": "transformer", "architecture": architecture}
    local = {"local_files_only": True, "trust_remote_code": False}
    try:
        model, report = getattr(library, architecture).from_pretrained(
            folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, local_files_only=True
        )
        if architecture.endswith("ForSequenceClassification"):
            tokenizer = library.AutoTokenizer.from_pretrained(folder, **local)
            # RoBERTa and its kin keep two positions for themselves.
            longest = min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 514))
            longest = longest if longest == tokenizer.model_max_length else longest - 2
            tokenizer.backend_tokenizer.enable_truncation(longest)
            tokenizer.backend_tokenizer.no_padding()
            recipe["tokenizer"] = tokenizer.backend_tokenizer.to_str()
        else:
            processor = library.AutoImageProcessor.from_pretrained(folder, **local)
            recipe["processor"] = [type(processor).__name__, json.loads(processor.to_json_string())]
    except (OSError, ValueError, AttributeError, ImportError, RuntimeError) as error:
        raise ExplainError(f"{name} cannot be loaded: {error}") from error
    if report["missing_keys"]:
        raise ExplainError(f"{name} has no trained weights for {', '.join(sorted(report['missing_keys'])[:3])}.")
    recipe["config"] = json.loads(model.config.to_json_string())
    names = [model.config.id2label[output] for output in range(model.config.num_labels)]
    classes = classes or (imagenet_classes() if is_imagenet(names) else names)
    module, preparer = _wrap(model, recipe)
    return Classifier(module, preparer, checked_classes(classes, len(names)), recipe)


def assemble(recipe: Mapping[str, Any]) -> tuple[nn.Module, Preparer]:
    network = getattr(_library(), recipe["architecture"])
    return _wrap(network(network.config_class.from_dict(dict(recipe["config"]))), recipe)


@dataclass(frozen=True)
class WordPieces:
    """The model gets the text as its own tokenizer splits it; each piece is then assigned to one of our words."""

    tokenizer: Any
    modality: ClassVar[str] = "text"

    def __call__(self, raw: str) -> Prepared:
        starts, end = [], 0
        for word in words_of(raw):
            starts.append(raw.index(word, end))
            end = starts[-1] + len(word)
        encoding = self.tokenizer.encode(raw)
        pieces = list(zip(encoding.offsets, encoding.special_tokens_mask, strict=True))
        # A piece's offsets may include the space before it.
        firsts = [stop - len(raw[start:stop].lstrip()) for (start, stop), _ in pieces]
        owners = [
            -1 if special else max(bisect_right(starts, first) - 1, 0)
            for first, (_, special) in zip(firsts, pieces, strict=True)
        ]
        # A word in which no piece starts is shown with the one before, and what was cut off is not shown.
        kept = {word: number for number, word in enumerate(sorted(set(owners) - {-1}))}
        if not kept:
            raise ExplainError("The text has no words that the model can read.")
        bounds = [*(starts[word] for word in kept), max(stop for (_, stop), _ in pieces)]
        words = tuple(raw[start:stop].strip() for start, stop in pairwise(bounds))
        word_ids = tuple(kept.get(word, -1) for word in owners)
        token = getattr(self.tokenizer.model, "unk_token", None)
        lost = {word for word, piece in zip(word_ids, encoding.tokens, strict=True) if piece == token}
        unknown = tuple(word in lost for word in range(len(words)))
        return Prepared(torch.tensor(encoding.ids), words, word_ids, text=raw, unknown=unknown)


def _wrap(model: Any, recipe: Mapping[str, Any]) -> tuple[nn.Module, Preparer]:
    if "tokenizer" in recipe:
        from tokenizers import Tokenizer

        # Decoders refuse a batch unless they know a padding id, and our batches are never padded.
        if getattr(model.config, "pad_token_id", None) is None:
            model.config.pad_token_id = -1
        module, tokenizer = Logits(model), Tokenizer.from_str(recipe["tokenizer"])
        # CD's reference text has this token in place of each word.
        module.mask_token_id = tokenizer.token_to_id("[MASK]") or tokenizer.token_to_id("<mask>")
        return module, WordPieces(tokenizer)
    kind, settings = recipe["processor"]
    processor = getattr(_library(), kind).from_dict(dict(settings))

    def transform(image: Image.Image) -> Any:
        return processor(image, return_tensors="pt")["pixel_values"][0]

    return Logits(model), Transform(transform)


def _library() -> ModuleType:
    try:
        import transformers
    except ImportError as error:
        raise ExplainError("This model needs the transformers extra: pip install 'xaistudy[transformers]'") from error
    return transformers
