"""Text and image classifiers of the transformers library. The recipe holds all that is needed to make one offline."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from PIL import Image
from torch import nn

from explain.errors import ExplainError
from explain.modalities import Preparer
from explain.modalities.image.transforms import Transform
from explain.modalities.text.tokenizers import WordPieces
from explain.models.classifier import Classifier
from explain.models.labels import checked_classes, imagenet_classes, is_imagenet
from explain.models.logits import Logits


def load(name: str, folder: Path, config: Mapping[str, Any], classes: Sequence[str] | None) -> Classifier:
    library = _library()
    architecture = (config.get("architectures") or ["model of unknown kind"])[0]
    if "auto_map" in config and not hasattr(library, architecture):
        raise ExplainError(f"{name} needs Python code of its own, which is never run. Load it with a factory.")
    if not architecture.endswith(("ForSequenceClassification", "ForImageClassification")):
        raise ExplainError(f"{name} is a {architecture}, not a text or image classifier.")
    _check_task(name, config, classes)
    recipe: dict[str, Any] = {"source": "transformer", "architecture": architecture}
    local = {"local_files_only": True, "trust_remote_code": False}
    try:
        model, report = getattr(library, architecture).from_pretrained(
            folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, local_files_only=True
        )
        if architecture.endswith("ForSequenceClassification"):
            tokenizer = library.AutoTokenizer.from_pretrained(folder, **local)
            _check_tokenizer(name, folder, tokenizer, model.get_input_embeddings().num_embeddings)
            # RoBERTa and its kin keep two positions for themselves.
            longest = min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 514))
            longest = longest if longest == tokenizer.model_max_length else longest - 2
            tokenizer.backend_tokenizer.enable_truncation(longest)
            tokenizer.backend_tokenizer.no_padding()
            recipe["tokenizer"] = tokenizer.backend_tokenizer.to_str()
        else:
            processor = library.AutoImageProcessor.from_pretrained(folder, **local)
            recipe["processor"] = [type(processor).__name__, json.loads(processor.to_json_string())]
    except ExplainError:
        raise
    except Exception as error:  # The library raises many kinds on a damaged or incomplete folder.
        raise ExplainError(f"{name} cannot be loaded: {error}") from error
    if report["missing_keys"]:
        raise ExplainError(f"{name} has no trained weights for {', '.join(sorted(report['missing_keys'])[:3])}.")
    recipe["config"] = json.loads(model.config.to_json_string())
    names = [model.config.id2label[output] for output in range(model.config.num_labels)]
    classes = classes or (imagenet_classes() if is_imagenet(names) else names)
    module, preparer = _wrap(model, recipe)
    return Classifier(module, preparer, checked_classes(classes, max(2, len(names))), recipe)


def _check_task(name: str, config: Mapping[str, Any], classes: Sequence[str] | None) -> None:
    """The library gives models of every task the same head, and only the configuration tells them apart."""
    task, outputs = config.get("problem_type"), len(config.get("id2label") or range(config.get("num_labels", 2)))
    if task == "regression":
        raise ExplainError(f"{name} predicts a number (its problem_type is regression), and a study needs classes.")
    if task == "multi_label_classification" and outputs > 1:
        raise ExplainError(
            f"{name} is a multi-label model, and a study needs one class for each example. "
            "Load it with a factory that returns the output of one label."
        )
    if outputs == 1 and len(classes or ()) != 2:
        raise ExplainError(
            f"{name} has a single output. If that is the logit of a class, give the model's `classes` as two names: "
            "first the class that a low value stands for. A model that predicts a number cannot be used."
        )


def _check_tokenizer(name: str, folder: Path, tokenizer: Any, embeddings: int) -> None:
    """Without its files, the library makes a tokenizer that knows only the special tokens."""
    files = {"tokenizer.json", *tokenizer.vocab_files_names.values()} - {"tokenizer_config.json"}
    if not any((folder / file).exists() for file in files):
        raise ExplainError(
            f"{name} has no tokenizer files ({' or '.join(sorted(files))}), so it could read no word. "
            "Add them with tokenizer.save_pretrained."
        )
    words = set(tokenizer.get_vocab().values()) - set(tokenizer.added_tokens_decoder)
    if len(words) < 2 or max(words) >= embeddings:
        raise ExplainError(f"The tokenizer of {name} has {len(words):,} tokens, but its model has {embeddings:,}.")


def assemble(recipe: Mapping[str, Any]) -> tuple[nn.Module, Preparer]:
    network = getattr(_library(), recipe["architecture"])
    return _wrap(network(network.config_class.from_dict(dict(recipe["config"]))), recipe)


def _wrap(model: Any, recipe: Mapping[str, Any]) -> tuple[nn.Module, Preparer]:
    if "tokenizer" in recipe:
        from tokenizers import Tokenizer

        # Decoders refuse a batch unless they know a padding id, and our batches are never padded.
        if getattr(model.config, "pad_token_id", None) is None:
            model.config.pad_token_id = -1
        module, tokenizer = Logits(model), Tokenizer.from_str(recipe["tokenizer"])
        module.filler_ids = _fillers(tokenizer)
        return module, WordPieces(tokenizer)
    kind, settings = recipe["processor"]
    processor = getattr(_library(), kind).from_dict(dict(settings))

    def transform(image: Image.Image) -> Any:
        return processor(image, return_tensors="pt")["pixel_values"][0]

    return Logits(model), Transform(transform)


def _fillers(tokenizer: Any) -> tuple[int, ...]:
    """Tokens that mean nothing alone, or else the mask token.

    A model fills mask tokens in from the words around them, which blurs the part of each word.
    """
    special = tokenizer.get_added_tokens_decoder()
    encodings = [tokenizer.encode(text, add_special_tokens=False).ids for text in (".", " the")]
    plain = [ids[0] for ids in encodings if len(ids) == 1 and ids[0] not in special]
    return tuple(plain or (number for number, token in special.items() if token.content in ("[MASK]", "<mask>")))


def _library() -> ModuleType:
    try:
        import transformers
    except ImportError as error:
        raise ExplainError("This model needs the transformers extra: pip install 'xaistudy[transformers]'") from error
    return transformers
