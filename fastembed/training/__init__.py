"""What the trained models share: settings, weights, epochs and callbacks."""
