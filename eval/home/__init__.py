"""Home Assistant: a made-up house, a mock of its API, and the server against both."""
