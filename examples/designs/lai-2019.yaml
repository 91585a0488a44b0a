# After Lai and Tan (2019): decisions with highlights, a prediction, both or neither, and with the model's accuracy
# stated or not.
# Left out: the task of spotting deceptive reviews, and the arms with examples and with random highlights. The factors
# are fully crossed here.
slug: lai-2019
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
  advice: {between: [none, label, label_and_accuracy]}
blocks:
  - {ask: page, text: A computer model will give its view. It is right on 3 reviews in 4., when: {advice: label_and_accuracy}}
  - ask: trials
    name: decide
    items: reviews
    steps:
      - show:
          - input
          - explanation
          - {part: prediction, label: The model says, when: {advice: [label, label_and_accuracy]}}
        questions: [{name: final, type: decision, text: What did the guest think of the hotel?}]
