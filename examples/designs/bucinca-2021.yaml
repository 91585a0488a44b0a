# After Buçinca, Malaya and Gajos (2021): does making people think first reduce over-reliance?
# Left out: the photographs of meals, choosing a replacement ingredient, and the arm that shows uncertainty. The
# original's wait is 30 seconds.
slug: bucinca-2021
title: Lighter meals
items:
  meals:
    path: items/meals.csv
    id: meal
    input: {text: plate}
    options: {columns: [a, b, c]}
    truth: truth
    prediction: prediction
    explanations: {reason: {text: reason}}
factors:
  forcing: {between: [alone, at_once, on_demand, update, wait]}
blocks:
  - ask: trials
    name: decide
    items: meals
    steps:
      - when: {forcing: update}
        show: [input]
        questions: [{name: first, type: decision, text: Which part has the most carbohydrate?}]
      - {when: {forcing: wait}, show: [input, {text: The assistant is looking at this meal.}], wait: 3}
      - show:
          - input
          - {part: first, when: {forcing: update}}
          - {part: prediction, label: The assistant suggests, when: {forcing: [at_once, update, wait]}}
          - {part: explanation, when: {forcing: [at_once, update, wait]}}
          - {part: prediction, label: The assistant’s suggestion, on_request: true, when: {forcing: on_demand}}
        questions: [{name: final, type: decision, text: Which part has the most carbohydrate?}]
  - ask: questionnaire
    questions:
      - {name: demanding, text: The task was mentally demanding.}
      - {name: trust, text: I trust the assistant., when: {forcing: [at_once, on_demand, update, wait]}}
