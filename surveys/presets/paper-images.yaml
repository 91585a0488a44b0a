# The human study of Singh, Murdoch and Yu (2019), section 4.3.1, for labelled images of your own.
slug: images
title: Judging models by their explanations
draw: paper
datasets:
  data: {path: images.zip}
models:
  model: {dataset: data, train: mnist_cnn}
  model-weak: {weaken: model, accuracy_drop: 0.18}
blocks:
  - {ask: choose_model, models: [model, model-weak], methods: [acd, cd, ig, occlusion], items: 3}
  - {ask: rank_trust, models: [model, model-weak], methods: [acd, cd, ig, occlusion], items: 3}
