"""Live streams. A message goes `fleet` → `inbox` → (a worker's turn) `stream` → `Monitor`."""
