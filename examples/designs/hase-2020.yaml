# After Hase and Bansal (2020): people study a model and foresee its predictions, before and after seeing
# explanations.
# Left out: the counterfactual test, the texts, and two of the five methods. `ask: simulate` runs their forward test
# on your own model.
slug: hase-2020
title: What will the model say?
items:
  loans:
    path: items/loans.csv
    id: case
    input: {table: [Income, Amount, Years in job, Missed payments]}
    truth: outcome
    prediction: advice
    confidence: probability
    options: [repaid, not repaid]
    explanations:
      shap: {bars: "shap_*", classes: [repaid, not repaid]}
      similar: {text: similar}
      boundary: {text: counterfactual}
factors:
  explanation: {between: [none, shap, similar, boundary]}
blocks:
  - ask: trials
    name: study
    items: loans
    where: {phase: training}
    instructions: Study what the model predicted for these loans. You will then be asked to foresee its predictions.
    steps: [{show: [input, prediction, truth]}]
  - ask: trials
    name: before
    items: loans
    where: {phase: test}
    steps: &foresee
      - show: [input]
        questions: [{name: final, type: decision, against: prediction, text: What will the model predict?}]
  - ask: trials
    name: study_again
    items: loans
    where: {phase: training}
    instructions: Study the same loans once more.
    steps:
      - show: [input, prediction, truth, explanation]
        questions:
          - name: helpful
            text: This shows me why the model thought what it did.
            when: {explanation: [shap, similar, boundary]}
  - {ask: trials, name: after, items: loans, where: {phase: test}, steps: *foresee}
