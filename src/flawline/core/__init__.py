"""The contract between an inspection and the rest: recipe, part, finding, verdict and record."""
