"""The models of a study that can be explored and evaluated."""

from surveys.models import Study


def built_models(study: Study) -> list[str]:
    return [name for name in study.spec.models if name in study.artifacts.get("predictions", {})]


def architecture_of(study: Study, name: str) -> str:
    """Empty for a model from the hub or a factory."""
    model = study.spec.models[name]
    return architecture_of(study, model.weaken) if model.weaken else model.train or model.architecture
