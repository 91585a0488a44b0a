"""Everything that is particular to Prolific, from the draft of a study there to the payment of its bonuses."""
