# After He, Kuiper and Gadiraju (2023): does a tutorial that reveals their own mistakes change how people rely on
# advice?
# Left out: the ReClor questions, the batch before the tutorial, and the scales of trust and affinity for technology.
slug: he-2023
title: Puzzles with an assistant
items:
  logic:
    path: items/logic.csv
    id: question
    input: {text: text}
    options: {columns: [a, b, c]}
    truth: truth
    prediction: prediction
    explanations: {highlights: {spans: marked}}
factors:
  explanation: {between: [none, highlights]}
  tutorial: {between: ["no", "yes"]}
blocks:
  - ask: trials
    name: tutorial
    items: logic
    where: {phase: training}
    when: {tutorial: "yes"}
    order: given
    practice: true
    feedback: true
    instructions: Two practice puzzles come first. You will be told the right answer to each.
    steps: &two_stages
      - show: [input]
        questions: [{name: first, type: decision, text: Your answer}]
      - show: [input, explanation, first, {part: prediction, label: The assistant says}]
        questions: [{name: final, type: decision, text: Your final answer}]
  - {ask: trials, name: decide, items: logic, where: {phase: test}, steps: *two_stages}
  - ask: questionnaire
    questions:
      - {name: estimate, type: slider, text: How many of the six puzzles did you get right on your own?, maximum: 6}
