# After Schemmer, Kühl, Benz, Bartos and Satzger (2023): decide, see the advice, decide again. The report gives their
# RAIR and RSR.
# Left out: the task of spotting deceptive reviews. Half of the original's predictions are wrong.
slug: schemmer-2023
title: Reading hotel reviews
items:
  reviews:
    path: items/reviews.csv
    id: review
    input: {text: text}
    truth: truth
    prediction: prediction
    confidence: confidence
    explanations:
      highlights: {spans: both_sides, classes: [positive, negative]}
factors:
  explanation: {between: [none, highlights]}
blocks:
  - ask: trials
    name: decide
    items: reviews
    instructions: Judge each review on your own. You will then see what a computer model thinks, and can change your mind.
    steps:
      - show: [input]
        questions: [{name: first, type: decision, text: What did the guest think of the hotel?}]
      - show: [input, explanation, first, {part: prediction, label: The model says}]
        questions: [{name: final, type: decision, text: What is your final answer?}]
  - ask: questionnaire
    questions:
      - {name: trust, text: I trust the model., scale: trust}
      - {name: wary, text: I am wary of the model., scale: trust, reverse: true}
