"""Ways to see a robot walk: live in a browser, as a video, and in charts. None needs torch."""
