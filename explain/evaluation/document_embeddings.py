"""Relevance-weighted document embeddings as the input of other classifiers (TextCNN paper, section 4.1)."""

import numpy as np
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from explain.errors import ExplainError
from explain.evaluation.documents import METHODS, Documents
from explain.evaluation.results import EvaluationTable, Findings, Plot
from explain.evaluation.sample import HeldOutSample

FOLDS = 5
FEWEST_DOCUMENTS = 20


def evaluate(sample: HeldOutSample, *, weight_by: str) -> Findings:
    truth = sample.truth
    folds = list(KFold(FOLDS).split(truth)) if len(truth) >= FEWEST_DOCUMENTS else []  # The sample is shuffled.
    if not folds or any(np.ptp(truth[training]) == 0 for training, _ in folds):
        raise ExplainError(f"This needs at least {FEWEST_DOCUMENTS} held-out documents, with several of two classes.")
    documents = Documents(sample.classifier, sample.inputs)
    predicted = documents.predict(documents.features())
    targets = predicted if weight_by == "predicted" else torch.from_numpy(truth)
    embeddings = {"Unweighted": documents.mean_vectors()}
    for method in sample.tracked(list(METHODS), 0, 0.3):
        embeddings[METHODS[method]] = documents.relevance(method, targets).weighted

    learners = {
        "KNN": KNeighborsClassifier(),
        "SVM": SVC(),
        "Decision tree": DecisionTreeClassifier(random_state=sample.seed),
        "Random forest": RandomForestClassifier(random_state=sample.seed),
    }
    accuracies: dict[str, list[float]] = {weighting: [] for weighting in embeddings}
    for learner in sample.tracked(list(learners.values()), 0.3, 1):
        for weighting, vectors in embeddings.items():
            # Trees take values closer than 1e-7 for equal, and relevance can make whole vectors that small.
            scaled = (vectors / (vectors.std() or 1)).numpy()
            accuracies[weighting].append(
                100 * float(np.mean(cross_val_predict(learner, scaled, truth, cv=folds) == truth))
            )

    table = EvaluationTable(
        f"Accuracy (%) on document embeddings, weighted by relevance for the {weight_by} class",
        ["Classifier", *accuracies],
        list(zip(learners, *accuracies.values(), strict=True)),
        f"{FOLDS}-fold cross-validation on {len(truth):,} held-out documents. "
        f"The TextCNN itself gets {np.mean(predicted.numpy() == truth):.1%}, "
        f"and the largest class holds {np.bincount(truth).max() / len(truth):.1%}."
        + " The true class's relevance leaks the label into the embedding."
        * (weight_by == "true"),
    )
    return [table], [Plot("bars", table.title, "Accuracy (%)", list(learners), accuracies)]
