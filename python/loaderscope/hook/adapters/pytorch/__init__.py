"""Records PyTorch's DataLoader."""
