"""Other libraries on our task, simulator and gate, each as a program of its own."""
