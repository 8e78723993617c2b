"""What several inspections use: compiled kernels, nets and their training, random fields."""
