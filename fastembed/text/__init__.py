"""Text, read once into integer ids."""
