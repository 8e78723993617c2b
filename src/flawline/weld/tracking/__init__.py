"""The paper's temporal model: from each frame's candidates to its reading."""
