"""Harbor tasks as scenarios, and the agent that runs their reference solutions. It uses only the public API."""
