# A study on rows of a table: people diagnose tumours alone, with a model's advice, or with its explanation as well.
# docs/tables.md describes the keys.
slug: tumours
title: Diagnosing tumours with a model's help
seed: 7
instructions: |
  Each case is a sample of cells from a lump in the breast. A computer has measured the cells' nuclei under a
  microscope. A **benign** lump is harmless, and a **malignant** one is cancer. Malignant cells tend to have larger and
  more irregular nuclei. Half of all samples have a radius below 13.4.
datasets:
  # Six of the 30 features of the Breast Cancer Wisconsin (Diagnostic) data by William Wolberg, Olvi Mangasarian and
  # Nick Street (UCI Machine Learning Repository, CC BY 4.0), taken from scikit-learn's copy.
  tumours:
    path: tumours.csv
    features: [radius, texture, smoothness, compactness, concavity, symmetry]
    label: diagnosis
    codebook: tumours-codebook.csv
    held_out: 0.5
models:
  mlp: {dataset: tumours, train: mlp}
blocks:
  - {ask: assisted_decision, models: [mlp], methods: [acd, ig, none, no_model], items: 20, practice: 2}
  - {ask: rank_trust, models: [mlp], methods: [acd, ig, occlusion], items: 3}
analysis:
  reference: acd
