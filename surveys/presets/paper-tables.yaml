# The human study of Singh, Murdoch and Yu (2019), section 4.3.1, for labelled rows of features of your own.
slug: tables
title: Judging models by their explanations
datasets:
  data: {path: table.csv, held_out: 0.3}
models:
  model: {dataset: data, train: mlp}
  model-weak: {weaken: model, accuracy_drop: 0.04}
blocks:
  - {ask: choose_model, models: [model, model-weak], methods: [acd, cd, ig, occlusion], items: 3}
  - {ask: rank_trust, models: [model, model-weak], methods: [acd, cd, ig, occlusion], items: 3}
