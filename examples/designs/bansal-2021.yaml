# After Bansal et al. (2021): do explanations make a team of person and model better than either?
# Left out: the beer and book reviews, the LSAT questions, and the adaptive and expert explanations. The original has
# 8 wrong predictions in 50.
slug: bansal-2021
title: Working with an assistant
items:
  reviews:
    path: items/reviews.csv
    id: review
    input: {text: text}
    truth: truth
    prediction: prediction
    confidence: confidence
    explanations:
      top_one: {spans: for_prediction, classes: [positive, negative]}
      top_two: {spans: both_sides, classes: [positive, negative]}
  logic:
    path: items/logic.csv
    id: question
    input: {text: text}
    options: {columns: [a, b, c]}
    truth: truth
    prediction: prediction
    explanations: {reason: {text: reason}}
factors:
  explanation: {between: [none, top_one, top_two]}
blocks:
  - ask: trials
    name: reviews
    items: reviews
    feedback: true
    instructions: Judge each hotel review. An assistant will give its view, and it is sometimes wrong.
    steps:
      - show: [input, explanation, {part: prediction, label: The assistant says}, confidence]
        questions: [{name: final, type: decision, text: What did the guest think of the hotel?}]
  - ask: trials
    name: logic
    items: logic
    instructions: The assistant will now help you with some puzzles.
    steps:
      - show:
          - input
          - {part: prediction, label: The assistant says}
          - {part: reason, label: Its reason, when: {explanation: [top_one, top_two]}}
        questions: [{name: final, type: decision, text: Your answer}]
recruitment: {bonus_per_right_answer: 0.05}
