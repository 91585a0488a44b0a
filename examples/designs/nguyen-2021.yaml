# After Nguyen, Kim and Nguyen (2021): do the nearest training examples help people tell whether a label is right?
# Left out: the photographs, the attribution maps, the adversarial images and the validation trials.
slug: nguyen-2021
title: Is the label right?
items:
  shapes:
    path: items/shapes.csv
    input: {image: picture}
    truth: truth
    prediction: prediction
    confidence: confidence
    options: ["yes", "no"]
    explanations: {neighbours: {image: [near1, near2, near3]}}
factors:
  explanation: {between: [none, neighbours]}
blocks:
  - ask: trials
    name: training
    items: shapes
    where: {phase: training}
    practice: true
    feedback: true
    instructions: A computer model names shapes, and is often wrong. Say whether each name fits. Two practice shapes come first.
    steps: &verify
      - show:
          - input
          - {part: claim, label: The model says}
          - confidence
          - {part: explanation, label: Known examples of that shape}
        questions: [{name: final, type: decision, text: Is the model right?}]
  - {ask: trials, name: verify, items: shapes, where: {phase: test}, steps: *verify}
