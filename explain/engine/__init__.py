"""Records one forward pass of a model and replays it for many groups. docs/engine.md follows an example."""
