"""The docs' measurements. Run each as `./run python -m benchmarks.NAME`, on an idle machine."""
