"""One module for each tool. Each has `draw(result, items)`, which returns a figure."""
