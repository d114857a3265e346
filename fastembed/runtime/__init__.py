"""What every job needs from the process: threads, memory, progress and checked arguments."""
