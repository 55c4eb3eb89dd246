"""The recipe for the pretrained networks. `pipeline` lists its stages; see docs/recipe.md."""
