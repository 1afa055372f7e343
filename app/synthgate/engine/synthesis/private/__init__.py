"""The private methods."""

from synthgate.engine.synthesis.protocol import Method

METHODS: tuple[Method, ...] = ()
