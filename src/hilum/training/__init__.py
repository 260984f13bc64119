"""From a recipe and data to a model directory."""
