"""The paper's spatial model: from a frame to the centres of each laser stripe."""
