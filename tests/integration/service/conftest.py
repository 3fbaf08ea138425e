import pytest

from tests.support.brokers import Mosquitto


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def client(broker):
    with broker.client("ordwatch/#") as client:
        yield client
