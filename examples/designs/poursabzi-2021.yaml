# After Poursabzi-Sangdeh et al. (2021): do people follow a price model more when it is small or transparent?
# Left out: the New York flats, foreseeing the model's price, and the unusual flats on which it errs badly. Their
# larger model has eight features.
slug: poursabzi-2021
title: Pricing flats
items:
  small:
    path: items/flats.csv
    id: flat
    input: &flat {table: [Area, Bathrooms, Floor, Minutes to a station], names: {Area: Area in m²}}
    truth: price
    prediction: small_model
    explanations: {clear: {text: small_sum}}
  large:
    path: items/flats.csv
    id: flat
    input: *flat
    truth: price
    prediction: large_model
    explanations: {clear: {text: large_sum}}
factors:
  features: {between: [two, four]}
  explanation: {between: [none, clear]}
blocks:
  - ask: trials
    name: price
    items: small
    when: {features: two}
    instructions: &task Estimate what each flat sold for, in thousands. These flats sold for between 150 and 700.
    steps: &steps
      - show: [input]
        questions: [{name: first, type: decision, text: "What did it sell for, in thousands?", minimum: 0, maximum: 2000}]
      - show: [input, first, {part: prediction, label: The model’s price}, {part: explanation, label: How it got there}]
        questions: [{name: final, type: decision, text: Your final estimate, minimum: 0, maximum: 2000}]
  - {ask: trials, name: price, items: large, when: {features: four}, instructions: *task, steps: *steps}
