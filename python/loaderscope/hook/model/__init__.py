"""What the program does with its batches: which one the model has, its loss, optimizer steps and checkpoints."""
