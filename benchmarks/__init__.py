"""The measurements in the docs. Run each as `./run python -m benchmarks.NAME`, on an idle machine."""
