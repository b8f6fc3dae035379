"""Speed, memory and quality against the targets in docs/performance.md."""
