"""Pages, pictures and the PDF, from records and their findings."""
