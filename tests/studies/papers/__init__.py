"""Both papers, reproduced through the product's own code. See docs/papers.md."""
