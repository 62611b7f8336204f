from tests.agents.conftest import anyio_backend, hook  # noqa: F401
