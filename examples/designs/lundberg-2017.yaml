# After Lundberg and Lee (2017): people share out the credit for a simple model's output, to set beside each method's
# shares.
# Left out: the story about three men and their winnings, and the comparison with the methods, which you make from
# trials.csv.
slug: lundberg-2017
title: Who gets the credit?
items:
  stories: {path: items/vignettes.csv, id: story, input: {text: text}}
blocks:
  - ask: trials
    name: credit
    items: stories
    steps:
      - show: [input]
        questions:
          - {name: fever, type: number, text: How many points of the score are due to the fever?}
          - {name: cough, type: number, text: How many are due to the cough?}
