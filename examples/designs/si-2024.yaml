# After Si et al. (2024): do a language model's explanations help people check claims, compared with retrieved
# passages?
# Left out: the claims from FoolMeTwice, real search results, and a real language model's text.
slug: si-2024
title: True or false?
items:
  claims:
    path: items/claims.csv
    id: claim
    input: {text: text}
    truth: truth
    prediction: prediction
    options: ["true", "false"]
    explanations:
      reasoning: {text: reasoning}
factors:
  aid: {between: [nothing, retrieval, one_side, both_sides, retrieval_and_one_side]}
blocks:
  - ask: trials
    name: check
    items: claims
    steps:
      - show:
          - input
          - {part: source, label: Found by a search, when: {aid: [retrieval, retrieval_and_one_side]}}
          - {part: prediction, label: The assistant says, when: {aid: [one_side, retrieval_and_one_side]}}
          - {part: reasoning, label: An argument, when: {aid: [one_side, both_sides, retrieval_and_one_side]}}
          - {part: other_side, label: An argument the other way, when: {aid: both_sides}}
        questions:
          - {name: final, type: decision, text: Is the claim true?}
          - {name: sure, text: How sure are you?, options: [Very unsure, Unsure, Neither, Sure, Very sure]}
