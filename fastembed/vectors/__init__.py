"""The vector store, and what is done with vectors after training."""
