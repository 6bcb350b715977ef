"""Records any loader: its epochs, its workers' loading, and the loop's waits."""
