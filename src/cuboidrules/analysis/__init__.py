"""Questions about a model: figures, reasons, cut-offs, drift and advice."""
