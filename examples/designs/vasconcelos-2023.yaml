# After Vasconcelos et al. (2023): people check an explanation when that is cheap, or when it pays.
# Left out: the written explanations, the hardest mazes, and the study of what people would pay for help. Their five
# studies are one here.
slug: vasconcelos-2023
title: Mazes
items:
  mazes:
    path: items/mazes.csv
    input: {image: maze}
    truth: exit
    prediction: advice
    explanations: {path: {image: path}}
factors:
  difficulty: {between: [easy, hard]}
  pay: {between: [low, high]}
  explanation: {within: [none, path]}
blocks:
  - {ask: page, text: You earn 0.01 for each right answer., when: {pay: low}}
  - {ask: page, text: You earn 0.50 for each right answer., when: {pay: high}}
  - ask: trials
    name: solve
    items: mazes
    where: {size: small}
    when: {difficulty: easy}
    steps: &solve
      - show: [input, {part: prediction, label: The assistant says}, {part: explanation, label: Its path}]
        questions: [{name: final, type: decision, text: Which exit at the top can be reached from the dot?}]
  - {ask: trials, name: solve, items: mazes, where: {size: large}, when: {difficulty: hard}, steps: *solve}
recruitment:
  bonus_per_right_answer: 0.01
  bonus_by_level: [{when: {pay: high}, bonus_per_right_answer: 0.5}]
